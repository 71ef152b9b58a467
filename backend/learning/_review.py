"""When a mastered topic should come back, by FSRS."""

from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Literal

from .state import ReviewCard

if TYPE_CHECKING:
    from fsrs import Scheduler

Recall = Literal["Again", "Hard", "Good"]


@cache
def _scheduler() -> "Scheduler":
    from fsrs import Scheduler

    # The policy does the short-term practice. No fuzz, so that a rebuilt state equals the live one.
    return Scheduler(learning_steps=(), relearning_steps=(), enable_fuzzing=False)


def reviewed(card: ReviewCard | None, rating: Recall, at: float) -> ReviewCard:
    from fsrs import Card, Rating, State

    if card:
        now = datetime.fromtimestamp(max(at, card.reviewed_at), UTC)
        last_review = datetime.fromtimestamp(card.reviewed_at, UTC)
        before = Card(1, State.Review, None, card.stability, card.difficulty, now, last_review)
    else:
        now = datetime.fromtimestamp(at, UTC)
        before = Card(1, due=now)
    after, _ = _scheduler().review_card(before, Rating[rating], now)
    return ReviewCard(after.stability or 0.0, after.difficulty or 0.0, now.timestamp(), after.due.timestamp())
