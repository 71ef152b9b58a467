"""One learner of a class, with their past replayed."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..courses.topics import Topic
from ..courses.uncharted import AnyCourse
from ..learning.corrections import not_undone
from ..learning.learner import Learner, in_order
from ..learning.policy import Action, decide, understanding
from ..learning.predictor import Predictor, features
from ..learning.state import Answer, Mark, TopicState
from ..school.people import Group, natural
from ..storage.events import Detail, Events, class_events
from ._disputes import Dispute, open_disputes
from ._model_marks import ModelMark, model_marks


class CurvePoint(NamedTuple):
    """A topic's understanding after one answer, and the decision if it differs from the one before."""

    understanding: float
    turning: Action | None


@dataclass
class LearnerHistory:
    id: str
    learner: Learner = field(default_factory=Learner)
    # As they now stand, in the order in which they were given.
    answers: list[Answer] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    # What they typed, by answer number, where it was marked wrong.
    words: dict[int, str] = field(default_factory=dict)
    disputes: list[Dispute] = field(default_factory=list)
    model_marks: list[ModelMark] = field(default_factory=list)
    curves: dict[str, list[CurvePoint]] = field(default_factory=lambda: defaultdict(list))
    chances: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        events: Events,
        predictor: Predictor | None = None,
        *,
        with_curves: bool = False,
        with_reviews: bool = False,
    ) -> "LearnerHistory":
        """Replay a learner's events. Chances take longer, so only a `predictor` brings them."""
        with_chances = predictor is not None or any(each.mastery and each.mastery.chance for each in events.answers)
        learner = Learner(predictors=events.predictors, with_reviews=with_reviews, with_chances=with_chances)
        pupil = cls(events.user_id, learner, marks=not_undone(events.marks), words=events.words)
        pupil.disputes = open_disputes(events)
        pupil.model_marks = model_marks(events)
        last_actions: dict[str, Action] = {}
        for event in in_order(events.answers, events.marks):
            learner.apply(event)
            if isinstance(event, Answer):
                pupil.answers.append(event)
            if with_curves:
                pupil._plot(event, last_actions)
        for topic, state in learner.topics.items():
            if predictor and state.answers:
                inputs = features(learner.overall, state, None, pupil.answers[-1].at)
                pupil.chances[topic] = predictor.chance(inputs, topic, None)
        return pupil

    def _plot(self, event: Answer | Mark, last_actions: dict[str, Action]) -> None:
        state = self.learner.topics[event.topic]
        action = decide(state)
        turning = None if action is last_actions.get(event.topic) else action
        last_actions[event.topic] = action
        if isinstance(event, Answer) or (turning and state.answers):
            self.curves[event.topic].append(CurvePoint(understanding(state), turning))

    @property
    def pleas(self) -> list[Mark]:
        """Every request for a hint, and every skip."""
        return [mark for mark in self.marks if mark.kind in ("hint", "skip")]

    @property
    def evidence(self) -> int:
        """How many answers they have given in the course, retries apart."""
        return sum(state.answers for state in self.learner.topics.values())

    def state(self, topic_id: str) -> TopicState:
        return self.learner.topics.get(topic_id) or TopicState()

    def answers_on(self, topic_id: str) -> list[Answer]:
        return self._answers_by_topic.get(topic_id, [])

    @cached_property
    def _answers_by_topic(self) -> dict[str, list[Answer]]:
        by_topic = defaultdict(list)
        for answer in self.answers:
            by_topic[answer.topic].append(answer)
        return by_topic


async def load_histories(
    group: Group,
    detail: Detail = "none",
    predictor: Predictor | None = None,
    *,
    with_curves: bool = False,
    with_reviews: bool = False,
) -> list[LearnerHistory]:
    """Replay each learner of the group, in its order."""
    pupils = []
    async for events in class_events(group.store, group.course.id, detail, learners=group.people):
        pupils.append(LearnerHistory.of(events, predictor, with_curves=with_curves, with_reviews=with_reviews))
        await asyncio.sleep(0)  # Lessons that share this event loop must not wait for a whole class.
    return pupils


def topics_shown(course: AnyCourse, pupils: list[LearnerHistory]) -> list[Topic]:
    """The course's topics, and then any others that were worked on."""
    worked_on = {topic_id for pupil in pupils for topic_id in pupil.learner.topics}
    unlisted = worked_on - {topic.id for topic in course.teaching_order}
    return [*course.teaching_order, *map(course.stored_topic, sorted(unlisted, key=natural))]
