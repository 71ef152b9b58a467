"""The chance that a learner gets a question right. It picks problems and warns; it never moves understanding."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from math import exp, log, log1p
from operator import mul

from typing_extensions import TypedDict

from .state import Overall, TopicState

# Fitted by benchmarks/default_weights.py; docs/decisions.md names the data. In the order of `features`.
DEFAULT_WEIGHTS = {
    "constant": 1.6685,
    "topic_record": 0.1086,
    "question_record": 0.6716,
    "overall_record": 0.7806,
    "topic_practice": -0.2882,
    "first_on_topic": -1.134,
    "first_on_question": -1.0653,
    "minutes_away": 0.0381,
    "answers_away": -0.2169,
}
_MOST_QUESTIONS_AVERAGED = 100


class Difficulty(TypedDict):
    """Taken off the log-odds, so higher is harder."""

    topic: float
    questions: dict[str, float]


def features(overall: Overall, state: TopicState, item: str | None, at: float) -> tuple[float, ...]:
    question = None if item is None else state.questions.get(item)
    return (
        1.0,
        log((state.s + 0.5) / (state.f + 0.5)),
        log((question.s + 0.5) / (question.f + 0.5)) if question else 0.0,
        log((overall.s + 2) / (overall.f + 2)),
        log1p(state.answers),
        float(not state.answers),
        float(not question),
        log1p(max(at - state.seen_at, 0) / 60) if state.answers else 0.0,
        log1p(overall.answers - state.seen_after) if state.answers else 0.0,
    )


@dataclass
class Predictor:
    version: int = 0
    weights: Mapping[str, float] = field(default_factory=lambda: DEFAULT_WEIGHTS)
    difficulties: dict[str, Difficulty] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._vector = [self.weights.get(name, 0.0) for name in DEFAULT_WEIGHTS]

    def chance(self, inputs: tuple[float, ...], topic: str, item: str | None) -> float:
        """`inputs` are from `features`."""
        odds: float = sum(map(mul, self._vector, inputs))
        if difficulty := self.difficulties.get(topic):
            odds -= difficulty["topic"] + difficulty["questions"].get(item or "", 0.0)
        return 1 / (1 + exp(-max(-30.0, min(30.0, odds))))

    def mean_chance(self, overall: Overall, state: TopicState, topic: str, at: float) -> float:
        """Over the topic's questions: those that were fitted or have been seen, and as many others as it has."""
        fitted = self.difficulties[topic]["questions"] if topic in self.difficulties else {}
        known = list(dict.fromkeys([*islice(fitted, _MOST_QUESTIONS_AVERAGED), *state.questions]))
        # Where nothing says how many there are, the next question may always be a new one.
        others = max(state.size - len(known), 0) if state.size else int(not fitted)
        total = sum(self.chance(features(overall, state, item, at), topic, item) for item in known)
        total += others * self.chance(features(overall, state, None, at), topic, None)
        return total / (len(known) + others)
