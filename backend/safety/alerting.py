"""Handing stored concerns to the app's `on_concern`, at least once each."""

import asyncio
import inspect
import logging
from collections.abc import Callable
from typing import TypeAlias

from ..db.store import Store, arun
from ..errors import StudyMateError
from ..process import in_thread, start_unattended
from ..storage.concerns import Concern, claim_untold, mark_told
from ..storage.learner_record import Enrolment

OnConcern: TypeAlias = Callable[[Concern], object]
log = logging.getLogger(__name__)

# The learner is waiting for the reply. After this, the callback goes on by itself.
_MOST_SECONDS_WAITED = 2


async def alert(enrolment: Enrolment, on_concern: OnConcern) -> None:
    """It never raises. A concern that the app has not taken is handed over again at a later call in the course."""
    await asyncio.wait([start_unattended(_hand_over_all(enrolment, on_concern))], timeout=_MOST_SECONDS_WAITED)


async def _hand_over_all(enrolment: Enrolment, on_concern: OnConcern) -> None:
    try:
        concerns = await arun(enrolment.store, claim_untold(enrolment.user_id, enrolment.course.id))
    except StudyMateError as error:
        log.warning("Concerns could not be fetched for on_concern: %s", error.code)
        return
    await asyncio.gather(*(_hand_over(enrolment.store, concern, on_concern) for concern in concerns))


async def _hand_over(store: Store, concern: Concern, on_concern: OnConcern) -> None:
    try:
        result = await in_thread(lambda: on_concern(concern))
        if inspect.isawaitable(result):
            await result
        await arun(store, mark_told(concern.id))
    except Exception as error:  # The app's own. Only its type is logged, since it may quote the learner.
        log.error(
            "on_concern failed with %s for concern %s, and will be called again", type(error).__name__, concern.id
        )
