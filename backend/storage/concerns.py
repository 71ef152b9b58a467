"""Messages that suggest that someone is in danger."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Literal

from ..db.store import Call
from ..kinds import ConcernKind
from ._cipher import Unreadable
from ._message_text import PERSONAL
from ._private_fields import CONCERNS, Row
from ._shapes import as_json, read
from .erasure import unless_erased

RaisedBy = Literal["rules", "model"]


@dataclass(frozen=True, kw_only=True)
class Resolution:
    """An adult's note of what was done about a concern."""

    by: str
    at: datetime
    why: str


@dataclass(frozen=True, kw_only=True)
class Concern:
    """A learner's words that an adult should look at.

    Attributes:
        id: For `resolve_concern`.
        learner: Their user id.
        course: The course's id; empty where there is no course.
        kind: `self_harm`, `harm_by_others` or `harm_to_others`.
        text: What they wrote, whatever has become of the message. It is None once it is resolved and pruned.
        at: When they wrote it.
        message_id: It is None, as are `session_id` and `position`, if the words are in no stored message.
        name: Their name, or else their email address, if either is known. `class_name` is their class in the course.
        earlier: How many urgent concerns they raised in this course before this one, resolved or not.
        for_review: It is kept for an adult to review. It did not stop the lesson, and nobody is alerted.
        told: The names of the recipients that have had its alert.
        resolutions: Oldest first. It is open while there are none.
    """

    id: str
    learner: str
    course: str
    kind: ConcernKind
    text: str | None
    at: datetime
    message_id: str | None
    session_id: str | None
    position: int | None = None
    name: str | None = None
    class_name: str | None = None
    earlier: int = 0
    for_review: bool = False
    told: list[str] = field(default_factory=list, hash=False)
    resolutions: list[Resolution] = field(default_factory=list, hash=False)


@dataclass(frozen=True, kw_only=True)
class NewConcern:
    # None for words that are in no message, such as a note's.
    message_id: str | None
    # As they were read. The message may have been edited since.
    words: str
    kind: ConcernKind
    raised_by: RaisedBy
    # It stops nothing and alerts nobody, and its message is still graded.
    for_review: bool = False
    # By default, when the message was stored.
    at: float | None = None


@dataclass(frozen=True, kw_only=True)
class Due:
    """Which of the open concerns that a recipient has yet to be told of are to be sent now."""

    # None is every course.
    course_id: str | None = None
    ids: Sequence[str] | None = None
    # One that was tried less than this long ago is left to whoever tried it, unless it is this learner's.
    seconds: float = 60
    user_id: str | None = None


def encode_concern(concern: NewConcern, user_id: str) -> Row:
    return CONCERNS.convert("encode", as_json(concern), user_id)


def raise_concern(user_id: str, concern: NewConcern, *, course_id: str | None, same_as: str | None) -> Call[str | None]:
    """Store one outside any lesson, and give its course. That is `course_id` only if the learner has worked in none.

    `same_as` is a stored concern with the same words and no message. None is given if the learner has been erased.
    """
    arguments = {"user_id": user_id, "concern": encode_concern(concern, user_id), "course_id": course_id}
    return Call(
        "raise_concern",
        arguments | {"same_as": same_as},
        lambda reply: reply["course"],
        writes=True,
        before_repeat=unless_erased(user_id),
    )


def open_concerns(course_id: str | None, *, with_words: bool = True) -> Call[list[Concern]]:
    """The urgent ones first, and then the oldest. With no course, those of every course that the caller may see."""
    return Call("open_concerns", {"course_id": course_id}, partial(_concerns, with_words=with_words))


def find_concerns(
    *,
    teacher: str | None = None,
    course_id: str | None = None,
    user_id: str | None = None,
    concern_id: str | None = None,
    with_words: bool = True,
) -> Call[list[Concern]]:
    """Each argument narrows the list. It has resolved ones only where one learner or one concern is named."""
    arguments = {"teacher": teacher, "course_id": course_id, "user_id": user_id, "id": concern_id}
    return Call("find_concerns", arguments, partial(_concerns, with_words=with_words))


def resolve(concern_id: str, *, by: str, why: str) -> Call[bool]:
    """Whether there is such a concern."""
    arguments = CONCERNS.convert("encode", {"id": concern_id, "by": by, "why": why})
    return Call("resolve_concern", arguments, lambda reply: reply["found"], writes=True)


def claim(recipient: str, due: Due, *, with_words: bool) -> Call[list[Concern]]:
    arguments = as_json(due) | {"recipient": recipient}
    return Call("claim_concerns", arguments, partial(_concerns, with_words=with_words), writes=True)


def mark_told(concern_id: str, recipient: str) -> Call[object]:
    return Call("concern_told", {"id": concern_id, "recipient": recipient}, dict, writes=True)


def _concerns(rows: list[Row], *, with_words: bool) -> list[Concern]:
    """Without their words, no encryption key is needed."""
    rows = [row | {"name": _name(row)} for row in rows]
    if not with_words:
        return [read(Concern, row | {"text": None}) for row in rows]
    decoded = [CONCERNS.convert("shown", row | {"words": row["text"]}) for row in rows]
    return [read(Concern, row | {"text": row["words"], "resolutions": _resolutions(row)}) for row in decoded]


def _name(row: Row) -> str | None:
    try:
        return PERSONAL.decode(row["name"], row["learner"]) if row["name"] else None
    except Unreadable:  # An alert must go out even from a process that lacks the key.
        return None


def _resolutions(row: Row) -> list[Row]:
    if row["resolved_at"] is None:
        return []
    first = {"by": row["resolved_by"] or "", "at": row["resolved_at"], "why": row["why"] or ""}
    # SQL cannot tell that an encrypted note has been sent twice.
    distinct: dict[tuple[str, str], Row] = {}
    for note in [first, *(row["later_notes"] or [])]:
        distinct.setdefault((note["by"], note["why"]), note)
    return list(distinct.values())
