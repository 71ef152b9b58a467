"""What else an app does with its database and its event loop must not stop a lesson."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

from backend import AsyncSessionMemory, SessionMemory, connect
from backend.reports import erase_learner
from tests.support.helpers import refused, unique
from tests.support.programs import ROOT
from tests.support.servers import pgbouncer, sql

SLOW_DELETES = """
    create function slow() returns trigger language plpgsql as $$ begin perform pg_sleep(0.5); return null; end $$;
    create trigger slow after delete on chat_history for each statement execute function slow();
"""


def engine(url, driver, **options):
    return create_async_engine(url.replace("postgresql:", f"postgresql+{driver}:").partition("?")[0], **options)


async def write_around_sync_calls(store):
    """Twenty writers, and sync calls made while they hold every connection."""
    memories = [AsyncSessionMemory(store, unique("session")) for _ in range(20)]

    async def write(memory):
        for number in range(10):
            await memory.store_message("user", str(number))

    for _ in range(10):  # Until the pool is at its full size.
        await asyncio.gather(*(memory.retrieve_history() for memory in memories))
    writers = asyncio.gather(*map(write, memories))
    while not writers.done():
        await asyncio.sleep(0)
        SessionMemory(store, memories[0].session_id).retrieve_history()
    await writers
    return [[message.content for message in await memory.messages()] for memory in memories]


@pytest.mark.parametrize(("connections", "loops"), [(1, 1), (10, 1), (4, 3)])
def test_a_sync_call_inside_a_busy_event_loop(database_url, configure, connections, loops):
    configure(STUDYMATE_POOL_MAX=connections, STUDYMATE_DB_TIMEOUT=5)
    with connect(database_url) as store, ThreadPoolExecutor(loops) as threads:
        for written in threads.map(lambda _: asyncio.run(write_around_sync_calls(store)), range(loops)):
            assert written == [list("0123456789")] * 20


async def test_a_request_and_a_reply_larger_than_the_sockets_buffers(postgres_store):
    sync, content = SessionMemory(postgres_store, unique("session")), "é" * 500_000
    twin = AsyncSessionMemory(postgres_store, sync.session_id)
    for _ in range(3):
        sync.store_turn(content, content)
        await twin.store_turn(content, content)
    assert [message["content"] for message in await twin.retrieve_history()] == [content] * 12
    assert sync.retrieve_history() == await twin.retrieve_history()


def test_only_the_documented_parts_of_psycopg_are_used():
    source = "".join(file.read_text() for file in (ROOT / "backend" / "db").glob("*.py"))
    assert not re.findall(r"import .*\b(?:generators|waiting)\b|psycopg\._|connection\.wait\(", source)


@pytest.mark.parametrize("route", ["pool", "psycopg", "asyncpg"])
async def test_bulk_work_outlasts_the_roles_statement_timeout_and_leaves_it_in_force(own_database, route):
    name = sql(own_database, "select current_database()")[0][0]
    sql(own_database, f"{SLOW_DELETES} alter database {name} set statement_timeout = '300ms'")
    store = connect(own_database) if route == "pool" else AsyncSession(engine(own_database, route, pool_size=1))
    for learner in ("ana", "bo"):
        await AsyncSessionMemory(store, learner, user_id=learner).store_message("user", "x")
    assert (await erase_learner("ana", store=store))["chat_history"] == 1
    for _ in range(6):  # Whichever connection did the bulk work.
        with refused("DATABASE_ERROR", "statement timeout"):
            await AsyncSessionMemory(store, "bo").clear()
    if route == "pool":
        store.close()
    else:
        await store.close()
        await store.bind.dispose()


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
async def test_a_callers_session_behind_pgbouncer(postgres, driver):
    with pgbouncer(postgres) as port:
        pooled = engine(postgres.url(postgres.create_database(), port=port), driver)

        async def converse(name):
            for number in range(15):
                async with AsyncSession(pooled) as session:
                    await AsyncSessionMemory(session, name).store_message("user", str(number))
            async with AsyncSession(pooled) as session:
                assert len(await AsyncSessionMemory(session, name).retrieve_history()) == 15

        await asyncio.gather(*(converse(f"session-{number}") for number in range(5)))
        await pooled.dispose()


@pytest.mark.parametrize(
    ("driver", "settings"),
    [
        ("psycopg", {"prepare_threshold": None}),
        ("asyncpg", {"prepared_statement_cache_size": 0, "prepared_statement_name_func": lambda: ""}),
    ],
)
async def test_the_documented_settings_carry_an_apps_own_queries_through_pgbouncer(postgres, driver, settings):
    with pgbouncer(postgres) as port:
        pooled = engine(postgres.url(postgres.create_database(), port=port), driver, connect_args=settings)

        async def converse(name):
            for _ in range(15):
                async with AsyncSession(pooled) as session:
                    assert await session.scalar(text("select cast(:name as text)"), {"name": name}) == name
                    await AsyncSessionMemory(session, name).store_message("user", "x")

        await asyncio.gather(*(converse(f"session-{number}") for number in range(5)))
        await pooled.dispose()


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
async def test_a_session_inside_the_callers_own_transaction_is_rolled_back_with_it(database_url, driver):
    direct, session_id = engine(database_url, driver), unique("session")
    async with direct.connect() as connection:
        outer = await connection.begin()
        await AsyncSessionMemory(AsyncSession(connection), session_id).store_message("user", "x")
        stored = text("select count(*) from chat_history where session_id = :id").bindparams(id=session_id)
        assert await connection.scalar(stored) == 1
        await outer.rollback()
        assert await connection.scalar(stored) == 0
    await direct.dispose()
