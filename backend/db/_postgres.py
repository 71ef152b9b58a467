"""The psycopg transport: a pool whose calls are safe behind a transaction pooler."""

import asyncio
import json
import math
import threading
import time
import weakref
from asyncio.proactor_events import BaseProactorEventLoop
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, Self

import psycopg
from psycopg import generators, pq, waiting
from psycopg.abc import PQGen
from psycopg.pq.abc import PGcancelConn, PGresult
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from ..config import Settings
from ..errors import StudyMateError
from ..process import PerProcess
from ._faults import Transient, database_error, timed_out
from .store import Call, Store
from .urls import cannot_connect

_Connection = psycopg.Connection[Any]
_AT_ONCE = 0.0001  # The pool refuses a timeout of zero.
_POOL_EXHAUSTED = "No database connection became free in time (STUDYMATE_POOL_MAX, STUDYMATE_DB_TIMEOUT)"
_encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class _Health:
    """What the pool's background threads found when they last tried to connect."""

    ever_connected = False
    failure: StudyMateError | None = None
    failed_attempt_began = 0.0


class _LatestFirst(deque[Any]):
    """The pool hands its connections out in rotation, and a server process that has gone cold is a third slower."""

    def popleft(self) -> Any:
        return self.pop()


def _make_pool(
    conninfo: Callable[[], str], health: _Health, timeout: float, size: tuple[int, int], lifetime: float
) -> ConnectionPool[Any]:
    class Connection(_Connection):
        @classmethod
        def connect(cls, *_: Any, **__: Any) -> Self:
            began = time.monotonic()
            try:
                connection = super().connect(conninfo(), autocommit=True, connect_timeout=math.ceil(timeout))
            except (psycopg.Error, StudyMateError) as error:
                health.failure = error if isinstance(error, StudyMateError) else cannot_connect(error)
                health.failed_attempt_began = max(began, health.failed_attempt_began)
                raise
            health.ever_connected, health.failure = True, None
            return connection

    pool = ConnectionPool(
        connection_class=Connection,
        min_size=size[0],
        max_size=size[1],
        max_lifetime=lifetime,
        # The pool's own back-off grows to minutes. Waiting callers prompt new attempts instead.
        reconnect_timeout=0,
        name="studymate",
        open=False,
    )
    pool._pool = _LatestFirst()
    pool.open()
    return pool


class PostgresStore(Store):
    def __init__(self, conninfo: Callable[[], str]) -> None:
        """`conninfo` is asked for each new connection, which lets the local server be started again."""
        settings = Settings.load()
        super().__init__(settings.database_timeout)
        self._health = health = _Health()
        options = (self._timeout, settings.pool_size, settings.pool_lifetime)
        self._pool = PerProcess(lambda: _make_pool(conninfo, health, *options))
        self._queues: dict[asyncio.AbstractEventLoop, asyncio.Semaphore] = {}
        self._release = weakref.finalize(self, _close_pool, self._pool)

    def close(self) -> None:
        super().close()
        self._release()

    def _send(self, call: Call[Any], deadline: float) -> Any:
        pool = self._pool.get()
        connection = self._wait_for_connection(pool, deadline)
        try:
            results = connection.wait(_exchange(connection, call), timeout=max(deadline - time.monotonic(), 0))
        except psycopg.Error:
            raise _broken(pool, deadline) from None
        finally:
            _give_back(pool, connection)
        return _value(results[0])

    async def _asend(self, call: Call[Any], deadline: float) -> Any:
        """On the caller's own loop where a connection is free: a hop to a thread costs as much as the call."""
        loop = asyncio.get_running_loop()
        if not _can_watch_sockets(loop):
            return await super()._asend(call, deadline)
        pool, queue = self._pool.get(), self._queues.get(loop)
        if queue is None:
            # A semaphore keeps its loop alive, so finished loops are dropped here and not by weak reference.
            self._queues = {each: held for each, held in list(self._queues.items()) if not each.is_closed()}
            queue = self._queues[loop] = asyncio.Semaphore(pool.max_size)
        try:
            await (
                asyncio.wait_for(queue.acquire(), deadline - time.monotonic()) if queue.locked() else queue.acquire()
            )
        except TimeoutError:
            raise StudyMateError(str(self._health.failure or _POOL_EXHAUSTED), "DATABASE_ERROR") from None
        try:
            return await self._on_this_loop(pool, call, deadline)
        finally:
            queue.release()

    async def _on_this_loop(self, pool: ConnectionPool[Any], call: Call[Any], deadline: float) -> Any:
        try:
            connection = pool.getconn(_AT_ONCE)
        except (PoolTimeout, PoolClosed):
            return await super()._asend(call, deadline)
        try:
            exchange, left = _exchange(connection, call), max(deadline - time.monotonic(), 0)
            results = await waiting.wait_async(exchange, connection.pgconn.socket, interval=1, timeout=left)
        except psycopg.Error:
            raise _broken(pool, deadline) from None
        finally:
            _give_back(pool, connection)
        return _value(results[0])

    def _wait_for_connection(self, pool: ConnectionPool[Any], deadline: float) -> _Connection:
        health, started = self._health, time.monotonic()
        while (left := deadline - time.monotonic()) > 0:
            try:
                connection: _Connection = pool.getconn(min(left, 0.25))
                return connection
            except PoolClosed:
                raise StudyMateError("This store is closed", "DATABASE_ERROR") from None
            except PoolTimeout:
                # A database that has never answered is a wrong setting, not an outage to wait out.
                # An attempt begun before this call says nothing about the database as it is now.
                if not health.ever_connected and health.failed_attempt_began >= started:
                    break
        raise StudyMateError(str(health.failure or _POOL_EXHAUSTED), "DATABASE_ERROR")


