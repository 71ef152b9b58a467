"""Tying an email address to the account of its owner."""

import re

from ..checks import MAX_ID_CHARS, check_id, invalid
from ..db.store import Store
from ..storage.joining import Join, join
from ..storage.people import invite, load_identities, note_account
from ..storage.rosters import places_of

_ADDRESS = re.compile(r'[^\s@|<>,;:"()]+@[^\s@<>,;:"()]+\.\w+')


def is_address(text: str) -> bool:
    return len(text) <= MAX_ID_CHARS and _ADDRESS.fullmatch(text) is not None


async def tie_account(store: Store, user_id: str, confirmed_address: str | None) -> None:
    """Record a sign-in. Whatever was listed under the account's address becomes the account's, a teacher's rights too.

    Pass an address only if Supabase has confirmed it, which `email_confirmed_at` says and `user_metadata` does not.
    """
    user_id = check_id(user_id, "user_id")
    address = confirmed_address.lower() if confirmed_address and is_address(confirmed_address) else None
    for claim in await note_account(store, user_id, address):
        await join(store, Join(source=claim.user_id, target=user_id, is_trusted=claim.is_trusted))
    # Results may have been imported with the address for an id. One that has been worked under is some app's own.
    if address and address != user_id and await places_of(store, address):
        stray = (await load_identities(store, [address]))[address]
        if stray.is_kept and not stray.worked_in:
            await join(store, Join(source=address, target=user_id, is_trusted=False))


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
