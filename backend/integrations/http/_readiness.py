"""Whether this server should be sent requests."""

import asyncio
import logging

from ...db.store import Store, arun
from ...errors import StudyMateError
from ...storage.readiness import check_ready

log = logging.getLogger(__name__)

_MOST_SECONDS = 2


class Readiness:
    """Anyone may ask, so those who ask together share one check, and a fault is logged once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._check: asyncio.Task[bool] | None = None
        self._last_fault: str | None = None

    async def is_ready(self) -> bool:
        if self._check is None or self._check.done():
            self._check = asyncio.create_task(self._look())
        return await asyncio.shield(self._check)

    async def _look(self) -> bool:
        fault = await self._find_fault()
        if fault and fault != self._last_fault:
            log.error("The server is not ready: %s", fault)
        self._last_fault = fault
        return fault is None

    async def _find_fault(self) -> str | None:
        try:
            await asyncio.wait_for(arun(self._store, check_ready()), _MOST_SECONDS)
        except TimeoutError:
            return f"The database did not answer within {_MOST_SECONDS} s."
        except StudyMateError as error:
            return str(error)
        return None
