"""What callers may pass as `course`, and how a topic is named with and without one."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from ..checks import check_id, invalid
from ..config import Settings
from ..courses.course import Course, Topic
from ..db.store import Store
from .events import require_known_course

CourseLike: TypeAlias = Course | str | os.PathLike[str] | None
NO_COURSE = Course("", "")


@lru_cache(maxsize=16)
def _load(path: Path, _revision: tuple[int, int]) -> Course:
    return Course.load(path)


def as_course(course: CourseLike) -> Course:
    """A course, its file or its id; by default `STUDYMATE_COURSE`. One known only by id has no topics."""
    if isinstance(course, Course):
        return course
    if course is None:
        named = Settings.load().course_file
        return as_course(named) if named else NO_COURSE
    if not isinstance(course, str | os.PathLike):
        raise invalid("course", f"must be a Course, a course file or a course id, not {type(course).__name__}")
    if os.path.isfile(course):
        status = os.stat(course)
        return _load(Path(course).absolute(), (status.st_mtime_ns, status.st_size))
    if not isinstance(course, str) or course.lower().endswith((".yaml", ".yml", ".json")) or os.sep in course:
        return Course.load(course)  # Says what is wrong with the path.
    default = as_course(None)
    return default if default.id == check_id(course, "course") else Course(course, course)


def given_courses(files: list[Path] | None) -> list[Course]:
    """These course files, or else `STUDYMATE_COURSE` if it is set."""
    courses = [Course.load(file) for file in files] if files else [each for each in [as_course(None)] if each.topics]
    if len({course.id for course in courses}) < len(courses):
        raise invalid("--course", "names two courses with the same id")
    return courses


async def stored_course(course: CourseLike, store: Store) -> Course:
    """`as_course`, except that a bare id must be in the store: a typo must not start a second record."""
    found = as_course(course)
    if found.id and not found.topics:
        await require_known_course(store, found.id)
    return found


def as_topic(course: Course, name: object, field: str = "topic") -> Topic:
    text = check_id(name, field)
    if course.topics:
        return course._find(text)
    # Imported answers keep their topics as the log spelt them.
    return Topic(text.strip() if course.id else text.strip().casefold(), text.strip())
