"""When a mastered topic should come back, by FSRS."""

from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from fsrs import Scheduler


@cache
def _scheduler() -> "Scheduler":
    from fsrs import Scheduler

    # The policy does the short-term practice. No fuzz, so that a rebuilt state equals the live one.
    return Scheduler(learning_steps=(), relearning_steps=(), enable_fuzzing=False)


def reviewed(card: list[float] | None, rating: Literal["Again", "Hard", "Good"], at: float) -> list[float]:
    """The card after a review, as [stability, difficulty, last review, due]."""
    from fsrs import Card, Rating, State

    now = datetime.fromtimestamp(max(at, card[2]) if card else at, UTC)
    if card:
        before = Card(1, State.Review, None, card[0], card[1], now, datetime.fromtimestamp(card[2], UTC))
    else:
        before = Card(1, due=now)
    after, _ = _scheduler().review_card(before, Rating[rating], now)
    return [after.stability or 0.0, after.difficulty or 0.0, now.timestamp(), after.due.timestamp()]
