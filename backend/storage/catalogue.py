"""The course catalogue: from whatever a caller passes as `course`, to the course that is meant."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from ..checks import check_id, invalid
from ..config import Settings
from ..courses.course import Course
from ..courses.mastery import Mastery
from ..courses.uncharted import NO_COURSE, AnyCourse, UnchartedCourse
from ..db.store import Call, Store, arun
from ..errors import StudyMateError
from ..files import revision
from ._shapes import as_json, read

CourseLike: TypeAlias = AnyCourse | str | os.PathLike[str] | None
_FILE_ENDINGS = (".yaml", ".yml", ".json")


@dataclass(frozen=True, kw_only=True)
class _StoredCourse:
    has_learners: bool
    titles: dict[str, str] | None
    mastery: dict[str, Mastery] | None


async def resolve_course(course: CourseLike, store: Store, *, may_be_new: bool = False) -> AnyCourse:
    """A course, its file or its id; by default `STUDYMATE_COURSE`.

    A bare id must have learners in the store, so that a typo cannot start a second record.
    """
    found = resolve_without_store(course)
    if isinstance(found, Course) or found is NO_COURSE:
        return found
    stored = await arun(store, Call("course", {"course_id": found.id}, lambda reply: read(_StoredCourse, reply)))
    if not stored.has_learners and not may_be_new:
        raise StudyMateError(
            f"{found.id!r} is neither a course file nor the id of a course with answers that you may see", "NOT_FOUND"
        )
    return UnchartedCourse(found.id, stored.titles or {}, stored.mastery or {})


def resolve_without_store(course: CourseLike) -> AnyCourse:
    """`resolve_course`, for callers that have no store or only need the id. A bare id is taken on trust."""
    if isinstance(course, Course) and not course.topics:  # It says no more than its id would.
        return UnchartedCourse(course.id)
    if isinstance(course, Course | UnchartedCourse):
        return course
    if course is None:
        return default_course() or NO_COURSE
    if not isinstance(course, str | os.PathLike):
        raise invalid("course", f"must be a Course, a course file or a course id, not {type(course).__name__}")
    if _names_a_file(course):
        return _from_file(course)
    course_id, default = check_id(course, "course"), default_course()
    return default if default and default.id == course_id else UnchartedCourse(course_id)


def default_course() -> Course | None:
    file = Settings.load().course_file
    return _from_file(file) if file else None


def given_courses(files: list[Path] | None) -> list[Course]:
    """These course files, or else `STUDYMATE_COURSE` if it is set."""
    if not files:
        default = default_course()
        return [default] if default else []
    courses = [_from_file(file) for file in files]
    if len({course.id for course in courses}) < len(courses):
        raise invalid("--course", "names two courses with the same id")
    return courses


def outline_of(course: Course) -> dict[str, Any]:
    """What the store keeps of a course file, so that a caller with only its id gets the same results."""
    return {
        "digest": course.outline_digest,
        "titles": {topic.id: topic.title for topic in course.topics},
        "mastery": {topic_id: as_json(setting) for topic_id, setting in course.mastery_by_topic.items()},
    }


async def keep_outline(course: Course, store: Store) -> None:
    await arun(store, Call("keep_outline", {"course_id": course.id, "outline": outline_of(course)}, writes=True))


def _names_a_file(course: str | os.PathLike[str]) -> bool:
    if not isinstance(course, str):
        return True
    return course.lower().endswith(_FILE_ENDINGS) or os.path.isfile(course)


def _from_file(file: str | os.PathLike[str]) -> Course:
    return _load(os.fspath(file), os.path.abspath(file), revision(file))


@lru_cache(maxsize=16)
def _load(file: str, _absolute_path: str, _revision: tuple[int, int] | None) -> Course:
    return Course.load(file)
