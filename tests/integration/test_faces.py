"""SQLModel, envelopes, ContextService and the Agents SDK, on the one store."""

import asyncio
import json
from datetime import UTC

import pytest
from agents import Session
from sqlalchemy import text
from sqlalchemy.ext.asyncio import create_async_engine
from sqlmodel import SQLModel, select
from sqlmodel.ext.asyncio.session import AsyncSession

from backend import SessionMemory
from backend.agents.context_memory_agent import Message, fetch_conversation_history, store_message
from backend.agents.conversation_memory_manager import ConversationMemoryManager
from backend.integrations.openai_agents import StudyMateSession
from scripts.mcp_server import ContextService
from tests.support.helpers import python, refused, unique
from tests.support.servers import free_port, sql


@pytest.fixture
def number():
    return int(unique("")[1:], 16)


@pytest.fixture(params=["psycopg", "asyncpg"])
async def session(request, database_url):
    engine = create_async_engine(database_url.replace("://", f"+{request.param}://").partition("?")[0])
    async with AsyncSession(engine) as session:
        yield session
    await engine.dispose()


async def test_one_conversation_through_all_five_faces(backend, configure, number):
    configure(**backend.settings | {"DATABASE_URL": backend.database_url})
    name, who = str(number), {"conversation_id": str(number), "user_id": "ana"}
    memory, manager = SessionMemory(None, name, user_id="ana"), ConversationMemoryManager()
    agent = StudyMateSession(name, user_id="ana")
    memory.store_message("user", "memory")
    await store_message(number, "ana", "assistant", "sqlmodel")
    await manager.handle({"operation": "store", **who, "role": "user", "content": "envelope"})
    ContextService.record_interaction(name, "mcp asks", "mcp answers")
    call = {"type": "function_call", "call_id": "c", "name": "add", "arguments": "{}"}
    await agent.add_items([call, {"role": "user", "content": "agents"}])

    expected = ["memory", "sqlmodel", "envelope", "mcp asks", "mcp answers", "agents"]
    retrieved = (await manager.handle({"operation": "retrieve", **who}))["data"]
    fetched = ContextService.fetch_chat_history(name)["messages"]
    for messages in (memory.retrieve_history(), retrieved["messages"], fetched):
        assert [message["content"] for message in messages] == expected
    assert [(m.content, m.user_id) for m in await fetch_conversation_history(number)] == [(c, "ana") for c in expected]
    assert [item.get("content") for item in await agent.get_items()] == [*expected[:5], None, "agents"]
    assert (
        [m["message_id"] for m in retrieved["messages"]]
        == [m["id"] for m in fetched]
        == [m.id for m in memory.messages()]
    )
    assert retrieved["total_count"] == 6

    with refused("CONSTRAINT_VIOLATION"):
        await store_message(number, "ben", "user", "x")
    with pytest.raises(ValueError, match=r"^Unauthorized$"):
        ContextService.fetch_chat_history_secure(name, "ben")
    assert await StudyMateSession(name, user_id="ben").get_items() == []
    assert (await manager.handle({"operation": "retrieve", **who, "user_id": "ben"}))["data"]["total_count"] == 0
    assert not (await manager.handle({"operation": "clear", **who, "user_id": "ben"}))["success"]


async def test_a_callers_own_session(session, database_url, number):
    assert await fetch_conversation_history(session, number) == []
    first = await store_message(session, number, "ana", "user", "it's :one")
    second = await store_message(number, "ana", "assistant", "two", session=session)
    assert sql(database_url, "select count(*) from chat_history where session_id = %s", [str(number)]) == [(2,)]
    assert (first.conversation_id, first.created_at.tzinfo, first.id < second.id) == (number, UTC, True)
    session.add(Message(conversation_id=number, user_id="ana", role="user", content="three"))
    await session.commit()
    await (await session.connection()).run_sync(SQLModel.metadata.create_all)
    selected = (await session.exec(select(Message).where(Message.conversation_id == number).order_by(Message.id))).all()
    fetched = await fetch_conversation_history(number, session=session)
    assert [m.model_dump() for m in selected] == [m.model_dump() for m in fetched]
    assert [m.content for m in fetched] == ["it's :one", "two", "three"]
    assert fetched[0].model_dump() == first.model_dump()


async def test_a_refusal_keeps_the_callers_transaction(session, number):
    await store_message(session, number, "ana", "user", "x")
    await session.exec(text("create temporary table mine as select 1"))
    with refused("CONSTRAINT_VIOLATION", "^This conversation does not belong to that user$"):
        await store_message(session, number, "ben", "user", "x")
    assert await session.scalar(text("select * from mine")) == 1
    request = {"operation": "store", "conversation_id": str(number), "user_id": "ana", "role": "user", "content": "y"}
    replies = await asyncio.gather(*(ConversationMemoryManager(session).handle(request) for _ in range(3)))
    assert [reply["success"] for reply in replies] == [True] * 3


