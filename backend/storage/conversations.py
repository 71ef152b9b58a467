"""The memory operations as calls, for every interface to run its own way."""

import os
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..checks import (
    check_id,
    check_metadata,
    check_optional_count,
    check_optional_id,
    check_session_id,
    check_text,
    invalid,
)
from ..db.store import Call

ROLES = ("user", "assistant", "system")
Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Message:
    """A stored message. `position` counts from 1 in each conversation and is never reused."""

    id: str
    position: int
    session_id: str
    role: str
    content: str
    metadata: dict[str, Any] = field(hash=False)
    created_at: datetime


class Page(NamedTuple):
    rows: list[Row]
    found: bool
    owner: str | None
    total: int


def change_key(key: object = None) -> str:
    """Every change gets a key, which makes the transport's own retries safe."""
    # The time comes first, so that new keys sit together in their index.
    return f"{time.time_ns():x}{os.urandom(8).hex()}" if key is None else check_id(key, "key")


def parse_time(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def iso_time(text: str) -> str:
    return parse_time(text).isoformat(timespec="microseconds").replace("+00:00", "Z")


def metadata_of(row: Row) -> dict[str, Any]:
    """A direct insert may have stored any JSON value."""
    stored = row["metadata"]
    return stored if isinstance(stored, dict) else {} if stored is None else {"value": stored}


def draft(role: object, content: object, metadata: object = None, *, field: str = "content") -> Row:
    """A checked message that has yet to be stored."""
    if role not in ROLES:
        raise invalid("role", "must be user, assistant or system")
    return {"role": role, "content": check_text(content, field), "metadata": check_metadata(metadata) or None}


def draft_turn(user_message: object, assistant_response: object, metadata: object) -> list[Row]:
    return [
        draft("user", user_message, metadata, field="user_message"),
        draft("assistant", assistant_response, metadata, field="assistant_response"),
    ]


def estimate_tokens(text: str) -> int:
    """Four ASCII characters or one other to a token, plus four for the message's frame."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain + 4


def within_tokens(history: list[dict[str, str]], budget: int) -> list[dict[str, str]]:
    """The newest whole messages that fit."""
    for index in reversed(range(len(history))):
        budget -= estimate_tokens(history[index]["content"])
        if budget < 0:
            return history[index + 1 :]
    return history


def list_conversations(user_id: object, limit: object) -> Call[list[Row]]:
    return Call(
        "conversations",
        {"user_id": check_id(user_id, "user_id"), "limit": check_optional_count(limit, "limit")},
    )


class Conversation:
    """One conversation as one caller may see it."""

    def __init__(self, session_id: object, user_id: object = None, *, field: str = "session_id") -> None:
        self.id = check_session_id(session_id, field)
        self._scope = {"session_id": self.id, "user_id": check_optional_id(user_id, "user_id")}

    def message(self, row: Row) -> Message:
        created_at = parse_time(row["created_at"])
        return Message(
            row["id"],
            row["position"],
            self.id,
            row["role"],
            row["content"],
            metadata_of(row),
            created_at,
        )

    def create(self, title: object = None) -> Call[Row]:
        title = None if title is None else check_text(title, "title")
        return Call("create_conversation", {**self._scope, "title": title}, writes=True)

    def describe(self) -> Call[Row | None]:
        return Call("conversations", self._scope, lambda found: found[0] if found else None)

    def append(
        self,
        drafts: list[Row],
        key: object = None,
        *,
        create: bool | None = None,
        as_learner: bool | None = None,
    ) -> Call[list[Row]]:
        def stored(stamps: list[list[Any]]) -> list[Row]:
            return [
                {**message, "id": id, "position": position, "created_at": created_at, "serial": serial}
                for message, (id, position, created_at, serial) in zip(drafts, stamps, strict=True)
            ]

        arguments = {"messages": drafts, "key": change_key(key), "create": create, "as_learner": as_learner}
        return Call("append", self._scope | arguments, stored, writes=True)

    def history(self, limit: object, max_tokens: object = None) -> Call[list[dict[str, str]]]:
        budget = check_optional_count(max_tokens, "max_tokens")

        def oldest_first(pairs: list[list[str]]) -> list[dict[str, str]]:
            history = [{"role": role, "content": content} for role, content in reversed(pairs)]
            return history if budget is None else within_tokens(history, budget)

        return Call("history", {**self._scope, "limit": check_optional_count(limit, "limit")}, oldest_first)

    def page(self, limit: object, *, before: object = None, after: object = None, **options: Any) -> Call[Page]:
        """`options` are further arguments of `studymate_messages`."""
        bounds = {"limit": limit, "before": before, "after": after}
        return Call(
            "messages",
            self._scope | {name: check_optional_count(value, name) for name, value in bounds.items()} | options,
            lambda got: Page(got["messages"] or [], got["messages"] is not None, got.get("user_id"), got["count"]),
        )

    def search(self, query: object, limit: object) -> Call[Page]:
        text = check_text(query, "query")
        if not text or len(text) > 1000:
            raise invalid("query", "must have 1 to 1,000 characters")
        folded = _letter_cases(text)
        return self.page(limit, query=text, cases="".join(folded), folded="".join(folded.values()))

    def clear(self, *, position: int | None = None) -> Call[int]:
        arguments = {**self._scope, "key": change_key(), "position": position}
        return Call("clear", arguments, lambda result: int(result["deleted"]), writes=True)


def _letter_cases(text: str) -> dict[str, str]:
    """Each other case of the letters in `text`, and the one case that stands for it."""
    folded = {}
    for letter in set(text):
        plain = letter.upper().lower() if len(letter.upper()) == 1 else letter
        plain = plain[0]
        for case in (
            letter,
            letter.upper(),
            plain.upper(),
            letter.title(),
            *{"σ": "ς", "i": "İı", "ß": "ẞ"}.get(plain, ""),
        ):
            if len(case) == 1 and case != plain:
                folded[case] = plain
    return folded
