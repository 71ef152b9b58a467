"""The tutor's state during one exchange."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Self

from ...courses.course import Problem, pose
from ...storage.bookmark import Bookmark
from ...storage.turns import ActionName
from ..wording import Part

_MOST_HELPED_REMEMBERED = 20


@dataclass(frozen=True, kw_only=True)
class TutorState:
    # The only part that outlasts the exchange.
    bookmark: Bookmark
    # The reply so far, a paragraph to a part. The open problem is added last: see `routing.question`.
    said: tuple[Part, ...] = ()
    action: ActionName = "teach_concept"
    # What was said must reach the learner later, if this exchange's own reply does not.
    has_news: bool = False
    # A topic with nothing to ask, which has now been shown.
    read_topic: str | None = None

    def saying(self, *parts: Part) -> Self:
        return replace(self, said=(*self.said, *parts))

    def doing(self, action: ActionName) -> Self:
        return replace(self, action=action)

    def noting(self, **changes: Any) -> Self:
        """With these fields of the bookmark changed."""
        return replace(self, bookmark=replace(self.bookmark, **changes))

    def posing(self, problem: Problem | None, worked_mistake: str | None = None) -> Self:
        is_a_change = bool(problem or self.bookmark.problem)
        return self.noting(
            problem=problem.id if problem else None,
            shown=digest(problem) if problem else None,
            posed=self.bookmark.posed + is_a_change,
            worked_mistake=worked_mistake,
            swapped=False,
            hints=0,
            misses=0,
        )

    def helping_with(self, problem: Problem) -> Self:
        """The next answer to it will count as helped."""
        others = (each for each in self.bookmark.helped if each != problem.id)
        return self.noting(helped=(*others, problem.id)[-_MOST_HELPED_REMEMBERED:])


def digest(problem: Problem) -> str:
    return hashlib.sha256(pose(problem).encode()).hexdigest()[:12]
