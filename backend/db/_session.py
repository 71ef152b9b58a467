"""The SQLAlchemy transport: the same SQL functions, inside a caller's own `AsyncSession`."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from sqlalchemy import text
from sqlalchemy.exc import InvalidRequestError, SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, AsyncSession

from ..config import Settings
from ..errors import StudyMateError
from ._faults import database_error, timed_out
from ._replies import parse_reply
from .store import BULK_TIMEOUT, Call, Store
from .urls import cannot_connect

_SQL_TYPES = {str: "text", int: "bigint", float: "float8", bool: "boolean", dict: "jsonb", list: "jsonb"}
_SET_TIMEOUT = "select set_config('statement_timeout', $1, true)"
# Runs a statement with the parameters $1, $2 and so on, and gives its one value.
_Select = Callable[[str, list[str]], Awaitable[Any]]


class SessionStore(Store):
    can_block = False

    def __init__(self, session: AsyncSession) -> None:
        super().__init__(Settings.load().database_timeout)
        self._session = session

    def for_later(self) -> Store:
        """The caller's session will be closed by then, or busy with other work."""
        return _OwnSessionStore(AsyncSession(AsyncEngine(self._session.get_bind().engine)))

    def _send(self, call: Call[Any], deadline: float) -> Any:
        raise StudyMateError("An AsyncSession can only be awaited. Use AsyncSessionMemory.")

    async def _asend(self, call: Call[Any], deadline: float) -> Any:
        # A session runs one statement at a time, and callers do gather.
        turn = self._session.info.setdefault("studymate_lock", asyncio.Lock())
        try:
            async with asyncio.timeout(deadline - time.monotonic()), turn:
                return await self._execute(call)
        except TimeoutError:
            failure = timed_out()
        except InvalidRequestError as error:
            reason = str(error).partition(". ")[0]  # What follows can quote a row.
            raise StudyMateError(
                f"This AsyncSession cannot be used: {reason}. It needs an engine and no failed transaction; "
                "and since a write commits it, make writes outside `session.begin()`.",
                "DATABASE_ERROR",
            ) from None
        except Exception as error:  # Some drivers' connection errors pass through SQLAlchemy unwrapped.
            cause = getattr(error, "orig", error)
            message = str(cause).partition("\n")[0].rpartition("'>: ")[2]
            if message.startswith("connection failed: "):
                failure = cannot_connect(cause)
            else:
                failure = database_error(getattr(cause, "sqlstate", None) or "08006", message)
        if failure.code == "DATABASE_ERROR" and not await self._usable():
            with suppress(SQLAlchemyError):
                await self._session.invalidate()
        # Never retried: a lost connection took the caller's own uncommitted work with it.
        raise StudyMateError(str(failure), failure.code)

    async def _execute(self, call: Call[Any]) -> Any:
        parameters = call.parameters
        # Values travel as text, which every driver sends alike.
        arguments = ", ".join(
            f"{name} => cast(cast(${number} as text) as {_SQL_TYPES[type(value)]})"
            for number, (name, value) in enumerate(parameters.items(), 1)
        )
        values = [value if type(value) is str else json.dumps(value) for value in parameters.values()]
        async with _undone_on_failure(self._session) as select:
            if call.bulk:  # A function's own statement_timeout comes too late: the role's is running by then.
                usual = await select("select current_setting('statement_timeout')", [])
                await select(_SET_TIMEOUT, [f"{BULK_TIMEOUT:.0f}s"])
            result = await select(f"select cast(public.{call.function}({arguments}) as text)", values)
            if call.bulk:
                await select(_SET_TIMEOUT, [usual])
        if call.writes:
            await self._session.commit()
        return parse_reply(result)

    async def _usable(self) -> bool:
        try:
            await asyncio.wait_for(self._session.scalar(text("select 1")), 0.5)
        except Exception:
            return False
        return True


class _OwnSessionStore(SessionStore):
    """It gives its connection back after each call."""

    async def _asend(self, call: Call[Any], deadline: float) -> Any:
        async with self._session:
            return await super()._asend(call, deadline)


@asynccontextmanager
async def _undone_on_failure(session: AsyncSession) -> AsyncIterator[_Select]:
    """A way to select that cannot abort the caller's transaction, and prepares no named statement.

    Both drivers prepare by default. Behind a transaction pooler, the next transaction meets another server
    connection, where the name is missing or taken.
    """
    await session.flush()
    connection = await session.connection()
    driver: Any = (await connection.get_raw_connection()).driver_connection

    async def through_asyncpg(statement: str, values: list[str]) -> Any:
        return await (await driver.prepare(statement, name="")).fetchval(*values)

    async def through_sqlalchemy(statement: str, values: list[str]) -> Any:
        named = {f"p{number}": value for number, value in enumerate(values, 1)}
        return await session.scalar(text(statement.replace("$", ":p")), named)

    if connection.dialect.driver == "asyncpg":
        # SQLAlchemy begins at its first statement, and whoever lent the connection may yet roll all of this back.
        if isinstance(session.bind, AsyncConnection) and not driver.is_in_transaction():
            await session.scalar(text("select 1"))
        async with driver.transaction():
            yield through_asyncpg
        return
    threshold, driver.prepare_threshold = driver.prepare_threshold, None
    try:
        async with session.begin_nested():
            yield through_sqlalchemy
    finally:
        driver.prepare_threshold = threshold
