"""A decision, as callers receive it."""

from dataclasses import dataclass, field

from ..courses.topics import Image, Problem
from ..kinds import ActionName, ConcernKind, MarkOutcome
from .policy import Action, understanding
from .state import TopicState


@dataclass(frozen=True)
class OpenProblem:
    """The problem that the learner is asked to answer now.

    Attributes:
        choices: Empty unless it is multiple choice.
        image: A picture to show with it, with `url` and `alt`; None if it has none.
    """

    id: str
    prompt: str
    choices: list[str]
    image: Image | None = None

    @classmethod
    def of(cls, problem: Problem) -> "OpenProblem":
        """The problem without its key."""
        return cls(problem.id, problem.prompt, list(problem.choices), problem.image)


@dataclass(frozen=True)
class MessageMark:
    """The mark for one of the learner's messages.

    Attributes:
        problem_id: None for a question that has no id.
        outcome: `right`, `partly` or `wrong`. A right step on the way to an answer is `partly`.
        feedback: A sentence or two for the learner. It never gives the answer away.
    """

    message_id: str
    problem_id: str | None
    outcome: MarkOutcome
    feedback: str


@dataclass(frozen=True)
class Lesson:
    """What a learner should do next, and why.

    Attributes:
        action: ADVANCE, REINFORCE or SIMPLIFY.
        topic: What to study now. None when the course is complete, or no next topic is known.
        content: The next topic's opening, a practice problem, or a simpler explanation.
        understanding: From 0 to 100, for the topic that was decided on.
        evidence: How many problems that rests on.
        misconceptions: Those that are still open.
        reason: Why, in words.
        complete: Whether the course is finished.
        pending: How many of the learner's messages a model has yet to read.
        concern: `self_harm`, `harm_by_others` or `harm_to_others`, if a message suggests that someone is in danger.
            Then the lesson stops: `content` is fixed text for the learner, and must be shown as it is.
        next_action: The selector's action for the learner's newest message; None if this call read none.
        marks: What this call marked, oldest first.
        problem: The problem that `content` asks, if it asks one.
        is_instruction: Whether `content` tells your agent what to do, and is not for the learner's eyes.
        reviews: The ids of the topics that are due for review.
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
    # These two tell of one call, so a lesson that is given again without them is still the same lesson.
    next_action: ActionName | None = field(default=None, compare=False)
    marks: list[MessageMark] = field(default_factory=list, compare=False)
    problem: OpenProblem | None = None
    is_instruction: bool = False
    reviews: list[str] = field(default_factory=list)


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
