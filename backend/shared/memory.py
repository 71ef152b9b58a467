"""One conversation's messages, stored and read back in order."""

import copy
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Self

from ..checks import check_count, check_text
from ..db.connect import StoreLike, as_store
from ..db.steps import Steps, arun_steps, run_steps
from ..db.store import arun, run
from ..recall.chat import ChatMessage
from ..storage.chat_messages import as_shown, draft_chat
from ..storage.conversations import Conversation
from ..storage.editing import Editor
from ..storage.messages import Message, MessageRow, draft, draft_turn
from ..storage.notes import Note
from ..zones import learner_zone
from .learner_memory import AsyncLearnerMemory, LearnerMemory

__all__ = ["AsyncLearnerMemory", "AsyncSessionMemory", "LearnerMemory", "Message", "Note", "SessionMemory"]

_Metadata = Mapping[str, Any] | None
_Content = str | Sequence[Mapping[str, Any]] | None


class _Memory:
    def __init__(self, supabase: StoreLike, session_id: str, *, user_id: str | None = None) -> None:
        """
        Args:
            supabase: A supabase client, or a store from `connect`. None means the store from settings.
                It stays at hand as `.supabase`.
            session_id: The conversation. It is created by its first message.
            user_id: Its learner. It confines this object to conversations that are theirs.
        """
        self._conversation = Conversation(session_id, user_id)
        self._store = as_store(supabase)
        self.session_id = self._conversation.id
        self.supabase = supabase

    @property
    def _editor(self) -> Editor:
        return Editor(self._conversation)

    def _of_fork(self, session_id: str) -> Self:
        fork = copy.copy(self)  # A subclass may take other arguments.
        fork._conversation = Conversation(session_id, self._conversation.learner)
        fork.session_id = session_id
        return fork

    def _context(self, max_tokens: object, query: object, zone: object) -> Steps[list[ChatMessage]]:
        from ..recall.context import context

        budget = check_count(max_tokens, "max_tokens")
        asked = None if query is None else check_text(query, "query")
        return (yield from context(self._conversation, budget, asked, learner_zone(zone)))


def _messages(rows: list[MessageRow]) -> list[Message]:
    return [row.as_message() for row in rows]


class SessionMemory(_Memory):
    """The memory of one conversation. It holds no state, so make one wherever it is needed.

    Every method raises `StudyMateError` for bad input, a write to another learner's conversation or a database fault.
    """

    def store_message(
        self, role: str, content: str, metadata: _Metadata = None, *, key: str | None = None, at: datetime | None = None
    ) -> Message:
        """Append a message whose `role` is user, assistant or system, and return it as stored.

        `metadata` is any JSON object. `key` is an idempotency key: one used before returns the first result.
        `at`, a time with a zone, dates an imported message.
        """
        call = self._conversation.append([draft(role, content, metadata, at=at)], key)
        return run(self._store, call)[0].as_message()

    def store_turn(
        self,
        user_message: str,
        assistant_response: str,
        metadata: _Metadata = None,
        *,
        key: str | None = None,
        at: datetime | None = None,
    ) -> list[Message]:
        """Append a question and its answer, both or neither, with nothing between them. Returns the two."""
        call = self._conversation.append(draft_turn(user_message, assistant_response, metadata, at), key)
        return _messages(run(self._store, call))

    def add(self, messages: Sequence[Any], key: str | None = None) -> list[Message]:
        """Append OpenAI chat messages, all or none, and return a `Message` for each.

        They are dicts or the SDK's own objects, of up to 8 MiB each, and may have tool calls, tool results and
        content parts. `context` gives them back exactly.
        """
        drafts = draft_chat(messages)
        if not drafts:
            return []
        return [as_shown(row) for row in run(self._store, self._conversation.append(drafts, key))]

    def retrieve_history(self, limit: int = 20, *, max_tokens: int | None = None) -> list[dict[str, str]]:
        """The newest messages, oldest first, as `{"role", "content"}`. `max_tokens` drops the oldest whole."""
        return run(self._store, self._conversation.history(limit, max_tokens))

    def context(self, max_tokens: int = 2000, query: str | None = None, zone: str | None = None) -> list[ChatMessage]:
        """Chat messages that are ready to send: system messages, what is known of the learner, then the latest turns.

        Earlier messages are recalled by `query`, which by default is the newest user message. Without a learner, or
        on a signed-in client, it holds only this conversation. `zone` is the learner's time zone, as for `recall`.
        """
        return run_steps(self._store, self._context(max_tokens, query, zone))

    def messages(self, limit: int = 50, *, before: int | None = None, after: int | None = None) -> list[Message]:
        """Whole records, oldest first: the newest `before` a position, or the earliest `after` one."""
        return _messages(run(self._store, self._conversation.page(limit, before=before, after=after)).rows)

    def search(self, query: str, limit: int = 20) -> list[Message]:
        """The newest messages that hold `query` in any letter case, however its accents were typed, oldest first."""
        return _messages(run_steps(self._store, self._conversation.search(query, limit)).rows)

    def clear(self) -> int:
        """Delete the messages and return how many. The conversation and the learner's grades stay."""
        return run(self._store, self._conversation.clear())

    def update_message(self, id: str, content: _Content = None, metadata: _Metadata = None) -> Message:
        """Replace a message's content, or merge keys into its metadata, or both. Returns it, or raises `NOT_FOUND`.

        `content` is text or a list of parts. The message keeps its position, its date and any tool calls.
        """
        return run_steps(self._store, self._editor.update_message(id, content, metadata))

    def delete_message(self, id: str) -> bool:
        """False if this conversation has no such message. A mark that it earned stays."""
        return run(self._store, self._editor.delete_message(id))

    def truncate(self, after: int) -> int:
        """Delete every message after that position, tool calls and results too, and return how many."""
        return run(self._store, self._editor.truncate(after))

    def fork(self, at: int | None = None, session_id: str | None = None) -> Self:
        """The memory of a new conversation, with the same owner and a copy of this one up to the position `at`.

        By default it copies everything, and makes up an id. With a `session_id`, a repeat returns the same fork.
        """
        return self._of_fork(run_steps(self._store, self._editor.fork(at, session_id)))

    def rename(self, title: str | None) -> None:
        """Set the title, of up to 1,000 characters, or remove it with None. Raises `NOT_FOUND` before any message."""
        run(self._store, self._editor.rename(title))

    def delete(self) -> bool:
        """Delete the conversation and its messages. The learner's grades stay. False if there was none."""
        return run(self._store, self._editor.delete())


