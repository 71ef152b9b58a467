"""Arguments that several commands share, and the store that they all use."""

from collections.abc import Coroutine
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from ..courses.course import Course
    from ..db.store import Store

T = TypeVar("T")

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file, whatever it holds.")]
Learner = Annotated[str, typer.Argument(metavar="LEARNER", help="The learner's user id.")]
CourseOption = Annotated[
    str | None, typer.Option("--course", help="A course file, or a course's id. Default: STUDYMATE_COURSE.")
]


def store() -> "Store":
    """The store from settings; with none set, the local one."""
    import logging

    from ..db.connect import configured_target, shared_store

    # The pool warns at each failed attempt, and the error that follows says it once.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    return shared_store(configured_target(default_local=True))


def whole_course(name: str) -> "Course":
    """A course file, which needs no store; or else the saved course with that id."""
    from ..courses.course import Course
    from ..storage.catalogue import resolve_whole, resolve_without_store

    found = resolve_without_store(name)
    if isinstance(found, Course):
        return found
    return wait_for(resolve_whole(found, store()))


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    return asyncio.run(work)
