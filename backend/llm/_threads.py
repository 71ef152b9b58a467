"""A blocking client's stream, awaited."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import closing
from typing import Any

from ..process import in_thread

_END = object()


async def each_in_thread(open_stream: Callable[[], Any]) -> AsyncGenerator[Any, None]:
    """The items of a blocking stream. Once nobody listens, it is closed at its next item."""
    loop = asyncio.get_running_loop()
    items: asyncio.Queue[Any] = asyncio.Queue()
    abandoned = threading.Event()

    def pass_on() -> None:
        with closing(open_stream()) as stream:
            for item in stream:
                if abandoned.is_set():
                    return
                loop.call_soon_threadsafe(items.put_nowait, item)

    reading = in_thread(pass_on)
    reading.add_done_callback(lambda _: items.put_nowait(_END))
    try:
        while (item := await items.get()) is not _END:
            yield item
        await reading
    finally:
        abandoned.set()
        reading.cancel()
