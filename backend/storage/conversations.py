"""The operations on a conversation, as calls, for every interface to run its own way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from ..checks import (
    check_id,
    check_optional_count,
    check_optional_id,
    check_session_id,
    check_text,
    check_time,
    invalid,
)
from ..db.steps import Steps, step
from ..db.store import Call
from ..unicode import normalize
from ._message_text import CONTENT, TITLE, is_encrypting
from ._receipts import Receipt
from .erasure import unless_erased
from .keys import change_key
from .messages import Draft, MessageRow, decode_row, encode_draft, parse_time, plain_form
from .tokens import within_tokens

T = TypeVar("T")

_COURSE_PREFIX = "course_"
_MAX_QUERY_CHARS = 1000
_MAX_TITLE_CHARS = 1000
_SEARCHED_AT_ONCE = 200


@dataclass(frozen=True, kw_only=True)
class ConversationRow:
    """A row of `chat_sessions`."""

    id: str
    user_id: str | None
    title: str | None
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class Page:
    """Some of a conversation's messages, oldest first."""

    rows: list[MessageRow]
    # False where the conversation is unknown, or is not the caller's.
    found: bool
    owner: str | None
    # Of the whole conversation, where counting was asked for.
    total: int


@dataclass(frozen=True, kw_only=True)
class Recent:
    """The messages that a context could hold, oldest first, with their tool traffic."""

    rows: list[MessageRow]
    # The last assistant message before these that has the tag which was asked for, without its text.
    preceding: MessageRow | None
    # False for a signed-in caller.
    is_trusted: bool


def course_conversation_id(user_id: str) -> str:
    """Where course agents keep a learner's conversation, unless they say otherwise."""
    return _COURSE_PREFIX + user_id


def is_course_conversation_id(session_id: str) -> bool:
    return session_id.startswith(_COURSE_PREFIX)


def list_conversations(user_id: object, limit: object, before: object = None) -> Call[list[ConversationRow]]:
    """`before` is a time, or the id of the last conversation of the page before."""
    arguments = {"user_id": check_id(user_id, "user_id"), "limit": check_optional_count(limit, "limit")}
    if isinstance(before, datetime):
        check_time(before, "before")
        arguments["before"] = before.astimezone(UTC).isoformat()
    elif before is not None:
        arguments["before_id"] = check_session_id(before, "before")
    return Call("conversations", arguments, lambda rows: [_conversation_row(row) for row in rows])


def encode_title(title: object, session_id: str) -> str | None:
    """As the conversation `session_id` stores it."""
    if title is None:
        return None
    text = check_text(title, "title")
    if len(text) > _MAX_TITLE_CHARS:
        raise invalid("title", f"is longer than the limit of {_MAX_TITLE_CHARS:,} characters")
    return TITLE.encode(text, session_id)


def decode_title(stored: str | None, session_id: str) -> str | None:
    return None if stored is None else TITLE.decode(stored, session_id)


