"""Resources that must not cross a fork, and work that outlives its caller."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, TypeVar

T = TypeVar("T")

# Finalising a parent's resource in the child could close sockets that the parent still uses.
_inherited: list[object] = []


class PerProcess(Generic[T]):
    """A value made on first use, and made again in a forked child."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}
        self._locks: dict[int, threading.Lock] = {}

    def get(self) -> T:
        pid = os.getpid()
        if pid not in self._values:
            with self._locks.setdefault(pid, threading.Lock()):
                if pid not in self._values:
                    _inherited.extend(self._values.values())
                    self._values = {pid: self._make()}
        return self._values[pid]

    def existing(self) -> T | None:
        return self._values.get(os.getpid())


def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True, name="studymate-loop").start()
    return loop


# Not the caller's, which may be running; and one for all calls, since an async client's connections belong to a loop.
_loop = PerProcess(_start_loop)


def wait_in_background(work: Coroutine[Any, Any, T]) -> T:
    """For the sync form of a call that asks a model."""
    return asyncio.run_coroutine_threadsafe(work, _loop.get()).result()


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


# An event loop holds its tasks only weakly.
_unattended: set[asyncio.Task[Any]] = set()


def start_unattended(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """A task that runs to its end even if nobody waits for it any more."""

    def forget(task: asyncio.Task[T]) -> None:
        _unattended.discard(task)
        if not task.cancelled():
            task.exception()  # Or asyncio would log it, and it may quote a learner.

    task = asyncio.create_task(work)
    _unattended.add(task)
    task.add_done_callback(forget)
    return task


async def finish_unattended(seconds: float) -> None:
    """Wait for this loop's unattended tasks, and any that they start, since closing the loop would cancel them."""
    loop = asyncio.get_running_loop()
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while tasks := [task for task in _unattended.copy() if task.get_loop() is loop]:
                await asyncio.wait(tasks)


def start_lasting(work: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """As `start_unattended`, but if the caller's loop closes first, `work` starts again on the process's own.

    An app may run each call on a loop of its own. Its async clients belong to its loop, so that one is tried first.
    """

    def carry_on(task: asyncio.Task[None]) -> None:
        if task.cancelled():
            _loop.get().call_soon_threadsafe(lambda: start_unattended(work()))

    start_unattended(work()).add_done_callback(carry_on)


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Start `work` with the caller's context variables, which tracing and an app's HTTP hooks rely on.

    The thread is a daemon, so that work abandoned at its deadline holds up neither the loop nor exit.
    """
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True, name="studymate-call").start()
    return asyncio.wrap_future(future)
