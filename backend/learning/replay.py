"""Replaying a log through the code that live decisions use, and scoring what it said."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import log
from typing import NamedTuple

from .learner import Learner
from .predictor import Predictor, features
from .state import Answer, TopicState


class Moment(NamedTuple):
    """An answer, what was known just before it, and the topic's state just after."""

    answer: Answer
    inputs: tuple[float, ...]
    state: TopicState


class Scores(NamedTuple):
    auc: float | None
    log_loss: float
    calibration_error: float


def replay(answers: Iterable[Answer], predictor: Predictor | None = None) -> Iterator[Moment]:
    """One learner's answers, in order. Each moment's `state` is good only until the next is drawn.

    `predictor` serves answers whose mastery rule asks for a chance.
    """
    learner = Learner(predictors={predictor.version: predictor} if predictor else {})
    for answer in answers:
        state = learner.topics[answer.topic]
        inputs = features(learner.overall, state, answer.item, answer.at)
        learner.apply(answer)
        yield Moment(answer, inputs, state)


def calibration(chances: Sequence[float], outcomes: Sequence[bool]) -> list[tuple[float, float, int]]:
    """For each of ten equal bins that is not empty: the mean chance, the share right and the count."""
    bins: dict[int, list[float]] = {}
    for chance, outcome in zip(chances, outcomes, strict=True):
        totals = bins.setdefault(min(int(chance * 10), 9), [0, 0, 0])
        totals[0] += chance
        totals[1] += outcome
        totals[2] += 1
    return [(chance / count, right / count, int(count)) for _, (chance, right, count) in sorted(bins.items())]


def _auc(pairs: list[tuple[float, bool]]) -> float | None:
    """None when every answer went the same way."""
    wrong_below = rights = 0
    wins = 0.0
    for _, tied in groupby(sorted(pairs), key=lambda pair: pair[0]):
        outcomes = [outcome for _, outcome in tied]
        right, wrong = sum(outcomes), len(outcomes) - sum(outcomes)
        wins += right * (wrong_below + wrong / 2)
        wrong_below, rights = wrong_below + wrong, rights + right
    return wins / (rights * wrong_below) if rights and wrong_below else None


def score(chances: Sequence[float], outcomes: Sequence[bool]) -> Scores:
    pairs = list(zip(chances, outcomes, strict=True))
    loss = -sum(log(chance if outcome else 1 - chance) for chance, outcome in pairs)
    error = sum(abs(chance - right) * count for chance, right, count in calibration(chances, outcomes))
    return Scores(_auc(pairs), loss / len(pairs), error / len(pairs))
