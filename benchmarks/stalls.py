"""How long lessons wait: during an upgrade, and around a sync call inside a busy event loop."""

import asyncio
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg

from backend import AsyncSessionMemory, SessionMemory, connect
from backend.db.migrate import migrate, plan
from tests.support.servers import sql
from tests.support.upgrades import first_release, released_worker

from .measure import TEXT, Result, timed

_ROWS = int(os.environ.get("STUDYMATE_TEST_ROWS", 1_000_000))
_APPS_TABLE = f"""
    create table chat_history (
      id uuid primary key default gen_random_uuid(), session_id text, role text, content text, metadata jsonb,
      created_at timestamptz default now());
    insert into chat_history (session_id, role, content, created_at)
    select 'old-' || n % 10000, 'user', '{TEXT}', now() - n * interval '1 second' from generate_series(1, {_ROWS}) n;
    create index idx_chat_history_session on chat_history (session_id, created_at desc);
    analyze chat_history
"""


async def _sync_call_in_a_busy_loop(url):
    with connect(url) as store:
        memories = [AsyncSessionMemory(store, f"writer-{n}") for n in range(20)]

        async def write(memory):
            for _ in range(100):
                await memory.store_message("user", TEXT)

        writers, waits = asyncio.gather(*map(write, memories)), []
        while not writers.done():
            await asyncio.sleep(0.01)
            waits.append(await timed(SessionMemory(store, "writer-0").retrieve_history))
        await writers
    return [Result("The longest sync read in an event loop with 20 writers", 1e3 * max(waits), "ms", at_most=250)]


def _from_the_first_release(url):
    first_release(url, _ROWS)
    with tempfile.TemporaryDirectory() as folder, released_worker(url, folder) as outcome:
        migrate(url)
    return [
        Result(
            f"The longest turn while upgrading from 0.1.0 with {_ROWS:,} messages", outcome["longest"], "s", at_most=2
        ),
        Result("Turns of 0.1.0's workers that fail meanwhile", len(outcome["errors"]), "turns", at_most=0),
    ]


def _from_an_apps_table(url):
    sql(url, _APPS_TABLE)
    estimate, waits, lines = plan(url).pause_seconds, [], []
    with ThreadPoolExecutor(1) as thread, psycopg.connect(url) as reader, psycopg.connect(url, autocommit=True) as live:
        reader.execute("select from chat_history limit 1")
        migrating = thread.submit(migrate, url, progress=lambda line: lines.append((line, time.monotonic())))
        while len(lines) < 4 and not migrating.done():
            started = time.monotonic()
            live.execute("select from chat_history limit 1")
            waits.append(time.monotonic() - started)
            time.sleep(0.01)
        reader.rollback()
        migrating.result()
    pause = time.monotonic() - next(at for line, at in lines if line.startswith("Applying"))
    return [
        Result("The longest read while `db migrate` waits for an open reader", max(waits), "s", at_most=1),
        Result(f"The pause to adopt an app's own table of {_ROWS:,} rows", pause, "s"),
        Result("The estimate of `--dry-run`, against that pause", estimate / pause, "×"),
    ]


async def run(postgres):
    results = await _sync_call_in_a_busy_loop(postgres.url(postgres.create_database()))
    for upgrade in (_from_the_first_release, _from_an_apps_table):
        name = postgres.create_database(migrated=False)
        results += upgrade(postgres.url(name))
        sql(postgres.url(), f"drop database {name} with (force)")
    return results
