"""One call and its reply on one connection, through libpq's own non-blocking interface (`psycopg.pq`).

A cursor would do the same with no deadline, and only for a thread or only for one event loop.
"""

import json
import selectors
import time
from functools import lru_cache
from typing import Any

from psycopg import pq
from psycopg.pq.abc import PGconn, PGresult

from ._faults import database_error
from ._replies import parse_reply
from .store import BULK_TIMEOUT, Call

# The default selector costs four system calls to wait once. Windows has no poll.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_ALLOW_BULK_TIME = f"select set_config('statement_timeout', '{BULK_TIMEOUT:.0f}s', true)".encode()


@lru_cache(maxsize=256)
def _statement(function: str, names: tuple[str, ...]) -> bytes:
    arguments = ", ".join(f"{name} => ${number}" for number, name in enumerate(names, 1))
    return f"select public.{function}({arguments})".encode()


def _as_text(value: object) -> str:
    return str(value) if type(value) in (str, int) else _encode_json(value)


class RoundTrip:
    """An unnamed statement outside a transaction: one round trip, and no state left in the session."""

    __slots__ = ("_is_pipeline", "_pgconn", "_results", "is_done", "is_sending", "socket")

    def __init__(self, pgconn: PGconn, call: Call[Any]) -> None:
        parameters = call.parameters
        statement = _statement(call.function, tuple(parameters))
        values = [_as_text(value).encode() for value in parameters.values()]
        self._pgconn, self.socket = pgconn, pgconn.socket
        self._results: list[PGresult] = []
        self._is_pipeline = call.bulk
        self.is_done = False
        if call.bulk:
            # A function's own statement_timeout comes too late: the role's is running by then.
            # Statements in a pipeline share one transaction, which is as long as the setting lasts.
            pgconn.enter_pipeline_mode()
            pgconn.send_query_params(_ALLOW_BULK_TIME, None)
            pgconn.send_query_params(statement, values)
            pgconn.pipeline_sync()
        else:
            pgconn.send_query_params(statement, values)
        self.is_sending = pgconn.flush() == 1

    def advance(self) -> None:
        """Do what can be done without waiting."""
        pgconn = self._pgconn
        if self.is_sending:
            self.is_sending = pgconn.flush() == 1
        pgconn.consume_input()
        while not self.is_done and not pgconn.is_busy():
            result = pgconn.get_result()
            if result is None:
                # In a pipeline this ends only one statement's results.
                self.is_done = not self._is_pipeline or pgconn.status == pq.ConnStatus.BAD
            elif result.status == pq.ExecStatus.PIPELINE_SYNC:
                pgconn.exit_pipeline_mode()
                self.is_done = True
            else:
                self._results.append(result)

    def wait(self, deadline: float) -> None:
        """Block this thread until the reply is whole. Raises `TimeoutError` at the deadline."""
        while not self.is_done:
            selector = _Selector()
            selector.register(self.socket, selectors.EVENT_READ | (selectors.EVENT_WRITE if self.is_sending else 0))
            left = deadline - time.monotonic()
            if left <= 0 or not selector.select(left):
                raise TimeoutError
            self.advance()

    def value(self) -> Any:
        """What the function returned. Raises what it, or its commit, failed with."""
        for result in self._results:
            if result.status != pq.ExecStatus.TUPLES_OK:
                # libpq's own errors have no SQLSTATE, and all of them mean a failed connection.
                sqlstate = result.error_field(pq.DiagnosticField.SQLSTATE) or b"08006"
                message = result.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) or b""
                raise database_error(sqlstate.decode(), message.decode(errors="replace"))
        return parse_reply(self._results[-1].get_value(0, 0) or b"null")
