"""Blocking clients, awaited.

The threads are daemons, so that a request abandoned at its deadline holds up neither the loop nor exit.
"""

import asyncio
import contextvars
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future
from contextlib import closing
from typing import Any, TypeVar

T = TypeVar("T")
_END = object()


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Start `work` with the caller's context variables, which tracing and an app's HTTP hooks rely on."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True, name="studymate-model").start()
    return asyncio.wrap_future(future)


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
