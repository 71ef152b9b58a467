"""Transitions for a lesson that is stopped because someone may be in danger."""

from dataclasses import replace

from ...languages.language import words_in
from ...languages.wording import Phrase
from ...listening.meaning import PLEAS, Meaning
from ...safety.responding import where_to_turn
from ...storage.bookmark import Bookmark
from ..grader import is_a_word
from .listening import Understood
from .state import TutorState


def stop(state: TutorState, caring_reply: str, position: int) -> TutorState:
    """`position` is that of the message which stops it. The open problem stays as it is."""
    state = replace(state, is_stopped=True, has_news=True).doing("question_user")
    state = state.noting(paused=True, paused_by=max(position, state.bookmark.paused_by))
    return state.saying(caring_reply, Phrase.LESSON_CAN_WAIT)


def wait(state: TutorState, *, told: bool) -> TutorState:
    """For a learner who only opens the lesson again. `told`: the reply will also say how earlier messages fared."""
    unseen = None if told else state.bookmark.unseen
    state = replace(state, is_stopped=True).doing("question_user").noting(unseen=None)
    return state if told else state.saying(unseen or Phrase.LESSON_CAN_WAIT)


def stop_again(state: TutorState, before: Bookmark, news: str) -> TutorState:
    """After a message from before the lesson stopped. Its mark stands, and `news` of it waits until they go on."""
    bookmark = replace(state.bookmark, paused=True, unseen=before.unseen, active_at=before.active_at)
    if bookmark.posed != before.posed:
        bookmark = replace(bookmark, paused_news=news)
    return TutorState(bookmark=bookmark, is_stopped=True).doing("question_user").saying(Phrase.LESSON_CAN_WAIT)


def stay_stopped(state: TutorState, meaning: Meaning) -> TutorState:
    """A learner who goes on telling must not be met with "I didn't catch an answer there"."""
    state = replace(state, is_stopped=True).doing("question_user")
    if meaning.is_empty:
        return state.saying(Phrase.LESSON_CAN_WAIT)
    return state.saying(Phrase.ONLY_A_PROGRAM, where_to_turn(), Phrase.LESSON_CAN_WAIT)


def only_says_to_go_on(meaning: Meaning) -> bool:
    """Whether it asks to go on, and for no hint or other problem besides."""
    return meaning.asks_to_go_on and meaning.kind not in PLEAS


def go_on(state: TutorState) -> TutorState:
    news = state.bookmark.paused_news or ""
    return state.doing("question_user").noting(paused=False, paused_news=None).saying(Phrase.LESSON_AGAIN, news)


def turns_back_to_lesson(understood: Understood, text: str) -> bool:
    """Whether the message can only be about the lesson. After a disclosure, "I give up" may be more of that."""
    grade, meaning = understood.grade, understood.meaning
    if meaning.asks_to_go_on or meaning.topic:
        return True
    if grade is None or grade.outcome is None:
        return False
    if grade.graded_by == "key" and grade.outcome != "right":
        return not any(map(is_a_word, words_in(text)))  # "2 years" may say how long it has gone on.
    return True
