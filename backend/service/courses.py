"""Which course a caller means. It is only ever named by its id, never by a file."""

from collections.abc import Sequence

from ..checks import check_id
from ..courses.uncharted import NO_COURSE, AnyCourse, SavedId
from ..errors import StudyMateError
from ..storage.catalogue import has_file_ending


def named_course(served: Sequence[AnyCourse], course_id: str | None) -> AnyCourse:
    """One of those that the server was started with, or else a saved one."""
    if course_id is None and len(served) < 2:
        return served[0] if served else NO_COURSE
    for course in served:
        if course.id == course_id:
            return course
    if course_id is not None and not has_file_ending(course_id):
        return SavedId(check_id(course_id, "course"))
    ids = [course.id for course in served]
    raise StudyMateError(f"course must be the id of a saved course, or of one that this server was started with: {ids}")
