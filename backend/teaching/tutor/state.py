"""The tutor's state during one exchange."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Self

from ...courses.topics import Problem, Topic, pose
from ...kinds import ActionName
from ...languages.wording import Part
from ...learning.state import MarkKind
from ...learning.work import on_next_problem
from ...storage.bookmark import Bookmark


@dataclass(frozen=True, kw_only=True)
class TutorState:
    # The only part that outlasts the exchange.
    bookmark: Bookmark
    # The reply so far, a paragraph to a part. The open problem is added last: see `routing.question`.
    said: tuple[Part, ...] = ()
    action: ActionName = "teach_concept"
    # What was said must reach the learner later, if this exchange's own reply does not.
    has_news: bool = False
    # The reply is about the learner's safety, and says nothing of the lesson.
    is_stopped: bool = False
    # A mark to add to the record, and its topic: a hint, a skip, a dispute, or a topic that has been read.
    mark: tuple[str, MarkKind] | None = None

    def saying(self, *parts: Part) -> Self:
        return replace(self, said=(*self.said, *parts))

    def doing(self, action: ActionName) -> Self:
        return replace(self, action=action)

    def marking(self, topic: Topic, kind: MarkKind) -> Self:
        return replace(self, mark=(topic.id, kind))

    def noting(self, **changes: Any) -> Self:
        """With these fields of the bookmark changed."""
        return replace(self, bookmark=self.bookmark.changed(**changes))

    def on_topic(self, topic_id: str | None) -> Self:
        left = self.bookmark.topic
        state = self.noting(previous=left) if left and left != topic_id else self
        state = state.noting(sent_to=None) if topic_id == self.bookmark.sent_to else state
        return state.noting(topic=topic_id, decided_topic=None)

    def posing(self, problem: Problem | None, worked_mistake: str | None = None) -> Self:
        is_a_change = bool(problem or self.bookmark.problem)
        return self.noting(
            problem=problem.id if problem else None,
            shown=digest(problem) if problem else None,
            posed=self.bookmark.posed + is_a_change,
            worked_mistake=worked_mistake,
            swapped=False,
            hints=0,
            explained=0,
            misses=0,
            work=on_next_problem(self.bookmark.work),
        )


def digest(problem: Problem) -> str:
    """Of all that the learner is shown: with another picture, the same words are another question."""
    shown = pose(problem) + (problem.image.url if problem.image else "")
    return hashlib.sha256(shown.encode()).hexdigest()[:12]
