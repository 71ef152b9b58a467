"""Transitions for what a learner asks for: another topic, going back, practice, or a second look at a mark."""

from dataclasses import replace
from itertools import filterfalse

from ...courses.topics import Topic
from ...languages.wording import Joined, Part, Phrase
from ...listening.meaning import Kind, Meaning
from .classroom import Classroom
from .routing import turn_to
from .state import TutorState

_PRACTICE_ANSWERS = 3
_MOST_TOPICS_LISTED = 30


def grant(state: TutorState, room: Classroom, request: Meaning) -> TutorState:
    asking, teaching = state.doing("question_user"), state.doing("teach_concept")
    match request.kind:
        case Kind.DISPUTE:
            return _dispute(asking, room)
        case Kind.WHO:
            return asking.saying(Phrase.WHO_I_AM, Phrase.CAN_DO if state.bookmark.problem else "")
        case Kind.GO_BACK:
            return _go_back(teaching, room)
        case Kind.PRACTISE:
            return _practise(teaching, room)
    if request.topic:
        return _choose(teaching, room, room.course.topics_by_id[request.topic])
    return _list_topics(asking, room)


def _dispute(state: TutorState, room: Classroom) -> TutorState:
    topic = room.course.topics_by_id.get(state.bookmark.missed or "")
    if topic is None:
        return state.saying(Phrase.NOTHING_TO_DISPUTE)
    return state.marking(topic, "dispute").saying(Phrase.DISPUTED)


def _list_topics(state: TutorState, room: Classroom) -> TutorState:
    numbered = list(enumerate(room.course.teaching_order, 1))
    if len(numbered) > _MOST_TOPICS_LISTED:
        numbered = [(number, topic) for number, topic in numbered if _is_open(room, topic)][-_MOST_TOPICS_LISTED:]
    lines: list[Part] = [
        _standing(state, room, topic).of(number=number, topic=topic.title) for number, topic in numbered
    ]
    or_stay = Phrase.OR_STAY if state.bookmark.problem else ""
    return state.noting(choosing=True).saying(Phrase.TOPICS, Joined(tuple(lines), "\n"), or_stay)


def _standing(state: TutorState, room: Classroom, topic: Topic) -> Phrase:
    if topic.id == state.bookmark.topic:
        return Phrase.TOPIC_NOW
    if room.progress.has_passed(topic.id):
        return Phrase.TOPIC_PASSED
    return Phrase.TOPIC_READY if _is_open(room, topic) else Phrase.TOPIC_LATER


def _is_open(room: Classroom, topic: Topic) -> bool:
    return room.progress.has_passed(topic.id) or all(map(room.progress.has_passed, topic.requires))


def _first_step_to(room: Classroom, topic: Topic) -> Topic:
    """A topic that is open, among those that this one builds on."""
    while not _is_open(room, topic):
        topic = room.course.topics_by_id[next(filterfalse(room.progress.has_passed, topic.requires))]
    return topic


def _choose(state: TutorState, room: Classroom, topic: Topic) -> TutorState:
    if topic.id == state.bookmark.topic:
        return state.saying(Phrase.ON_IT_ALREADY)
    if not _is_open(room, topic):
        return state.saying(Phrase.NOT_READY.of(topic=topic.title, first=_first_step_to(room, topic).title))
    # A first message has had the course's first topic opened for it, which is now of no interest.
    state = replace(state, said=tuple(part for part in state.said if part is Phrase.WELCOME_BACK))
    if not room.progress.has_passed(topic.id):
        return turn_to(state.noting(back_to=None).saying(Phrase.AS_YOU_WISH), room, topic.id)
    back_to = state.bookmark.back_to or state.bookmark.topic
    state = turn_to(state.saying(Phrase.AS_YOU_WISH), room, topic.id)
    if room.progress.state(topic.id).answers:  # Then the opening left it out.
        state = state.saying(room.topic(topic.id).explanation)
    return state.noting(back_to=back_to, practice_left=_PRACTICE_ANSWERS)


def _go_back(state: TutorState, room: Classroom) -> TutorState:
    """To the topic that they came from, if it is taught earlier; else to the nearest earlier one."""
    order = room.course.teaching_order
    ids = [topic.id for topic in order]
    here = ids.index(state.bookmark.topic) if state.bookmark.topic in ids else len(ids)
    earlier = [topic for topic in order[:here] if _is_open(room, topic)]
    came_from = [topic for topic in earlier if topic.id == state.bookmark.previous]
    if not earlier:
        return state.saying(Phrase.NOTHING_BEFORE)
    return _choose(state, room, (came_from or earlier)[-1])


def _practise(state: TutorState, room: Classroom) -> TutorState:
    """On the topic in hand; on the one just mastered, if this is not begun; or, at the end, on the weakest."""
    bookmark = state.bookmark
    mastered = [
        topic for topic in room.course.topics if room.progress.status(topic.id) == "mastered" and room.can_ask(topic.id)
    ]
    if bookmark.topic and bookmark.problem:
        just_mastered = [topic for topic in mastered if topic.id == bookmark.previous]
        if just_mastered and room.progress.status(bookmark.topic) == "new":
            return _choose(state, room, just_mastered[0])
        return state.saying(Phrase.AS_YOU_WISH)
    if not mastered:
        return state.saying(Phrase.NOTHING_TO_PRACTISE)
    return _choose(state, room, min(mastered, key=lambda topic: room.progress.standing(topic.id).understanding))
