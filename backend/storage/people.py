"""Who a person is: their name, and the addresses and ids that they are also known by.

Wherever there is a `teacher`, None is the operator. supabase/schema/89_people.sql says whose word counts for what.
"""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ..db.store import Call, Store, arun
from ._message_text import ALIAS_DIGEST, PERSONAL, digest
from ._private_fields import ALIASES, PEOPLE, Row
from ._shapes import read

AliasKind: TypeAlias = Literal["address", "school_id", "confirmed", "invited"]
# No letter that can be taken for a figure, and no vowel to spell a word with.
_ID_CHARACTERS = "23456789bcdfghjkmnpqrstvwxz"


@dataclass(frozen=True, kw_only=True)
class Alias:
    kind: AliasKind
    value: str
    # The course that gave it. None for an account's own address, or a teacher's.
    course_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Identity:
    """All that is known of who someone is, from every course. Show a teacher `load_names` of a learner instead."""

    user_id: str
    name: str | None
    aliases: list[Alias]
    is_generated: bool
    has_account: bool
    # They have no account, and nothing that the teacher who asked cannot see. Only then may a card be made for them.
    is_kept: bool
    # The courses in which they have worked themselves.
    taken_part_in: list[str]
    # Those that hold more of theirs than imported results. It has "" for anything outside a course.
    worked_in: list[str]

    @property
    def address(self) -> str | None:
        """The address that they sign in with, or were invited by."""
        return next((each.value for each in self.aliases if each.kind in ("confirmed", "invited")), None)


@dataclass(frozen=True, kw_only=True)
class ListedPerson:
    """What a roster or a file of results says of one person."""

    user_id: str
    is_generated: bool = False
    # None keeps the one that they have.
    name: str | None = None
    # What to call them for want of a name.
    listed_as: str | None = None
    aliases: list[Alias] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class AddressClaim:
    """A person without an account who was given an address that an account has now confirmed."""

    user_id: str
    # Who gave it. None if the operator did, or it is a teacher's invitation.
    teacher: str | None


def new_person_id() -> str:
    return "p-" + "".join(secrets.choice(_ID_CHARACTERS) for _ in range(14))


async def load_names(store: Store, course_id: str, user_ids: Collection[str]) -> dict[str, str]:
    """What a course's teachers may be shown as these learners' names. Those who have none there are left out."""

    def decode(names: Row) -> dict[str, str]:
        return {user_id: PERSONAL.decode(name, user_id) for user_id, name in names.items() if name is not None}

    if not user_ids:
        return {}
    return await arun(store, Call("names", {"course_id": course_id, "user_ids": list(user_ids)}, decode, bulk=True))


async def load_identities(store: Store, user_ids: Collection[str], teacher: str | None = None) -> dict[str, Identity]:
    """There is one for every id, even if nothing is known of it."""
    if not user_ids:
        return {}
    rows: list[Row] = await arun(store, Call("identities", {"user_ids": list(user_ids), "teacher": teacher}))
    return {row["user_id"]: _identity(row) for row in rows}


async def listed_in(store: Store, course_id: str) -> set[str]:
    """Everyone whom a course has listed, whether or not they are still in a class."""
    return await arun(store, Call("listed", {"course_id": course_id}, set))


async def known_people(store: Store, user_ids: Collection[str]) -> list[str]:
    """Return those of them who have ever been listed in any course, or have signed in."""
    return await arun(store, Call("known_people", {"user_ids": list(user_ids)}, list, bulk=True))


async def find_aliases(store: Store, values: Iterable[str], course_id: str, teacher: str | None) -> dict[str, set[str]]:
    """By address or school id, the ids of those whom it most likely means. Unknown values are left out."""
    written: dict[str, list[str]] = defaultdict(list)
    for value in set(values):
        for form in _digests(value):
            written[form].append(value)
    if not written:
        return {}
    arguments = {"digests": list(written), "course_id": course_id, "teacher": teacher}
    rows: list[Row] = await arun(store, Call("find_aliases", arguments, bulk=True))
    best: dict[str, int] = {}
    found: dict[str, set[str]] = {}
    for row in sorted(rows, key=lambda row: row["rank"]):
        for value in written[row["digest"]]:
            if best.setdefault(value, row["rank"]) == row["rank"]:
                found.setdefault(value, set()).add(row["user_id"])
    return found


async def list_people(store: Store, course_id: str, people: Collection[ListedPerson], teacher: str | None) -> None:
    if people:
        arguments = {"course_id": course_id, "people": [encode_listing(each) for each in people], "teacher": teacher}
        await arun(store, Call("list_people", arguments, writes=True, bulk=True))


async def drop_address(store: Store, user_id: str, course_id: str) -> None:
    """Forget the address that this course gave them."""
    await arun(store, Call("drop_address", {"user_id": user_id, "course_id": course_id}, writes=True))


async def invite(store: Store, address: str, *, make: bool) -> str | None:
    user_id = new_person_id()
    alias = ALIASES.convert("encode", alias_row(user_id, "invited", address)) if make else None
    call = Call("invite", {"digests": _digests(address), "alias": alias}, lambda reply: reply["user_id"], writes=True)
    invited: str | None = await arun(store, call)
    return invited


async def note_account(store: Store, user_id: str, confirmed_address: str | None) -> list[AddressClaim]:
    arguments: Row = {"user_id": user_id}
    if confirmed_address:
        arguments["alias"] = ALIASES.convert("encode", alias_row(user_id, "confirmed", confirmed_address))
        arguments["digests"] = _digests(confirmed_address)
    return await arun(store, Call("note_account", arguments, lambda rows: read(list[AddressClaim], rows), writes=True))


def encode_listing(listing: ListedPerson) -> Row:
    user_id = listing.user_id
    return {
        "user_id": user_id,
        "is_generated": listing.is_generated,
        "name": listing.name and PERSONAL.encode(listing.name, user_id),
        "listed_as": listing.listed_as and PERSONAL.encode(listing.listed_as, user_id),
        "aliases": [ALIASES.convert("encode", alias_row(user_id, each.kind, each.value)) for each in listing.aliases],
    }


def alias_row(user_id: str, kind: AliasKind, value: str) -> Row:
    """A row as an export has it, which is before it is encoded."""
    return {"user_id": user_id, "kind": kind, "value": value, "digest": digest(_as_compared(value))}


def _as_compared(value: str) -> str:
    return value.lower() if "@" in value else value


def _digests(value: str) -> list[str]:
    return ALIAS_DIGEST.every_form(digest(_as_compared(value)))


def _identity(row: Row) -> Identity:
    aliases = [ALIASES.convert("decode", alias) for alias in row["aliases"]]
    return read(Identity, PEOPLE.convert("decode", row) | {"aliases": aliases})
