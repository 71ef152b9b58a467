"""Reflecting unasked, beside the turn, when a learner returns after a break.

Each batch is saved whole or not at all. So work that is cut short loses nothing: the rest is read the next time.
"""

import asyncio
import logging
import threading
from datetime import tzinfo
from functools import lru_cache

from ..db.steps import arun_steps
from ..db.store import Store
from ..llm.models import Model
from ..process import start_lasting
from ..storage.profile import BREAK_SECONDS, load_profile
from .reflection import reflect

log = logging.getLogger(__name__)

# A long history that was imported must not use up, at one visit, what the learner may cost in a day.
_MOST_BATCHES = 10
# The reply goes out first, and a loop that closes with the turn does not cut off a query, and so spoil a connection.
_SECONDS_BEFORE_STARTING = 0.05


def reflect_on_return(
    store: Store, user_id: str, session_id: str, model: Model, zone: tzinfo, last_here: float | None = None
) -> None:
    """Start it, and return at once. Without `last_here`, the store is asked whether they have been away."""

    async def once_for_each_break() -> None:
        left_at = last_here or (await arun_steps(store, load_profile(user_id))).last_visit
        if left_at is None:
            return
        claim = _claim(hash((session_id, left_at // BREAK_SECONDS)))
        if not claim.acquire(blocking=False):
            return
        try:
            await reflect(store, user_id, model, zone, most_batches=_MOST_BATCHES)
        except BaseException:
            claim.release()
            raise

    async def work() -> None:
        await asyncio.sleep(_SECONDS_BEFORE_STARTING)
        try:
            await once_for_each_break()
        except Exception as error:  # Only its type is logged, since it may quote the learner.
            if not store.is_closed and threading.main_thread().is_alive():
                log.warning("Reflecting failed with %s, and is left for the next time", type(error).__name__)

    # Any other store belongs to the caller's own task.
    if store.can_block:
        start_lasting(work)


@lru_cache(maxsize=10_000)
def _claim(_break: int) -> threading.Lock:
    """Several calls find the same break. This only saves requests: the store lets one reflection win in any case."""
    return threading.Lock()
