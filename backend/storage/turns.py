"""Messages sent to the tutor, and what came of them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..db.store import Call
from ..kinds import ActionName, ConcernKind, ParagraphKind
from ..learning.lesson import Lesson, OpenProblem
from ._message_text import CONTENT, COPY, RECORD
from ._private_fields import TURNS
from ._shapes import as_json, read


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
        stopped: Whether a concern has stopped the lesson, until the learner turns back to it.
        paragraphs: For each paragraph of `reply`, what it is: `heading`, `right`, `wrong` or `text`.
        unmarked: Whether the message was an answer that could not be marked, so that they are asked again.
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
    stopped: bool = False
    paragraphs: list[ParagraphKind] = field(default_factory=list)
    unmarked: bool = False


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
    text: str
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
    position: int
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
    position: int
    result: dict[str, Any] | None
    reply: str | None


class UnmarkedMessage(NamedTuple):
    user_id: str
    question_id: str
    # As it was asked.
    prompt: str
    words: str


def unmarked_messages(course_id: str, user_ids: list[str]) -> Call[list[UnmarkedMessage]]:
    """The words are read from the conversations, so they go when those are pruned or erased."""

    def decode(rows: list[list[str]]) -> list[UnmarkedMessage]:
        return [
            UnmarkedMessage(user_id, question_id, RECORD.decode(prompt, user_id), COPY.shown(words))
            for user_id, question_id, prompt, words in rows
        ]

    return Call("unmarked", {"course_id": course_id, "user_ids": user_ids}, decode, bulk=True)


def waiting_learners() -> Call[list[WaitingLearner]]:
    return Call("waiting_learners", {}, lambda rows: read(list[WaitingLearner], rows))


def encode_result(turn: Turn, user_id: str, *, with_reply: bool = False) -> dict[str, Any]:
    """The reply is left out where it is a message of the conversation."""
    result: dict[str, Any] = as_json(turn)
    if not with_reply:
        del result["reply"]
    return dict(TURNS.convert("encode", {"result": result}, user_id)["result"])


def decode_submission(stored: dict[str, Any], user_id: str, session_id: str) -> Submission:
    row = read(_TurnRow, TURNS.convert("decode", stored, user_id))
    result, turn = row.result or {}, None
    if "reply" in result:
        turn = read(Turn, result)
    elif result and row.reply is not None:
        turn = read(Turn, result | {"reply": CONTENT.decode(row.reply, session_id)})
    return Submission(message_id=row.message_id, position=row.position, turn=turn)
