"""A decision, as callers receive it."""

from dataclasses import dataclass

from ..kinds import ConcernKind
from .policy import Action, understanding
from .state import TopicState


@dataclass(frozen=True)
class Lesson:
    """What a learner should do next, and why.

    Attributes:
        action: ADVANCE, REINFORCE or SIMPLIFY.
        topic: What to study now. None when the course is complete, or no next topic is known.
        content: The next topic's opening, a practice problem, or a simpler explanation.
        understanding: From 0 to 100, for the topic that was decided on.
        evidence: How many graded answers that rests on.
        misconceptions: Those that are still open.
        reason: Why, in words.
        complete: Whether the course is finished.
        pending: How many of the learner's messages a model has yet to read.
        concern: `self_harm`, `harm_by_others` or `harm_to_others`, if a message suggests that someone is in danger.
            Then the lesson stops: `content` is fixed text for the learner, and must be shown as it is.
    """

    action: Action
    topic: str | None
    content: str
    understanding: float
    evidence: int
    misconceptions: list[str]
    reason: str
    complete: bool
    pending: int
    concern: ConcernKind | None = None


def make_lesson(
    state: TopicState, *, action: Action, topic: str | None, content: str, reason: str, complete: bool, pending: int = 0
) -> Lesson:
    return Lesson(
        action=action,
        topic=topic,
        content=content,
        understanding=understanding(state),
        evidence=state.answers,
        misconceptions=state.open_misconceptions,
        reason=reason,
        complete=complete,
        pending=pending,
    )
