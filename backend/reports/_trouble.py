"""Who needs help: the one definition, which the report and Today both use."""

from typing import Literal, NamedTuple

from ..languages.english import plural
from ..learning.policy import WRONG_RUN, status
from ..learning.state import Answer
from ._counts import count_answers
from ._history import LearnerHistory
from .wording import neither_right_nor_wrong

TroubleKind = Literal["stuck", "pleading", "hints", "struggling"]
# Three may be no more than one question's hints.
_FEWEST_PLEAS = 4
# Leaning on hints is taking one before half of the latest answers, and before three at least.
_LATEST_ANSWERS = 8
_FEWEST_HINTED = 3
_STRUGGLING_BELOW = 0.5
_FEWEST_ANSWERS_TO_WARN = 3
# Retries at one problem show no more than that it is hard.
_FEWEST_PROBLEMS_IN_A_RUN = 2


class Trouble(NamedTuple):
    kind: TroubleKind
    topic: str
    # When it last showed.
    at: float
    summary: str
    # From 0 to 1, and lowest for the worst off: roughly, how often things are going right.
    standing: float


def find_trouble(pupil: LearnerHistory) -> Trouble | None:
    """Return the learner's most urgent trouble, or None if they need no help."""
    for look in (_stuck, _pleading, _stuck_by_pleas, _on_a_wrong_run, _leaning, _struggling):
        if trouble := look(pupil):
            return trouble
    return None


def weak_topics(pupil: LearnerHistory) -> list[str]:
    """List the topics that they are stuck on, and then those that they are likely to get wrong."""
    return _stuck_topics(pupil) + _struggling_topics(pupil)


def _stuck(pupil: LearnerHistory) -> Trouble | None:
    topics = [topic for topic in _stuck_topics(pupil) if _has_really_tried(pupil, topic)]
    if not topics:
        return None
    also = f" Also stuck on {plural(len(topics) - 1, 'other topic')}." if topics[1:] else ""
    return _shown_by_answers(pupil, "stuck", topics[0], also)


def _has_really_tried(pupil: LearnerHistory, topic: str) -> bool:
    """Otherwise it is their pleas that have made them stuck."""
    state = pupil.state(topic)
    return max(state.tries, state.miss_run) >= _FEWEST_PLEAS and len(_attempts(pupil, topic)) >= _FEWEST_PLEAS


def _pleading(pupil: LearnerHistory) -> Trouble | None:
    last_answer = max((answer.number for answer in pupil.answers if not answer.gave_up), default=0)
    seen_to = _seen_to(pupil)
    pleas = [mark for mark in pupil.pleas if mark.after_answer >= last_answer and mark.at > seen_to]
    if len(pleas) < _FEWEST_PLEAS:
        return None
    summary = f"Asked for help or skipped {len(pleas)} times in a row, without trying an answer."
    return Trouble("pleading", pleas[0].topic, pleas[-1].at, summary, _standing(0, len(pleas)))


def _stuck_by_pleas(pupil: LearnerHistory) -> Trouble | None:
    """Find a topic that was left after too many pleas, although they have answered on another since."""
    topics = _stuck_topics(pupil)
    if not topics:
        return None
    state = pupil.state(topics[0])
    summary = f"Asked for help or skipped {state.pleas} times in a row, and the tutor left this topic for later."
    return Trouble("pleading", topics[0], state.last_at, summary, _standing(0, state.pleas))


def _on_a_wrong_run(pupil: LearnerHistory) -> Trouble | None:
    """Find a learner who keeps missing, on whatever topics and whatever the predictor expects of them."""
    misses, seen_to = [], _seen_to(pupil)
    for answer in reversed(pupil.answers):
        if answer.at <= seen_to or (answer.correct and not answer.retry):
            break
        if not answer.correct and not answer.gave_up:
            misses.append(answer)
    missed = count_answers(misses).answers
    if len(misses) < WRONG_RUN or missed < _FEWEST_PROBLEMS_IN_A_RUN:
        return None
    topic = misses[0].topic
    is_one_topic = all(each.topic == topic for each in misses)
    counts_say_it = is_one_topic and not count_answers(pupil.answers_on(topic)).right
    remark = "" if counts_say_it else f" They missed their last {missed} questions."
    trouble = _shown_by_answers(pupil, "struggling", topic, remark)
    return trouble._replace(standing=min(trouble.standing, _standing(0, missed)))


def _leaning(pupil: LearnerHistory) -> Trouble | None:
    after_a_hint = {mark.after_answer + 1 for mark in pupil.marks if mark.kind == "hint"}
    latest = [answer for answer in pupil.answers[-_LATEST_ANSWERS:] if not answer.gave_up]
    hinted = [answer for answer in latest if answer.number in after_a_hint]
    if len(hinted) < _FEWEST_HINTED or 2 * len(hinted) < len(latest):
        return None
    summary = f"Took a hint before {len(hinted)} of their last {len(latest)} answers."
    return Trouble("hints", hinted[-1].topic, hinted[-1].at, summary, _standing(len(latest) - len(hinted), len(latest)))


def _struggling(pupil: LearnerHistory) -> Trouble | None:
    topics = _struggling_topics(pupil)
    if not topics:
        return None
    outlook = f" {pupil.chances[topics[0]]:.0%} chance on a new question."
    return _shown_by_answers(pupil, "struggling", topics[0], outlook)


def _shown_by_answers(pupil: LearnerHistory, kind: TroubleKind, topic: str, remark: str) -> Trouble:
    answers = pupil.answers_on(topic)
    counts = count_answers(answers)
    others = neither_right_nor_wrong(counts.partly, counts.gave_up)
    summary = f"{counts.right} of {plural(counts.answers, 'answer')} right{others}.{remark}"
    return Trouble(kind, topic, answers[-1].at, summary, _standing(counts.right, counts.answers))


def _standing(good: int, of: int) -> float:
    """A share that allows for few tries, so that 0 of 10 is worse than 0 of 3."""
    return (good + 1) / (of + 2)


def _seen_to(pupil: LearnerHistory) -> float:
    """What came before a teacher last set one of their topics has been dealt with."""
    return max((mark.at for mark in pupil.marks if mark.kind in ("open", "mastered")), default=0)


def _stuck_topics(pupil: LearnerHistory) -> list[str]:
    return _worst_first(pupil, [topic for topic, state in pupil.learner.topics.items() if status(state) == "stuck"])


def _struggling_topics(pupil: LearnerHistory) -> list[str]:
    topics = []
    for topic, state in pupil.learner.topics.items():
        # A teacher who opens a topic afresh sets `tries` to nothing, and has dealt with it until the next answer.
        is_open = status(state) == "learning" and state.tries > 0
        is_unlikely = is_open and pupil.chances.get(topic, 1.0) < _STRUGGLING_BELOW
        if is_unlikely and count_answers(_attempts(pupil, topic)).answers >= _FEWEST_ANSWERS_TO_WARN:
            topics.append(topic)
    return _worst_first(pupil, topics)


def _attempts(pupil: LearnerHistory, topic: str) -> list[Answer]:
    """Giving up is told as pleading, and not as a wrong answer."""
    return [answer for answer in pupil.answers_on(topic) if not answer.gave_up]


def _worst_first(pupil: LearnerHistory, topics: list[str]) -> list[str]:
    return sorted(topics, key=lambda topic: (pupil.chances.get(topic, 0.0), topic))
