"""Resources that must not cross a fork."""

import os
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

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
