"""Work of several calls with computing between them, written once for sync and async callers.

It is a generator that yields each `Call` and is sent its result. Write `result = yield from step(call)`.
"""

import asyncio
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from .store import Call, Store, arun, run

T = TypeVar("T")
Steps: TypeAlias = Generator[Call[Any], Any, T]


@dataclass(frozen=True)
class _Finished(Generic[T]):
    value: T


def step(call: Call[T]) -> Steps[T]:
    result: T = yield call
    return result


def run_steps(store: Store, steps: Steps[T]) -> T:
    reached = _advance(steps, None)
    while not isinstance(reached, _Finished):
        reached = _advance(steps, run(store, reached))
    return reached.value


async def arun_steps(store: Store, steps: Steps[T]) -> T:
    """The computing is done in a thread, so it may take seconds or wait for a server."""
    reached = await asyncio.to_thread(_advance, steps, None)
    while not isinstance(reached, _Finished):
        reached = await asyncio.to_thread(_advance, steps, await arun(store, reached))
    return reached.value


def _advance(steps: Steps[T], result: object) -> Call[Any] | _Finished[T]:
    try:
        return steps.send(result)
    except StopIteration as end:
        return _Finished(end.value)
