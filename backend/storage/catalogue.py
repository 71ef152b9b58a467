"""The course catalogue: from whatever a caller passes as `course`, to the course that is meant."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from ..checks import check_id, invalid
from ..config import Settings
from ..courses.course import Course
from ..courses.uncharted import NO_COURSE, AnyCourse, SavedId, UnchartedCourse
from ..db.store import Call, Store, arun
from ..errors import Remedy, StudyMateError
from ..files.reading import revision
from .saved_courses import Listing, load_edition, look_up, outline_of

CourseLike: TypeAlias = AnyCourse | str | os.PathLike[str] | None
_FILE_ENDINGS = (".yaml", ".yml", ".json")


async def resolve_course(course: CourseLike, store: Store, *, may_be_new: bool = False) -> AnyCourse:
    """A course, its file or its id; by default `STUDYMATE_COURSE`. A saved course's id gives its latest version."""
    found = resolve_without_store(course)
    if isinstance(found, Course) or found is NO_COURSE:
        return found
    return listed_course(found, await look_up(store, found.id), may_be_new=may_be_new)


async def resolve_if_saved(course: CourseLike, store: Store) -> AnyCourse:
    """`resolve_course`, except that the id of a course that is not saved is taken on trust."""
    found = resolve_without_store(course)
    if isinstance(found, Course) or found is NO_COURSE:
        return found
    edition = await load_edition(store, found.id)
    return edition.course if edition else found


async def resolve_whole(course: CourseLike, store: Store) -> Course:
    """`resolve_course`, for work that needs the problems and their keys."""
    return require_whole(await resolve_if_saved(course, store))


def resolve_whole_or_id(course: CourseLike) -> Course | SavedId:
    """As much of `resolve_whole` as needs no store."""
    found = resolve_without_store(course)
    if isinstance(found, Course) or found is NO_COURSE:
        return require_whole(found)
    return SavedId(found.id)


def require_whole(course: AnyCourse) -> Course:
    if isinstance(course, Course):
        return course
    if course is NO_COURSE:
        raise invalid("course", "must be a Course or a course file, or a saved course's id (or set STUDYMATE_COURSE)")
    raise _not_saved(course)


def listed_course(named: UnchartedCourse, listing: Listing, *, may_be_new: bool = False) -> AnyCourse:
    """An id that is not saved must have learners in the store, so that a typo cannot start a second record."""
    if listing.edition:
        return listing.edition.course
    if isinstance(named, SavedId):
        raise _not_saved(named)
    if not listing.has_learners and not may_be_new:
        raise StudyMateError(
            f"{named.id!r} is not the id of a course that you may see.",
            "NOT_FOUND",
            remedy=Remedy.NAME_COURSE_FILE,
        )
    return listing.uncharted


def _not_saved(course: UnchartedCourse) -> StudyMateError:
    return StudyMateError(f"There is no saved course {course.id!r}.", "NOT_FOUND", remedy=Remedy.SAVE_COURSE)


def resolve_without_store(course: CourseLike) -> AnyCourse:
    """`resolve_course`, for callers that have no store or only need the id. A bare id is taken on trust."""
    if isinstance(course, Course) and not (course.topics or course.open):  # It says no more than its id would.
        return UnchartedCourse(course.id)
    if isinstance(course, Course) and course.owner:  # The store says whether it is still there.
        return SavedId(course.id)
    if isinstance(course, Course | UnchartedCourse):
        return course
    if course is None:
        return default_course() or NO_COURSE
    if not isinstance(course, str | os.PathLike):
        raise invalid("course", f"must be a Course, a course file or a course id, not {type(course).__name__}")
    if names_a_file(course):
        return _from_file(course)
    course_id, default = check_id(course, "course"), default_course()
    return default if default and default.id == course_id else UnchartedCourse(course_id)


def default_course() -> Course | SavedId | None:
    setting = Settings.load().course
    return _file_or_saved_id(os.path.expanduser(setting)) if setting else None


def given_courses(names: Sequence[Course | str | os.PathLike[str]] | None) -> list[Course | SavedId]:
    """These courses, course files and saved ids, or else `STUDYMATE_COURSE` if it is set."""
    if not names:
        default = default_course()
        return [default] if default else []
    if isinstance(names, str | Course | os.PathLike):
        raise invalid("courses", "must be a list")
    courses = [name if isinstance(name, Course) else _file_or_saved_id(name) for name in names]
    if len({course.id for course in courses}) < len(courses):
        raise invalid("course", "names two courses with the same id")
    return courses


def _file_or_saved_id(name: str | os.PathLike[str]) -> Course | SavedId:
    return _from_file(name) if names_a_file(name) else SavedId(check_id(name, "course"))


def has_file_ending(name: str) -> bool:
    return name.lower().endswith(_FILE_ENDINGS)


async def keep_outline(course: Course, store: Store) -> None:
    await arun(store, Call("keep_outline", {"course_id": course.id, "outline": outline_of(course)}, writes=True))


def names_a_file(course: str | os.PathLike[str]) -> bool:
    if not isinstance(course, str):
        return isinstance(course, os.PathLike)
    return has_file_ending(course) or os.path.isfile(course)


def _from_file(file: str | os.PathLike[str]) -> Course:
    return _load(os.fspath(file), os.path.abspath(file), revision(file))


@lru_cache(maxsize=16)
def _load(file: str, _absolute_path: str, _revision: tuple[int, int] | None) -> Course:
    return Course.load(file)
