"""The one loop by which a learner's record changes. No lock is held while the change is worked out."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from itertools import count
from typing import TypeVar

from ..errors import StudyMateError
from .learner_record import Commit, LearnerRecord

T = TypeVar("T")

_FEWEST_ATTEMPTS = 10
_CONTENTION_SECONDS = 60
# A refusal that comes of a race is gone once the record is loaded again. One that stays would never pass.
_MOST_REFUSALS = 5


async def update_record(
    load: Callable[[], Awaitable[LearnerRecord]], change: Callable[[LearnerRecord], Awaitable[T]]
) -> T:
    """Load, change and commit, and return what `change` did. If another commit came first, do it all again.

    A commit whose reply was lost also counts as overtaken, so `change` must recognise its own work.
    """
    deadline = time.monotonic() + _CONTENTION_SECONDS
    refusals = 0
    for attempt in count(1):
        record = await load()
        result = await change(record)
        outcome = await record.commit()
        if outcome is Commit.DONE:
            return result
        refusals += outcome is Commit.REFUSED
        if refusals == _MOST_REFUSALS:
            raise StudyMateError("The change conflicts with this learner's stored record", "CONSTRAINT_VIOLATION")
        if attempt >= _FEWEST_ATTEMPTS and time.monotonic() > deadline:
            break
        await asyncio.sleep(random.uniform(0, min(0.25, 0.002 * attempt**2)))
    raise StudyMateError("This learner's record kept changing under the call. Try again.", "DATABASE_ERROR")
