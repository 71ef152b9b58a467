"""Taking a card's code, at a rate that makes guessing hopeless and never locks a class out.

A whole school may share one address, so a limit on the address would let one pupil shut out the rest. The limit that
protects a card is on tries that begin with its first group of letters, from anywhere.

At that rate, someone who knew the first group would need 2,400 years on average for the rest.
"""

from starlette.requests import Request

from ...school.cards import Code
from ._gate import peer_of
from ._limits import CARD_TRIES, WRONG_CODES
from ._site import site_of

MAX_CODE_CHARS = 100
WRONG_CODE = "That code is not right. Check each letter, or ask your teacher for a new card."


async def sign_in_by_card(request: Request, typed: str) -> str | None:
    """Return the new sign-in's secret, or None for a wrong code."""
    site, peer, code = site_of(request), peer_of(request), Code.read(typed)
    secret = None
    if code is not None and site.sign_ins.serves(peer):
        site.rates.spend(CARD_TRIES, code.groups[0])
        secret = await site.sign_ins.begin_by_card(code)
    if secret is None:
        site.rates.spend(WRONG_CODES, str(peer))
    return secret
