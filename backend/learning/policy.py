"""Understanding, and ADVANCE, REINFORCE or SIMPLIFY. No weight here is fitted: a teacher can check it by hand."""

from dataclasses import replace
from enum import StrEnum
from math import floor

from ..languages.english import plural
from .state import Answer, OpenMisconception, Status, TopicState

DECAY = 0.7
CAP = 60
ADVANCE_AT = 75
SIMPLIFY_BELOW = 35
WRONG_RUN = 3
SKIP_RUN = 3
RIGHTS_TO_CLOSE = 2
STUCK_AFTER = 10
# However high a `chance` is asked for, a learner who is always right must not become stuck.
SURE_RUN = STUCK_AFTER
MOST_RIGHTS_OWED = 5
_QUESTIONS_AGAINST_GUESSING = 3
_MOST_OPEN_MISCONCEPTIONS = 10
_LATEST: dict[str | None, str] = {"partly": "only partly right", "helped": "right only with help"}


class Action(StrEnum):
    """A decision: go on to the next topic, practise more, or explain more simply. Each equals its name as text."""

    ADVANCE = "ADVANCE"
    REINFORCE = "REINFORCE"
    SIMPLIFY = "SIMPLIFY"


def decayed(s: float, f: float, correct: bool, decay: float = DECAY) -> tuple[float, float]:
    s, f = decay * s + correct, decay * f + (not correct)
    # jsonb would write 1e-300 out in full.
    return (s if s > 1e-15 else 0.0), (f if f > 1e-15 else 0.0)


def count_answer(state: TopicState, answer: Answer) -> None:
    state.answers += not answer.retry
    state.size = answer.topic_size or state.size
    state.rule, state.skip_run = answer.mastery, 0
    if not answer.gave_up:
        state.pleas = 0
    if answer.partly:
        state.latest, state.wrong_run, state.right_run = "partly", 0, 0
    elif not answer.correct:
        _count_wrong(state, answer)
    elif answer.helped or answer.retry:
        _count_helped(state, answer)
    else:
        _count_right(state, answer)


def count_plea(state: TopicState, *, is_skip: bool) -> None:
    """A skip leaves understanding alone. But a learner must not master a topic by picking its easy problems."""
    state.pleas += 1
    state.skips += is_skip
    state.skip_run += is_skip
    if is_skip and state.skips > 1:
        state.rights_owed = min(state.skips + 1, MOST_RIGHTS_OWED)


def _count_wrong(state: TopicState, answer: Answer) -> None:
    if not answer.retry:
        state.s, state.f = decayed(state.s, state.f, False)
    state.latest, state.right_run = "wrong", 0
    state.gave_up = bool(answer.gave_up or (state.gave_up and state.wrong_run))
    state.wrong_run += 1
    state.teacher_says = None
    if answer.misconception:
        others = [held for held in state.misconceptions if held.wording != answer.misconception]
        newest = OpenMisconception(answer.misconception, RIGHTS_TO_CLOSE)
        state.misconceptions = [*others, newest][-_MOST_OPEN_MISCONCEPTIONS:]


def _count_helped(state: TopicState, answer: Answer) -> None:
    # In a lesson, it shows that the help is working. Another tool's retry does not, so the wrong answer stands.
    if answer.graded_by == "import" and state.latest == "wrong":
        return
    state.latest, state.wrong_run, state.right_run = "helped", 0, 0


def _count_right(state: TopicState, answer: Answer) -> None:
    state.s, state.f = decayed(state.s, state.f, True)
    state.latest, state.wrong_run = "right", 0
    state.rights += 1
    state.right_run += 1
    state.rights_owed = max(state.rights_owed - 1, 0)
    state.typed_right |= not answer.multiple_choice
    is_new_question = answer.item is None or answer.item not in state.right_items
    if is_new_question and len(state.right_items) < max(_QUESTIONS_AGAINST_GUESSING, _questions_asked_for(state)):
        state.right_items = [*state.right_items, answer.item]
    if state.misconceptions:
        still_open = [held for held in state.misconceptions if held.rights_needed > 1]
        state.misconceptions = [OpenMisconception(held.wording, held.rights_needed - 1) for held in still_open]
    if state.teacher_says == "open":
        state.teacher_says = None


def _capped(state: TopicState) -> bool:
    return len(state.right_items) < 2 and not (state.size == 1 and state.rights >= 2)


def _could_be_guessing(state: TopicState) -> bool:
    has_enough_questions = state.size is None or state.size >= _QUESTIONS_AGAINST_GUESSING
    return has_enough_questions and not state.typed_right and len(state.right_items) < _QUESTIONS_AGAINST_GUESSING


def _questions_asked_for(state: TopicState) -> int:
    """By the `mastery` setting, as far as the topic has that many."""
    wanted = (state.rule and state.rule.questions) or 0
    return min(wanted, state.size or wanted)


