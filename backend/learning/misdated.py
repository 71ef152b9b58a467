"""Answers and marks that are dated in the future.

Left there, one would outrank all that the learner does until then, and each new event would have to be fitted in
before it by replaying the whole past. So the next event that happens in the present brings them back.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from .state import Answer, Mark

# In seconds. A time that is less far ahead may be right, since clocks differ.
CLOCK_TOLERANCE = 60


@dataclass(frozen=True, kw_only=True)
class Redating:
    """Whatever is dated `after` a time is moved `to` another."""

    after: float
    to: float

    @classmethod
    def for_events(cls, events: Iterable[Answer | Mark], *, horizon: float) -> Self:
        """They go to the latest time that can be right, which one of `events` must have."""
        return cls(after=horizon, to=max(event.at for event in events if event.at <= horizon))

    def answers(self, answers: Iterable[Answer]) -> list[Answer]:
        return [answer._replace(at=self._time(answer.at)) for answer in answers]

    def marks(self, marks: Iterable[Mark]) -> list[Mark]:
        return [mark._replace(at=self._time(mark.at), created_at=self._time(mark.created_at)) for mark in marks]

    def _time(self, at: float) -> float:
        return self.to if at > self.after else at
