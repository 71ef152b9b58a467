"""Recording that an adult has dealt with a concern for a learner's safety."""

from uuid import UUID

from ..checks import check_id, check_text, invalid
from ..db.connect import StoreLike, as_store
from ..db.store import arun
from ..errors import Remedy, StudyMateError
from ..storage.concerns import resolve


async def resolve_concern(id: str, *, by: str, why: str, store: StoreLike = None) -> None:
    """Record that an adult has dealt with a concern. It stays on record. A second call adds a note to it.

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
    concern_id = as_concern_id(id)
    if concern_id is None or not await arun(as_store(store), resolve(concern_id, by=by, why=why)):
        raise StudyMateError("There is no such concern.", "NOT_FOUND", remedy=Remedy.LIST_CONCERNS)


def as_concern_id(given: object) -> str | None:
    """Return None for anything that no concern could have as its id."""
    try:
        return str(UUID(str(given)))
    except ValueError:
        return None
