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
    for rows in listings(answers):
        # All are predicted before any is counted, or one would give the others away.
        known = [features(learner.overall, learner.topics[each.topic], each.item, each.at) for each in rows]
        for answer, inputs in zip(rows, known, strict=True):
            learner.apply(answer)
            yield Moment(answer, inputs, learner.topics[answer.topic])


def listings(answers: Iterable[Answer]) -> Iterator[list[Answer]]:
    """Each answer's rows. One that counts for several topics has a row for each, with one time and one question."""
    for (_, _, item), run in groupby(answers, key=lambda answer: (answer.at, answer.message_id, answer.item)):
        rows = list(run)
        if len(rows) == 1:
            yield rows
        elif item is None and len({row.topic for row in rows}) < len(rows):
            # With no question and no time to tell them apart, these are simply the learner's answers.
            yield from ([row] for row in rows)
        else:
            yield from _one_for_each_topic(rows)


def _one_for_each_topic(rows: list[Answer]) -> Iterator[list[Answer]]:
    by_topic: dict[str, Answer] = {}
    for row in rows:
        if row.topic in by_topic:
            yield list(by_topic.values())
            by_topic = {}
        by_topic[row.topic] = row
    yield list(by_topic.values())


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
