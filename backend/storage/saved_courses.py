"""Courses that are kept in the store, version by version."""

import json
import threading
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ..courses.changes import TopicUse
from ..courses.course import Course
from ..courses.lineage import Moves, moves_for
from ..courses.mastery import Mastery
from ..courses.uncharted import UnchartedCourse
from ..db.store import Call, Store, arun
from ._private_fields import OWN_COURSES, Row
from ._shapes import as_json, read
from .erasure import unless_erased

_MOST_REMEMBERED = 64


@dataclass(frozen=True, kw_only=True)
class Edition:
    """One saved version of a course."""

    course: Course
    # Its version and a digest of its content. Every load of a learner's record reports the latest one's.
    # None for a learner's own course, which has only one version.
    name: str | None


@dataclass(frozen=True, kw_only=True)
class Listing:
    """What a store has under a course id, as far as the caller may see."""

    edition: Edition | None
    # What there is to go on without an edition.
    uncharted: UnchartedCourse
    has_learners: bool


@dataclass(frozen=True, kw_only=True)
class SavedVersion:
    id: str
    version: int
    title: str
    saved_at: datetime


@dataclass(frozen=True, kw_only=True)
class _EditionRow:
    version: int
    edition: str
    # None where the caller has it already.
    content: str | None


@dataclass(frozen=True, kw_only=True)
class _Known:
    has_learners: bool
    titles: dict[str, str] | None
    mastery: dict[str, Mastery] | None


@dataclass(frozen=True, kw_only=True)
class _Reply:
    saved: _EditionRow | None
    own: Row | None
    known: _Known


# By course id, whatever the store: an entry counts only once a store has confirmed its name.
_remembered: dict[str, Edition] = {}
_remembering = threading.Lock()


def remembered_edition(course_id: str) -> Edition | None:
    """The latest that this process has seen. It may be out of date, or from another store."""
    return _remembered.get(course_id)


def names_an_edition(outline_digest: str | None) -> bool:
    return outline_digest is not None and outline_digest.startswith("saved ")


async def load_edition(store: Store, course_id: str, version: int | None = None) -> Edition | None:
    """That version, or the latest. None if there is none that this store may read."""
    return (await look_up(store, course_id, version)).edition


async def look_up(store: Store, course_id: str, version: int | None = None) -> Listing:
    """One round trip, which carries the course only if this process lacks that edition."""
    remembered = remembered_edition(course_id)
    arguments = {"course_id": course_id, "version": version, "known_edition": remembered and remembered.name}
    reply = await arun(store, Call("saved_course", arguments, lambda reply: read(_Reply, reply)))
    row, known = reply.saved, reply.known
    # It is never remembered, so that it goes with its learner's erasure.
    if row is None and reply.own and version in (None, 1):
        own = Edition(course=_own_course(reply.own), name=None)
        return Listing(edition=own, uncharted=UnchartedCourse(course_id), has_learners=True)
    if row is None:
        edition = None
    elif row.content is None:
        edition = remembered
    else:
        course = replace(Course.from_dict(json.loads(row.content)), version=row.version)
        edition = Edition(course=course, name=row.edition)
    if version is None:
        _remember(course_id, edition)
    uncharted = UnchartedCourse(course_id, known.titles or {}, known.mastery or {})
    return Listing(edition=edition, uncharted=uncharted, has_learners=known.has_learners)


def _own_course(stored: Row) -> Course:
    row = OWN_COURSES.convert("decode", stored)
    return replace(Course.from_dict(json.loads(row["content"])), owner=row["user_id"], version=1)


async def save_own_course(store: Store, course: Course, user_id: str) -> Course:
    """Keep a course that only this learner can take. Returns it as it will be loaded."""
    outline = {"title": course.title, "titles": {topic.id: topic.title for topic in course.topics}}
    row = {"user_id": user_id, "course_id": course.id, "outline": json.dumps(outline), "content": course.as_json}
    call: Call[object] = Call(
        "save_own_course", OWN_COURSES.convert("encode", row), writes=True, before_repeat=unless_erased(user_id)
    )
    await arun(store, call)
    return replace(course, owner=user_id, version=1)


def _remember(course_id: str, edition: Edition | None) -> None:
    with _remembering:
        _remembered.pop(course_id, None)
        if edition:
            _remembered[course_id] = edition
        if len(_remembered) > _MOST_REMEMBERED:
            del _remembered[next(iter(_remembered))]


async def save_edition(store: Store, course: Course, expect_version: int | None) -> int:
    """Returns its version. Records of the topics that it replaces or brings back are moved in the same transaction."""
    moves = await moves_on_saving(store, course)
    arguments = {
        "course_id": course.id,
        "content": course.as_json,
        "outline": outline_of(course),
        **as_json(moves),
        "expect_version": expect_version,
    }
    return await arun(
        store, Call("save_course", arguments, lambda reply: int(reply["version"]), writes=True, bulk=True)
    )


async def moves_on_saving(store: Store, course: Course) -> Moves:
    call = Call("course_lineage", {"course_id": course.id}, lambda versions: moves_for(course, versions), bulk=True)
    return await arun(store, call)


async def saved_versions(store: Store, course_id: str | None = None) -> list[SavedVersion]:
    """The latest version of each course, or every version of one."""
    call = Call("course_versions", {"course_id": course_id}, lambda rows: read(list[SavedVersion], rows))
    return await arun(store, call)


async def course_use(store: Store, course_id: str) -> dict[str, TopicUse]:
    """By topic id, for the topics that any learner has worked on."""
    call = Call("course_use", {"course_id": course_id}, lambda reply: read(dict[str, TopicUse], reply), bulk=True)
    return await arun(store, call)


def outline_of(course: Course) -> dict[str, Any]:
    """What the store keeps of any course, so that a caller with only its id gets the same results."""
    return {
        "digest": course.outline_digest,
        "title": course.title,
        "titles": {topic.id: topic.title for topic in course.topics},
        "mastery": {topic_id: as_json(setting) for topic_id, setting in course.mastery_by_topic.items()},
    }
