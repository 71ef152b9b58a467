"""What is particular to the `supabase` client: sign-in, the anon key, direct inserts and `AsyncClient`."""

import asyncio
import contextvars
from uuid import uuid4

import httpx
import pytest
from postgrest import APIError
from supabase import AsyncClientOptions, ClientOptions, acreate_client, create_client

from backend import AsyncSessionMemory, SessionMemory, connect, decide_next_lesson, record_answer
from backend.integrations.openai_agents import StudyMateSession
from backend.service.caller import Caller
from backend.service.conversations import ConversationService
from tests.support.helpers import refused, unique
from tests.support.relay import Relay


def test_existing_code_can_still_insert_and_sort_by_time(supabase):
    client, session = supabase.trusted(), unique("session")
    rows = [{"session_id": session, "role": "user", "content": str(n), "created_at": "now()"} for n in range(20)]
    client.table("chat_history").insert(rows).execute()
    SessionMemory(client, session).store_message("user", "20")
    by_time = client.table("chat_history").select("content").eq("session_id", session).order("created_at").execute()
    assert [row["content"] for row in by_time.data] == [str(n) for n in range(21)]
    assert [m.position for m in SessionMemory(client, session).messages()] == list(range(1, 22))


def test_the_anon_key_gets_the_fix_and_never_an_empty_history(supabase):
    memory = SessionMemory(supabase.anonymous(), unique("session"))
    for call in (memory.retrieve_history, memory.messages, memory.clear, lambda: memory.store_message("user", "x")):
        with refused("CONSTRAINT_VIOLATION", "secret key.*sign in"):
            call()


def test_a_wrong_key_is_named_but_not_shown(supabase):
    with refused("DATABASE_ERROR", "SUPABASE_KEY") as caught:
        SessionMemory(create_client(supabase.url, "sb_secret_wrong"), "any").retrieve_history()
    assert "sb_secret_wrong" not in str(caught.value)


def test_signed_in_users_are_kept_apart(supabase):
    (ana, ana_id), (ben, _) = supabase.sign_up(), supabase.sign_up()
    session = str(uuid4())
    SessionMemory(ana, session).store_turn("q", "a")
    assert len(SessionMemory(supabase.trusted(), session, user_id=ana_id).messages()) == 2
    assert SessionMemory(ben, session).retrieve_history() == []
    assert ben.table("chat_history").select("*").eq("session_id", session).execute().data == []
    with refused("CONSTRAINT_VIOLATION"):
        SessionMemory(ben, session).clear()
    with refused("CONSTRAINT_VIOLATION", "signed-in"):
        SessionMemory(ben, session, user_id=ana_id).retrieve_history()
    with pytest.raises(APIError):
        ben.table("chat_history").insert({"session_id": session, "role": "user", "content": "x"}).execute()
    assert SessionMemory(ana, session).clear() == 2


async def test_a_signed_in_user_can_begin_a_conversation_with_any_direct_insert(supabase):
    client, _ = supabase.sign_up()
    row = {"session_id": str(uuid4()), "role": "user", "content": "x", "metadata": [1], "item": "not JSON"}
    assert client.table("chat_history").insert(row).execute().data[0]["position"] == 1
    assert SessionMemory(client, row["session_id"]).messages()[0].metadata == {"value": [1]}
    assert await StudyMateSession(row["session_id"], store=client).get_items() == [{"role": "user", "content": "x"}]


async def test_a_signed_in_user_cannot_begin_an_id_that_the_server_may_use(supabase):
    client, user_id = supabase.sign_up()
    own, lesson = SessionMemory(client, str(uuid4())), unique("lesson")
    own.store_message("user", "x")
    for begin in (lambda: SessionMemory(client, lesson).store_turn("q", "a"), lambda: own.fork(session_id=lesson)):
        with refused("CONSTRAINT_VIOLATION", "UUID"):
            begin()
    with refused("CONSTRAINT_VIOLATION", "UUID"):
        await StudyMateSession(lesson, store=client).add_items([{"role": "user", "content": "x"}])
    SessionMemory(supabase.trusted(), lesson, user_id=user_id).store_message("assistant", "Hello")
    assert SessionMemory(client, lesson).store_message("user", "Hi").position == 2