async def test_a_session_whose_connection_was_lost_fails_once(session, database_url, number):
    sql(database_url, "select pg_terminate_backend(%s, 5000)", [await session.scalar(text("select pg_backend_pid()"))])
    with refused("DATABASE_ERROR"):
        await store_message(session, number, "ana", "user", "lost")
    await store_message(session, number, "ana", "user", "kept")
    assert [m.content for m in await fetch_conversation_history(session, number)] == ["kept"]


async def test_a_session_that_cannot_be_used_is_not_called_an_outage(session, number):
    async with session.begin():
        await store_message(session, number, "ana", "user", "first")
        with refused("DATABASE_ERROR", "outside `session.begin"):
            await store_message(session, number, "ana", "user", "second")
    with refused("DATABASE_ERROR", "needs an engine"):
        await fetch_conversation_history(AsyncSession(), number)


def test_the_apps_create_all_does_not_see_our_view():
    assert Message.__tablename__ not in SQLModel.metadata.tables


def test_a_trusted_caller_can_begin_a_course_conversation(postgres_store, database_url, configure, learner):
    configure(DATABASE_URL=database_url)
    ContextService.record_interaction(f"course_{learner}", "4", "Right.")
    assert len(SessionMemory(postgres_store, f"course_{learner}", user_id=learner).messages()) == 2


async def test_sqlmodel_never_falls_back_to_local(configure, home):
    configure(SUPABASE_URL="http://127.0.0.1:1", SUPABASE_KEY="key", STUDYMATE_HOME=home)
    with refused(match="DATABASE_URL"):
        await fetch_conversation_history(1)
    with refused(match="integer"):
        await fetch_conversation_history("one")


async def test_envelopes(store, learner):
    who, handle = {"conversation_id": unique("c"), "user_id": learner}, ConversationMemoryManager(store).handle
    empty = {"conversation_id": who["conversation_id"], "messages": [], "total_count": 0}
    assert await handle({"operation": "retrieve", **who}) == {"success": True, "data": empty, "error": None}
    assert (await handle({"operation": "create", **who}))["data"]["user_id"] == learner
    stored = [
        (await handle({"operation": "store", **who, "role": "user", "content": str(n)}))["data"] for n in range(5)
    ]
    assert set(stored[0]) == {"message_id", "conversation_id", "user_id", "role", "content", "created_at"}
    assert stored[0]["created_at"].endswith("Z")
    page = (await handle({"operation": "retrieve", **who, "limit": 2, "before": stored[3]["message_id"]}))["data"]
    assert ([m["content"] for m in page["messages"]], page["total_count"]) == (["1", "2"], 5)
    cleared = await handle({"operation": "clear", **who})
    assert cleared["data"] == {"conversation_id": who["conversation_id"], "deleted_count": 5}
    assert (await handle({"operation": "retrieve", **who, "before": stored[3]["message_id"]}))["error"][
        "code"
    ] == "NOT_FOUND"


STORE = {"operation": "store", "conversation_id": "c", "user_id": "u", "role": "user", "content": "x"}
RETRIEVE = {"operation": "retrieve", "conversation_id": "c", "user_id": "u"}


@pytest.mark.parametrize(
    ("request_", "field"),
    [
        (None, "request"),
        ({}, "operation"),
        ({"operation": ["store"]}, "operation"),
        (STORE | {"user_id": None}, "user_id"),
        (STORE | {"role": "robot"}, "role"),
        (STORE | {"content": ""}, "content"),
        (STORE | {"content": b"x"}, "content"),
        (STORE | {"content": "x" * (2**20 + 1)}, "content"),
        ({"operation": "clear", "conversation_id": "c"}, "user_id"),
        (RETRIEVE | {"limit": 0}, "limit"),
        (RETRIEVE | {"limt": 5}, "limt"),
        (RETRIEVE | {"before": "yesterday"}, "before"),
    ],
)
async def test_a_bad_envelope_is_answered_and_names_its_field(postgres_store, request_, field):
    reply = await ConversationMemoryManager(postgres_store).handle(request_)
    assert (reply["success"], reply["data"]) == (False, None)
    assert (reply["error"]["code"], reply["error"]["details"]) == ("VALIDATION_ERROR", {"field": field})


