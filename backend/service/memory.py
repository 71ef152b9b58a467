"""What a caller may recall and note. A teacher has no more right here than any learner."""

import asyncio

from ..checks import check_session_id
from ..db.store import Store
from ..llm.choice import LLM
from ..llm.models import resolve_model
from ..recall.chat import ChatMessage
from ..recall.returning import reflect_on_return
from ..shared.memory import AsyncLearnerMemory, AsyncSessionMemory, Message, Note
from ..storage.notes import NoteKind
from ..storage.usage import Account
from ..zones import learner_zone
from .caller import Caller
from .screening import Screen


class MemoryService:
    def __init__(self, caller: Caller, store: Store, screen: Screen) -> None:
        self._caller, self._store, self._screen = caller, store, screen

    async def recall(
        self, user_id: str | None, query: str, limit: int, max_tokens: int | None, zone: str | None = None
    ) -> list[Message]:
        return await self._learner(user_id).recall(query, limit, max_tokens, zone)

    async def notes(self, user_id: str | None) -> list[Note]:
        return await self._learner(user_id).notes()

    async def remember(self, user_id: str | None, text: str, kind: NoteKind, key: str | None) -> Note:
        note = await self._learner(user_id).remember(text, kind, key)
        await asyncio.to_thread(self._screen.check, self._caller.acting_for(user_id), text)
        return note

    async def forget(self, user_id: str | None, note_id: str) -> bool:
        return await self._learner(user_id).forget(note_id)

    async def reflect(self, user_id: str | None, llm: LLM, zone: str | None) -> list[Note]:
        return await self._learner(user_id).reflect(llm, zone)

    def reflect_if_back(self, conversation_id: str, llm: LLM, zone: str | None) -> None:
        """Start reflecting, where there is a model and the caller has returned after a break."""
        learner = self._caller.acting_for(None)
        if model := resolve_model(llm, "openai", account=Account(self._store, learner)):
            reflect_on_return(self._store, learner, conversation_id, model, learner_zone(zone))

    async def context(
        self, conversation_id: str, user_id: str | None, max_tokens: int, query: str | None, zone: str | None = None
    ) -> list[ChatMessage]:
        """Build a conversation's context. A trusted caller need not name a learner."""
        if user_id is not None or not self._caller.is_trusted:
            user_id = self._caller.acting_for(user_id)
        memory = AsyncSessionMemory(self._store, check_session_id(conversation_id, "conversation_id"), user_id=user_id)
        return await memory.context(max_tokens, query, zone)

    def _learner(self, user_id: str | None) -> AsyncLearnerMemory:
        return AsyncLearnerMemory(self._store, self._caller.acting_for(user_id))
