"""Notes about a learner, and the messages that a model has yet to read for them."""

import re
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeVar, get_args

from ..checks import check_id, check_optional_id, check_text, invalid
from ..db.steps import Steps, step
from ..db.store import Call
from ..unicode import normalize
from ._cipher import current_keys
from ._message_text import CONTENT, NOTE, NOTE_DIGEST, digest
from ._private_fields import NOTES
from ._renewing import renew
from .erasure import unless_erased
from .messages import parse_time

T = TypeVar("T")
NoteKind = Literal["goal", "preference", "struggle", "fact"]
_MOST_CHARS = 2000
_MOST_SOURCES = 20
# Not the punctuation inside "2.5", nor signs such as + and /.
_PUNCTUATION = re.compile(r"""[.,;:!?](?!\d)|["'’“”。、¿¡]""")


@dataclass(frozen=True, kw_only=True)
class Note:
    """Something worth knowing about a learner.

    Attributes:
        id: A UUID, as text.
        kind: `goal`, `preference`, `struggle`, `fact` or `summary`.
        text: The note. A summary has a sentence on each line.
        created_at: When it was written, in UTC.
        sources: The ids of the learner's messages that a model drew it from; empty where an app wrote it.
            A summary has only the latest.
        session_id: The conversation that a summary is of; None for any other note.
    """

    id: str
    kind: Literal[NoteKind, "summary"]
    text: str
    created_at: datetime
    sources: list[str] = field(hash=False)
    session_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class NoteDraft:
    """A model's note that has yet to be stored."""

    kind: NoteKind
    text: str
    sources: list[str]
    # The id of the note that it brings up to date.
    replaces: str | None


@dataclass(frozen=True, kw_only=True)
class UnreflectedMessage:
    """A message that the learner wrote."""

    id: str
    session_id: str
    position: int
    created_at: datetime
    text: str
    # The tutor's message just before it.
    prompt: str | None
    # Its notes are saved only while these two still hold.
    stamp: int
    read_up_to: int


@dataclass(frozen=True, kw_only=True)
class Unreflected:
    notes: list[Note]
    messages: list[UnreflectedMessage]


@dataclass(frozen=True, kw_only=True)
class UnsummarisedMessage:
    id: str
    role: str
    created_at: datetime
    # Empty where it raised a concern, or replies to one that did.
    text: str


@dataclass(frozen=True, kw_only=True)
class Unsummarised:
    """One conversation's summary so far, and the messages that follow it."""

    sentences: list[str]
    messages: list[UnsummarisedMessage]
    # What was read, in the store's own terms. The next summary is saved only while that still holds.
    read: dict[str, Any] | None


