"""What has been imported into a course: reading it back, listing it and undoing it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from ..db.store import Call, Store, arun
from ..errors import StudyMateError
from ._message_text import QUESTION_ID
from ._shapes import read

_LEARNERS_PER_CALL = 25


class ImportedAnswer(NamedTuple):
    key: str
    # Of the import that added it. None if that was before imports had names.
    name: str | None
    topic: str
    item: str | None
    correct: bool
    helped: bool
    at: float


@dataclass(frozen=True, kw_only=True)
class PastImport:
    id: str
    name: str
    # None for the answers that were imported before imports had names.
    at: datetime | None
    # Answers that undoing it would remove, and put back.
    added: int
    changed: int
    learners: list[str]


async def imported_answers(store: Store, course_id: str, user_ids: list[str]) -> dict[str, list[ImportedAnswer]]:
    def decode(reply: dict[str, list[list[Any]]]) -> dict[str, list[ImportedAnswer]]:
        return {
            user_id: [
                ImportedAnswer(*row)._replace(item=row[3] and QUESTION_ID.decode(row[3], user_id)) for row in rows
            ]
            for user_id, rows in reply.items()
            if rows
        }

    found: dict[str, list[ImportedAnswer]] = {}
    for page in _pages(user_ids):
        found |= await arun(
            store, Call("imported_answers", {"course_id": course_id, "user_ids": page}, decode, bulk=True)
        )
    return found


async def list_imports(store: Store, course_id: str, learners: Collection[str] | None = None) -> list[PastImport]:
    """The latest first. With `learners`, only what concerns them is seen."""
    arguments = {"course_id": course_id, "user_ids": None if learners is None else list(learners)}
    call = Call("list_imports", arguments, lambda reply: [read(PastImport, each) for each in reply], bulk=True)
    return await arun(store, call)


async def undo_import(
    store: Store, course_id: str, import_id: str, learners: Collection[str] | None = None
) -> PastImport:
    """Return what was undone. It goes a few learners at a time, so if it stops, a repeat undoes the rest."""
    found = next((each for each in await list_imports(store, course_id, learners) if each.id == import_id), None)
    if found is None:
        raise StudyMateError("This course has no such import. It may have been undone already.", "NOT_FOUND")
    for page in _pages(found.learners):
        arguments = {"course_id": course_id, "import_id": import_id, "user_ids": page}
        await arun(store, Call("undo_import", arguments, writes=True, bulk=True))
    return found


def _pages(user_ids: list[str]) -> Iterator[list[str]]:
    return (user_ids[start : start + _LEARNERS_PER_CALL] for start in range(0, len(user_ids), _LEARNERS_PER_CALL))
