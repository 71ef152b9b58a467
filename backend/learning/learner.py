"""Adding answers and marks up into a learner's state. Live decisions, rebuilds and evaluation all use this."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ._review import Recall, reviewed
from .corrections import corrected, not_undone
from .policy import count_answer, count_plea, decayed, may_advance
from .predictor import Predictor
from .state import Answer, Mark, Overall, QuestionTally, ReviewCard, TopicState

_OVERALL_DECAY = 0.95
# Keeps a stored state under the size at which PostgreSQL compresses it, which would slow every turn.
_QUESTIONS_REMEMBERED = 40
_UNSEEN = QuestionTally(0.0, 0.0, 0, False)
_Schedule = Callable[[ReviewCard | None, Recall, float], ReviewCard | None]


@dataclass
class Learner:
    overall: Overall = field(default_factory=Overall)
    topics: defaultdict[str, TopicState] = field(default_factory=lambda: defaultdict(TopicState))
    # By version, for answers whose mastery rule asks for a chance.
    predictors: Mapping[int, Predictor] = field(default_factory=dict)
    # These two are most of a replay's work, and no standing rests on them, unless a mastery rule asks for a chance.
    with_reviews: bool = True
    with_chances: bool = True

    def apply(self, event: Answer | Mark) -> None:
        """Constant time. Events must come in the order that `in_order` gives."""
        state = self.topics[event.topic]
        schedule = reviewed if self.with_reviews else _unscheduled
        if isinstance(event, Answer):
            count_answer(state, event)
            if self.with_chances:
                self._count_for_predictor(state, event)
                state.chance = self._chance_if_asked_for(state, event)
            _update_mastery(state, event, schedule)
        else:
            _apply_mark(state, event, schedule)
        self.overall.last_at = state.last_at = event.at

    def _chance_if_asked_for(self, state: TopicState, answer: Answer) -> float | None:
        if answer.mastery is None or answer.mastery.chance is None:
            return None
        predictor = self.predictors.get(answer.mastery.weights) or Predictor()
        return predictor.mean_chance(self.overall, state, answer.topic, answer.at)

    def _count_for_predictor(self, state: TopicState, answer: Answer) -> None:
        overall = self.overall
        overall.answers += 1
        state.seen_at, state.seen_after = answer.at, overall.answers
        if answer.is_scored:
            overall.s, overall.f = decayed(overall.s, overall.f, answer.correct, _OVERALL_DECAY)
        if answer.item is None:
            return
        tally = state.questions.get(answer.item, _UNSEEN)
        s, f = tally.s, tally.f
        if answer.is_scored:
            s, f = decayed(s, f, answer.correct)
        state.questions[answer.item] = QuestionTally(s, f, overall.answers, state.latest == "right")
        if len(state.questions) > _QUESTIONS_REMEMBERED:
            del state.questions[min(state.questions, key=lambda item: state.questions[item].seen_after)]


def may_have_answered(state: TopicState, item: str | None) -> bool:
    """A state remembers only its latest questions."""
    return item in state.questions or len(state.questions) >= _QUESTIONS_REMEMBERED


def _unscheduled(card: ReviewCard | None, rating: Recall, at: float) -> None:
    return None


def _update_mastery(state: TopicState, answer: Answer, schedule: _Schedule) -> None:
    state.read = False
    if not state.mastered:
        state.tries += not answer.retry
        state.miss_run = 0 if answer.correct else state.miss_run + 1
        _master_if_earned(state, answer.at, schedule)
    elif answer.outcome == "wrong":
        state.mastered, state.tries, state.card = False, 1, schedule(state.card, "Again", answer.at)
        state.miss_run = 1
    elif answer.at >= (state.next_review or 0):
        state.card = schedule(state.card, "Good" if answer.is_scored else "Hard", answer.at)


def _master_if_earned(state: TopicState, at: float, schedule: _Schedule) -> None:
    if not state.mastered and may_advance(state):
        state.mastered, state.tries, state.card = True, 0, schedule(state.card, "Good", at)
        state.skips = state.rights_owed = state.miss_run = 0


def _apply_mark(state: TopicState, mark: Mark, schedule: _Schedule) -> None:
    match mark.kind:
        case "read":
            state.read = True
        case "hint" | "skip":
            count_plea(state, is_skip=mark.kind == "skip")
        case "close":
            state.misconceptions = [held for held in state.misconceptions if held.wording != mark.misconception]
        case "mastered":
            state.teacher_says, state.misconceptions = "mastered", []
        case "open":
            state.teacher_says, state.mastered, state.read, state.tries = "open", False, False, 0
            state.pleas = state.skip_run = state.miss_run = 0
    _master_if_earned(state, mark.created_at, schedule)


def in_order(answers: Iterable[Answer], marks: Sequence[Mark] = ()) -> list[Answer | Mark]:
    """The events that count, as corrected, by when they happened."""
    events: list[Answer | Mark] = list(corrected(answers, marks))
    events += [mark for mark in not_undone(marks) if mark.answer is None]
    events.sort(key=lambda e: (e.at, e.number, 0) if isinstance(e, Answer) else (e.at, e.after_answer, e.number))
    return events


def rebuild(
    answers: Iterable[Answer], marks: Sequence[Mark] = (), predictors: Mapping[int, Predictor] | None = None
) -> Learner:
    learner = Learner(predictors=predictors or {})
    for event in in_order(answers, marks):
        learner.apply(event)
    return learner
