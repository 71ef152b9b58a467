"""Fitting the predictor: one penalised logistic regression over its features, topics and questions."""

from collections import defaultdict
from collections.abc import Iterable
from math import sqrt
from statistics import StatisticsError, correlation
from typing import NamedTuple

from ..errors import StudyMateError
from ..extras import needs_extra
from .predictor import DEFAULT_WEIGHTS, Difficulty, Predictor
from .replay import replay
from .state import Answer

with needs_extra("fit"):
    import numpy as np
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

# How firmly every weight and difficulty is held to zero.
_PENALTY = 1.0
# The fewer answers there are below this, the more firmly weights are held to the defaults. A class's few hundred
# cannot tell the effect of practice from the order of its questions.
_AMPLE_ANSWERS = 5_000
_HOLD_ON_DEFAULTS = 3.0
# Nor are they enough to believe that a right answer lowers the chance of the next.
_NEVER_NEGATIVE = [list(DEFAULT_WEIGHTS).index(name) for name in ("topic_record", "question_record", "overall_record")]
_PINNED = 1e12
_MOST_STEPS = 50
_FEWEST_TRIES_TO_JUDGE = 15
_HARDLY_EVER_RIGHT = 0.1
_UNLIKELY_BY_CHANCE = -2.33

Sample = tuple[Answer, tuple[float, ...]]


class BrokenQuestion(NamedTuple):
    topic: str
    item: str
    learners: int
    share_right: float
    why: str


def samples(learners: Iterable[list[Answer]]) -> list[Sample]:
    """A helped answer says little about what the learner could do alone, so it is not one."""
    moments = (moment for answers in learners for moment in replay(answers))
    return [
        (moment.answer, moment.inputs) for moment in moments if moment.answer.is_scored and not moment.answer.helped
    ]


def fit_predictor(data: list[Sample], *, as_defaults: bool = False, shares: list[float] | None = None) -> Predictor:
    """Weights that are to serve `as_defaults` start from nothing, and have no difficulties. `shares` weighs samples."""
    outcomes = [answer.correct for answer, _ in data]
    if len(set(outcomes)) < 2:
        raise StudyMateError("Fitting needs both right and wrong answers")
    columns: dict[tuple[str, str | None], int] = {}
    cells = [
        (row, columns.setdefault((answer.topic, item), len(columns)))
        for row, (answer, _) in enumerate(() if as_defaults else data)
        for item in dict.fromkeys((None, answer.item))
    ]
    places = np.array(cells, dtype=np.int32).reshape(-1, 2).T
    hardness = sparse.coo_array((-np.ones(len(cells)), tuple(places)), shape=(len(data), len(columns)))
    matrix = sparse.hstack([sparse.coo_array(np.array([inputs for _, inputs in data])), hardness], format="csr")
    start, holds = np.zeros(matrix.shape[1]), np.full(matrix.shape[1], _PENALTY)
    is_scarce = len(data) < _AMPLE_ANSWERS and not as_defaults
    if is_scarce:
        hold = _HOLD_ON_DEFAULTS * (_AMPLE_ANSWERS / len(data) - 1)
        holds[: len(DEFAULT_WEIGHTS)] += hold
        start[: len(DEFAULT_WEIGHTS)] = np.array(list(DEFAULT_WEIGHTS.values())) * hold / (hold + _PENALTY)
    while True:
        fitted = [round(value, 4) for value in _regress(matrix, outcomes, shares or [1.0] * len(data), start, holds)]
        backwards = [column for column in _NEVER_NEGATIVE if is_scarce and fitted[column] < 0]
        if not backwards:
            break
        start[backwards], holds[backwards] = 0.0, _PINNED

    found: dict[str, Difficulty] = {}
    for (topic, item), value in zip(columns, fitted[len(DEFAULT_WEIGHTS) :], strict=True):
        if item is None:
            found[topic] = {"topic": value, "questions": {}}
        else:
            found[topic]["questions"][item] = value
    return Predictor(0, dict(zip(DEFAULT_WEIGHTS, fitted, strict=False)), found)


def _regress(
    matrix: sparse.csr_array, outcomes: list[bool], shares: list[float], start: np.ndarray, holds: np.ndarray
) -> list[float]:
    """Newton's method, with each weight held towards its `start`. Importing scikit-learn would take longer."""
    right, share, weights = np.array(outcomes), np.array(shares), start.copy()

    def loss(trial: np.ndarray) -> float:
        odds = matrix @ trial
        return float(share @ (np.logaddexp(0, odds) - right * odds) + holds @ (trial - start) ** 2 / 2)

    for _ in range(_MOST_STEPS):
        chance = np.exp(-np.logaddexp(0, -(matrix @ weights)))
        slope = matrix.T @ (share * (chance - right)) + holds * (weights - start)
        curvature = matrix.T @ sparse.diags_array(share * chance * (1 - chance)) @ matrix
        step = spsolve((curvature + sparse.diags_array(holds)).tocsc(), slope)
        while np.abs(step).max() > 1e-6 and loss(weights - step) > loss(weights):
            step /= 2
        weights -= step
        if np.abs(step).max() <= 1e-6:
            break
    return [float(weight) for weight in weights]


def broken_questions(learners: Iterable[list[Answer]]) -> list[BrokenQuestion]:
    """Questions that hardly anyone ever gets right, or that stronger learners get wrong more than weaker ones."""
    tries: dict[tuple[str, str], list[tuple[float, float, int, int]]] = defaultdict(list)
    for answers in learners:
        by_question: dict[tuple[str, str], list[bool]] = defaultdict(list)
        for answer in answers:
            if answer.item is not None:
                by_question[answer.topic, answer.item].append(answer.correct)
        rights = sum(answer.correct for answer in answers)
        for question, own in by_question.items():
            elsewhere = (rights - sum(own) + 1) / (len(answers) - len(own) + 2)
            tries[question].append((own[0], elsewhere, sum(own), len(own)))
    broken = []
    for (topic, item), each in sorted(tries.items()):
        first, ability, rights_here, tries_here = zip(*each, strict=True)
        share = sum(rights_here) / sum(tries_here)
        if len(each) < _FEWEST_TRIES_TO_JUDGE:
            continue
        try:
            backwards = correlation(first, ability) * sqrt(len(each)) < _UNLIKELY_BY_CHANCE
        except StatisticsError:
            backwards = False
        if backwards or share < _HARDLY_EVER_RIGHT:
            why = "stronger learners get it wrong more often" if backwards else "hardly anyone gets it right"
            broken.append(BrokenQuestion(topic, item, len(each), share, why))
    return broken
