"""The OpenAI Agents SDK's `Session`, on the StudyMate store. Importing it does not import the SDK."""

import asyncio
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ..db.connect import StoreLike, as_store
from ..db.store import Call, arun
from ..errors import StudyMateError
from ..extras import needs_extra
from ..storage.chat_messages import as_items
from ..storage.conversations import Conversation
from ..storage.items import Item, draft_item
from ..storage.messages import MessageRow
from ._agent_items import is_tool_output, without_a_cut_exchange

if TYPE_CHECKING:
    from agents import SessionSettings, TResponseInputItem

__all__ = ["StudyMateSession"]

_T = TypeVar("_T")


class StudyMateSession:
    """An agent's history. Items come back exactly as given, and the other interfaces see their messages' text.

    A write that has begun finishes even if its caller is cancelled.
    Every method raises `StudyMateError` for bad input, a write to another learner's conversation or a database fault.
    """

    session_settings: "SessionSettings | None" = None

    def __init__(
        self,
        session_id: str,
        *,
        store: StoreLike = None,
        user_id: str | None = None,
        session_settings: "SessionSettings | dict[str, Any] | None" = None,
    ) -> None:
        """
        Args:
            session_id: The conversation. It is created by its first item.
            store: A supabase client, or a store from `connect`. None means the store from settings.
            user_id: Its learner. It confines this object to conversations that are theirs.
            session_settings: The SDK's settings. Their `limit` is the default of `get_items`.
        """
        self._conversation = Conversation(session_id, user_id)
        self._store = as_store(store)
        self._closed = False
        self.session_id = self._conversation.id
        if session_settings is not None:
            with needs_extra("agents"):
                from agents.memory.session_settings import coerce_session_settings
            self.session_settings = coerce_session_settings(session_settings)

    async def get_items(self, limit: int | None = None) -> "list[TResponseInputItem]":
        """The newest items, oldest first; fewer than `limit` where they would start with an output and no call."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        # One more than is wanted shows whether the limit falls inside an exchange.
        rows = await self._latest(limit if limit is None else max(limit, 0) + 1)
        left_out = rows.pop(0) if rows and limit is not None and len(rows) > limit else None
        items = _items(rows)
        is_cut = left_out is not None and left_out.role != "user"
        if limit and len(items) > limit:  # A chat message with tool calls is several items.
            items, is_cut = items[-limit:], True
        if is_cut:
            items = without_a_cut_exchange(items)
        return cast("list[TResponseInputItem]", items)

    async def add_items(self, items: "list[TResponseInputItem]") -> None:
        """Append them all, or none."""
        if items:
            await _despite_cancellation(self._add(items))

    async def pop_item(self) -> "TResponseInputItem | None":
        """Remove the newest item and return it; None if there is none."""
        return await _despite_cancellation(self._pop())

    async def clear_session(self) -> None:
        """Delete every item. The conversation stays."""
        await _despite_cancellation(self._run(self._conversation.clear()))

    async def close(self) -> None:
        """Refuse further use. The items stay, and so does the store, which others may share."""
        self._closed = True

    async def _add(self, items: "list[TResponseInputItem]") -> None:
        drafts = [draft_item(item) for item in items]
        # The SDK repeats a write that it cannot find among the newest items, and `get_items` hides bare outputs.
        if all(map(is_tool_output, items)) and _items(await self._latest(len(items))) == cast("object", items):
            return
        await self._run(self._conversation.append(drafts))

    async def _pop(self) -> "TResponseInputItem | None":
        # Read, then delete by position: the receipt that makes a retry safe must not hold the words.
        while items := _items(rows := await self._latest(1)):
            if await self._run(self._conversation.clear(position=rows[0].position)):
                return cast("TResponseInputItem", items[-1])
        return None

    async def _latest(self, limit: int | None) -> list[MessageRow]:
        return (await self._run(self._conversation.page(limit, with_items=True))).rows

    async def _run(self, call: Call[_T]) -> _T:
        if self._closed:
            raise StudyMateError("This session is closed")
        return await arun(self._store, call)


def _items(rows: list[MessageRow]) -> list[Item]:
    return [item for row in rows for item in as_items(row)]


async def _despite_cancellation(write: Coroutine[Any, Any, _T]) -> _T:
    """Let the write end, which the store's deadline ensures, and only then pass a cancellation on."""
    task = asyncio.create_task(write)
    cancellation = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error
    if cancellation:
        raise cancellation from (None if task.cancelled() else task.exception())
    return task.result()
