"""Who teaches what."""

from dataclasses import dataclass

from ..db.store import Call, Store, arun
from ._shapes import read


@dataclass(frozen=True, kw_only=True)
class Post:
    """One teacher's right over one course, or over one of its classes."""

    user_id: str
    course_id: str
    # None for the whole course.
    class_name: str | None
    # They may export and erase the learners whom this covers.
    may_erase: bool


@dataclass(frozen=True, kw_only=True)
class Author:
    """A teacher whom the operator has named with no course, and who may start their own."""

    user_id: str
    # They get that right in each course that they start.
    may_erase: bool


async def set_author(store: Store, user_id: str, *, is_author: bool, may_erase: bool | None) -> list[str]:
    """Returns every author."""
    arguments = {"user_id": user_id, "is_author": is_author, "may_erase": may_erase}
    return await arun(store, Call("set_author", arguments, lambda reply: list(reply["authors"]), writes=True))


async def load_author(store: Store, user_id: str) -> Author | None:
    authors = await arun(store, Call("author", {"user_id": user_id}, lambda rows: read(list[Author], rows)))
    return authors[0] if authors else None


async def set_teaching(
    store: Store, user_id: str, course_id: str, *, teaches: bool, class_name: str | None, may_erase: bool | None
) -> list[str]:
    """Returns the teachers of the whole course, or of that class."""
    post = {"user_id": user_id, "course_id": course_id, "class_name": class_name}
    arguments = post | {"teaches": teaches, "may_erase": may_erase}
    return await arun(store, Call("set_teacher", arguments, lambda reply: list(reply["teachers"]), writes=True))


async def posts_held(store: Store, user_id: str) -> list[Post]:
    return await arun(store, Call("posts", {"user_id": user_id}, _posts))


async def posts_in(store: Store, course_id: str) -> list[Post]:
    return await arun(store, Call("posts", {"course_id": course_id}, _posts))


def _posts(rows: object) -> list[Post]:
    return read(list[Post], rows)