def _can_watch_sockets(loop: asyncio.AbstractEventLoop) -> bool:
    return not isinstance(loop, BaseProactorEventLoop)  # Windows' default.


def _close_pool(holder: PerProcess[ConnectionPool[Any]]) -> None:
    if pool := holder.existing():
        pool.close(timeout=0.5)


@lru_cache(maxsize=256)
def _statement(function: str, names: tuple[str, ...]) -> bytes:
    arguments = ", ".join(f"{name} => ${number}" for number, name in enumerate(names, 1))
    return f"select public.{function}({arguments})".encode()


def _exchange(connection: _Connection, call: Call[Any]) -> PQGen[list[PGresult]]:
    """One unnamed statement outside a transaction: one round trip, and no state left in the session."""
    parameters = call.parameters
    values = [(value if type(value) is str else _encode_json(value)).encode() for value in parameters.values()]
    connection.pgconn.send_query_params(_statement(call.function, tuple(parameters)), values)
    exchange: PQGen[list[PGresult]] = generators.execute(connection.pgconn)
    return exchange


def _broken(pool: ConnectionPool[Any], deadline: float) -> StudyMateError:
    if time.monotonic() >= deadline - 0.01:
        return timed_out()
    pool.drain()  # Whatever ended this connection has probably ended the idle ones too.
    return Transient("The connection to the database was lost")


def _give_back(pool: ConnectionPool[Any], connection: _Connection) -> None:
    status = connection.pgconn.transaction_status
    if status == pq.TransactionStatus.ACTIVE:
        _cancel_in_background(connection)
    if status != pq.TransactionStatus.IDLE:
        connection.pgconn.finish()  # Its reply is still on the way, and the next caller must not get it.
    pool.putconn(connection)


def _cancel_in_background(connection: _Connection) -> None:
    """A server does not notice a closed socket while it waits for a lock, so abandoned calls would pile up."""

    def send(request: PGcancelConn) -> None:
        with suppress(psycopg.Error, OSError):
            request.start()
            waiting.wait_conn(generators.cancel(request), interval=0.5, timeout=5)

    with suppress(psycopg.Error, RuntimeError):
        threading.Thread(target=send, args=(connection.pgconn.cancel_conn(),), daemon=True).start()


def _value(result: PGresult) -> Any:
    if result.status == pq.ExecStatus.TUPLES_OK:
        return json.loads(result.get_value(0, 0) or b"null")
    # libpq's own errors have no SQLSTATE, and all of them mean a failed connection.
    sqlstate = result.error_field(pq.DiagnosticField.SQLSTATE) or b"08006"
    message = result.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) or b""
    raise database_error(sqlstate.decode(), message.decode(errors="replace"))
