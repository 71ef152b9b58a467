"""What every transport shares: one SQL function a call, one deadline, and safe retries."""

import asyncio
import contextvars
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, NamedTuple, Self, TypeVar

from ..errors import StudyMateError
from ..process import PerProcess
from ._faults import Transient, timed_out

T = TypeVar("T")
log = logging.getLogger(__name__)

# Import, export, erase and prune do work in proportion to the data.
BULK_TIMEOUT = 600.0


def _unchanged(result: Any) -> Any:
    return result


class Call(NamedTuple, Generic[T]):
    """A call of the SQL function `studymate_<name>`. Every call must be safe to repeat."""

    name: str
    arguments: dict[str, Any]
    decode: Callable[[Any], T] = _unchanged
    writes: bool = False
    bulk: bool = False
    # Gives a call to make before each repeat, which may raise. It is passed a way to tell this call's age in seconds.
    before_repeat: "Callable[[Callable[[], float]], Call[None]] | None" = None

    @property
    def function(self) -> str:
        return f"studymate_{self.name}"

    @property
    def parameters(self) -> dict[str, Any]:
        return {f"p_{name}": value for name, value in self.arguments.items() if value is not None}


class Store(ABC):
    """A way to reach the database. Only `close()` and `with` are public."""

    # False for one that belongs to the caller's own task, and so cannot be used from a thread or after their call.
    can_block = True

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self.is_closed = False

    def close(self) -> None:
        """Release the store's connections. It cannot be used afterwards."""
        self.is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def for_later(self) -> "Store":
        """The store for work that goes on after its caller has returned."""
        return self

    @abstractmethod
    def _send(self, call: Call[Any], deadline: float) -> Any:
        """One attempt. Raises `Transient` where another could succeed."""

    async def _asend(self, call: Call[Any], deadline: float) -> Any:
        context = contextvars.copy_context()  # An app's tracing and HTTP hooks read it.
        work = asyncio.get_running_loop().run_in_executor(_workers.get(), context.run, self._send, call, deadline)
        try:
            # The work may still be queued behind other stores' calls when its time is up.
            return await asyncio.wait_for(work, deadline - time.monotonic() + 0.2)
        except TimeoutError:
            raise timed_out() from None


_workers = PerProcess(lambda: ThreadPoolExecutor(64, thread_name_prefix="studymate"))


class _Attempts:
    """The deadline, pauses and log line of one call."""

    __slots__ = ("call", "deadline", "pause", "started")

    def __init__(self, store: Store, call: Call[Any]) -> None:
        if store.is_closed:
            raise StudyMateError("This store is closed", "DATABASE_ERROR")
        self.call = call
        self.started = time.monotonic()
        self.deadline = self.started + (max(store._timeout, BULK_TIMEOUT) if call.bulk else store._timeout)
        self.pause = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        log.debug("%s took %.1f ms", self.call.name, 1000 * (time.monotonic() - self.started))

    def check_before_repeat(self) -> Call[None] | None:
        is_repeat = self.pause > 0
        if is_repeat and self.call.before_repeat:
            return self.call.before_repeat(lambda: time.monotonic() - self.started)
        return None

    def pause_after(self, fault: Transient) -> float:
        pause, self.pause = self.pause, min(0.5, self.pause * 2 + 0.02)
        if time.monotonic() + pause >= min(self.deadline, self.started + fault.patience) and pause:
            raise StudyMateError(str(fault), "DATABASE_ERROR") from None
        return pause


def _decoded(call: Call[T], result: Any) -> T:
    try:
        return call.decode(result)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise StudyMateError(f"The reply to {call.function} is not of the shape expected", "DATABASE_ERROR") from None


def run(store: Store, call: Call[T]) -> T:
    with _Attempts(store, call) as attempts:
        while True:
            try:
                if check := attempts.check_before_repeat():
                    _decoded(check, store._send(check, attempts.deadline))
                return _decoded(call, store._send(call, attempts.deadline))
            except Transient as fault:
                time.sleep(attempts.pause_after(fault))


async def arun(store: Store, call: Call[T]) -> T:
    with _Attempts(store, call) as attempts:
        while True:
            try:
                if check := attempts.check_before_repeat():
                    _decoded(check, await store._asend(check, attempts.deadline))
                return _decoded(call, await store._asend(call, attempts.deadline))
            except Transient as fault:
                await asyncio.sleep(attempts.pause_after(fault))