@pytest.mark.parametrize("caller", [Caller.learner("ana"), Caller.teacher("ana")], ids=["learner", "teacher"])
def test_the_servers_never_let_a_signed_in_caller_choose_a_new_id(store, caller):
    conversations, lesson = ConversationService(caller, connect(store)), unique("lesson")
    for begin in (
        lambda: conversations.add_turn(lesson, "q", "a", None, None),
        lambda: conversations.add(lesson, [{"role": "user", "content": "x"}], None),
        lambda: conversations.rename(lesson, "A title"),
    ):
        with refused("NOT_FOUND"):
            begin()


def test_a_store_follows_its_clients_sign_out(supabase):
    client, _ = supabase.sign_up()
    memory = SessionMemory(connect(client), str(uuid4()))
    memory.store_message("user", "x")
    client.auth.sign_out()
    with refused("CONSTRAINT_VIOLATION", "sign in"):
        memory.retrieve_history()


async def test_a_signed_in_learner_cannot_decide_or_grade(supabase, model):
    client, user_id = supabase.sign_up()
    SessionMemory(client, f"course_{user_id}").store_message("user", "4")
    with refused("CONSTRAINT_VIOLATION", "secret key"):
        await decide_next_lesson(user_id, "addition", store=client, llm=model.client("openai"))
    with refused("CONSTRAINT_VIOLATION", "secret key"):
        await record_answer(user_id, "addition", "q", True, store=client)
    assert model.seen == []


def test_an_async_client_serves_one_event_loop_after_another(supabase):
    memory = AsyncSessionMemory(asyncio.run(acreate_client(supabase.url, supabase.secret_key)), unique("session"))
    stored = asyncio.run(memory.store_turn("q", "a"))
    assert asyncio.run(memory.messages()) == stored


async def test_a_clients_own_http_session_is_used(supabase):
    paths = []

    async def note(request):
        paths.append(request.url.path)

    with httpx.Client(event_hooks={"request": [lambda request: paths.append(request.url.path)]}) as http:
        client = create_client(supabase.url, supabase.secret_key, ClientOptions(httpx_client=http))
        SessionMemory(client, "any").retrieve_history()
    async with httpx.AsyncClient(event_hooks={"request": [note]}) as http:
        client = await acreate_client(supabase.url, supabase.secret_key, AsyncClientOptions(httpx_client=http))
        await AsyncSessionMemory(client, "any").retrieve_history()
    assert paths == ["/rest/v1/rpc/studymate_history"] * 2


@pytest.mark.timeout(60)
def test_our_timeout_holds_on_a_clients_own_http_session(supabase, configure):
    configure(STUDYMATE_DB_TIMEOUT=0.3)
    with Relay(supabase.url) as relay, httpx.Client(timeout=None) as http, refused("DATABASE_ERROR", "in time"):
        relay.silent = True
        client = create_client(relay.url, supabase.secret_key, ClientOptions(httpx_client=http))
        SessionMemory(client, "any").retrieve_history()


def test_a_clients_own_async_session_serves_one_event_loop_after_another(supabase):
    options = AsyncClientOptions(httpx_client=httpx.AsyncClient())
    client = asyncio.run(acreate_client(supabase.url, supabase.secret_key, options))
    memory = AsyncSessionMemory(client, unique("session"))
    assert [asyncio.run(memory.store_message("user", "x")).position for _ in range(4)] == [1, 2, 3, 4]


async def test_context_variables_reach_a_sync_client_that_is_awaited(supabase):
    tenant, seen = contextvars.ContextVar("tenant", default=None), []
    http = httpx.Client(event_hooks={"request": [lambda _: seen.append(tenant.get())]})
    client = create_client(supabase.url, supabase.secret_key, ClientOptions(httpx_client=http))
    tenant.set("school-7")
    await AsyncSessionMemory(client, unique("traced")).retrieve_history()
    assert seen == ["school-7"]
