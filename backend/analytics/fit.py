"""Fitting a course's predictor from its stored answers, and adopting it only on enough evidence."""

import hashlib
from dataclasses import replace
from math import sqrt
from statistics import fmean, stdev
from typing import Any

from ..db.store import Store
from ..errors import StudyMateError
from ..learning.fitting import Sample, broken_questions, fit_predictor, samples
from ..learning.learner import in_order
from ..learning.predictor import Predictor
from ..learning.replay import Scores, score
from ..learning.state import Answer
from ..storage.events import class_events
from ..storage.predictors import adopt_predictor, load_predictor

_HOLD_OUT_ONE_IN = 5
_FEWEST_HELD_OUT = 10
_LEAST_GAIN = 1e-3
# Student's t at 97.5%, for the fewest learners: luck alone passes at most one time in forty.
_STANDARD_ERRORS = 2.26
_STRUGGLING_BELOW = 0.5
_FEWEST_STRUGGLING = 20


async def fit_course(course_id: str, store: Store) -> dict[str, Any]:
    learners = {
        events.user_id: [event for event in in_order(events.answers, events.marks) if isinstance(event, Answer)]
        async for events in class_events(store, course_id)
        if any(not answer.helped for answer in events.answers)
    }
    if len(learners) < _HOLD_OUT_ONE_IN:
        raise StudyMateError(
            f"Fitting needs answers from {_HOLD_OUT_ONE_IN} learners or more; {course_id!r} has {len(learners)}"
        )
    # Much the same learners are held out each time and never fitted on, so the current weights have not seen them.
    shuffled = sorted(learners, key=lambda user_id: hashlib.sha256(user_id.encode()).digest())
    split = len(shuffled) // _HOLD_OUT_ONE_IN
    held_out = [samples([learners[user_id]]) for user_id in shuffled[:split]]
    fitted = fit_predictor(samples(learners[user_id] for user_id in shuffled[split:]))
    current = await load_predictor(store, course_id)
    pooled = [sample for own in held_out for sample in own]
    doubt = _doubt(current, fitted, held_out)
    adopted = doubt is None
    if adopted:
        await adopt_predictor(store, course_id, replace(fitted, version=current.version + 1))
    return {
        "adopted": adopted,
        "why": doubt or "its log-loss is lower, by more than luck explains",
        "version": current.version + adopted,
        "learners": len(learners),
        "held_out": split,
        "current": _scores(current, pooled)._asdict(),
        "fitted": _scores(fitted, pooled)._asdict(),
        "broken_questions": [question._asdict() for question in broken_questions(learners.values())],
    }


def _doubt(current: Predictor, fitted: Predictor, held_out: list[list[Sample]]) -> str | None:
    """Why the fitted weights should not be adopted, if there is a reason. `held_out` has each learner's samples."""

    def gain(data: list[Sample]) -> float:
        return _scores(current, data).log_loss - _scores(fitted, data).log_loss

    if len(held_out) < _FEWEST_HELD_OUT:
        needed = _FEWEST_HELD_OUT * _HOLD_OUT_ONE_IN
        return f"too few learners are held out to judge by. It takes a course of {needed}"
    pooled = [sample for own in held_out for sample in own]
    if gain(pooled) < _LEAST_GAIN:
        return "its log-loss is no lower"
    # One learner's answers go together, so the evidence is counted in learners.
    gains = [gain(own) for own in held_out if own]
    if fmean(gains) <= _STANDARD_ERRORS * stdev(gains) / sqrt(len(gains)):
        return "its gain differs so much between learners that it could be luck"
    # Teachers' warnings rest on these, and a gain on all the other answers could hide a loss here.
    struggling = [
        (answer, inputs)
        for answer, inputs in pooled
        if current.chance(inputs, answer.topic, answer.item) < _STRUGGLING_BELOW
    ]
    if len(struggling) >= _FEWEST_STRUGGLING and gain(struggling) < 0:
        return "it predicts worse for learners who are struggling"
    return None


def _scores(predictor: Predictor, data: list[Sample]) -> Scores:
    chances = [predictor.chance(inputs, answer.topic, answer.item) for answer, inputs in data]
    return score(chances, [answer.correct for answer, _ in data])
