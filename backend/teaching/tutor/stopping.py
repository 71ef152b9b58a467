"""Transitions for a lesson that is stopped because someone may be in danger."""

from dataclasses import replace

from ...grading.intent import answers_nothing, asks_for_a_hint, is_eager, wants_another
from ..concerns import where_to_turn
from ..grader import Grade
from ..wording import Phrase
from .listening import Meaning, NoAnswer, Question, Unmarkable
from .state import TutorState

# A longer message that a key finds wrong may be "I am only 11", and not an answer at all.
_LONGEST_WRONG_ANSWER_WORDS = 2


def stop(state: TutorState, caring_reply: str) -> TutorState:
    """The open problem stays as it is."""
    state = replace(state, is_stopped=True, has_news=True).doing("question_user")
    return state.noting(paused=True).saying(caring_reply, Phrase.LESSON_CAN_WAIT)


def stay_stopped(state: TutorState, text: str, language: str) -> TutorState:
    """A learner who goes on telling must not be met with "I didn't catch an answer there"."""
    state = replace(state, is_stopped=True).doing("question_user")
    if answers_nothing(text, language=language):
        return state.saying(Phrase.LESSON_CAN_WAIT)
    return state.saying(Phrase.ONLY_A_PROGRAM, where_to_turn(), Phrase.LESSON_CAN_WAIT)


def go_on(state: TutorState) -> TutorState:
    return state.doing("question_user").saying(Phrase.LESSON_AGAIN)


def turns_back_to_lesson(meaning: Meaning, text: str, language: str) -> bool:
    if is_eager(text, language):
        return not answers_nothing(text, language=language)  # "OK" only says that they have heard.
    match meaning:
        case Grade(correct=False, graded_by="key"):
            return len(text.split()) <= _LONGEST_WRONG_ANSWER_WORDS
        case Question():
            return meaning.is_confirmed
        case NoAnswer() | Unmarkable():
            return asks_for_a_hint(text, language) or wants_another(text, language)
    return True