class AsyncSessionMemory(_Memory):
    """`SessionMemory`, awaited: it takes, returns and raises the same. It works on any event loop, and blocks none."""

    async def store_message(
        self, role: str, content: str, metadata: _Metadata = None, *, key: str | None = None, at: datetime | None = None
    ) -> Message:
        """Append a message whose `role` is user, assistant or system, and return it as stored.

        `metadata` is any JSON object. `key` is an idempotency key: one used before returns the first result.
        `at`, a time with a zone, dates an imported message.
        """
        call = self._conversation.append([draft(role, content, metadata, at=at)], key)
        return (await arun(self._store, call))[0].as_message()

    async def store_turn(
        self,
        user_message: str,
        assistant_response: str,
        metadata: _Metadata = None,
        *,
        key: str | None = None,
        at: datetime | None = None,
    ) -> list[Message]:
        """Append a question and its answer, both or neither, with nothing between them. Returns the two."""
        call = self._conversation.append(draft_turn(user_message, assistant_response, metadata, at), key)
        return _messages(await arun(self._store, call))

    async def add(self, messages: Sequence[Any], key: str | None = None) -> list[Message]:
        """Append OpenAI chat messages, all or none, and return a `Message` for each.

        They are dicts or the SDK's own objects, of up to 8 MiB each, and may have tool calls, tool results and
        content parts. `context` gives them back exactly.
        """
        drafts = draft_chat(messages)
        if not drafts:
            return []
        return [as_shown(row) for row in await arun(self._store, self._conversation.append(drafts, key))]

    async def retrieve_history(self, limit: int = 20, *, max_tokens: int | None = None) -> list[dict[str, str]]:
        """The newest messages, oldest first, as `{"role", "content"}`. `max_tokens` drops the oldest whole."""
        return await arun(self._store, self._conversation.history(limit, max_tokens))

    async def context(
        self, max_tokens: int = 2000, query: str | None = None, zone: str | None = None
    ) -> list[ChatMessage]:
        """Chat messages that are ready to send: system messages, what is known of the learner, then the latest turns.

        Earlier messages are recalled by `query`, which by default is the newest user message. Without a learner, or
        on a signed-in client, it holds only this conversation. `zone` is the learner's time zone, as for `recall`.
        """
        return await arun_steps(self._store, self._context(max_tokens, query, zone))

    async def messages(self, limit: int = 50, *, before: int | None = None, after: int | None = None) -> list[Message]:
        """Whole records, oldest first: the newest `before` a position, or the earliest `after` one."""
        page = await arun(self._store, self._conversation.page(limit, before=before, after=after))
        return _messages(page.rows)

    async def search(self, query: str, limit: int = 20) -> list[Message]:
        """The newest messages that hold `query` in any letter case, however its accents were typed, oldest first."""
        return _messages((await arun_steps(self._store, self._conversation.search(query, limit))).rows)

    async def clear(self) -> int:
        """Delete the messages and return how many. The conversation and the learner's grades stay."""
        return await arun(self._store, self._conversation.clear())

    async def update_message(self, id: str, content: _Content = None, metadata: _Metadata = None) -> Message:
        """Replace a message's content, or merge keys into its metadata, or both. Returns it, or raises `NOT_FOUND`.

        `content` is text or a list of parts. The message keeps its position, its date and any tool calls.
        """
        return await arun_steps(self._store, self._editor.update_message(id, content, metadata))

    async def delete_message(self, id: str) -> bool:
        """False if this conversation has no such message. A mark that it earned stays."""
        return await arun(self._store, self._editor.delete_message(id))

    async def truncate(self, after: int) -> int:
        """Delete every message after that position, tool calls and results too, and return how many."""
        return await arun(self._store, self._editor.truncate(after))

    async def fork(self, at: int | None = None, session_id: str | None = None) -> Self:
        """The memory of a new conversation, with the same owner and a copy of this one up to the position `at`.

        By default it copies everything, and makes up an id. With a `session_id`, a repeat returns the same fork.
        """
        return self._of_fork(await arun_steps(self._store, self._editor.fork(at, session_id)))

    async def rename(self, title: str | None) -> None:
        """Set the title, of up to 1,000 characters, or remove it with None. Raises `NOT_FOUND` before any message."""
        await arun(self._store, self._editor.rename(title))

    async def delete(self) -> bool:
        """Delete the conversation and its messages. The learner's grades stay. False if there was none."""
        return await arun(self._store, self._editor.delete())
