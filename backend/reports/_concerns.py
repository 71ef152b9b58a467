"""Concerns for a learner's safety, for the adult who must look into them."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from ..checks import check_id, check_text, invalid
from ..db.connect import StoreLike, as_store
from ..db.store import arun
from ..errors import Remedy, StudyMateError
from ..storage.catalogue import CourseLike, resolve_course
from ..storage.concerns import Concern, open_concerns, resolve
from ..times import iso


async def concerns(*, course: CourseLike = None, store: StoreLike = None) -> list[dict[str, Any]]:
    """Return the open concerns, oldest first.

    Args:
        course: A `Course`, its file or its id. None means every course, so that none is overlooked.
        store: A trusted store, or a teacher's own client; by default the one from settings.

    Returns:
        For each, its `id`, `learner`, `course`, `kind`, `text`, `at`, `message_id` and `session_id`.

    Raises:
        StudyMateError: For bad input, an unknown course or a database fault.
    """
    database = as_store(store)
    course_id = None if course is None else (await resolve_course(course, database)).id
    return [as_listed(concern) for concern in await arun(database, open_concerns(course_id))]


def as_listed(concern: Concern) -> dict[str, Any]:
    return asdict(concern) | {"at": iso(concern.at.timestamp())}


async def resolve_concern(id: str, *, by: str, why: str, store: StoreLike = None) -> None:
    """Record that an adult has dealt with a concern. It stays on record, and the first resolution stands.

    Args:
        id: As `concerns` gives it.
        by: Who dealt with it.
        why: What they did, or why nothing was needed.
        store: A trusted store; by default the one from settings.

    Raises:
        StudyMateError: For bad input, an unknown concern or a database fault.
    """
    by, why = check_id(by, "by"), check_text(why, "why").strip()
    if not why:
        raise invalid("why", "is required")
    unknown = StudyMateError("There is no such concern.", "NOT_FOUND", remedy=Remedy.LIST_CONCERNS)
    try:
        concern_id = str(UUID(str(id)))
    except ValueError:
        raise unknown from None
    if not await arun(as_store(store), resolve(concern_id, by=by, why=why)):
        raise unknown
