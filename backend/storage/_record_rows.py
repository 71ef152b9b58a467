"""The shape of `studymate_load`'s reply, and the decoding of the text in it."""

from dataclasses import dataclass

from ..learning.predictor import Difficulty
from ..learning.state import Overall, Status, TopicState
from ._cipher import is_envelope
from ._message_text import CONTENT, decode_placed
from ._private_fields import ANSWERS, DECISIONS, ENROLMENTS, HISTORY, MATERIALS, PROGRESS, Row
from ._shapes import read
from .bookmark import Bookmark
from .materials import Material
from .turns import WaitingMessage
from .unread import Unread

# SQL keeps this much of each end of a tutor's long message, but cannot cut an envelope.
_END_CHARS = 1500


@dataclass(frozen=True, kw_only=True)
class ShownContent:
    """What the latest decision on a topic gave the learner."""

    # Of what it was chosen from. None for the tutor's decisions, and once pruned.
    fingerprint: str | None = None
    next_topic: str | None = None
    content: str | None = None
    # The id of the problem that it asks.
    problem: str | None = None


@dataclass(frozen=True, kw_only=True)
class KeyedAnswer:
    """The answer that was stored under an idempotency key."""

    topic: str
    item: str | None
    correct: bool
    helped: bool


@dataclass(frozen=True, kw_only=True)
class TopicRow:
    topic: str
    state: TopicState | None
    material: Material | None
    difficulty: Difficulty | None
    decision: ShownContent | None


@dataclass(frozen=True, kw_only=True)
class RecordRow:
    now: float
    # Names the enrolment, if there is one: see `erasure.Tie`.
    enrolled: str | None
    # 0 until something has been committed.
    version: int
    # The states must be rebuilt from answers and marks before use.
    stale: bool
    overall: Overall | None
    place: Bookmark | None
    session_id: str | None
    last_here: float | None
    weights_version: int
    weights: dict[str, float] | None
    # Each topic with its status, understanding and next review.
    standings: list[tuple[str, Status, float, float | None]]
    # The topics that have material.
    materials: list[str]
    topics: list[TopicRow]
    unread: Unread | None
    # The learner has written on the tutor's side of that conversation, so nothing in it is graded.
    is_self_taught: bool
    has_untold_concerns: bool
    keyed: KeyedAnswer | None
    pending: WaitingMessage | None
    # The digest of the course whose titles the catalogue holds; for a saved course, its latest edition's name.
    outline: str | None


def decode_record(reply: Row, user_id: str, unread_in: str | None = None) -> RecordRow:
    decoded = ENROLMENTS.convert("decode", reply, user_id) | {
        "topics": [_topic(row, user_id) for row in reply["topics"]],
        "keyed": ANSWERS.convert("decode", reply["keyed"], user_id),
        "pending": reply["pending"] and _pending(reply["pending"], user_id, reply["session_id"]),
    }
    if unread_in and reply["unread"]:
        decoded["unread"] = _unread(reply["unread"], user_id, unread_in)
    return read(RecordRow, decoded)


def _topic(row: Row, user_id: str) -> Row:
    row = MATERIALS.convert("decode", PROGRESS.convert("decode", row, user_id), user_id)
    return row | {"decision": DECISIONS.convert("decode", row["decision"], user_id)}


def _pending(row: Row, user_id: str, session_id: str) -> Row:
    text = CONTENT.decode(row["text"], session_id)
    decoded = row | {"text": text, "earlier_grade": ANSWERS.convert("decode", row["earlier_grade"], user_id)}
    if row.get("sent_before") is not None:
        decoded["is_resent"] = CONTENT.decode(row["sent_before"], session_id) == text
    return decoded


def _unread(unread: Row, user_id: str, session_id: str) -> Row:
    unscreened = [_unscreened(row, session_id) for row in unread["screening"]["messages"]]
    return unread | {
        "messages": [_line(row, user_id, session_id) for row in unread["messages"]],
        "screening": unread["screening"] | {"messages": unscreened},
    }


def _unscreened(row: Row, session_id: str) -> Row:
    return HISTORY.convert("decode", row, session_id) | {"raised_as": list(map(decode_placed, row["raised_as"]))}


def _line(row: Row, user_id: str, session_id: str) -> Row:
    text = CONTENT.decode(row["content"], session_id)
    if row["role"] != "user" and len(text) > 2 * _END_CHARS and is_envelope(row["content"]):
        text = f"{text[:_END_CHARS]} … {text[-_END_CHARS:]}"
    return ANSWERS.convert("decode", row, user_id) | {"content": text}
