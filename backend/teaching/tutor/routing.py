"""Transitions between topics: where the tutor starts, where it goes next, and what it asks there."""

from dataclasses import replace

from ...courses.topics import Topic, find_problem, pose
from ...languages.wording import Joined, Part, Phrase
from .classroom import Classroom
from .state import TutorState, digest

_MOST_REVIEWS = 3
_REST_BETWEEN_REVIEWS = 12 * 3600


def resume(state: TutorState, room: Classroom, *, told: bool) -> TutorState:
    """`told`: the reply will also say how earlier messages fared."""
    news = state.bookmark.unseen
    state = state.noting(unseen=None)
    if news and not told:
        state = state.saying(news)
    moved = go_where_sent(state, room) or start_due_reviews(state, room) or settle(state, room)
    return moved or _in_todays_words(state, room) or _introduce(state, room)


def _in_todays_words(state: TutorState, room: Classroom) -> TutorState | None:
    """A learner who arrives is asked from this version of the course. None if they would be anyway."""
    topic, shown = room.current(state.bookmark)
    if topic is None or shown is None or shown in topic.problems:
        return None
    if reworded := find_problem(topic, shown.id):
        return state.saying(Phrase.QUESTION_CHANGED).posing(reworded)
    return open_topic(state, room, topic.id)


def settle(state: TutorState, room: Classroom) -> TutorState | None:
    """Move, if there is no place yet or it no longer holds, as a teacher or an edited course can cause. Else None."""
    bookmark = state.bookmark
    topic, problem = room.current(bookmark)
    # With a problem open, its answer is marked first.
    if problem is None and (sent := go_where_sent(state, room)):
        return sent
    if topic is None:
        is_finished = bookmark.topic is None and room.next_topic() is None
        return None if is_finished else move_on(state, room)
    status = room.progress.status(topic.id)
    is_revisiting = bookmark.reviewing or bookmark.detour_left or bookmark.practice_left
    if status == "mastered" and not is_revisiting:
        return move_on(state, room, topic)
    if problem is None and (bookmark.problem or not room.is_for_reading(topic)):
        return open_topic(state, room, topic.id)
    if problem and bookmark.shown != digest(problem):
        return state.saying(Phrase.QUESTION_CHANGED).posing(problem)
    return None


def go_where_sent(state: TutorState, room: Classroom) -> TutorState | None:
    """None unless a teacher has opened a topic, and it is still open."""
    topic = room.course.topics_by_id.get(state.bookmark.sent_to or "")
    if topic is None or room.progress.has_passed(topic.id):
        return None
    # Reviews that are due wait for the next sitting.
    state = state.noting(sent_to=None, reviewed_at=room.progress.now)
    return turn_to(state.saying(Phrase.TEACHER_SENT.of(topic=topic.title)), room, topic.id)


def turn_to(state: TutorState, room: Classroom, topic_id: str) -> TutorState:
    """Drop any review, detour or practice, and open this topic."""
    return open_topic(replace(state, bookmark=state.bookmark.staying()), room, topic_id)


def start_due_reviews(state: TutorState, room: Classroom) -> TutorState | None:
    """None if this is no time for a review."""
    bookmark, now = state.bookmark, room.progress.now
    is_rested = bookmark.reviewed_at is None or now - bookmark.reviewed_at >= _REST_BETWEEN_REVIEWS
    if bookmark.reviewing or not is_rested:
        return None
    due = filter(room.can_ask, room.progress.due_reviews(room.course.topics_by_id))
    reviews = tuple(due)[:_MOST_REVIEWS]
    if not reviews:
        return None
    return move_on(state.noting(reviews=reviews, reviewed_at=now, back_to=bookmark.back_to or bookmark.topic), room)


def move_on(state: TutorState, room: Classroom, finished: Topic | None = None) -> TutorState:
    """To the next review; else back to the topic that was left; else to the next topic; else to the end."""
    reviews, back_to = state.bookmark.reviews, state.bookmark.back_to
    state = state.noting(reviewing=False, detour_left=0, practice_left=0)
    for number, topic_id in enumerate(reviews):
        if room.progress.status(topic_id) == "mastered" and room.can_ask(topic_id):
            return open_topic(state.noting(reviewing=True, reviews=reviews[number + 1 :]), room, topic_id)
    state = state.noting(reviews=(), back_to=None)
    if back_to in room.course.topics_by_id and not room.progress.has_passed(back_to):
        return open_topic(state, room, back_to)
    if following := room.next_topic(finished):
        return open_topic(state, room, following.id)
    return state.on_topic(None).posing(None)


def leave_for_now(state: TutorState, room: Classroom, topic: Topic, *, is_improving: bool) -> TutorState | None:
    """Leave a topic that the learner is stuck on. None if there is nowhere better to go."""
    other = room.progress.next_topic(room.course)
    if other is None or room.progress.status(other.id) == "stuck":
        return None
    leaving = Phrase.LEAVE_COMING_ALONG if is_improving else Phrase.LEAVE_TOUGH
    return open_topic(state.saying(leaving.of(topic=topic.title)), room, other.id)


def open_topic(state: TutorState, room: Classroom, topic_id: str) -> TutorState:
    topic = room.stocked(topic_id)
    return _introduce(state.on_topic(topic_id).posing(room.progress.choose_problem(topic)), room)


def _introduce(state: TutorState, room: Classroom) -> TutorState:
    topic, _ = room.current(state.bookmark)
    if topic is None:
        return state
    if state.bookmark.reviewing:
        return state.saying(Phrase.REVIEW.of(topic=topic.title))
    state = state.saying(Phrase.TOPIC.of(topic=topic.title))
    if room.progress.state(topic.id).answers:
        return state
    if room.may_write_introduction and topic.problems:
        topic = room.explained(topic.id)
    return state.saying(topic.explanation)


def question(state: TutorState, room: Classroom) -> list[Part]:
    """What the learner is asked to do now. Every reply ends with it, unless the lesson has been stopped."""
    if state.is_stopped:
        return []
    topic, problem = room.current(state.bookmark)
    if problem and state.bookmark.worked_mistake:
        return [pose(problem), Phrase.WORKED_MISTAKE.of(answer=state.bookmark.worked_mistake)]
    if problem:
        return [pose(problem), Phrase.CHOOSE_ALL] if problem.select else [pose(problem)]
    not_now = Phrase.NOT_TODAY if room.is_over_budget else Phrase.CANNOT_PREPARE
    if topic:
        return [Phrase.NOTHING_TO_ASK if room.is_for_reading(topic) else not_now]
    if room.may_grow and (room.expects_model or not room.course.topics):
        return [not_now]
    complete = Phrase.COMPLETE.of(course=room.course.title)
    has_reviews = any(room.progress.standing(each.id).next_review for each in room.course.topics)
    return [Joined((complete, Phrase.COME_BACK, Phrase.MAY_PRACTISE)) if has_reviews else complete]
