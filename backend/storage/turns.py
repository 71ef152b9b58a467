"""Messages sent to the tutor, and what came of them."""

import hashlib
from dataclasses import dataclass
from typing import Any, Literal

from ..courses.course import Image
from ..db.store import Call
from ..grading.concerns import ConcernKind
from ..learning.lesson import Lesson
from . import _message_text
from ._shapes import MessageText, as_json, read
from .erasure import unless_erased

ActionName = Literal["question_user", "teach_concept", "inject_failure", "evaluate_answer"]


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


@dataclass(frozen=True)
class Turn:
    """The tutor's side of one exchange.

    Attributes:
        reply: What to show the learner. It keeps the course's LaTeX.
        action: What the tutor did: `question_user`, `teach_concept`, `inject_failure` or `evaluate_answer`.
        lesson: The decision that followed a graded answer; None when nothing was graded.
        correct: That answer's grade; None when nothing was graded.
        problem: The open problem, if there is one.
        complete: Whether the course is finished.
        stuck: Whether the learner is stuck on the topic that they answered, or that they are now on.
        session_id: The conversation that holds these messages.
        concern: `self_harm`, `harm_by_others` or `harm_to_others`, if the message suggests that someone is in danger.
            Then nothing was marked, and `reply` must be shown as it is.
    """

    reply: str
    action: ActionName
    lesson: Lesson | None
    correct: bool | None
    problem: OpenProblem | None
    complete: bool
    stuck: bool
    session_id: str
    concern: ConcernKind | None = None


@dataclass(frozen=True, kw_only=True)
class EarlierGrade:
    """The answer that a message has become already."""

    course_id: str
    topic: str
    correct: bool
    misconception: str | None
    graded_by: str


@dataclass(frozen=True, kw_only=True)
class WaitingMessage:
    """A learner's message that the tutor has yet to deal with."""

    message_id: str
    position: int
    text: MessageText
    at: float
    # How many problems had been posed when it arrived.
    posed: int
    # The same words as the last message, sent before that was replied to.
    is_resent: bool | None = None
    # Set where `decide_next_lesson` read the tutor's conversation, and graded it first.
    earlier_grade: EarlierGrade | None = None


@dataclass(frozen=True, kw_only=True)
class Submission:
    """The message that this call brought."""

    message_id: str
    # Set where it was dealt with before, and the reply is still there.
    turn: Turn | None


@dataclass(frozen=True, kw_only=True)
class WaitingLearner:
    course_id: str
    user_id: str
    messages: int


@dataclass(frozen=True, kw_only=True)
class _TurnRow:
    message_id: str
    result: dict[str, Any] | None
    reply: MessageText | None


def waiting_learners() -> Call[list[WaitingLearner]]:
    return Call("waiting_learners", {}, lambda rows: read(list[WaitingLearner], rows))


def say(user_id: str, course_id: str, text: str, key: str) -> Call[object]:
    """An app may well give its reply the key of the message that it answers, so the two are kept apart."""
    own_key = f"say-{hashlib.sha256(key.encode()).hexdigest()}"
    arguments = {"user_id": user_id, "course_id": course_id, "text": _message_text.encode(text), "key": own_key}
    return Call("say", arguments, dict, writes=True, before_repeat=unless_erased(user_id))


def encode_result(turn: Turn, *, with_reply: bool = False) -> dict[str, Any]:
    """The reply is left out where it is a message of the conversation."""
    result: dict[str, Any] = as_json(turn)
    del result["reply"]
    if with_reply:
        result["reply"] = _message_text.encode(turn.reply)
    return result


def decode_submission(stored: object) -> Submission:
    row = read(_TurnRow, stored)
    result, reply = row.result or {}, row.reply
    if "reply" in result:
        reply = _message_text.decode(result["reply"])
    turn = None
    if result and reply is not None:
        turn = read(Turn, result | {"reply": reply})
    return Submission(message_id=row.message_id, turn=turn)
