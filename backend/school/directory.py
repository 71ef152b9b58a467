"""Finding whom a name, an email address or an id means in one course."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from ..db.store import Store
from ..storage.events import answer_counts
from ..storage.people import find_aliases, listed_in, load_names
from ..storage.rosters import Member, load_members
from ..unicode import normalize


@dataclass(frozen=True, kw_only=True)
class Directory:
    """A course's people, as one teacher or the operator may know them."""

    members: dict[str, Member]
    listed: set[str]
    with_records: set[str]
    # Of everyone in the course who has one.
    names: dict[str, str]
    # By each address or id that was asked about.
    aliases: dict[str, set[str]]

    @classmethod
    async def load(cls, store: Store, course_id: str, asked: Iterable[str], teacher: str | None) -> Self:
        listed = await listed_in(store, course_id)
        members, with_records = await load_members(store, course_id), set(await answer_counts(store, course_id))
        names = await load_names(store, course_id, (listed | with_records) - members.keys())
        return cls(
            members=members,
            listed=listed,
            with_records=with_records,
            names=names | {member.id: member.name for member in members.values() if member.name},
            aliases=await find_aliases(store, asked, course_id, teacher),
        )

    def has(self, user_id: str) -> bool:
        return user_id in self.members or user_id in self.listed or user_id in self.with_records

    def class_of(self, user_id: str) -> str | None:
        return self.members[user_id].class_name if user_id in self.members else None

    def known_as(self, written: str) -> set[str]:
        """Return whom an id or an address may mean. Anyone in a class comes before someone who is not."""
        found = self.aliases.get(written, set()) | ({written} if self.has(written) else set())
        if written in self.members:
            return {written}
        return (found & self.members.keys()) or ({written} & found) or found

    def called(self, name: str) -> set[str]:
        """Return those of that name, with the surname first or last, in any capitals and accents."""
        return self._by_name.get(name_key(name), set())

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        by_name = defaultdict(set)
        for user_id in self.members.keys() | self.names.keys():
            by_name[name_key(self.names.get(user_id, user_id))].add(user_id)
        return by_name


def name_key(name: str) -> str:
    """One spelling for "López, Ana" and "ana lopez". Only Latin accents go: other scripts' marks tell names apart."""
    surname, _, given = name.partition(",")
    plain = re.sub("[\u0300-\u036f]", "", normalize("NFKD", f"{given} {surname}")).casefold()
    return " ".join(plain.replace(",", " ").split())


def may_be_one_name(first: str, second: str) -> bool:
    """Say whether one has all the words of the other, as "Ana María López" has of "López, Ana"."""
    shorter, longer = sorted((set(name_key(name).split()) for name in (first, second)), key=len)
    return shorter <= longer
