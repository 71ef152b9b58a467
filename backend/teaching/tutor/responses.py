"""Transitions for a message that is not graded: helping, challenging and asking back."""

from dataclasses import replace

from ...courses.topics import Problem, Topic, problems_after
from ...languages.wording import Joined, Phrase
from ...learning.policy import SKIP_RUN, STUCK_AFTER
from ...learning.work import Move
from ...listening.meaning import Kind, Meaning
from ...marking.checking import Outcome, check
from ...marking.giving_away import states_key
from ..grader import Grade
from .classroom import Classroom
from .help_given import helping_with, is_helped, showing_answer
from .routing import leave_for_now
from .state import TutorState
from .voice import Ending, Speech

_REPLIES_TO_TALK = {
    Kind.UPSET: Phrase.COMFORT,
    Kind.LEAVING: Phrase.GOODBYE,
    Kind.DISCOURAGED: Phrase.ENCOURAGE,
    Kind.PUZZLED: Phrase.QUESTION_AGAIN,
}
_REPLIES_TO_UNMARKABLE = {Outcome.UNFINISHED: Phrase.UNFINISHED, Outcome.UNCLEAR: Phrase.UNCLEAR}


def respond(state: TutorState, room: Classroom, topic: Topic, problem: Problem, meaning: Meaning) -> TutorState:
    """What the message asks for is tempered by how the learner is doing."""
    latest = room.progress.state(topic.id).latest
    had_help = state.bookmark.swapped or is_helped(state.bookmark, problem, room.progress.now)
    is_at_ease = latest == "right" and not had_help
    wants_more = meaning.kind is Kind.EAGER and is_at_ease and _unseen_challenge(room, topic, problem)
    if wants_more or meaning.kind is Kind.CLAIM or (meaning.kind is Kind.CONFIDENT and latest != "wrong"):
        return _challenge(state.doing("inject_failure"), room, topic, problem)
    if meaning.action in ("teach_concept", "inject_failure"):
        return _teach(state.doing("teach_concept"), room, topic, problem, meaning)
    return ask_back(state, problem, meaning, Outcome.NO_ANSWER)


def ask_back(state: TutorState, problem: Problem, meaning: Meaning, outcome: Outcome) -> TutorState:
    what = Phrase.ONE_LETTER if problem.choices else Phrase.ONE_ANSWER
    if problem.select:
        what = Phrase.ALL_LETTERS
    reply = _REPLIES_TO_TALK.get(meaning.kind, Phrase.NO_ANSWER)
    if meaning.kind is not Kind.UPSET:
        reply = _REPLIES_TO_UNMARKABLE.get(outcome, reply)
    return state.doing("question_user").saying(reply.of(what=what))


def follow_up(state: TutorState, problem: Problem, grade: Grade) -> TutorState:
    """Ask for the rest of an answer, or for the next step. Only pointing out an error counts as help."""
    state = replace(state, has_news=True).doing("question_user")
    if grade.move is Move.UNFINISHED:
        return state.saying(Phrase.UNFINISHED)
    if grade.move is Move.WRONG_STEP:
        return helping_with(state, problem).saying(grade.in_parts(), Phrase.TRY_AGAIN)
    return state.saying(grade.in_parts(), Phrase.WHAT_ELSE if grade.move is Move.PARTLY else Phrase.KEEP_GOING)


def answer_question(
    state: TutorState, topic: Topic | None, problem: Problem | None, question: Meaning, speech: Speech
) -> TutorState:
    """It spends no hint."""
    state = state.doing("teach_concept")
    if not speech.text:
        return _offer_explanation(state, topic, Phrase.WITHOUT_TELLING if speech.ending is Ending.WITHHELD else None)
    if problem and (question.about_the_problem or speech.helps):
        state = helping_with(state, problem)
    state = state.saying(speech.text)
    if speech.ending is Ending.CUT_OFF:
        return _offer_explanation(state.saying(Phrase.CUT_OFF), topic, None)
    if speech.ending is Ending.WITHHELD:
        state = state.saying(Phrase.WITHOUT_TELLING)
    return state.saying(Phrase.BACK_TO_IT) if problem else state


