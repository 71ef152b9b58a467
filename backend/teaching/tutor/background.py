"""What a model is told of the lesson and the learner before it speaks to them."""

from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import TypeVar

from ...courses.course import Course
from ...courses.topics import Problem, Topic, pose
from ...db.store import arun
from ...llm.models import excerpt
from ...recall.about import remembered
from ...recall.recalled import Recalled, without
from ...storage.conversations import Conversation
from ...storage.learner_record import LearnerRecord
from ...storage.messages import MessageRow
from ...storage.turns import WaitingMessage
from ..recollection import quotable
from .withholding import may_be_recalled, without_answer

M = TypeVar("M", Recalled, MessageRow)

_RECENT_MESSAGES = 10
_MOST_NOTES = 20
_CHARS_OF_A_MESSAGE = 800
# For the recent turns, and again for what is recalled, so that a long conversation costs no more than a short one.
_CHARS_OF_TURNS = 1600


async def background(
    course: Course,
    record: LearnerRecord,
    message: WaitingMessage,
    topic: Topic | None,
    problem: Problem | None,
    zone: tzinfo,
) -> dict[str, object]:
    """Without the open problem's answer, and without anything that the learner disclosed: that is for an adult."""
    enrolment, language = record.enrolment, course.language
    page = await arun(enrolment.store, Conversation(record.session_id).page(_RECENT_MESSAGES, before=message.position))
    recent = without_answer(page.rows, problem, record.bookmark.posed, language) if problem else page.rows
    past = await remembered(
        enrolment.store,
        enrolment.user_id,
        f"{excerpt(message.text)} {topic.title if topic else ''}",
        session_id=record.session_id,
        shown={message.position, *(row.position for row in recent)},
        now=message.at,
        zone=zone,
    )
    recalled = [each for each in past.messages if may_be_recalled(each, problem, language, record.session_id)]
    latest_first = _that_fit(_quoted(reversed(recent)))
    return {
        "course": course.title,
        "course_language": language,
        "goal": course.goal,
        "voice": course.voice,
        "source": course.source,
        "topic": topic.title if topic else None,
        "material": [excerpt(text) for text in (topic.explanation, topic.simpler) if text] if topic else [],
        "open_problem": excerpt(pose(problem)) if problem else None,
        "notes_on_the_learner": [note.text for note in past.notes[-_MOST_NOTES:]],
        "today": datetime.fromtimestamp(message.at, zone).date().isoformat(),
        "earlier_messages": [
            {"date": each.created_at.date().isoformat(), "role": each.role, "text": text}
            for each, text in _current_quotes(recalled)
        ],
        "recent_turns": [{"role": row.role, "text": text} for row, text in reversed(latest_first)],
        "learner_message": excerpt(message.text),
    }


def _current_quotes(recalled: list[Recalled]) -> list[tuple[Recalled, str]]:
    """A disclosure is left out by itself. A correction that does not fit takes the old fact with it."""
    quotes = _quoted(recalled)
    fitting = _that_fit(quotes)
    too_long = {each.place for each, _ in quotes} - {each.place for each, _ in fitting}
    current = without([each for each, _ in fitting], too_long)
    return [(each, text) for each, text in fitting if each in current]


def _quoted(messages: Iterable[M]) -> list[tuple[M, str]]:
    """Those that may be quoted, each with its quotation."""
    return [(each, text) for each in messages if (text := quotable(each.content, _CHARS_OF_A_MESSAGE))]


def _that_fit(quotes: list[tuple[M, str]]) -> list[tuple[M, str]]:
    """The first of them."""
    fitting, room = [], _CHARS_OF_TURNS
    for message, text in quotes:
        if len(text) <= room:
            fitting.append((message, text))
            room -= len(text)
    return fitting
