"""What is known of a learner across their courses."""

import json
from dataclasses import dataclass
from typing import Any

from ..db.steps import Steps, step
from ..db.store import Call
from ..learning.learner import rebuild
from ..learning.state import TopicState
from ._private_fields import OWN_COURSES, PROGRESS
from ._shapes import read
from .events import decode_events, predictor_versions
from .materials import decode_added
from .notes import Note, Notebook
from .predictors import predictor_call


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


@dataclass(frozen=True, kw_only=True)
class Profile:
    now: float
    # Their latest message or graded answer, before the last few hours.
    last_visit: float | None
    notes: list[Note]
    courses: list[CourseStanding]

    @property
    def latest_courses(self) -> list[CourseStanding]:
        """Latest activity first. Answers that were given with no course are in none."""
        named = [course for course in self.courses if course.course_id]
        return sorted(named, key=lambda course: course.active_at, reverse=True)


def load_profile(user_id: str, now: float | None = None) -> Steps[Profile]:
    """`now` is by default the database's."""
    reply: dict[str, Any] = yield from step(Call("profile", {"user_id": user_id, "now": now}))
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
        )
        courses.append(standing)
    notes = Notebook(user_id).decode(reply["notes"])
    return Profile(now=reply["now"], last_visit=reply["last_visit"], notes=notes, courses=courses)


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
