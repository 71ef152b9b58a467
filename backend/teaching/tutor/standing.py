"""Where a learner stands in a course, as callers receive it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ...courses.course import Course
from ...learning.progress import Progress
from ...learning.state import Status


@dataclass(frozen=True)
class TopicProgress:
    """One learner on one topic.

    Attributes:
        topic: Its id.
        title: Its title.
        status: `new`, `learning`, `stuck`, `mastered` or `read`.
        understanding: From 0 to 100; 50 before any answer.
        evidence: How many graded answers that rests on.
        misconceptions: Those that are still open.
        next_review: When it should come back, once it is mastered.
    """

    topic: str
    title: str
    status: Status
    understanding: float
    evidence: int
    misconceptions: list[str]
    next_review: datetime | None


def progress_by_topic(course: Course, progress: Progress) -> dict[str, TopicProgress]:
    """In teaching order. Every topic's state must be in hand."""
    found = {}
    for topic in course.teaching_order:
        state, standing = progress.state(topic.id), progress.standing(topic.id)
        found[topic.id] = TopicProgress(
            topic=topic.id,
            title=topic.title,
            status=standing.status,
            understanding=standing.understanding,
            evidence=state.answers,
            misconceptions=state.open_misconceptions,
            next_review=None if standing.next_review is None else datetime.fromtimestamp(standing.next_review, UTC),
        )
    return found
