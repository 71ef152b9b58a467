"""Holding a statement still in the middle of its work, so that a test can act meanwhile."""

import asyncio
import time
from contextlib import contextmanager

import psycopg

from .servers import sql

# It polls, since waiting for the lock would meet the statement's lock_timeout.
_GATE = """
    create function gate() returns trigger language plpgsql as $$
    begin
      while not pg_try_advisory_xact_lock_shared(7) loop perform pg_sleep(0.01); end loop;
      return null;
    end $$;
    create trigger gate after {event} for each row when ({condition}) execute function gate();
"""
_SLOW = """
    create function slow() returns trigger language plpgsql as $$ begin perform pg_sleep(0.06); return null; end $$;
    create trigger slow after {event} for each statement execute function slow();
"""


@contextmanager
def gate(url, event, condition="true"):
    """`event` is such as `insert on chat_history`. The statement goes on when the block ends."""
    sql(url, _GATE.format(event=event, condition=condition))
    with psycopg.connect(url) as keeper:
        keeper.execute("select pg_advisory_xact_lock(7)")
        yield


def slow_down(url, event):
    """So that each such statement fills a step of an import or a prune."""
    sql(url, _SLOW.format(event=event))


async def until_held_at_the_gate(url):
    await until_waiting(url, "wait_event = 'PgSleep' and clock_timestamp() > query_start + interval '0.3 seconds'")


async def until_waiting(url, condition):
    deadline = time.monotonic() + 30
    while not sql(url, f"select 1 from pg_stat_activity where datname = current_database() and {condition}"):
        assert time.monotonic() < deadline, "gave up waiting"
        await asyncio.sleep(0.02)
