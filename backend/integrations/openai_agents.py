"""The OpenAI Agents SDK's `Session`, on the StudyMate store. It does not import the SDK."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from ..checks import check_text, invalid
from ..db.connect import StoreLike, as_store
from ..db.store import arun
from ..storage.conversations import Conversation
from ..storage.messages import Draft, MessageRow

if TYPE_CHECKING:
    from agents import SessionSettings, TResponseInputItem

__all__ = ["StudyMateSession"]

_SPEAKERS = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
_MAX_ITEM_BYTES = 8 << 20


class StudyMateSession:
    """An agent's history. Items come back exactly as given, and the other interfaces see their messages' text.

    Every method raises `StudyMateError` for bad input, a write to another learner's conversation or a database fault.
    """

    session_settings: "SessionSettings | None" = None

    def __init__(self, session_id: str, *, store: StoreLike = None, user_id: str | None = None) -> None:
        """
        Args:
            session_id: The conversation. It is created by its first item.
            store: A store or a supabase client; by default the one from settings.
            user_id: Its learner. It confines this object to conversations that are theirs.
        """
        self._conversation = Conversation(session_id, user_id)
        self._store = as_store(store)
        self.session_id = self._conversation.id

    async def get_items(self, limit: int | None = None) -> "list[TResponseInputItem]":
        """The newest `limit` items, oldest first. By default, as many as `session_settings` allows, or all."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        return [_item(row) for row in await self._latest(limit if limit is None else max(limit, 0))]

    async def add_items(self, items: "list[TResponseInputItem]") -> None:
        """Append them all, or none."""
        if items:
            await arun(self._store, self._conversation.append([_draft(item) for item in items]))

    async def pop_item(self) -> "TResponseInputItem | None":
        """Remove the newest item and return it; None if there is none."""
        # Read, then delete by position: the receipt that makes a retry safe must not hold the words.
        while latest := await self._latest(1):
            if await arun(self._store, self._conversation.clear(position=latest[0].position)):
                return _item(latest[0])
        return None

    async def clear_session(self) -> None:
        """Delete every item. The conversation stays."""
        await arun(self._store, self._conversation.clear())

    async def _latest(self, limit: int | None) -> list[MessageRow]:
        rows = (await arun(self._store, self._conversation.page(limit, with_items=True))).rows
        return [row for row in rows if row.item or row.role in _SPEAKERS]


def _item(row: MessageRow) -> "TResponseInputItem":
    try:
        item = json.loads(row.item or "null")
    except (ValueError, RecursionError):  # A direct insert may have stored any text.
        item = None
    if not isinstance(item, dict):
        item = {"role": row.role, "content": row.content}
    return cast("TResponseInputItem", item)


def _draft(item: object) -> Draft:
    if not isinstance(item, Mapping):
        raise invalid("items", f"must be dicts, not {type(item).__name__}")
    role = _SPEAKERS.get(str(item.get("role"))) if item.get("type", "message") == "message" else None
    text = check_text(_text(item.get("content")), "content") if role else ""
    if not role or not text:
        role = "tool"
    elif item == {"role": role, "content": text}:
        return Draft(role=role, content=text)
    try:
        exact = json.dumps(dict(item))
    except (TypeError, ValueError, RecursionError):
        raise invalid("items", "must hold only JSON values") from None
    if len(exact) > _MAX_ITEM_BYTES:
        raise invalid("items", "holds one that is larger than the limit of 8 MiB")
    return Draft(role=role, content=text, item=exact)


def _text(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = (part.get("text") or part.get("refusal") for part in content if isinstance(part, Mapping))
    return "\n".join(part for part in parts if isinstance(part, str))
