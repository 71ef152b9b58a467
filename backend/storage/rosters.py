"""Who is in which class."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ..db.store import Call, Store, arun
from ._private_fields import ALIASES, LISTINGS, PEOPLE, Row
from ._shapes import read
from .people import ListedPerson, encode_listing
from .personal_data import Tables, export_tables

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
    # It was generated for them, and so has no teacher.
    is_own: bool


async def load_members(store: Store, course_id: str) -> dict[str, Member]:
    """By learner: those of every class that this store may see."""
    rows: list[Row] = await arun(store, Call("members", {"course_id": course_id}))
    return {row["id"]: read(Member, PEOPLE.convert("decode", row, row["id"])) for row in rows}


async def set_members(
    store: Store,
    course_id: str,
    class_name: str,
    people: Iterable[ListedPerson],
    *,
    replace: bool,
    listed: int,
    teacher: str | None,
) -> bool:
    """Return whether it was stored. It is not unless the course has still listed just `listed` people."""
    where = {"course_id": course_id, "class_name": class_name, "teacher": teacher}
    arguments = {"people": [encode_listing(each) for each in people], "replace": replace, "listed": listed}
    reply: Row = await arun(store, Call("set_members", where | arguments, writes=True, bulk=True))
    return bool(reply["is_done"])


async def remove_member(store: Store, course_id: str, class_name: str, user_id: str) -> None:
    place = {"course_id": course_id, "class_name": class_name, "user_id": user_id}
    await arun(store, Call("remove_member", place, writes=True))


async def delete_class(store: Store, course_id: str, class_name: str) -> None:
    await arun(store, Call("remove_class", {"course_id": course_id, "class_name": class_name}, writes=True))


async def places_of(store: Store, user_id: str) -> list[Place]:
    return await arun(store, Call("places", {"user_id": user_id}, lambda rows: read(list[Place], rows)))


async def as_restorable(store: Store, user_id: str, tables: Tables) -> Tables:
    """Return an export without what this store has of the person already, and without what would grant a right."""
    tables = _with_person(user_id, tables)
    held = await export_tables(store, user_id)
    for name in (_MEMBERS, LISTINGS.name, PEOPLE.name):
        courses = [row.get("course_id") for row in held[name]]
        tables[name] = [row for row in tables.get(name, []) if row.get("course_id") not in courses]
    # An address is confirmed only by signing in, since a teacher's rights are given to it.
    known = [row["id"] for row in held[ALIASES.name]]
    aliases = [row for row in tables.get(ALIASES.name, []) if row.get("kind") != "invited"]
    tables[ALIASES.name] = [
        row | {"kind": "address"} if row.get("kind") == "confirmed" else row
        for row in aliases
        if row.get("id") not in known
    ]
    return tables


def _with_person(user_id: str, tables: Tables) -> Tables:
    """An export of release 0.2.0 has a name on each roster, and no person."""
    places = tables.get(_MEMBERS, [])
    if PEOPLE.name in tables or not places:
        return dict(tables)
    latest = max(places, key=lambda row: (bool(row.get("display_name")), str(row.get("added_at"))))
    return tables | {
        PEOPLE.name: [{"user_id": user_id, "name": latest.get("display_name"), "named_in": latest.get("course_id")}],
        LISTINGS.name: [{"user_id": user_id, "course_id": row.get("course_id"), "is_vouched": True} for row in places],
    }
