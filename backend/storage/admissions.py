"""Who may take which course."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..db.store import Call, Store, arun
from ._shapes import read


@dataclass(frozen=True, kw_only=True)
class Admission:
    """Who may take one course, and what one user is to it."""

    # To anyone who is signed in, and not only to its classes.
    is_open_to_all: bool
    is_archived: bool
    has_classes: bool
    # The user is in one of its classes.
    is_member: bool
    # The user teaches it, or one of its classes.
    is_teacher: bool

    @property
    def is_draft(self) -> bool:
        return not (self.is_open_to_all or self.has_classes or self.is_archived)

    @property
    def admits_user(self) -> bool:
        if self.is_teacher:
            return True
        return not self.is_archived and (self.is_open_to_all or self.is_member)


async def load_admissions(store: Store, course_ids: Iterable[str], user_id: str | None = None) -> dict[str, Admission]:
    """By course id. A course that the store knows nothing of is open to all."""
    arguments = {"course_ids": list(course_ids), "user_id": user_id}
    return await arun(store, Call("admissions", arguments, lambda reply: read(dict[str, Admission], reply)))


async def load_admission(store: Store, course_id: str, user_id: str | None = None) -> Admission:
    return (await load_admissions(store, [course_id], user_id))[course_id]


async def set_course_access(
    store: Store, course_id: str, *, is_open_to_all: bool | None = None, is_archived: bool | None = None
) -> None:
    """None leaves that setting as it is."""
    arguments = {"course_id": course_id, "is_open_to_all": is_open_to_all, "is_archived": is_archived}
    await arun(store, Call("set_course_access", arguments, writes=True))
