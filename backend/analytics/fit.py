"""Fitting a course's predictor from its stored answers, and adopting it only if it is better."""

import hashlib
from dataclasses import replace
from typing import Any

from ..db.store import Store
from ..errors import StudyMateError
from ..learning.fitting import broken_questions, fit_predictor, samples
from ..learning.learner import in_order
from ..learning.predictor import Predictor
from ..learning.replay import Scores, score
from ..learning.state import Answer
from ..storage.events import class_events
from ..storage.predictors import adopt_predictor, load_predictor

_HOLD_OUT_ONE_IN = 5
_LEAST_GAIN = 1e-4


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
    held_out = samples(learners[user_id] for user_id in shuffled[:split])
    fitted = fit_predictor(samples(learners[user_id] for user_id in shuffled[split:]))
    current = await load_predictor(store, course_id)

    def scores(predictor: Predictor) -> Scores:
        chances = [predictor.chance(inputs, answer.topic, answer.item) for answer, inputs in held_out]
        return score(chances, [answer.correct for answer, _ in held_out])

    before, after = scores(current), scores(fitted)
    adopted = after.log_loss < before.log_loss - _LEAST_GAIN
    if adopted:
        await adopt_predictor(store, course_id, replace(fitted, version=current.version + 1))
    return {
        "adopted": adopted,
        "version": current.version + adopted,
        "learners": len(learners),
        "held_out": split,
        "current": before._asdict(),
        "fitted": after._asdict(),
        "broken_questions": [question._asdict() for question in broken_questions(learners.values())],
    }
