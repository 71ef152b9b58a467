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
