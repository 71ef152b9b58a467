"""The tokens that models have cost, counted in the database so that a budget holds across workers."""

import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from ..db.store import Call, Store, arun
from .tokens import estimate_tokens

GROUPINGS = ("day", "course", "learner", "step")
# After a model's reply, its caller has this long to commit or to ask again, before a repeat of the turn asks too.
_SECONDS_TO_COMMIT = 2.0


class AskedElsewhere(Exception):
    """Another call with the same key is asking a model. Load the record again soon, and its turn may be there."""


@dataclass
class Account:
    """Who pays for one call's tokens. Without a learner there is no budget, and without a store no count."""

    store: Store | None
    learner: str | None = None
    course: str | None = None
    # The idempotency key of the turn that the call is for.
    key: str | None = None
    # It gives None for the database's time.
    clock: Callable[[], float | None] = lambda: None
    _opened: float = field(default_factory=time.monotonic, init=False)
    # A call that has begun to pay waits for no other, so two cannot wait for each other.
    _has_paid: bool = field(default=False, init=False)

    async def tokens_today(self) -> int:
        if self.store is None:
            return 0
        arguments = {"user_id": self.learner, "at": self.clock()}
        return await arun(self.store, Call("tokens_today", arguments, lambda reply: int(reply["tokens"])))

    async def reserve(self, step: str, prompt: str, budget: int | None, seconds: float) -> str | None:
        """An id to settle, or None if the budget is spent. Raises `AskedElsewhere`."""
        reservation = str(uuid.uuid4())
        if self.store is None:
            return reservation
        arguments = {
            "id": reservation,
            "user_id": self.learner,
            "course_id": self.course or None,
            "step": step,
            "tokens": estimate_tokens(prompt),
            "budget": budget,
            "key": self.key,
            "may_wait": not self._has_paid,
            "seconds": seconds + _SECONDS_TO_COMMIT,
            "age": time.monotonic() - self._opened,
            "at": self.clock(),
        }
        answer = await arun(self.store, Call("reserve_tokens", arguments, itemgetter("answer"), writes=True))
        if answer == "busy":
            raise AskedElsewhere
        self._has_paid = True
        return reservation if answer == "granted" else None

    async def settle(
        self, reservation: str, sent: Sequence[int | str], received: Sequence[int | str], *, is_answered: bool
    ) -> None:
        """Each try gives the provider's count of tokens, or else the text to estimate them from."""
        if self.store is None:
            return
        arguments = {
            "id": reservation,
            "input": _total(sent),
            "output": _total(received),
            "is_estimate": any(each and isinstance(each, str) for each in (*sent, *received)),
            "seconds": _SECONDS_TO_COMMIT if is_answered else 0.0,
        }
        await arun(self.store, Call("settle_tokens", arguments, writes=True))


def _total(amounts: Sequence[int | str]) -> int:
    return sum(estimate_tokens(each) if isinstance(each, str) else each for each in amounts if each)


def usage_totals(
    days: int, by: Sequence[str], user_id: str | None, course_id: str | None
) -> Call[list[dict[str, Any]]]:
    """Latest day first, and then the most tokens. `by` holds some of `GROUPINGS`."""

    def decode(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        left_out = set(GROUPINGS) - set(by)
        return [{name: value for name, value in row.items() if name not in left_out} for row in rows]

    arguments = {"days": days, "by": list(by), "user_id": user_id, "course_id": course_id}
    return Call("usage_totals", arguments, decode, bulk=True)
