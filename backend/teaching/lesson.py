"""A decision, as callers receive it."""

from dataclasses import dataclass

from ..courses.course import Course, Topic
from ..learning.policy import Action, understanding
from ..learning.state import TopicState
from ..storage.learner_record import Record


@dataclass(frozen=True)
class Lesson:
    action: Action
    topic: str | None
    content: str
    understanding: float
    evidence: int
    misconceptions: list[str]
    reason: str
    complete: bool
    pending: int


def make_lesson(
    state: TopicState,
    action: Action,
    topic: str | None,
    content: str,
    reason: str,
    *,
    complete: bool,
    pending: int = 0,
) -> Lesson:
    score = understanding(state)
    return Lesson(action, topic, content, score, state.answers, state.open_misconceptions, reason, complete, pending)


def next_topic(course: Course, record: Record, finished: Topic | None = None) -> Topic | None:
    """The next topic whose prerequisites are passed, leaving for last those that the learner is stuck on."""

    def passed(topic_id: str) -> bool:
        return bool(finished and topic_id == finished.id) or record.has_passed(topic_id)

    stuck = None
    for topic in course._ready(passed, finished):
        if record.standing(topic.id).status != "stuck":
            return topic
        stuck = stuck or topic
    return stuck
