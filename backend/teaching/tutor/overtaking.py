"""Transitions for when a message is dealt with ahead of older ones, which wait for a model."""

from dataclasses import replace

from ...learning.work import Work
from ...storage.bookmark import Bookmark, Overtaken
from ...storage.turns import WaitingMessage
from .classroom import Classroom
from .help_given import is_helped
from .state import TutorState


def overtake(state: TutorState, room: Classroom, message: WaitingMessage) -> TutorState:
    """Note what the older messages were written to, before this one changes it."""
    bookmark = state.bookmark
    _, problem = room.current(bookmark)
    place = Overtaken(
        by=message.position,
        topic=bookmark.topic,
        problem=bookmark.problem,
        posed=bookmark.posed,
        shown=bookmark.shown,
        work=bookmark.work,
        hints=bookmark.hints,
        is_helped=problem is not None and is_helped(bookmark, problem, message.at),
    )
    return state.noting(overtaken=(*bookmark.overtaken, place))


def place_of(bookmark: Bookmark, message: WaitingMessage) -> Overtaken | None:
    """None unless a later message went ahead of this one."""
    later = (place for place in bookmark.overtaken if place.by > message.position and place.posed == message.posed)
    return next(later, None)


def as_written_to(bookmark: Bookmark, message: WaitingMessage) -> Bookmark:
    """The bookmark without what later messages did to the open problem."""
    place = place_of(bookmark, message)
    if place is None:
        return bookmark
    then = replace(bookmark, topic=place.topic, problem=place.problem, posed=place.posed, shown=place.shown)
    return replace(then, work=place.work, hints=place.hints, choosing=False)


def carry_forward(state: TutorState, message: WaitingMessage, work: Work | None) -> TutorState:
    """Pass the work on a message's problem to those that wait behind it. With None, that problem is over."""
    ahead = [place for place in state.bookmark.overtaken if place.by > message.position]
    others = [place for place in ahead if place.posed != message.posed]
    same = [replace(place, work=work) for place in ahead if place.posed == message.posed and work]
    return state.noting(overtaken=(*same, *others))


def stay_for_answer(state: TutorState, room: Classroom) -> TutorState:
    """A late mark may master the topic in hand. The problem that is open there is still marked."""
    topic = state.bookmark.topic
    if topic and room.progress.status(topic) == "mastered" and not state.bookmark.reviewing:
        return state.noting(practice_left=state.bookmark.practice_left or 1)
    return state
