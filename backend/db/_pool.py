"""psycopg's pool, with the connection that was used last kept at hand."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import psycopg
from psycopg import pq
from psycopg_pool import ConnectionPool, PoolTimeout

from ..errors import StudyMateError
from .urls import cannot_connect

Connection = psycopg.Connection[Any]
_AT_ONCE = 0.0001  # The pool refuses a timeout of zero.
_CANCEL_SECONDS = 2
_SECONDS_BETWEEN_CANCELS = 0.05
# The pool renews a connection only as it comes back, so none is kept out for longer than this.
_KEEP_SECONDS = 1.0


class Health:
    """What the pool's background threads found when they last tried to connect."""

    ever_connected = False
    failure: StudyMateError | None = None
    failed_attempt_began = 0.0


def _reporting_to(health: Health, conninfo: Callable[[], str], timeout: float) -> type[Connection]:
    class ReportingConnection(Connection):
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

    return ReportingConnection


class Pool:
    """psycopg's hands its connections out in rotation, and a server process that has gone cold is a quarter slower."""

    def __init__(
        self, conninfo: Callable[[], str], health: Health, timeout: float, size: tuple[int, int], lifetime: float
    ) -> None:
        least, self.most = size
        self._pool = ConnectionPool(
            connection_class=_reporting_to(health, conninfo, timeout),
            min_size=least,
            max_size=self.most,
            max_lifetime=lifetime,
            # The pool's own back-off grows to minutes. Waiting callers prompt new attempts instead.
            reconnect_timeout=0,
            name="studymate",
            open=True,
        )
        self._lock = threading.Lock()
        self._warm: Connection | None = None
        self._keep_until = 0.0
        self._waiting = 0

    def take(self, seconds: float = _AT_ONCE) -> Connection | None:
        """A connection, if one is free within the time. Raises `PoolClosed`."""
        with self._lock:
            warm, self._warm = self._warm, None
            if warm:
                return warm
            self._waiting += 1
        try:
            return self._pool.getconn(seconds)
        except PoolTimeout:
            return None
        finally:
            with self._lock:
                self._waiting -= 1

    def give_back(self, connection: Connection) -> None:
        pgconn = connection.pgconn
        if pgconn.transaction_status == pq.TransactionStatus.ACTIVE:
            with suppress(RuntimeError):  # No thread can start while Python is exiting.
                return threading.Thread(target=self._abandon, args=(connection,), daemon=True).start()
        if pgconn.transaction_status != pq.TransactionStatus.IDLE or pgconn.pipeline_status:
            pgconn.finish()
        elif self._keep(connection):
            return
        self._pool.putconn(connection)

    def drain(self) -> None:
        """Replace every connection."""
        self._pool.drain()
        self._let_go()

    def close(self) -> None:
        self._pool.close(timeout=0.5)
        self._let_go()

    def _keep(self, connection: Connection) -> bool:
        with self._lock:
            if self._warm or self._waiting or self._pool.closed:
                return False
            now = time.monotonic()
            if now > self._keep_until:
                self._keep_until = now + _KEEP_SECONDS
                return False
            self._warm = connection
            return True

    def _let_go(self) -> None:
        with self._lock:
            warm, self._warm = self._warm, None
        if warm:
            self._pool.putconn(warm)

    def _abandon(self, connection: Connection) -> None:
        """A server does not notice a closed socket while it waits for a lock, so abandoned calls would pile up."""
        pgconn, deadline = connection.pgconn, time.monotonic() + _CANCEL_SECONDS
        with suppress(psycopg.Error, OSError):
            # A cancellation that overtakes its call does nothing, so it is sent until the call has ended.
            while pgconn.is_busy() and time.monotonic() < deadline:
                connection.cancel_safe(timeout=_CANCEL_SECONDS)
                time.sleep(_SECONDS_BETWEEN_CANCELS)
                pgconn.consume_input()
        pgconn.finish()  # The next caller must not get its reply.
        self._pool.putconn(connection)
