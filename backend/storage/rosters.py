"""Who is in which class."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from ..db.store import Call, Store, arun
from ._shapes import read
from .personal_data import Tables

_MEMBERS = "studymate_class_members"


@dataclass(frozen=True, kw_only=True)
class Member:
    """A learner on a roster. In one course they are on one at most."""

    id: str
    class_name: str
    name: str | None
    # When they were first put on any roster of the course.
    added_at: datetime


@dataclass(frozen=True, kw_only=True)
class Place:
    """A course in which a learner has a record, or is on a roster."""

    course_id: str
    class_name: str | None


async def load_members(store: Store, course_id: str) -> dict[str, Member]:
    """By learner: those of every class that this store may see."""
    members = await arun(store, Call("members", {"course_id": course_id}, lambda rows: read(list[Member], rows)))
    return {member.id: member for member in members}


async def set_members(
    store: Store, course_id: str, class_name: str, names: Mapping[str, str | None], *, replace: bool
) -> None:
    """`names` are by learner, and None keeps the name that they have."""
    arguments = {"course_id": course_id, "class_name": class_name, "learners": dict(names), "replace": replace}
    await arun(store, Call("set_members", arguments, writes=True))


async def delete_class(store: Store, course_id: str, class_name: str) -> None:
    await arun(store, Call("remove_class", {"course_id": course_id, "class_name": class_name}, writes=True))


async def places_of(store: Store, user_id: str) -> list[Place]:
    return await arun(store, Call("places", {"user_id": user_id}, lambda rows: read(list[Place], rows)))


async def without_places_held(store: Store, user_id: str, tables: Tables) -> Tables:
    """An export, less its places in courses where this store has the learner on a roster already."""
    held = [place.course_id for place in await places_of(store, user_id) if place.class_name is not None]
    if not held:
        return tables
    return tables | {_MEMBERS: [row for row in tables.get(_MEMBERS, []) if row.get("course_id") not in held]}
