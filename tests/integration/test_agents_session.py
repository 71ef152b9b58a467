"""`StudyMateSession` does what the Agents SDK's own sessions do."""

import asyncio

import psycopg
import pytest
from agents import SessionSettings

from backend import SessionMemory
from backend.integrations.openai_agents import StudyMateSession
from tests.support.helpers import refused, unique
from tests.support.servers import sql, wait_until

ASKS, REPLIES = {"role": "user", "content": "2 + 2?"}, {"role": "assistant", "content": "4"}


def call(name):
    return {"type": "function_call", "call_id": name, "name": "add", "arguments": "{}"}


def output(name):
    return {"type": "function_call_output", "call_id": name, "output": "4"}


@pytest.fixture
def session(postgres_store):
    return StudyMateSession(unique("agent"), store=postgres_store)


@pytest.mark.parametrize("settings", [SessionSettings(limit=1), {"limit": 1}])
async def test_settings_give_the_default_limit(postgres_store, settings):
    session = StudyMateSession(unique("agent"), store=postgres_store, session_settings=settings)
    await session.add_items([ASKS, REPLIES])
    assert session.session_settings == SessionSettings(limit=1)
    assert (await session.get_items(), await session.get_items(2)) == ([REPLIES], [ASKS, REPLIES])


async def test_closing_ends_the_session_and_leaves_its_store_and_items(session, postgres_store):
    await session.add_items([ASKS])
    await session.close()
    await session.close()
    for use in (session.get_items, session.pop_item, session.clear_session, lambda: session.add_items([REPLIES])):
        with refused(match="closed"):
            await use()
    assert await StudyMateSession(session.session_id, store=postgres_store).get_items() == [ASKS]


@pytest.mark.parametrize(
    ("method", "arguments", "left"),
    [("add_items", [[ASKS]], [ASKS, REPLIES, ASKS]), ("pop_item", [], [ASKS]), ("clear_session", [], [])],
)
async def test_a_cancelled_write_finishes(session, database_url, method, arguments, left):
    await session.add_items([ASKS, REPLIES])
    waiting = "select 1 from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()"
    with psycopg.connect(database_url) as blocker:
        blocker.execute("select from chat_sessions where id = %s for update", [session.session_id])
        write = asyncio.create_task(getattr(session, method)(*arguments))
        await asyncio.to_thread(wait_until, lambda: sql(database_url, waiting))
        for _ in range(2):
            write.cancel()
            await asyncio.sleep(0.1)
    with pytest.raises(asyncio.CancelledError):
        await write
    assert await session.get_items() == left


async def test_a_limit_leaves_no_output_without_its_call(session):
    items = [ASKS, call("a"), call("b"), output("a"), output("b"), call("c"), output("c"), REPLIES]
    await session.add_items(items)
    windows = [await session.get_items(limit) for limit in range(10)]
    assert [len(window) for window in windows] == [0, 1, 1, 3, 3, 3, 3, 7, 8, 8]
    assert all(window == items[len(items) - len(window) :] for window in windows)


async def test_a_message_between_a_call_and_its_output_goes_with_them(session):
    await session.add_items([ASKS, call("a"), REPLIES, output("a"), REPLIES, ASKS])
    assert await session.get_items(4) == [REPLIES, ASKS]


async def test_an_exchange_that_is_still_open_reads_as_the_sdk_expects_when_it_repeats_a_write(session):
    """After a failed write it reads the tail, and writes again unless it finds the items there."""
    await session.add_items([ASKS, call("a"), call("b"), call("c"), output("a")])
    assert await session.get_items(3) == [call("b"), call("c"), output("a")]
    await session.add_items([output("b")])
    assert await session.get_items(2) == []
    await session.add_items([output("b")])
    assert (await session.get_items())[4:] == [output("a"), output("b")]


@pytest.mark.parametrize(
    "text", ["x" * (2 << 20), "अ" * (2 << 20), "a\ud800" * (1 << 20)], ids=["ascii", "hindi", "odd"]
)
async def test_long_text_comes_back_whole_and_the_other_interfaces_see_its_start(session, postgres_store, text):
    await session.add_items([{"role": "user", "content": text}])
    assert await session.get_items() == [{"role": "user", "content": text}]
    [seen] = SessionMemory(postgres_store, session.session_id).messages()
    assert (1 << 20) - 4 < len(seen.content.encode()) <= 1 << 20
    assert text.replace("\ud800", "\ufffd").startswith(seen.content)


async def test_an_item_over_the_limit_is_refused(session):
    with refused(match="8 MiB"):
        await session.add_items([ASKS, {"role": "user", "content": "x" * (8 << 20)}])
    assert await session.get_items() == []
