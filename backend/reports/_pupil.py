"""One learner of a class, with their past replayed."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..learning.learner import Learner, in_order
from ..learning.policy import Action, decide, status, understanding
from ..learning.predictor import Predictor, features
from ..learning.state import Answer, TopicState
from ..storage.events import Events
from ._disputes import Dispute, open_disputes

_STRUGGLING_BELOW = 0.5
_FEWEST_ANSWERS_TO_WARN = 3


class Point(NamedTuple):
    """A topic's understanding after one answer, and the decision if it differs from the one before."""

    understanding: float
    turning: Action | None


@dataclass
class Pupil:
    id: str
    learner: Learner = field(default_factory=Learner)
    answers: list[Answer] = field(default_factory=list)
    # What they typed, by answer number, where it was marked wrong.
    words: dict[int, str] = field(default_factory=dict)
    disputes: list[Dispute] = field(default_factory=list)
    curves: dict[str, list[Point]] = field(default_factory=lambda: defaultdict(list))
    chances: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Events, predictor: Predictor) -> "Pupil":
        learner, last_action = Learner(predictors=events.predictors), dict[str, Action]()
        pupil = cls(events.user_id, learner, words=events.words, disputes=open_disputes(events))
        for event in in_order(events.answers, events.marks):
            learner.apply(event)
            state = learner.topics[event.topic]
            action = decide(state)
            turning = None if action is last_action.get(event.topic) else action
            last_action[event.topic] = action
            if isinstance(event, Answer):
                pupil.answers.append(event)
            if isinstance(event, Answer) or (turning and state.answers):
                pupil.curves[event.topic].append(Point(understanding(state), turning))
        for topic, state in learner.topics.items():
            if state.answers:
                inputs = features(learner.overall, state, None, pupil.answers[-1].at)
                pupil.chances[topic] = predictor.chance(inputs, topic, None)
        return pupil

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
