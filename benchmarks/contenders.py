"""The raw statement, this project and its peers, each used as its own documentation says."""

import json
from uuid import NAMESPACE_OID, uuid5

import psycopg
from agents.extensions.memory.sqlalchemy_session import SQLAlchemySession
from langchain_core.messages import AIMessage, HumanMessage
from langchain_postgres import PostgresChatMessageHistory
from llama_index.core.llms import ChatMessage
from llama_index.storage.chat_store.postgres import PostgresChatStore
from psycopg_pool import AsyncConnectionPool
from sqlalchemy.ext.asyncio import create_async_engine

from backend import AsyncSessionMemory, SessionMemory, connect
from backend.db.store import run
from backend.storage.conversations import Conversation
from backend.storage.messages import draft
from tests.support.servers import sql

from .measure import TEXT
from .raw import Raw

TURN = [{"role": "user", "content": TEXT}, {"role": "assistant", "content": TEXT}]


def _asyncpg(url):
    return url.replace("://", "+asyncpg://").partition("?")[0]


class Contender:
    async def close(self):
        pass


class Ours(Contender):
    def __init__(self, memory):
        self.name, self._memory = f"`{memory.__name__}`", memory

    async def open(self, url):
        self._store = connect(url)

    async def fill(self, name, turns):
        # The two twins share one table, so only the first needs to fill it.
        if self._memory is SessionMemory:
            run(self._store, Conversation(name).append([draft(**message) for message in TURN * turns]))

    def read(self, name):
        return self._memory(self._store, name).retrieve_history(20)

    def append(self, name):
        return self._memory(self._store, name).store_turn(TEXT, TEXT)

    async def close(self):
        self._store.close()


class OpenAIAgents(Contender):
    name = "openai-agents"

    async def open(self, url):
        self._engine, self._sessions = create_async_engine(_asyncpg(url)), {}
        await SQLAlchemySession("first", engine=self._engine, create_tables=True).get_items()

    def _session(self, name):
        if name not in self._sessions:
            self._sessions[name] = SQLAlchemySession(name, engine=self._engine)
        return self._sessions[name]

    async def fill(self, name, turns):
        await self._session(name).add_items(TURN * turns)

    def read(self, name):
        return self._session(name).get_items(20)

    def append(self, name):
        return self._session(name).add_items(TURN)

    async def close(self):
        await self._engine.dispose()


class LangChain(Contender):
    name = "langchain-postgres"

    async def open(self, url):
        self._url = url
        self._connection = await psycopg.AsyncConnection.connect(url)
        self._pool = AsyncConnectionPool(url, min_size=10, open=False)
        await self._pool.open(wait=True)
        await PostgresChatMessageHistory.acreate_tables(self._connection, "langchain")
        self._busy = False

    async def _with_history(self, name, use):
        """On one warm connection, and on a pool of ten only when conversations overlap."""
        session = str(uuid5(NAMESPACE_OID, name))
        if self._busy:
            async with self._pool.connection() as connection:
                return await use(PostgresChatMessageHistory("langchain", session, async_connection=connection))
        self._busy = True
        try:
            result = await use(PostgresChatMessageHistory("langchain", session, async_connection=self._connection))
            await self._connection.commit()
            return result
        finally:
            self._busy = False

    async def fill(self, name, turns):
        message = json.dumps({"type": "human", "data": HumanMessage(TEXT).model_dump()})
        fill = "insert into langchain (session_id, message) select %s, %s from generate_series(1, %s)"
        sql(self._url, fill, [uuid5(NAMESPACE_OID, name), message, 2 * turns])

    async def read(self, name):
        return (await self._with_history(name, lambda history: history.aget_messages()))[-20:]

    def append(self, name):
        return self._with_history(name, lambda history: history.aadd_messages([HumanMessage(TEXT), AIMessage(TEXT)]))

    async def close(self):
        await self._connection.close()
        await self._pool.close()


class LlamaIndex(Contender):
    name = "LlamaIndex"

    async def open(self, url):
        self._store = PostgresChatStore.from_uri(_asyncpg(url).replace("postgres@", "postgres:unused@"))

    async def fill(self, name, turns):
        await self._store.aset_messages(name, [ChatMessage(**message) for message in TURN] * turns)

    async def read(self, name):
        return (await self._store.aget_messages(name))[-20:]

    async def append(self, name):
        for message in TURN:
            await self._store.async_add_message(name, ChatMessage(**message))


def everyone():
    return [Raw(), Ours(SessionMemory), Ours(AsyncSessionMemory), OpenAIAgents(), LangChain(), LlamaIndex()]
