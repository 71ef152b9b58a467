"""Sign-in cards, for pupils who have no account. Wherever there is a `teacher`, None is the operator."""

import asyncio
import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from ..db.store import Store
from ..errors import StudyMateError, Unauthorized
from ..storage.cards import CardStanding, card_standing, set_cards
from ..unicode import normalize
from .people import Group, Person

# As in RFC 8628: one keyboard layer, no vowel to spell a word with, and no figure to mistake for a letter.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_GROUPS, _GROUP_LENGTH = 3, 4


@dataclass(frozen=True, kw_only=True)
class Card:
    learner: str
    name: str
    # It cannot be had again.
    code: str


@dataclass(frozen=True)
class Code:
    """What is on a card: 12 letters, which are 52 bits."""

    letters: str

    @classmethod
    def new(cls) -> "Code":
        return cls("".join(secrets.choice(_LETTERS) for _ in range(_GROUPS * _GROUP_LENGTH)))

    @classmethod
    def read(cls, typed: str) -> "Code | None":
        """Pass over letter case, spaces and punctuation. Return None if the rest cannot be a code."""
        letters = "".join(filter(str.isalnum, normalize("NFKC", typed))).upper()
        if len(letters) != _GROUPS * _GROUP_LENGTH or not set(letters) <= set(_LETTERS):
            return None
        return cls(letters)

    @property
    def groups(self) -> list[str]:
        return [self.letters[start : start + _GROUP_LENGTH] for start in range(0, len(self.letters), _GROUP_LENGTH)]

    def __str__(self) -> str:
        return "-".join(self.groups)

    async def digest(self) -> str:
        """It is slow, since 52 bits would not outlast a stolen dump. Its salt is fixed, since a card is found by it."""
        hashed = await asyncio.to_thread(
            hashlib.scrypt, self.letters.encode(), salt=b"studymate card", n=4096, r=8, p=1
        )
        return hashed.hex()


async def standings(group: Group, teacher: str | None) -> dict[Person, CardStanding]:
    """Say of each learner, in order of name, how they sign in."""
    found = await card_standing(group.store, group.people, teacher)
    return {person: found[person.id] for person in group.people.values()}


async def make_cards(group: Group, teacher: str | None, learners: Collection[str] | None = None) -> list[Card]:
    """Make new cards for those learners, or else for all who may have one. Their old cards end, with their sign-ins."""
    allowed = {
        each.id: each for each, standing in (await standings(group, teacher)).items() if standing.may_be_given_one
    }
    if learners is None:
        return await _made(group.store, list(allowed.values()), teacher)
    if not set(learners) <= group.people.keys():
        raise StudyMateError("That learner is not in this class", "NOT_FOUND")
    if not set(learners) <= allowed.keys():
        reason = "That learner has an account, or may have records that you cannot see, so you cannot make their card"
        raise Unauthorized(reason, "CONSTRAINT_VIOLATION")
    return await _made(group.store, [each for each in allowed.values() if each.id in learners], teacher)


async def _made(store: Store, people: list[Person], teacher: str | None) -> list[Card]:
    codes = {person.id: Code.new() for person in people}
    await set_cards(store, {user_id: await code.digest() for user_id, code in codes.items()}, teacher)
    return [Card(learner=person.id, name=person.name, code=str(codes[person.id])) for person in people]
