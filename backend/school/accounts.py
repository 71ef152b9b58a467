"""Tying an email address to the account of its owner."""

import re

from ..checks import MAX_ID_CHARS, check_id, invalid
from ..db.store import Store
from ..storage.cards import card_standing
from ..storage.joining import Join, join
from ..storage.people import AddressClaim, Identity, invite, load_identities, note_account
from ..storage.rosters import places_of
from .directory import may_be_one_name

_ADDRESS = re.compile(r'[^\s@|<>,;:"()]+@[^\s@<>,;:"()]+\.\w+')


def is_address(text: str) -> bool:
    return len(text) <= MAX_ID_CHARS and _ADDRESS.fullmatch(text) is not None


async def tie_account(store: Store, user_id: str, confirmed_address: str | None) -> None:
    """Record a sign-in. Whatever was listed under the account's address becomes the account's, a teacher's rights too.

    Pass an address only if Supabase has confirmed it, which `email_confirmed_at` says and `user_metadata` does not.
    """
    user_id = check_id(user_id, "user_id")
    address = confirmed_address.lower() if confirmed_address and is_address(confirmed_address) else None
    for claim in await _safe_to_join(store, user_id, await note_account(store, user_id, address)):
        is_trusted = claim.teacher is None
        await join(store, Join(source=claim.user_id, target=user_id, is_trusted=is_trusted, teacher=claim.teacher))
    # Results may have been imported with the address for an id. One that has been worked under is some app's own.
    if address and address != user_id and await places_of(store, address):
        stray = (await load_identities(store, [address]))[address]
        if stray.is_kept and not stray.worked_in:
            await join(store, Join(source=address, target=user_id, is_trusted=False))


async def _safe_to_join(store: Store, user_id: str, claims: list[AddressClaim]) -> list[AddressClaim]:
    """A family may give one address for two children, and a join cannot be undone.

    So a pupil with a card or work of their own stays apart while the address also goes with another name.
    """
    if not claims:
        return []
    claimed = [claim.user_id for claim in claims]
    people, cards = await load_identities(store, [user_id, *claimed]), await card_standing(store, claimed, None)
    names = [person.name for person in people.values() if person.name]

    def is_safe(pupil: Identity) -> bool:
        has_something_to_lose = pupil.worked_in or cards[pupil.user_id].has_card
        return not has_something_to_lose or all(may_be_one_name(pupil.name or "", name) for name in names)

    return [claim for claim in claims if is_safe(people[claim.user_id])]


async def teacher_at(store: Store, address: str) -> str:
    """Return the id to give a teacher's rights to: their account's, or one that stands in until they sign in."""
    return str(await invite(store, _checked(address), make=True))


async def known_teacher_at(store: Store, address: str) -> str | None:
    """Return what `teacher_at` would, or None if it would have to make someone."""
    return await invite(store, _checked(address), make=False)


def _checked(address: str) -> str:
    address = check_id(address, "address").strip().lower()
    if not is_address(address):
        raise invalid("address", "must be an email address, such as tess@school.example")
    return address
