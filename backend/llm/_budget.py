"""Holding a step to its learner's budget, and counting what it cost."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Protocol

from ..errors import StudyMateError
from ._attempt import Attempt
from ._failures import ModelFailed
from ._provider import Request

log = logging.getLogger(__name__)


class Account(Protocol):
    """`storage.usage.Account`, which this package may not import."""

    learner: str | None
    course: str | None

    async def tokens_today(self) -> int: ...

    async def reserve(self, step: str, prompt: str, budget: int | None, seconds: float) -> str | None: ...

    async def settle(
        self, reservation: str, sent: Sequence[int | str], received: Sequence[int | str], *, is_answered: bool
    ) -> None: ...


@asynccontextmanager
async def charged(
    account: Account | None, budget: int | None, request: Request, seconds: float
) -> AsyncIterator[list[Attempt]]:
    """Yields a list, to which each attempt is to be added. Raises `ModelFailed` if none may be made."""
    attempts: list[Attempt] = []
    if account is None:
        yield attempts
        return
    try:
        reservation = await account.reserve(request.step, request.prompt, budget, seconds)
    except StudyMateError as error:
        raise ModelFailed(f"its tokens could not be counted ({error})", "down") from None
    if reservation is None:
        raise ModelFailed("today's budget of tokens is spent", "over_budget")
    is_answered = False
    try:
        yield attempts
        is_answered = True
    finally:
        billed = [attempt for attempt in attempts if attempt.may_be_billed]
        sent, received = [each.sent for each in billed], [each.received for each in billed]
        try:
            await account.settle(reservation, sent, received, is_answered=is_answered)
        except StudyMateError as error:  # The reply has been paid for, so it is still used.
            log.warning("Only the prompt of %s is counted: %s", request.step, error)
