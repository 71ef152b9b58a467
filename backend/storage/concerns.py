"""Messages that suggest that someone is in danger."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ..db.store import Call
from ..kinds import ConcernKind
from ._message_text import CONTENT
from ._private_fields import CONCERNS, Row
from ._shapes import read

RaisedBy = Literal["rules", "model"]


@dataclass(frozen=True, kw_only=True)
class Concern:
    """A learner's message that an adult should look at.

    Attributes:
        id: For `resolve_concern`.
        learner: Their user id.
        course: The course's id; empty where there is no course.
        kind: `self_harm`, `harm_by_others` or `harm_to_others`.
        text: What they wrote. It is None, as are `message_id` and `session_id`, if the message has been deleted.
        at: When they wrote it.
    """

    id: str
    learner: str
    course: str
    kind: ConcernKind
    text: str | None
    at: datetime
    message_id: str | None
    session_id: str | None


@dataclass(frozen=True, kw_only=True)
class NewConcern:
    message_id: str
    kind: ConcernKind
    raised_by: RaisedBy
    # By default, when the message was stored.
    at: float | None = None


def open_concerns(course_id: str | None) -> Call[list[Concern]]:
    """Oldest first. With no course, those of every course that the caller may see."""
    return Call("open_concerns", {"course_id": course_id}, _concerns)


def resolve(concern_id: str, *, by: str, why: str) -> Call[bool]:
    """Whether there is such a concern."""
    arguments = CONCERNS.convert("encode", {"id": concern_id, "by": by, "why": why})
    return Call("resolve_concern", arguments, lambda reply: reply["found"], writes=True)


def claim_untold(user_id: str, course_id: str) -> Call[list[Concern]]:
    """Those that the app has yet to take: this learner's, and any that nobody has tried for a minute."""
    return Call("claim_concerns", {"user_id": user_id, "course_id": course_id}, _concerns, writes=True)


def mark_told(concern_id: str) -> Call[object]:
    return Call("concern_told", {"id": concern_id}, dict, writes=True)


def _concerns(rows: list[Row]) -> list[Concern]:
    return [
        read(Concern, row | {"text": row["text"] and CONTENT.decode(row["text"], row["session_id"])}) for row in rows
    ]
