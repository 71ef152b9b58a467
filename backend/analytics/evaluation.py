"""How well the predictor and the policy do on a log. No database is involved."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from ..courses.mastery import Mastery
from ..errors import StudyMateError
from ..files.writing import spreadsheet_rows
from ..learning.policy import Action, decide
from ..learning.predictor import Predictor
from ..learning.replay import listings, replay, score
from ..learning.state import MasteryRule
from .log import Log

T = TypeVar("T")

_FEWEST_ANSWERS_IN_A_PAIR = 4
_LATEST_FIRING = 10
PREDICTOR = "StudyMate"
EARLIER_PREDICTIONS = re.compile(rb"\Alearner,topic,item,correct,p\r?\n")


@dataclass
class LearnerOnTopic:
    """One learner on one topic: each unhelped answer, and the decision that stood until the next."""

    outcomes: list[bool] = field(default_factory=list)
    chances: list[float] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)


# Whether each rule fires after a pair's nth answer.
_RULES: dict[str, Callable[[LearnerOnTopic, int], bool]] = {
    "ADVANCE": lambda pair, n: pair.actions[n - 1] is Action.ADVANCE,
    "three right in a row": lambda pair, n: n >= 3 and all(pair.outcomes[n - 3 : n]),
    "SIMPLIFY": lambda pair, n: pair.actions[n - 1] is Action.SIMPLIFY,
    "two wrong in a row": lambda pair, n: n >= 2 and not any(pair.outcomes[n - 2 : n]),
}


class Evaluation:
    def __init__(self, log: Log, train: Log | None = None, mastery: Mastery | None = None) -> None:
        self.log, self.fitted, self._mastery = log, train is not None, mastery
        rule = MasteryRule(questions=mastery.questions, chance=mastery.chance) if mastery else None
        predictor = Predictor()
        if train:
            from ..learning.fitting import fit_predictor, samples

            predictor = fit_predictor(samples(train.answers()))
        if all(row.helped for row in log.rows):
            raise StudyMateError(f"{log.file_name} has only retries and hinted answers, and those are not scored")
        self.pairs: list[LearnerOnTopic] = []
        names = (PREDICTOR, "share right on the topic so far", "share right in the last 10 answers")
        self.chances = {name: [0.0] * len(log.rows) for name in names}
        ours, on_topic, lately = self.chances.values()
        for answers in log.answers(log.topic_sizes(), rule):
            pairs: dict[str, LearnerOnTopic] = defaultdict(LearnerOnTopic)
            rights: dict[str, int] = defaultdict(int)
            recent: deque[bool] = deque(maxlen=10)
            recent_share = 0.5
            relisted = {answer.number for rows in listings(answers) for answer in rows[1:]}
            for answer, inputs, state in replay(answers, predictor):
                is_relisted = answer.number in relisted
                pair = pairs[answer.topic]
                ours[answer.number] = predictor.chance(inputs, answer.topic, answer.item)
                # One imagined right and one wrong answer keep the baselines off 0 and 1.
                on_topic[answer.number] = (rights[answer.topic] + 1) / (len(pair.outcomes) + 2)
                if not is_relisted:
                    recent_share = (sum(recent) + 1) / (len(recent) + 2)
                lately[answer.number] = recent_share
                if answer.helped:
                    if pair.actions:
                        pair.actions[-1] = decide(state)
                    continue
                if not is_relisted:
                    recent.append(answer.correct)
                rights[answer.topic] += answer.correct
                pair.outcomes.append(answer.correct)
                pair.chances.append(ours[answer.number])
                pair.actions.append(decide(state))
            self.pairs += pairs.values()

    def scored(self, values: Iterable[T]) -> list[T]:
        """Of a value for each row, those of the unhelped answers: the predictor says nothing of the others."""
        return [value for value, row in zip(values, self.log.rows, strict=True) if not row.helped]

    @property
    def outcomes(self) -> list[bool]:
        return self.scored(row.correct for row in self.log.rows)

    def summary(self) -> dict[str, Any]:
        long_enough = [pair for pair in self.pairs if len(pair.outcomes) >= _FEWEST_ANSWERS_IN_A_PAIR]
        outcomes = self.outcomes
        scores = {name: score(self.scored(chances), outcomes)._asdict() for name, chances in self.chances.items()}
        return {
            "answers": len(self.log.rows),
            "scored": len(outcomes),
            "learners": len({row.learner for row in self.log.rows}),
            "topics": len({row.topic for row in self.log.rows}),
            "weights": "fitted" if self.fitted else "default",
            "mastery": asdict(self._mastery) if self._mastery else None,
            **scores.pop(PREDICTOR),
            "baselines": scores,
            "pairs": len(long_enough),
            "rules": {name: _rule_figures(rule, long_enough) for name, rule in _RULES.items()},
        }

    def predictions(self) -> str:
        rows = zip(self.log.rows, self.chances[PREDICTOR], strict=True)
        header = ("learner", "topic", "item", "correct", "p")
        return spreadsheet_rows([header, *((r.learner, r.topic, r.item, int(r.correct), p) for r, p in rows)])


def _rule_figures(fires: Callable[[LearnerOnTopic, int], bool], pairs: list[LearnerOnTopic]) -> dict[str, float | None]:
    next_answers, questions = [], 0
    for pair in pairs:
        latest = min(_LATEST_FIRING, len(pair.outcomes) - 1)
        fired_after = next((n for n in range(1, latest + 1) if fires(pair, n)), None)
        questions += fired_after or latest
        if fired_after:
            next_answers.append(pair.outcomes[fired_after])
    return {
        "next_right": sum(next_answers) / len(next_answers) if next_answers else None,
        "questions": questions / len(pairs) if pairs else None,
        "fired": len(next_answers) / len(pairs) if pairs else None,
    }