def chat(state: TutorState, speech: Speech) -> TutorState:
    """Reply to small talk in a model's words."""
    state = state.doing("question_user").saying(speech.text)
    if speech.ending is Ending.CUT_OFF:
        return state.saying(Phrase.CUT_OFF, Phrase.CAN_DO if state.bookmark.problem else "")
    return state


def _offer_explanation(state: TutorState, topic: Topic | None, opening: Phrase | None) -> TutorState:
    """The topic's own text is no help with one problem, so the next answer counts in full."""
    can_do = Phrase.CAN_DO if state.bookmark.problem else ""
    if topic is None or not (topic.explanation or topic.simpler):
        return state.saying(opening or Phrase.WORTH_ASKING, can_do)
    return state.saying(opening or Phrase.CANNOT_ANSWER, topic.explanation, topic.simpler, can_do)


def after_plea(state: TutorState, room: Classroom, topic: Topic, plea: Meaning) -> TutorState:
    """What follows from many pleas, once this one has been added to the classroom's progress."""
    pleas, skip_run = room.progress.state(topic.id).pleas, room.progress.state(topic.id).skip_run
    is_adrift = plea.kind is Kind.SKIP and skip_run == SKIP_RUN
    if is_adrift and (simpler := room.new_explanation(topic.id) or topic.simpler or topic.explanation):
        state = replace(state, said=()).saying(Phrase.MORE_SIMPLY, simpler, Phrase.NOW_TRY)
    if not pleas or pleas % STUCK_AFTER or room.progress.status(topic.id) != "stuck":
        return state
    return leave_for_now(replace(state, said=()), room, topic, is_improving=False) or state.saying(Phrase.STAY_TOUGH)


def _teach(state: TutorState, room: Classroom, topic: Topic, problem: Problem, plea: Meaning) -> TutorState:
    if plea.kind is Kind.SKIP and (other := room.progress.problem_after_skip(topic, problem)):
        return state.saying(Phrase.INSTEAD).posing(other).noting(swapped=True).marking(topic, "skip")
    state = helping_with(state, problem).marking(topic, "hint")
    given = state.bookmark.hints
    has_hint = given < len(problem.hints)
    way_out = Phrase.MAY_SKIP if not has_hint and len(topic.problems) > 1 else ""
    if not has_hint or plea.kind is Kind.EXPLAIN:
        if explanation := room.new_explanation(topic.id):
            if states_key(explanation, problem):
                state = showing_answer(state, topic, problem, room.progress.now)
            return state.saying(explanation, way_out)
        # The plain explanation opened the topic, so the simpler one comes first, and then they take turns.
        if in_turn := list(filter(None, [topic.simpler, topic.explanation])):
            explained = state.bookmark.explained
            return state.noting(explained=explained + 1).saying(in_turn[explained % len(in_turn)], way_out)
    if not has_hint:
        return state.saying(Joined((Phrase.NO_MORE_HINTS, way_out)))
    if states_key(problem.hints[given], problem):
        state = showing_answer(state, topic, problem, room.progress.now)
    hint = Phrase.HINT.of(number=given + 1, count=len(problem.hints), hint=problem.hints[given])
    return state.noting(hints=given + 1).saying(hint)


def _unseen_challenge(room: Classroom, topic: Topic, posed: Problem) -> Problem | None:
    if posed.challenge:
        return None
    return next((problem for problem in room.unseen(topic) if problem.challenge), None)


def _challenge(state: TutorState, room: Classroom, topic: Topic, posed: Problem) -> TutorState:
    if harder := _unseen_challenge(room, topic, posed):
        return state.saying(Phrase.HARDER).posing(harder)
    unseen = room.unseen(topic)
    # Ruling out one of a few choices would be a hint, not a challenge.
    mistakes = (
        (each, wrong) for each in (posed, *unseen) if each in unseen and not each.choices for wrong in each.mistakes
    )
    # A teacher may have accepted one of them since.
    flawed = next((pair for pair in mistakes if not check(*pair, room.course.language).finding.is_right), None)
    if flawed and not posed.challenge and not state.bookmark.worked_mistake:
        return state.saying(Phrase.PUT_RIGHT).posing(*flawed)
    if unseen and unseen[-1] in problems_after(posed, topic.problems):
        return state.saying(Phrase.FURTHER_ON).posing(unseen[-1])
    return state.saying(Phrase.SHOW_ME)
