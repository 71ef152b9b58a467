"""Transitions for a message as it arrives and as it is done with, whatever it says."""

from dataclasses import replace

from ...courses.topics import Topic
from ...languages.wording import Phrase, in_words, paragraphs
from ...listening.meaning import Kind, Meaning
from ...storage.turns import WaitingMessage
from .classroom import Classroom
from .routing import move_on, settle, start_due_reviews
from .state import TutorState

_TIME_AWAY = 24 * 3600


def welcome_back(state: TutorState, room: Classroom, *, now: float) -> TutorState:
    """After a day or more. A learner who is welcomed as they resume is not welcomed again as they answer."""
    last_active = state.bookmark.active_at or room.progress.learner.overall.last_at
    if last_active is None or now - last_active < _TIME_AWAY or not state.bookmark.posed:
        return state
    return state.noting(welcomed=True, paused=False, paused_news=None).saying(Phrase.WELCOME_BACK)


def arrive(state: TutorState, room: Classroom, message: WaitingMessage) -> TutorState:
    if not state.bookmark.welcomed:
        state = welcome_back(state, room, now=message.at)
    return state.noting(active_at=message.at, welcomed=False, choosing=False)


def out_of_step(
    state: TutorState, room: Classroom, message: WaitingMessage, meaning: Meaning, *, told: bool
) -> TutorState | None:
    """Deal with a message that was not written in reply to what is open now. None for any other.

    `told`: the reply will also say how earlier messages fared.
    """
    bookmark = state.bookmark
    _, problem = room.current(bookmark)
    if bookmark.problem and not problem:
        verdict = Phrase.MARKED_ALREADY if message.earlier_grade else Phrase.NOT_CHECKABLE
        state = replace(state, has_news=True).saying(verdict)
    state = _without_marking(state, meaning)
    if moved := settle(state, room):
        return moved
    news = "" if told else bookmark.unseen or ""
    if message.is_resent:
        return state.doing("question_user").saying("" if told else news or Phrase.HAVE_IT_ALREADY)
    if bookmark.unseen is not None or message.posed != bookmark.posed:
        verdict = Phrase.MARKED_ALREADY if message.earlier_grade else Phrase.TOO_EARLY
        return state.doing("question_user").saying(news, verdict)
    return _if_marked_elsewhere(state, room, message) if problem else None


def with_nothing_asked(state: TutorState, room: Classroom, topic: Topic | None, meaning: Meaning) -> TutorState:
    """For a message at the course's end, or on a topic that is only read."""
    state = _without_marking(state, meaning)
    if topic is None:
        return start_due_reviews(state, room) or move_on(state, room)
    if state.action == "teach_concept" or meaning.kind is Kind.PUZZLED:
        return state.saying(topic.simpler or topic.explanation or Phrase.ASK_TEACHER.of(topic=topic.title))
    if not meaning.is_ready:
        return state
    return move_on(state if room.progress.has_passed(topic.id) else state.marking(topic, "read"), room, topic)


def _without_marking(state: TutorState, meaning: Meaning) -> TutorState:
    return state.doing("question_user" if meaning.kind is Kind.ANSWER else meaning.action)


def _if_marked_elsewhere(state: TutorState, room: Classroom, message: WaitingMessage) -> TutorState | None:
    """A message is evidence once. `decide_next_lesson` may have counted this one for another topic."""
    earlier = message.earlier_grade
    if earlier is None or (earlier.course_id, earlier.topic) == (room.course.id, state.bookmark.topic):
        return None
    return state.doing("question_user").saying(Phrase.MARKED_ALREADY)


def hand_over(state: TutorState) -> TutorState:
    """The learner is about to see the reply."""
    return state.noting(unseen=None)


def keep_for_later(state: TutorState, *, posed_before: int, correct: bool | None, language: str) -> TutorState:
    """The learner will not see the reply, so a problem that it poses cannot be answered yet."""
    if state.is_stopped:
        return state.noting(unseen=paragraphs(state.said, language))
    if state.bookmark.posed == posed_before:
        return state
    return state.noting(unseen=how_it_fared(correct, language))


def how_it_fared(correct: bool | None, language: str) -> str:
    if correct is None:
        return ""
    return in_words(Phrase.EARLIER_RIGHT if correct else Phrase.EARLIER_WRONG, language)
