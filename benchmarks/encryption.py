"""Reading and appending with a key, against the same work without one."""

import os
import statistics
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

from backend import SessionMemory, connect
from backend.storage.encryption import encrypt_store, new_key
from tests.support.servers import sql

from .measure import TEXT, Result, interleaved

_ROUNDS = 40


def _with_key(key):
    return patch.dict(os.environ, STUDYMATE_ENCRYPTION_KEY=key)


async def _ratio(memories, work):
    """`memories` are by key, the plain one first. A key is set for a block of calls, outside the timing."""
    ratios = []
    for _ in range(_ROUNDS):
        seconds = []
        for key, memory in memories.items():
            with _with_key(key):
                seconds += (await interleaved({key: partial(work, memory)}, rounds=1)).values()
        ratios.append(seconds[1] / seconds[0])
    return statistics.median(ratios)


async def run(postgres):
    memories = {}
    with ExitStack() as stores:
        for key in ("", new_key()):
            url = postgres.url(postgres.create_database())
            store = stores.enter_context(connect(url))
            memories[key] = SessionMemory(store, "lesson")
            with _with_key(key):
                if key:
                    encrypt_store(store)  # So that appends pay for the check that refuses plain text.
                for _ in range(500):
                    memories[key].store_turn(TEXT, TEXT)
            sql(url, "vacuum analyze")
        works = {
            "read of 20 messages": lambda memory: memory.retrieve_history(20),
            "append": lambda memory: memory.store_turn(TEXT, TEXT),
            "append with an idempotency key": lambda memory: memory.store_turn(TEXT, TEXT, key=os.urandom(8).hex()),
        }
        return [
            Result(f"Encrypted {name}, against a plain one", await _ratio(memories, work), "×", at_most=1.3)
            for name, work in works.items()
        ]
