"""A message before it is stored, as it is stored, and as callers see it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ..checks import check_metadata, check_text, check_time, invalid
from ._message_text import CONTENT, ITEM, escaped, is_encrypting

ROLES = ("user", "assistant", "system")


@dataclass(frozen=True, slots=True)
class Message:
    """A stored message.

    Attributes:
        id: A UUID, as text.
        position: Counts from 1 in each conversation, and is never reused.
        session_id: Its conversation.
        role: `user`, `assistant` or `system`; or `tool`, for a tool's result that `add` has stored.
        content: Its text.
        metadata: What was stored with it; `{}` when there is none.
        created_at: When it was stored, or the `at` that it was given, in UTC.
    """

    id: str
    position: int
    session_id: str
    role: str
    content: str
    metadata: dict[str, Any] = field(hash=False)
    created_at: datetime


@dataclass(frozen=True, kw_only=True, slots=True)
class Draft:
    """A checked message that has yet to be stored."""

    role: str
    content: str
    metadata: dict[str, Any] | None = None
    # An item (`items.py`) as JSON text, where role and content alone would not give it back.
    item: str | None = None
    # When an imported message was said.
    at: datetime | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class MessageRow:
    """A row of `chat_history`."""

    id: str
    position: int
    session_id: str
    role: str
    content: str
    # Any JSON value, since a direct insert is not checked.
    raw_metadata: Any
    created_at: datetime
    # An integer id, in conversations whose own id is an integer.
    serial: int | None
    item: str | None

    @property
    def metadata(self) -> dict[str, Any]:
        if isinstance(self.raw_metadata, dict):
            return self.raw_metadata
        return {} if self.raw_metadata is None else {"value": self.raw_metadata}

    def as_message(self) -> Message:
        return Message(self.id, self.position, self.session_id, self.role, self.content, self.metadata, self.created_at)


def draft(
    role: object, content: object, metadata: object = None, *, field: str = "content", at: datetime | None = None
) -> Draft:
    if not isinstance(role, str) or role not in ROLES:
        raise invalid("role", "must be user, assistant or system")
    if at is not None:
        check_time(at, "at")
    return Draft(role=role, content=check_text(content, field), metadata=check_metadata(metadata) or None, at=at)


def draft_turn(
    user_message: object, assistant_response: object, metadata: object, at: datetime | None = None
) -> list[Draft]:
    return [
        draft("user", user_message, metadata, field="user_message", at=at),
        draft("assistant", assistant_response, metadata, field="assistant_response"),
    ]


def plain_form(message: Draft) -> dict[str, Any]:
    """Stored receipts hold a digest of this, so a key may be added only for messages that need it."""
    encoded = {"role": message.role, "content": escaped(message.content), "metadata": message.metadata}
    if message.item is not None:
        encoded["item"] = escaped(message.item)
    if message.at is not None:
        encoded["at"] = message.at.astimezone(UTC).isoformat()
    return encoded


def encode_draft(message: Draft, session_id: str) -> dict[str, Any]:
    encoded = plain_form(message)
    if is_encrypting():
        encoded |= {"content": CONTENT.encode(message.content, session_id), "sealed_for": session_id}
        if message.item is not None:
            encoded["item"] = ITEM.encode(message.item, session_id)
    return encoded


def decode_row(session_id: str, row: dict[str, Any]) -> MessageRow:
    item = row.get("item")
    return MessageRow(
        id=row["id"],
        position=row["position"],
        session_id=session_id,
        role=row["role"],
        content=CONTENT.decode(row["content"], session_id),
        raw_metadata=row["metadata"],
        created_at=parse_time(row["created_at"]),
        serial=row["serial"],
        item=None if item is None else ITEM.decode(item, session_id),
    )


def parse_time(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)
