"""Concerns for a learner's safety, for the adult who must look into them."""

from typing import Any

from ..db.connect import StoreLike, as_store
from ..db.store import arun
from ..storage.catalogue import CourseLike, resolve_course
from ..storage.concerns import open_concerns
from .class_report import as_plain


async def concerns(*, course: CourseLike = None, store: StoreLike = None) -> list[dict[str, Any]]:
    """Return the open concerns: the urgent ones first, and then the oldest.

    Args:
        course: A `Course`, its file or its id. None means every course, so that none is overlooked.
        store: A trusted store, or a teacher's own client; by default the one from settings.

    Returns:
        For each, a dict of the fields of `Concern`.

    Raises:
        StudyMateError: For bad input, an unknown course or a database fault.
    """
    database = as_store(store)
    course_id = None if course is None else (await resolve_course(course, database)).id
    return [as_plain(concern) for concern in await arun(database, open_concerns(course_id))]