@dataclass(frozen=True)
class Notebook:
    """The calls on one learner's notes."""

    user_id: str

    def notes(self, *, with_summaries: bool = False) -> Call[list[Note]]:
        return Call("list_notes", {"user_id": self.user_id, "summaries": with_summaries}, self.decode)

    def remember(self, text: object, kind: object, key: object) -> Steps[Note]:
        note = check_text(text, "text")
        if not note.strip() or len(note) > _MOST_CHARS:
            raise invalid("text", f"must have 1 to {_MOST_CHARS:,} characters")
        if not isinstance(kind, str) or kind not in get_args(NoteKind):
            raise invalid("kind", "must be goal, preference, struggle or fact")
        arguments = {"user_id": self.user_id, "kind": check_text(kind, "kind"), "key": check_optional_id(key, "key")}
        check = unless_erased(self.user_id)
        return self._write(
            Call("remember", arguments | self._encoded(note), self._note, writes=True, before_repeat=check)
        )

    def forget(self, note_id: object) -> Call[bool]:
        arguments = {"user_id": self.user_id, "note_id": check_id(note_id, "note_id")}
        return Call("forget", arguments, lambda reply: bool(reply["forgotten"]), writes=True)

    def unreflected(self, limit: int) -> Call[Unreflected]:
        def decode(reply: dict[str, Any]) -> Unreflected:
            return Unreflected(notes=self.decode(reply["notes"]), messages=list(map(_unreflected, reply["messages"])))

        return Call("unreflected", {"user_id": self.user_id, "limit": limit}, decode)

    def save_reflection(self, read: list[UnreflectedMessage], drafts: list[NoteDraft]) -> Steps[list[Note] | None]:
        """The notes that are new. None, with nothing stored, if the messages have changed or been read meanwhile."""
        notes = [
            {"kind": draft.kind, "sources": draft.sources, "replaces": draft.replaces} | self._encoded(draft.text)
            for draft in drafts
        ]
        arguments = {"user_id": self.user_id, "read": list(map(_as_read, read)), "notes": notes}
        return self._write(Call("save_reflection", arguments, self._saved, writes=True))

    def unsummarised(self, limit: int) -> Call[Unsummarised]:
        def decode(reply: dict[str, Any]) -> Unsummarised:
            sentences = self.sentences(reply["summary"]) if reply["summary"] else []
            messages = [_unsummarised(row, reply["read"]["session_id"]) for row in reply["messages"]]
            return Unsummarised(sentences=sentences, messages=messages, read=reply["read"])

        return Call("unsummarised", {"user_id": self.user_id, "limit": limit}, decode)

    def save_summary(self, batch: Unsummarised, sentences: list[str]) -> Steps[list[Note] | None]:
        """As `save_reflection`. With no sentences, the conversation is left with no summary."""
        # A note with no sources would count as an app's.
        cited = [message for message in batch.messages if message.role == "user"] or batch.messages
        summary = {
            "text": NOTE.encode("\n".join(sentences), self.user_id),
            # Two conversations may have the same summary, and neither repeats any other note.
            "digest": NOTE_DIGEST.encode(uuid.uuid4().hex, self.user_id),
            "sources": [message.id for message in cited[-_MOST_SOURCES:]],
        }
        arguments = {"user_id": self.user_id, "read": batch.read, "summary": summary if sentences else None}
        return step(Call("save_summary", arguments, self._saved, writes=True))

    def decode(self, rows: list[dict[str, Any]]) -> list[Note]:
        return [self._note(row) for row in rows]

    def sentences(self, stored_summary: str) -> list[str]:
        return NOTE.decode(stored_summary, self.user_id).split("\n")

    def _saved(self, reply: dict[str, Any]) -> list[Note] | None:
        return None if reply["notes"] is None else self.decode(reply["notes"])

    def _write(self, call: Call[T]) -> Steps[T]:
        """SQL compares digests, so the learner's stored ones are first brought to the key that the new ones have."""
        if keys := current_keys():
            yield from renew(NOTES, keys, user_id=self.user_id)
        return (yield from step(call))

    def _encoded(self, text: str) -> dict[str, str]:
        """Stored digests are of this plain form, so a change to it would let forgotten notes come back."""
        words = _PUNCTUATION.sub("", normalize("NFC", text).casefold()).split()
        plain_digest = digest(" ".join([self.user_id, *words]))
        return {"text": NOTE.encode(text, self.user_id), "digest": NOTE_DIGEST.encode(plain_digest, self.user_id)}

    def _note(self, row: dict[str, Any]) -> Note:
        return Note(
            id=row["id"],
            kind=row["kind"],
            text=NOTE.decode(row["text"], self.user_id),
            created_at=parse_time(row["created_at"]),
            sources=row["sources"],
            session_id=row.get("session_id"),
        )


def _unreflected(row: dict[str, Any]) -> UnreflectedMessage:
    return UnreflectedMessage(
        id=row["id"],
        session_id=row["session_id"],
        position=row["position"],
        created_at=parse_time(row["created_at"]),
        text=CONTENT.decode(row["content"], row["session_id"]),
        prompt=None if row["prompt"] is None else CONTENT.decode(row["prompt"], row["session_id"]),
        stamp=row["stamp"],
        read_up_to=row["read_up_to"],
    )


def _unsummarised(row: dict[str, Any], session_id: str) -> UnsummarisedMessage:
    text = "" if row["content"] is None else CONTENT.decode(row["content"], session_id)
    return UnsummarisedMessage(id=row["id"], role=row["role"], created_at=parse_time(row["created_at"]), text=text)


def _as_read(message: UnreflectedMessage) -> dict[str, Any]:
    return {
        "session_id": message.session_id,
        "first": message.position,
        "last": message.position,
        "stamp": message.stamp,
        "read_up_to": message.read_up_to,
    }