class Conversation:
    """One conversation as one caller may see it."""

    def __init__(self, session_id: object, user_id: object = None, *, field: str = "session_id") -> None:
        self.id = check_session_id(session_id, field)
        self._scope = {"session_id": self.id, "user_id": check_optional_id(user_id, "user_id")}

    @property
    def scope(self) -> dict[str, str | None]:
        """The arguments that name it, and confine a call to its learner."""
        return self._scope

    @property
    def learner(self) -> str | None:
        """The one whom the caller named, by `user_id` or by a course conversation's id."""
        if self._scope["user_id"] is None and is_course_conversation_id(self.id):
            return self.id.removeprefix(_COURSE_PREFIX) or None
        return self._scope["user_id"]

    def create(self, title: object = None) -> Call[ConversationRow]:
        return self._creating("create_conversation", {"title": encode_title(title, self.id)}, _conversation_row)

    def describe(self) -> Call[ConversationRow | None]:
        return Call("conversations", self._scope, lambda rows: _conversation_row(rows[0]) if rows else None)

    def append(
        self, drafts: list[Draft], key: object = None, *, create: bool | None = None, as_learner: bool | None = None
    ) -> Call[list[MessageRow]]:
        """`as_learner` holds a trusted caller to a signed-in learner's limits."""
        plain = encoded = [plain_form(message) for message in drafts]
        receipt = None
        if is_encrypting():
            encoded = [encode_draft(message, self.id) for message in drafts]
            if key is not None and drafts:
                receipt = Receipt(self.id, plain)
                encoded[0]["digest"] = receipt.stored()

        def stored(stamps: list[list[Any]]) -> list[MessageRow]:
            if receipt:
                receipt.check(*stamps[0][4:])
            rows = []
            for message, (message_id, position, created_at, serial, *_) in zip(plain, stamps, strict=True):
                stamp = {"id": message_id, "position": position, "created_at": created_at, "serial": serial}
                rows.append(decode_row(self.id, message | stamp))
            return rows

        arguments = {"messages": encoded, "key": change_key(key), "create": create, "as_learner": as_learner}
        return self._creating("append", arguments, stored)

    def history(self, limit: object, max_tokens: object = None) -> Call[list[dict[str, str]]]:
        """The newest messages, in the form that chat models take."""
        budget = check_optional_count(max_tokens, "max_tokens")

        def oldest_first(pairs: list[list[str]]) -> list[dict[str, str]]:
            pairs.reverse()
            texts = CONTENT.decode_all([pair[1] for pair in pairs], self.id)
            history = [{"role": pair[0], "content": text} for pair, text in zip(pairs, texts, strict=True)]
            return history if budget is None else within_tokens(history, budget)

        return Call("history", {**self._scope, "limit": check_optional_count(limit, "limit")}, oldest_first)

    def page(
        self,
        limit: object,
        *,
        before: object = None,
        after: object = None,
        before_id: str | None = None,
        with_items: bool | None = None,
        with_total: bool | None = None,
    ) -> Call[Page]:
        """`with_items` includes the Agents SDK's items, and so its tool traffic."""
        return self._messages(
            limit=check_optional_count(limit, "limit"),
            before=check_optional_count(before, "before"),
            after=check_optional_count(after, "after"),
            before_id=before_id,
            items=with_items,
            count=with_total,
        )

    def recent(self, max_tokens: int, *, tag: str | None = None) -> Call[Recent]:
        """`tag` is a key of the metadata."""

        def decode(reply: dict[str, Any]) -> Recent:
            return Recent(
                rows=[decode_row(self.id, row) for row in reply["messages"]],
                preceding=reply["preceding"] and decode_row(self.id, reply["preceding"]),
                is_trusted=reply["is_trusted"],
            )

        return Call("recent", {**self._scope, "tokens": max_tokens, "tag": tag}, decode)

    def search(self, query: object, limit: object) -> Steps[Page]:
        text = check_text(query, "query")
        if len(text) <= _MAX_QUERY_CHARS:
            text = normalize("NFC", text)  # This can lengthen it.
        if not text or len(text) > _MAX_QUERY_CHARS:
            raise invalid("query", f"must have 1 to {_MAX_QUERY_CHARS:,} characters")
        folded = _letter_cases(text)
        most = check_optional_count(limit, "limit")
        if is_encrypting():
            return self._search_here(text, str.maketrans(folded), most)
        return step(self._messages(limit=most, query=text, cases="".join(folded), folded="".join(folded.values())))

    def _search_here(self, text: str, folding: dict[int, str], most: int | None) -> Steps[Page]:
        """What `studymate_messages` does for plain text, from the newest page back."""
        wanted = text.translate(folding)

        def holds_it(row: MessageRow) -> bool:
            forms = {row.content, normalize("NFC", row.content)}
            return any(wanted in form.translate(folding) for form in forms)

        found: list[MessageRow] = []
        before = None
        while True:
            page = yield from step(self._messages(limit=_SEARCHED_AT_ONCE, before=before))
            found += filter(holds_it, reversed(page.rows))
            if len(page.rows) < _SEARCHED_AT_ONCE or (most is not None and len(found) >= most):
                return replace(page, rows=found[:most][::-1])
            before = page.rows[0].position

    def clear(self, *, position: int | None = None) -> Call[int]:
        """Delete every message, or the one at `position`."""
        arguments = {**self._scope, "key": change_key(), "position": position}
        return Call("clear", arguments, lambda result: int(result["deleted"]), writes=True)

    def _creating(self, name: str, arguments: dict[str, Any], decode: Callable[[Any], T]) -> Call[T]:
        """A write that makes the conversation if it is not there."""
        check = unless_erased(self._scope["user_id"], self.id)
        return Call(name, self._scope | arguments, decode, writes=True, before_repeat=check)

    def _messages(self, **arguments: object) -> Call[Page]:
        def page(reply: dict[str, Any]) -> Page:
            return Page(
                rows=[decode_row(self.id, row) for row in reply["messages"] or ()],
                found=reply["messages"] is not None,
                owner=reply.get("user_id"),
                total=reply["count"],
            )

        return Call("messages", {**self._scope, **arguments}, page)


def _conversation_row(row: dict[str, Any]) -> ConversationRow:
    return ConversationRow(
        id=row["id"],
        user_id=row["user_id"],
        title=decode_title(row["title"], row["id"]),
        created_at=parse_time(row["created_at"]),
        updated_at=parse_time(row["updated_at"]),
    )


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
