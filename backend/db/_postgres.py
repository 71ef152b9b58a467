"""The psycopg transport: a pool whose calls are safe behind a transaction pooler."""

import asyncio
import time
import weakref
from asyncio.proactor_events import BaseProactorEventLoop
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg_pool import PoolClosed

from ..config import Settings
from ..errors import StudyMateError
from ..process import PerProcess
from ._faults import Transient, timed_out
from ._flights import Flights
from ._pool import Connection, Health, Pool
from ._round_trip import RoundTrip
from .store import Call, Store

_POOL_EXHAUSTED = "No database connection became free in time (STUDYMATE_POOL_MAX, STUDYMATE_DB_TIMEOUT)"


class PostgresStore(Store):
    def __init__(self, conninfo: Callable[[], str]) -> None:
        """`conninfo` is asked for each new connection, which lets the local server be started again."""
        settings = Settings.load()
        super().__init__(settings.database_timeout)
        self._health = health = Health()
        options = (self._timeout, settings.pool_size, settings.pool_lifetime)
        self._pool = PerProcess(lambda: Pool(conninfo, health, *options))
        self._flights: dict[asyncio.AbstractEventLoop, Flights] = {}
        self._release = weakref.finalize(self, _close_pool, self._pool)

    def close(self) -> None:
        super().close()
        self._release()

    def _send(self, call: Call[Any], deadline: float) -> Any:
        pool = self._pool.get()
        connection = self._wait_for_connection(pool, deadline)
        try:
            with _translated(pool):
                trip = RoundTrip(connection.pgconn, call)
                trip.wait(deadline)
        finally:
            pool.give_back(connection)
        return trip.value()

    async def _asend(self, call: Call[Any], deadline: float) -> Any:
        """On the caller's own loop where a connection is free: a hop to a thread costs as much as the call."""
        loop = asyncio.get_running_loop()
        if not _can_watch_sockets(loop):
            return await super()._asend(call, deadline)
        pool, flights = self._pool.get(), self._flights.get(loop)
        if flights is None:
            # Flights keep their loop alive, so finished loops are dropped here and not by weak reference.
            self._flights = {each: held for each, held in list(self._flights.items()) if not each.is_closed()}
            flights = self._flights[loop] = Flights(loop, pool.most)
        places = flights.places
        try:
            if places.locked():
                await asyncio.wait_for(places.acquire(), deadline - time.monotonic())
            else:
                await places.acquire()
        except TimeoutError:
            raise StudyMateError(str(self._health.failure or _POOL_EXHAUSTED), "DATABASE_ERROR") from None
        try:
            return await self._on_this_loop(pool, flights, call, deadline)
        finally:
            places.release()

    async def _on_this_loop(self, pool: Pool, flights: Flights, call: Call[Any], deadline: float) -> Any:
        try:
            connection = pool.take()
        except PoolClosed:
            connection = None
        if not connection:
            return await super()._asend(call, deadline)
        with _translated(pool):
            try:
                trip = RoundTrip(connection.pgconn, call)
            except BaseException:
                pool.give_back(connection)
                raise
            await flights.wait(trip, deadline, release=lambda: pool.give_back(connection))
        return trip.value()

    def _wait_for_connection(self, pool: Pool, deadline: float) -> Connection:
        health, started = self._health, time.monotonic()
        stopped = self._flights_of_this_thread()
        while (left := deadline - time.monotonic()) > 0:
            if stopped:
                stopped.advance_all()
            try:
                if connection := pool.take(min(left, 0.002 if stopped else 0.25)):
                    return connection
            except PoolClosed:
                raise StudyMateError("This store is closed", "DATABASE_ERROR") from None
            # A database that has never answered is a wrong setting, not an outage to wait out.
            # An attempt begun before this call says nothing about the database as it is now.
            if not health.ever_connected and health.failed_attempt_began >= started:
                break
        raise StudyMateError(str(health.failure or _POOL_EXHAUSTED), "DATABASE_ERROR")

    def _flights_of_this_thread(self) -> Flights | None:
        try:
            return self._flights.get(asyncio.get_running_loop())
        except RuntimeError:
            return None


def _can_watch_sockets(loop: asyncio.AbstractEventLoop) -> bool:
    return not isinstance(loop, BaseProactorEventLoop)  # Windows' default.


def _close_pool(holder: PerProcess[Pool]) -> None:
    if pool := holder.existing():
        pool.close()


@contextmanager
def _translated(pool: Pool) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise timed_out() from None
    except psycopg.Error:
        pool.drain()  # Whatever ended this connection has probably ended the idle ones too.
        raise Transient("The connection to the database was lost") from None
