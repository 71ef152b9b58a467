"""One conversation's messages, stored and read back in order."""

from collections.abc import Mapping
from typing import Any

from ..db.connect import StoreLike, as_store
from ..db.store import arun, run
from ..storage.conversations import Conversation, Message, Row, draft, draft_turn

__all__ = ["AsyncSessionMemory", "Message", "SessionMemory"]

_Metadata = Mapping[str, Any] | None


class _Memory:
    def __init__(self, supabase: StoreLike, session_id: str, *, user_id: str | None = None) -> None:
        """`supabase` is a supabase client or a store. `user_id` confines the caller to that learner."""
        self._conversation = Conversation(session_id, user_id)
        self._store = as_store(supabase)
        self.session_id = self._conversation.id

    def _messages(self, rows: list[Row]) -> list[Message]:
        return [self._conversation.message(row) for row in rows]


class SessionMemory(_Memory):
    """The memory of one conversation. It holds no state, so make one wherever it is needed."""

    def store_message(self, role: str, content: str, metadata: _Metadata = None, *, key: str | None = None) -> Message:
        """Append a message. A `key` used before returns the first result."""
        call = self._conversation.append([draft(role, content, metadata)], key)
        return self._messages(run(self._store, call))[0]

    def store_turn(
        self,
        user_message: str,
        assistant_response: str,
        metadata: _Metadata = None,
        *,
        key: str | None = None,
    ) -> list[Message]:
        """Append a question and its answer, both or neither, with nothing between them."""
        call = self._conversation.append(draft_turn(user_message, assistant_response, metadata), key)
        return self._messages(run(self._store, call))

    def retrieve_history(self, limit: int = 20, *, max_tokens: int | None = None) -> list[dict[str, str]]:
        """The newest messages, oldest first, as `{"role", "content"}`."""
        return run(self._store, self._conversation.history(limit, max_tokens))

    def messages(self, limit: int = 50, *, before: int | None = None, after: int | None = None) -> list[Message]:
        """Whole records, oldest first: the newest, or with `after` the earliest that follow it."""
        return self._messages(run(self._store, self._conversation.page(limit, before=before, after=after)).rows)

    def search(self, query: str, limit: int = 20) -> list[Message]:
        """The newest messages that hold `query` in any letter case, oldest first."""
        return self._messages(run(self._store, self._conversation.search(query, limit)).rows)

    def clear(self) -> int:
        """Delete the messages and return how many. The conversation and the learner's grades stay."""
        return run(self._store, self._conversation.clear())


class AsyncSessionMemory(_Memory):
    """`SessionMemory`, awaited."""

    async def store_message(
        self, role: str, content: str, metadata: _Metadata = None, *, key: str | None = None
    ) -> Message:
        call = self._conversation.append([draft(role, content, metadata)], key)
        return self._messages(await arun(self._store, call))[0]

    async def store_turn(
        self,
        user_message: str,
        assistant_response: str,
        metadata: _Metadata = None,
        *,
        key: str | None = None,
    ) -> list[Message]:
        call = self._conversation.append(draft_turn(user_message, assistant_response, metadata), key)
        return self._messages(await arun(self._store, call))

    async def retrieve_history(self, limit: int = 20, *, max_tokens: int | None = None) -> list[dict[str, str]]:
        return await arun(self._store, self._conversation.history(limit, max_tokens))

    async def messages(self, limit: int = 50, *, before: int | None = None, after: int | None = None) -> list[Message]:
        page = await arun(self._store, self._conversation.page(limit, before=before, after=after))
        return self._messages(page.rows)

    async def search(self, query: str, limit: int = 20) -> list[Message]:
        return self._messages((await arun(self._store, self._conversation.search(query, limit))).rows)

    async def clear(self) -> int:
        return await arun(self._store, self._conversation.clear())
