"""The SQLAlchemy transport: the same SQL functions, inside a caller's own `AsyncSession`."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

from sqlalchemy import text
from sqlalchemy.exc import InvalidRequestError, SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncSession

from ..config import Settings
from ..errors import StudyMateError
from ._faults import database_error, timed_out
from .store import Call, Store
from .urls import cannot_connect

_SQL_TYPES = {str: "text", int: "bigint", float: "float8", bool: "boolean", dict: "jsonb", list: "jsonb"}


class SessionStore(Store):
    def __init__(self, session: AsyncSession) -> None:
        super().__init__(Settings.load().database_timeout)
        self._session = session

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
            f"{name} => cast(cast(:{name} as text) as {_SQL_TYPES[type(value)]})" for name, value in parameters.items()
        )
        values = {name: value if type(value) is str else json.dumps(value) for name, value in parameters.items()}
        statement = text(f"select cast(public.{call.function}({arguments}) as text)")
        async with self._session.begin_nested():  # A refusal must not abort the caller's transaction.
            result = await self._session.scalar(statement, values)
        if call.writes:
            await self._session.commit()
        return json.loads(result)

    async def _usable(self) -> bool:
        try:
            await asyncio.wait_for(self._session.scalar(text("select 1")), 0.5)
        except Exception:
            return False
        return True
