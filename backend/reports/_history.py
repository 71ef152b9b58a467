"""One learner of a class, with their past replayed."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..courses.topics import Topic
from ..courses.uncharted import AnyCourse
from ..learning.learner import Learner, in_order
from ..learning.policy import Action, decide, status, understanding
from ..learning.predictor import Predictor, features
from ..learning.state import Answer, Mark, TopicState
from ..school.people import Group, natural
from ..storage.events import Detail, Events, class_events
from ._disputes import Dispute, open_disputes

_STRUGGLING_BELOW = 0.5
_FEWEST_ANSWERS_TO_WARN = 3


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
    curves: dict[str, list[CurvePoint]] = field(default_factory=lambda: defaultdict(list))
    chances: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Events, predictor: Predictor | None = None) -> "LearnerHistory":
        """Only with a `predictor` do they get curves, chances and review dates, which take longer."""
        needs_chances = any(answer.mastery and answer.mastery.chance for answer in events.answers)
        learner = Learner(predictors=events.predictors, standings_only=predictor is None and not needs_chances)
        pupil = cls(events.user_id, learner, marks=events.marks, words=events.words, disputes=open_disputes(events))
        last_actions: dict[str, Action] = {}
        for event in in_order(events.answers, events.marks):
            learner.apply(event)
            if isinstance(event, Answer):
                pupil.answers.append(event)
            if predictor:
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

    def state(self, topic_id: str) -> TopicState:
        return self.learner.topics.get(topic_id) or TopicState()

    def troubles(self) -> list[str]:
        """Topics that they are stuck on, then those that they are likely to get wrong; the worst first."""
        found = [
            (status(state) != "stuck", self.chances.get(topic, 0.0), topic)
            for topic, state in self.learner.topics.items()
            if status(state) == "stuck" or self._is_struggling(topic, state)
        ]
        return [topic for *_, topic in sorted(found)]

    def _is_struggling(self, topic: str, state: TopicState) -> bool:
        is_open = status(state) == "learning" and state.answers >= _FEWEST_ANSWERS_TO_WARN
        return is_open and self.chances[topic] < _STRUGGLING_BELOW


async def load_histories(
    group: Group, detail: Detail = "none", predictor: Predictor | None = None
) -> list[LearnerHistory]:
    """In the group's order."""
    pupils = []
    async for events in class_events(group.store, group.course.id, detail, learners=group.people):
        pupils.append(LearnerHistory.of(events, predictor))
        await asyncio.sleep(0)  # Lessons that share this event loop must not wait for a whole class.
    return pupils


def topics_shown(course: AnyCourse, pupils: list[LearnerHistory]) -> list[Topic]:
    """The course's topics, and then any others that were worked on."""
    worked_on = {topic_id for pupil in pupils for topic_id in pupil.learner.topics}
    unlisted = worked_on - {topic.id for topic in course.teaching_order}
    return [*course.teaching_order, *map(course.stored_topic, sorted(unlisted, key=natural))]
