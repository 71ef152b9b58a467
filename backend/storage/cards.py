"""Pupils' sign-in cards, of which only a digest is stored. Wherever there is a `teacher`, None is the operator."""

from collections.abc import Collection
from dataclasses import dataclass

from ..db.store import Call, Store, arun
from ._shapes import read


@dataclass(frozen=True, kw_only=True)
class CardStanding:
    has_account: bool
    has_card: bool
    # By the teacher who asked.
    may_be_given_one: bool


async def card_standing(store: Store, user_ids: Collection[str], teacher: str | None) -> dict[str, CardStanding]:
    arguments = {"user_ids": list(user_ids), "teacher": teacher}
    return await arun(store, Call("card_standing", arguments, lambda rows: read(dict[str, CardStanding], rows)))


async def set_cards(store: Store, digests: dict[str, str], teacher: str | None) -> None:
    """Give each learner the card with that digest, in place of any other."""
    await arun(store, Call("set_cards", {"cards": digests, "teacher": teacher}, writes=True))


async def card_holder(store: Store, digest: str) -> str | None:
    holder: str | None = await arun(store, Call("card_holder", {"digest": digest}, lambda reply: reply["user_id"]))
    return holder
