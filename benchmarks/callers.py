"""The slowest one call in a hundred, with eight callers at once, through Supabase's API and through MCP."""

import asyncio
import statistics
from contextlib import AsyncExitStack
from functools import partial

from backend import AsyncSessionMemory
from tests.support.mcp_servers import call, http_server, over_http
from tests.support.servers import supabase_lite

from .measure import TEXT, Result, timed

_CALLERS = 8
_TURNS = 100


async def _p99(route, callers):
    """`callers` are pairs of functions: one fetches, and one stores a turn."""
    fetches, turns = [], []

    async def converse(fetch, store):
        for number in range(10 + _TURNS):
            times = await timed(fetch), await timed(store)
            if number >= 10:
                fetches.append(times[0])
                turns.append(times[1])

    await asyncio.gather(*(converse(*caller) for caller in callers))
    return [
        Result(f"p99 of a {what} through {route}", 1e3 * statistics.quantiles(times, n=100)[-1], "ms", at_most=limit)
        for what, times, limit in (("fetch", fetches, 100), ("turn", turns, 200))
    ]


async def _succeeding(client, tool, **arguments):
    result = await call(client, tool, **arguments)
    assert isinstance(result, dict), result
    return result


async def run(postgres):
    with supabase_lite(postgres.url(postgres.create_database())) as project:
        client = project.trusted()
        memories = [AsyncSessionMemory(client, f"caller-{n}") for n in range(_CALLERS)]
        callers = [(each.retrieve_history, partial(each.store_turn, TEXT, TEXT)) for each in memories]
        results = await _p99("the `supabase` client", callers)
    with http_server(settings={"DATABASE_URL": postgres.url(postgres.create_database())}) as url:
        async with AsyncExitStack() as stack:
            callers = []
            for _ in range(_CALLERS):
                tool = partial(_succeeding, await stack.enter_async_context(over_http(url)))
                here = {"conversation_id": (await tool("create_conversation", user_id="caller"))["id"]}
                store = partial(tool, "record_interaction", **here, user_message=TEXT, assistant_response=TEXT)
                callers.append((partial(tool, "fetch_chat_history", **here), store))
            return results + await _p99("MCP over HTTP", callers)