async def test_an_empty_id_and_a_database_fault_are_replies(configure):
    configure(DATABASE_URL=f"postgresql://u@127.0.0.1:{free_port()}/db")
    handle = ConversationMemoryManager().handle
    assert (await handle(STORE | {"conversation_id": ""}))["error"] == {
        "code": "VALIDATION_ERROR",
        "message": "conversation_id is required",
        "details": {"field": "conversation_id"},
    }
    assert (await handle(STORE))["error"]["code"] == "DATABASE_ERROR"


def test_context_service(backend, configure, learner):
    configure(**backend.settings)
    older, newer = ContextService.create_conversation(learner, "Older"), ContextService.create_conversation(learner)
    assert set(older) == {"id", "user_id", "title", "created_at", "updated_at"}
    assert ContextService.get_conversation(older["id"]) == older
    assert ContextService.list_conversations(learner) == [newer, older]
    first = ContextService.record_interaction(older["id"], "Hello", "Hi", '{"a": 1}', key="k")
    assert ContextService.record_interaction(older["id"], "Hello", "Hi", {"a": 1}, key="k") == first
    ContextService.record_interaction(older["id"], "More", "Yes")
    assert [each["title"] for each in ContextService.list_conversations(learner, 1)] == ["Older"]
    history = ContextService.fetch_chat_history(older["id"], 3)
    assert (history["message_count"], [m["metadata"] for m in history["messages"]]) == (3, ['{"a": 1}', None, None])
    assert ContextService.fetch_chat_history_secure(older["id"], learner, 3) == history
    assert [m["content"] for m in ContextService.search_messages(older["id"], "HELLO")] == ["Hello"]
    for call, arguments in [
        (ContextService.get_conversation, ()),
        (ContextService.fetch_chat_history, ()),
        (ContextService.search_messages, ("x",)),
        (ContextService.record_interaction, ("q", "a")),
    ]:
        with pytest.raises(ValueError, match=r"^Conversation not found$"):
            call("unknown", *arguments)
    with pytest.raises(ValueError, match="metadata"):
        ContextService.record_interaction(older["id"], "q", "a", "{broken")


async def test_agents_items_come_back_exactly(store):
    agent = StudyMateSession(unique("session"), store=store)
    items = [
        {"role": "developer", "content": "Be kind"},
        {"role": "user", "content": "nul \x00 and \ud800"},
        {"type": "function_call_output", "z": 1e22, "call_id": "c", "big": 2**70, "output": '{"a": 1}'},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Four", "annotations": []}],
        },
    ]
    assert isinstance(agent, Session)
    await agent.add_items(items)
    assert json.dumps(await agent.get_items()) == json.dumps(items)
    assert (await agent.get_items(2), await agent.get_items(0)) == (items[2:], [])
    history = SessionMemory(store, agent.session_id).retrieve_history()
    assert [(m["role"], m["content"][:4]) for m in history] == [
        ("system", "Be k"),
        ("user", "nul "),
        ("assistant", "Four"),
    ]
    popped = await asyncio.gather(agent.pop_item(), agent.pop_item())
    assert sorted(popped, key=items.index) == items[2:]
    await agent.clear_session()
    assert await agent.pop_item() is None


RUNNER = """
import sys
from agents import Agent, Runner, function_tool, set_default_openai_api, set_tracing_disabled
from backend.integrations.openai_agents import StudyMateSession
set_default_openai_api("chat_completions")
set_tracing_disabled(True)
@function_tool
def add(a: int, b: int) -> int:
    return a + b
print(Runner.run_sync(Agent("Tutor", tools=[add]), sys.argv[2], session=StudyMateSession(sys.argv[1])).final_output)
"""


def test_the_real_runner_holds_a_conversation_across_two_processes(database_url, postgres_store, model):
    name, settings = unique("session"), {"DATABASE_URL": database_url, **model.settings("openai")}
    call = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"a": 2, "b": 3}'}}
    model.script = [{"tool_calls": [call]}, "It is 5.", "You asked about 2 + 3."]
    assert python("-c", RUNNER, name, "What is 2 + 3?", env=settings).stdout == "It is 5.\n"
    python("-c", RUNNER, name, "What did I ask?", env=settings)
    replayed = model.seen[-1].body["messages"]
    assert [m["role"] for m in replayed] == ["user", "assistant", "tool", "assistant", "user"]
    assert (replayed[1]["tool_calls"], replayed[2]["content"]) == ([call], "5")
    said = [m["content"] for m in SessionMemory(postgres_store, name).retrieve_history()]
    assert said == ["What is 2 + 3?", "It is 5.", "What did I ask?", "You asked about 2 + 3."]
