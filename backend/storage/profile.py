"""What is known of a learner across their courses."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..db.steps import Steps, step
from ..db.store import Call
from ..learning.learner import rebuild
from ..learning.state import TopicState
from ._private_fields import OWN_COURSES, PROGRESS
from ._shapes import read
from .events import decode_events, predictor_versions
from .materials import decode_added
from .messages import parse_time
from .notes import Note, Notebook
from .predictors import predictor_call

# The gap that makes one visit two. studymate_profile has it too.
BREAK_SECONDS = 6 * 3600


@dataclass(frozen=True, kw_only=True)
class TopicInLesson:
    """How one topic went in one lesson."""

    topic: str
    # Of its last answer.
    at: float
    problems: int
    right: int
    # Of those that were right.
    helped: int


@dataclass(frozen=True, kw_only=True)
class Summary:
    # It is of the conversation that was named.
    is_own: bool
    sentences: list[str]
    # The position of the first of the learner's messages that it covers, and the time of the last message.
    opening: int
    until: datetime
    is_last_lesson: bool


@dataclass(frozen=True, kw_only=True)
class CourseStanding:
    # "" for answers that were given with no course.
    course_id: str
    # Its id, where the store does not know its title.
    title: str
    # It was made for this learner alone.
    is_own: bool
    # The id of the topic that they are on, and when they last did anything in the course.
    topic: str | None
    active_at: float
    # By topic id, as the states are. A course that was never given as a file has none.
    titles: dict[str, str]
    states: dict[str, TopicState]
    # Their last before this visit, in the order taught.
    last_lesson: list[TopicInLesson]


@dataclass(frozen=True, kw_only=True)
class Profile:
    now: float
    # Their latest message or graded answer, before the last few hours.
    last_visit: float | None
    # Without summaries.
    notes: list[Note]
    # That of the conversation which was named, and then the last lesson's if that is another.
    summaries: list[Summary]
    courses: list[CourseStanding]

    @property
    def latest_courses(self) -> list[CourseStanding]:
        """Latest activity first. Answers that were given with no course are in none."""
        named = [course for course in self.courses if course.course_id]
        return sorted(named, key=lambda course: course.active_at, reverse=True)


def load_profile(user_id: str, now: float | None = None, *, session_id: str | None = None) -> Steps[Profile]:
    """`now` is by default the database's. Summaries and last lessons come only with a context's `session_id`."""
    reply: dict[str, Any] = yield from step(Call("profile", {"user_id": user_id, "now": now, "session_id": session_id}))
    courses = []
    for row in reply["courses"]:
        states = yield from _states(row, user_id)
        outline = json.loads(OWN_COURSES.convert("decode", row["own"], user_id)["outline"]) if row["own"] else row
        added = {topic.id: topic.title for topic in decode_added(row["added"], user_id)}
        standing = CourseStanding(
            course_id=row["course_id"],
            title=outline["title"] or row["course_id"],
            is_own=bool(row["own"]),
            topic=row["topic"],
            active_at=max([row["active_at"], *(state.last_at for state in states.values())]),
            titles=(outline["titles"] or {}) | added,
            states=states,
            last_lesson=[read(TopicInLesson, each) for each in row["last_lesson"] or ()],
        )
        courses.append(standing)
    notebook = Notebook(user_id)
    return Profile(
        now=reply["now"],
        last_visit=reply["last_visit"],
        notes=notebook.decode(reply["notes"]),
        summaries=[_summary(row, notebook) for row in reply["summaries"] or ()],
        courses=courses,
    )


def _summary(row: dict[str, Any], notebook: Notebook) -> Summary:
    return Summary(
        is_own=row["is_own"],
        sentences=notebook.sentences(row["text"]),
        opening=row["opening"],
        until=parse_time(row["until"]),
        is_last_lesson=row["is_last_lesson"],
    )


def _states(course: dict[str, Any], user_id: str) -> Steps[dict[str, TopicState]]:
    """Events come in their place where the stored states are out of date, as they are after an import."""
    if not course["events"]:
        rows = {topic: {"state": state} for topic, state in (course["states"] or {}).items()}
        return {
            topic: read(TopicState, PROGRESS.convert("decode", row, user_id)["state"]) for topic, row in rows.items()
        }
    events = decode_events(course["events"])
    predictors = {}
    for version in predictor_versions([events]):
        predictors[version] = yield from step(predictor_call(course["course_id"], version))
    return dict(rebuild(events.answers, events.marks, predictors).topics)
