"""Who has come to the server, and the tokens that keep them signed in."""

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

    @property
    def caller(self) -> Caller:
        """The visitor as a teacher. The services ask the store what they teach, if anything."""
        return Caller.trusted() if self.is_operator else Caller.teacher(self.user_id)

    @property
    def learner(self) -> Caller:
        return Caller.learner(self.user_id, is_played=self.is_operator)


@dataclass(frozen=True, repr=False)
class SessionTokens:
    token: str
    # For getting another token when that one expires. The printed link's never do.
    refresh_token: str = ""
