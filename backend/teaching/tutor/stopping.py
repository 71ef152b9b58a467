"""Transitions for a lesson that is stopped because someone may be in danger."""

from dataclasses import replace

from ...languages.language import words_in
from ...languages.wording import Phrase
from ...listening.intent import Intent, answers_nothing, read_intent
from ...listening.wishes import Wish, asks_to_go_on
from ...safety.responding import where_to_turn
from ..grader import Grade
from .listening import Meaning
from .state import TutorState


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


def only_says_to_go_on(text: str, language: str) -> bool:
    """It asks for no hint or other problem besides."""
    return asks_to_go_on(text, language) and read_intent(text, language) is not Intent.HELP


def go_on(state: TutorState) -> TutorState:
    return state.doing("question_user").saying(Phrase.LESSON_AGAIN)


def turns_back_to_lesson(meaning: Meaning, text: str, language: str) -> bool:
    """Only what can mean nothing else does. After a disclosure, "I give up" and "it's not fair" are more of it."""
    if asks_to_go_on(text, language):
        return True
    match meaning:
        case Grade(correct=False, graded_by="key"):
            return not any(map(_is_a_word, words_in(text)))  # "2 years" may say how long it has gone on.
        case Grade():
            return True
        case Wish():
            return meaning.topic is not None
    return False


def _is_a_word(token: str) -> bool:
    """A number, a choice's letter and a term such as 3x are not."""
    return len(token) > 1 and not token[0].isdigit()
