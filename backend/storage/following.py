"""Working on a learner's record with a saved course's latest version, at no cost while that stays the same."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from ..courses.course import Course
from ..courses.uncharted import NO_COURSE, AnyCourse
from ..db.store import Store, arun
from ..errors import StudyMateError
from .catalogue import CourseLike, listed_course, resolve_without_store
from .erasure import Tie
from .learner_record import CourseChanged, Enrolment
from .materials import added_topics
from .saved_courses import look_up, remembered_edition

T = TypeVar("T")


async def with_enrolment(
    store: Store, user_id: str, course: CourseLike, work: Callable[[Enrolment], Awaitable[T]]
) -> T:
    """Return what `work` does. It must load the record, and be safe to start again.

    The version that this process last saw is tried first. Loading the record shows whether it is still the latest.
    """
    named = resolve_without_store(course)
    if isinstance(named, Course) or named is NO_COURSE:
        return await work(await _enrolment(store, user_id, named, None, Tie()))
    tried, failure = remembered_edition(named.id), None
    tie = Tie()
    while True:
        if tried:
            try:
                return await work(await _enrolment(store, user_id, tried.course, tried.name, tie))
            except StudyMateError as error:
                # A topic that only a later version has is missed before any record is loaded.
                if not isinstance(error, CourseChanged) and error.code != "NOT_FOUND":
                    raise
                failure = error
        listing = await look_up(store, named.id)
        if listing.edition is None:
            return await work(Enrolment(store, user_id, listed_course(named, listing), tie=tie))
        if failure and tried and listing.edition.name == tried.name:
            raise failure
        tried = listing.edition


async def _enrolment(store: Store, user_id: str, course: AnyCourse, edition: str | None, tie: Tie) -> Enrolment:
    if course.owner not in (None, user_id):
        raise StudyMateError(f"There is no saved course {course.id!r} for this learner.", "NOT_FOUND")
    if not (isinstance(course, Course) and course.open):
        return Enrolment(store, user_id, course, edition, tie)
    grown = course.with_added(await arun(store, added_topics(user_id, course.id)))
    return Enrolment(store, user_id, grown, edition, tie, as_written=course)