def _obstacle(state: TopicState) -> str | None:
    """What stands before ADVANCE when the latest answer is right and unhelped, as the end of a sentence."""
    chance_asked_for = state.rule.chance if state.rule else None
    if _capped(state) and not chance_asked_for:
        needed = "its one question is right twice" if state.size == 1 else "two different questions are right"
        return f". It cannot pass {CAP} until {needed} without help."
    if state.misconceptions:
        return f", with {plural(len(state.misconceptions), 'misconception')} still open."
    if chance_asked_for:
        if state.answers < 2:
            return ", and one answer is too few to advance on."
        if (state.chance or 0) < chance_asked_for and state.right_run < SURE_RUN:
            chance = floor(100 * (state.chance or 0))
            return f". The chance of a right answer is {chance}%, short of the {100 * chance_asked_for:g}% needed."
    elif understanding(state) < ADVANCE_AT:
        return f", short of the {ADVANCE_AT} needed to advance."
    if _could_be_guessing(state):
        return ", but multiple choice can be guessed, so three different questions must be right."
    if len(state.right_items) < (asked_for := _questions_asked_for(state)):
        return f", with {len(state.right_items)} of the {asked_for} different questions needed right without help."
    if state.rights_owed:
        return f", but after {plural(state.skips, 'skip')} it takes {plural(state.rights_owed, 'more right answer')}."
    return None


def understanding(state: TopicState) -> float:
    score = 100 * (state.s + 0.5) / (state.s + state.f + 1)
    return min(score, float(CAP)) if _capped(state) else score


def decide(state: TopicState) -> Action:
    if may_advance(state):
        return Action.ADVANCE
    if not state.teacher_says and (state.skip_run >= SKIP_RUN or _is_failing(state)):
        return Action.SIMPLIFY
    return Action.REINFORCE


def may_advance(state: TopicState) -> bool:
    if state.teacher_says:
        return state.teacher_says == "mastered"
    return state.latest == "right" and _obstacle(state) is None


def _is_failing(state: TopicState) -> bool:
    """One miss is never enough, but two tries at one problem are two misses."""
    if state.latest != "wrong" or max(state.answers, state.wrong_run) < 2:
        return False
    return state.wrong_run >= WRONG_RUN or understanding(state) < SIMPLIFY_BELOW


def status(state: TopicState) -> Status:
    if state.mastered:
        return "mastered"
    if state.read:
        return "read"
    # A retry is no evidence, but nobody should be left to miss one problem for ever.
    tries = max(state.tries, state.miss_run)
    if tries >= max(STUCK_AFTER, 2 * _questions_asked_for(state)) or state.pleas >= STUCK_AFTER:
        return "stuck"
    return "learning" if state.answers or state.teacher_says else "new"


def shown_score(score: float) -> str:
    """Never rounded across a threshold, which would make a reason look wrong."""
    if any(limit - 0.05 <= score < limit for limit in (ADVANCE_AT, SIMPLIFY_BELOW)):
        score -= 0.05
    return f"{round(score, 1):g}"


def explain(state: TopicState) -> str:
    """Why `decide` says what it says. Misconceptions are counted, not quoted: reasons outlive transcripts."""
    if state.teacher_says:
        return f"A teacher marked this topic {state.teacher_says}."
    if state.skip_run >= SKIP_RUN and decide(state) is Action.SIMPLIFY:
        return f"The learner has skipped {state.skip_run} problems in a row."
    if not state.answers:
        pleas = f" The learner has asked for help or skipped {plural(state.pleas, 'time')}." if state.pleas else ""
        return f"No answer on this topic has been graded yet.{pleas}"
    score = understanding(state)
    facts = f"Understanding is {shown_score(score)} after {plural(state.answers, 'answer')}"
    match decide(state):
        case Action.ADVANCE if state.chance is not None:
            return f"{facts}, the latest right without help, and the chance of a right answer is {state.chance:.0%}."
        case Action.ADVANCE:
            return f"{facts}, the latest right without help, and no misconception is open."
        case Action.SIMPLIFY if state.wrong_run >= WRONG_RUN:
            return f"{facts}, and the last {state.wrong_run} tries were {_missed(state)}."
        case Action.SIMPLIFY:
            return f"{facts}, which is below {SIMPLIFY_BELOW}, and the latest was {_missed(state)}."
    if state.latest == "wrong":
        return f"{facts}, and the latest was {_missed(state)}."
    if state.latest in _LATEST:
        return f"{facts}, and the latest was {_LATEST[state.latest]}."
    return f"{facts}{_obstacle(state)}"


def _missed(state: TopicState) -> str:
    if not state.gave_up:
        return "wrong"
    return "given up" if state.wrong_run == 1 else "wrong or given up"


def _answers_until(state: TopicState, goal: Action) -> int:
    trial = replace(state)
    multiple_choice = state.rights > 0 and not state.typed_right
    answer = Answer("", None, goal is Action.ADVANCE, 0, multiple_choice=multiple_choice, mastery=state.rule)
    while decide(trial) is not goal:
        count_answer(trial, answer)
    return trial.answers - state.answers


def what_would_change(state: TopicState) -> str:
    def in_a_row(goal: Action, noun: str) -> str:
        count = _answers_until(state, goal)
        return plural(count, noun) + (" in a row" if count > 1 else "")

    action = decide(state)
    if action is Action.ADVANCE:
        return "1 wrong answer would reopen the topic."
    advance = f"{in_a_row(Action.ADVANCE, 'unhelped right answer')} would lead to ADVANCE"
    if state.rule and state.rule.chance:
        advance += ", and fewer might"
    if action is Action.SIMPLIFY:
        return f"1 right answer would lead to REINFORCE; {advance}."
    return f"{advance}; {in_a_row(Action.SIMPLIFY, 'wrong answer')} would lead to SIMPLIFY."
