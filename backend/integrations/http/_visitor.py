"""Who has come to the server."""

from dataclasses import dataclass

from ...service.caller import Caller


@dataclass(frozen=True, kw_only=True)
class Visitor:
    """Whoever sent a valid token, cookie or link."""

    user_id: str
    # What a page calls them.
    name: str
    # They hold the printed link, so they may do everything. `user_id` is then the learner whom they are playing.
    is_operator: bool = False
    # A teacher has seen their card, so it never gives a teacher's rights.
    is_by_card: bool = False

    @property
    def caller(self) -> Caller:
        """The visitor as a teacher. The services ask the store what they teach, if anything."""
        if self.is_by_card:
            return self.learner
        return Caller.trusted() if self.is_operator else Caller.teacher(self.user_id)

    @property
    def learner(self) -> Caller:
        return Caller.learner(self.user_id, is_played=self.is_operator)
