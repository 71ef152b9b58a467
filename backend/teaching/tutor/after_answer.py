"""The transition that follows a graded answer: ADVANCE, REINFORCE or SIMPLIFY, as the tutor carries them out."""

from dataclasses import replace

from ...courses.topics import Problem, Topic
from ...languages.wording import Joined, Part, Phrase
from ...learning.choosing import EASY_CHANCE, is_aimed
from ...learning.policy import STUCK_AFTER, Action, decide
from ...learning.work import Result
from ...marking.giving_away import states_key
from .classroom import Classroom
from .help_given import help_used, helping_with, showing_answer
from .routing import go_where_sent, leave_for_now, move_on, open_topic
from .state import TutorState

_DETOUR_ANSWERS = 3
# An answer is shown only while this many problems are unseen, so that it cannot just be copied back.
_SPARE_PROBLEMS = 4


def after_answer(state: TutorState, room: Classroom, topic: Topic, problem: Problem, result: Result) -> TutorState:
    """The result has been added to the classroom's progress already."""
    decided = _carry_out_decision(state, room, topic, problem, result)
    if not problem.solution:
        return decided
    # Problems that were cut from one question share its solution, which must wait for the last of them.
    solved = [each for each in topic.problems if each.solution == problem.solution and states_key(each.solution, each)]
    solved_ids = {problem.id, *(each.id for each in solved)}
    if decided.bookmark.problem in solved_ids:
        return decided
    for each in (problem, *solved):
        decided = showing_answer(decided, topic, each, room.progress.now)
    if result.outcome != "right":
        decided = helping_with(decided, problem)
    return replace(decided, said=(*state.said, problem.solution.strip(), *decided.said[len(state.said) :]))


def _carry_out_decision(
    state: TutorState, room: Classroom, topic: Topic, problem: Problem, result: Result
) -> TutorState:
    correct, is_wrong = result.outcome == "right", result.outcome == "wrong"
    bookmark, action = state.bookmark, decide(room.progress.state(topic.id))
    state = help_used(state.doing("teach_concept" if result.gave_up else "evaluate_answer"), problem)
    if not correct and not result.gave_up:
        state = state.noting(missed=topic.id)
    if sent := go_where_sent(state, room):
        return sent
    if (bookmark.reviewing or bookmark.practice_left) and is_wrong:
        state = state.noting(reviewing=False, practice_left=0).saying(Phrase.REFRESH.of(topic=topic.title))
    if state.bookmark.practice_left:
        if bookmark.practice_left == 1:
            return move_on(state.saying(Phrase.PRACTISED), room, topic)
        state = state.noting(practice_left=bookmark.practice_left - 1)
        action = Action.REINFORCE
    elif bookmark.detour_left:
        if action is Action.ADVANCE or bookmark.detour_left == 1:
            return move_on(state.saying(Phrase.BACK_AGAIN), room, topic)
        state = state.noting(detour_left=bookmark.detour_left - 1)
        action = Action.REINFORCE
    elif action is Action.ADVANCE:
        return _advance(state, room, topic)
    elif room.progress.status(topic.id) == "stuck":
        if elsewhere := leave_for_now(state, room, topic, is_improving=correct):
            return elsewhere
        so_far = room.progress.state(topic.id)
        tries = so_far.miss_run if result.is_retry else max(so_far.tries, so_far.miss_run)
        if not correct and max(tries, so_far.pleas) % STUCK_AFTER == 0:
            state = state.saying(Phrase.STAY_TOUGH)
    if action is Action.SIMPLIFY:
        state = _simplify(state, room, topic, problem)
    else:
        state = _reinforce(state, room, topic, problem, result)
    is_retry = not correct and state.bookmark.problem == problem.id
    return helping_with(state, problem).noting(work=bookmark.work) if is_retry else state


def _advance(state: TutorState, room: Classroom, topic: Topic) -> TutorState:
    simplified = {topic_id: times for topic_id, times in state.bookmark.simplified.items() if topic_id != topic.id}
    praise = Phrase.STILL_MASTERED if state.bookmark.reviewing else Phrase.MASTERED.of(topic=topic.title)
    return move_on(state.noting(simplified=simplified).saying(praise), room, topic)


def _reinforce(state: TutorState, room: Classroom, topic: Topic, answered: Problem, result: Result) -> TutorState:
    following = room.progress.choose_problem(room.stocked(topic.id), avoid=answered)
    misconceptions = room.progress.state(topic.id).open_misconceptions
    has_aimed_problem = following is not None and is_aimed(following, misconceptions)
    is_first_miss = result.outcome == "wrong" and not result.gave_up and not state.bookmark.misses
    if is_first_miss and not has_aimed_problem:
        return state.noting(misses=1).saying(Phrase.TRY_AGAIN)
    if following == answered:
        return state.saying(Phrase.ONCE_MORE).posing(following)
    return state.saying(Phrase.HERE_IS_ANOTHER if result.outcome == "right" else Phrase.TRY_THIS_ONE).posing(following)


def _simplify(state: TutorState, room: Classroom, topic: Topic, missed: Problem) -> TutorState:
    """A simpler explanation; the second time, a prerequisite; after that, the missed problem worked through."""
    times = state.bookmark.simplified.get(topic.id, 0) + 1
    state = state.noting(simplified={**state.bookmark.simplified, topic.id: times})
    prerequisites = [topic_id for topic_id in topic.requires if room.can_ask(topic_id)]
    if times == 2 and prerequisites:
        weakest = min(prerequisites, key=lambda topic_id: room.progress.standing(topic_id).understanding)
        state = state.noting(back_to=topic.id, detour_left=_DETOUR_ANSWERS, reviews=())
        return open_topic(state.saying(Phrase.STEP_BACK), room, weakest)
    simpler = (room.new_explanation(topic.id) or topic.simpler) if times == 1 else ""
    if simpler:
        state = state.saying(Phrase.MORE_SIMPLY, simpler)
        if simpler != topic.simpler:  # A model's explanation works the missed problem through.
            state = showing_answer(helping_with(state, missed), topic, missed, room.progress.now)
    else:
        state = _work_through(state, room, topic, missed)
    # An explanation may have no example in it, and then the missed problem is the one to stay close to.
    example = simpler if any(map(str.isdigit, simpler)) else missed.prompt
    easy = room.progress.choose_problem(room.stocked(topic.id), target=EASY_CHANCE, avoid=missed, example=example)
    return state.saying(Phrase.NOW_TRY).posing(easy)


def _work_through(state: TutorState, room: Classroom, topic: Topic, missed: Problem) -> TutorState:
    steps: list[Part] = list(missed.hints)
    if len(steps) > 1:
        steps = [f"{number}. {hint}" for number, hint in enumerate(missed.hints, 1)]
    may_show_answer = bool(missed.answers) and len(room.unseen(topic)) >= _SPARE_PROBLEMS
    if may_show_answer:
        steps.append(Phrase.ANSWER_WAS.of(answer=missed.answers[0]))
    if not steps:
        return state.saying(Phrase.SLOW_DOWN, topic.explanation)
    if may_show_answer or any(states_key(hint, missed) for hint in missed.hints):
        state = showing_answer(state, topic, missed, room.progress.now)
    return helping_with(state, missed).saying(Phrase.LOOK_AGAIN.of(prompt=missed.prompt), Joined(tuple(steps), "\n"))
