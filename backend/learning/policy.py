"""Understanding, and ADVANCE, REINFORCE or SIMPLIFY. No weight here is fitted: a teacher can check it by hand."""

from dataclasses import replace
from enum import StrEnum

from .state import Answer, OpenMisconception, Status, TopicState

DECAY = 0.7
CAP = 60
ADVANCE_AT = 75
SIMPLIFY_BELOW = 35
WRONG_RUN = 3
RIGHTS_TO_CLOSE = 2
STUCK_AFTER = 10
_MOST_OPEN_MISCONCEPTIONS = 10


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
    state.answers += 1
    state.size = answer.topic_size or state.size
    if not answer.correct:
        _count_wrong(state, answer)
    elif answer.helped:
        state.latest, state.wrong_run = "helped", 0
    else:
        _count_right(state, answer)


def _count_wrong(state: TopicState, answer: Answer) -> None:
    state.s, state.f = decayed(state.s, state.f, False)
    state.latest = "wrong"
    state.wrong_run += 1
    state.teacher_says = None
    if answer.misconception:
        others = [held for held in state.misconceptions if held.wording != answer.misconception]
        newest = OpenMisconception(answer.misconception, RIGHTS_TO_CLOSE)
        state.misconceptions = [*others, newest][-_MOST_OPEN_MISCONCEPTIONS:]


def _count_right(state: TopicState, answer: Answer) -> None:
    state.s, state.f = decayed(state.s, state.f, True)
    state.latest, state.wrong_run = "right", 0
    state.rights += 1
    state.typed_right |= not answer.multiple_choice
    is_new_question = answer.item is None or answer.item not in state.right_items
    if is_new_question and len(state.right_items) < 3:
        state.right_items = [*state.right_items, answer.item]
    if state.misconceptions:
        still_open = [held for held in state.misconceptions if held.rights_needed > 1]
        state.misconceptions = [OpenMisconception(held.wording, held.rights_needed - 1) for held in still_open]
    if state.teacher_says == "open":
        state.teacher_says = None


def _capped(state: TopicState) -> bool:
    return len(state.right_items) < 2 and not (state.size == 1 and state.rights >= 2)


def _could_be_guessing(state: TopicState) -> bool:
    return not state.typed_right and len(state.right_items) < 3 and (state.size is None or state.size >= 3)


def understanding(state: TopicState) -> float:
    score = 100 * (state.s + 0.5) / (state.s + state.f + 1)
    return min(score, float(CAP)) if _capped(state) else score


def decide(state: TopicState) -> Action:
    if state.teacher_says:
        return Action.ADVANCE if state.teacher_says == "mastered" else Action.REINFORCE
    if state.latest == "right":
        if not state.misconceptions and understanding(state) >= ADVANCE_AT and not _could_be_guessing(state):
            return Action.ADVANCE
    elif state.latest == "wrong" and state.answers >= 2:  # noqa: SIM102
        if state.wrong_run >= WRONG_RUN or understanding(state) < SIMPLIFY_BELOW:
            return Action.SIMPLIFY
    return Action.REINFORCE


def status(state: TopicState) -> Status:
    if state.mastered:
        return "mastered"
    if state.read:
        return "read"
    if state.tries >= STUCK_AFTER:
        return "stuck"
    return "learning" if state.answers or state.teacher_says else "new"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shown_score(score: float) -> str:
    """Never rounded across a threshold, which would make a reason look wrong."""
    if any(limit - 0.05 <= score < limit for limit in (ADVANCE_AT, SIMPLIFY_BELOW)):
        score -= 0.05
    return f"{round(score, 1):g}"


def explain(state: TopicState) -> str:
    """Why `decide` says what it says. Misconceptions are counted, not quoted: reasons outlive transcripts."""
    if state.teacher_says:
        return f"A teacher marked this topic {state.teacher_says}."
    if not state.answers:
        return "No answer on this topic has been graded yet."
    score = understanding(state)
    facts = f"Understanding is {shown_score(score)} after {plural(state.answers, 'answer')}"
    match decide(state):
        case Action.ADVANCE:
            return f"{facts}, the latest right without help, and no misconception is open."
        case Action.SIMPLIFY if state.wrong_run >= WRONG_RUN:
            return f"{facts}, and the last {state.wrong_run} were wrong."
        case Action.SIMPLIFY:
            return f"{facts}, which is below {SIMPLIFY_BELOW}, and the latest was wrong."
    if state.latest != "right":
        return f"{facts}, and the latest was {'wrong' if state.latest == 'wrong' else 'right only with help'}."
    if _capped(state):
        needed = "its one question is right twice" if state.size == 1 else "two different questions are right"
        return f"{facts}. It cannot pass {CAP} until {needed} without help."
    if state.misconceptions:
        return f"{facts}, with {plural(len(state.misconceptions), 'misconception')} still open."
    if score < ADVANCE_AT:
        return f"{facts}, short of the {ADVANCE_AT} needed to advance."
    return f"{facts}, but multiple choice can be guessed, so three different questions must be right."


def _answers_until(state: TopicState, goal: Action) -> int:
    trial = replace(state)
    multiple_choice = state.rights > 0 and not state.typed_right
    answer = Answer("", None, goal is Action.ADVANCE, 0, multiple_choice=multiple_choice, topic_size=state.size)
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
    if action is Action.SIMPLIFY:
        return f"1 right answer would lead to REINFORCE; {advance}."
    return f"{advance}; {in_a_row(Action.SIMPLIFY, 'wrong answer')} would lead to SIMPLIFY."
