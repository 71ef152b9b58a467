"""Stopping work that began before its learner was erased. supabase/schema/75_erasure.sql has the other half."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..db.store import Call
from ..errors import StudyMateError
from ._shapes import read


@dataclass
class Tie:
    """Holds one call to the enrolment that it first found, however often it loads the record again."""

    # Names that enrolment. One that is made after an erasure has another name.
    enrolled: str | None = None
    # The keys of the messages that the call has stored, and must not store again.
    stored_keys: set[str] = field(default_factory=set)

    def hold_to(self, enrolled: str | None) -> None:
        if self.enrolled is not None and enrolled != self.enrolled:
            raise StudyMateError("The learner was erased during this call, so nothing was stored", "NOT_FOUND")
        self.enrolled = enrolled


@dataclass(frozen=True, kw_only=True)
class _Ages:
    """In seconds."""

    # Of the latest erasure of anyone.
    erased_ago: float | None
    # Of the oldest thing that is held of this learner.
    held_for: float | None


def unless_erased(user_id: str | None, session_id: str | None = None) -> Callable[[Callable[[], float]], Call[None]]:
    """A `Call.before_repeat`. An erasure takes the receipts by which a repeat is known, so it would write anew."""

    def check(call_age: Callable[[], float]) -> Call[None]:
        def judge(reply: object) -> None:
            ages, elapsed = read(_Ages, reply), call_age()
            if ages.erased_ago is None or ages.erased_ago > elapsed:
                return
            if ages.held_for is not None and ages.held_for > elapsed:
                return
            raise StudyMateError(
                "The database failed during this write, and a learner was erased meanwhile. "
                "The write was not repeated, since it may be theirs.",
                "DATABASE_ERROR",
            )

        return Call("recent_erasure", {"user_id": user_id, "session_id": session_id}, judge)

    return check
