"""Admitting the holder of a Supabase token: it is valid, its sign-in has not ended, and MFA has been passed."""

import math
import time
from time import monotonic

from ...config import Settings
from ...db.store import Store
from ...school.accounts import tie_account
from ...storage.sign_ins import SignIn, begin_sign_in, end_sign_in, find_sign_in, session_digest
from .outage import GRACE_SECONDS, Unavailable
from .supabase_auth import AuthRefused, SupabaseAuth
from .tokens import Claims, SupabaseTokens

# Supabase is asked about each sign-in this often, so a changed password or a ban ends one within five minutes.
CHECK_SECONDS = 240
# An app keeps one Supabase sign-in for weeks, and erasing its learner can end it only while it is known here.
_KNOWN_FOR_SECONDS = 30 * 86_400
_PAUSE_IN_AN_OUTAGE_SECONDS = 30
# After any other refusal, such as of an expired token, the next token of the same sign-in may do.
_IS_OVER = ("session_not_found", "session_expired", "user_not_found")


class Accounts:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.tokens = SupabaseTokens(settings)
        self.auth = SupabaseAuth(self.tokens.auth_url, settings.auth_key)
        self._store = store
        self._failed_at = -math.inf

    async def admit(self, token: str, claims: Claims) -> SignIn | None:
        """Return the sign-in behind a bearer token whose claims have been verified, or None if it is refused."""
        session = session_of(token, claims)
        sign_in = await find_sign_in(self._store, session)
        if sign_in is not None and not self.is_due(sign_in):
            return sign_in if claims.passed_second_factor or not sign_in.has_second_factor else None
        try:
            has_second_factor = await self.check(token, claims)
        except AuthRefused as refusal:
            if refusal.code in _IS_OVER:
                await end_sign_in(self._store, session)
            return None
        except Unavailable:
            if sign_in is None or not self.forgive_outage(sign_in):
                raise
            return await self.admit(token, claims)
        return await begin_sign_in(
            self._store,
            session,
            claims.account_id,
            seconds=max(_KNOWN_FOR_SECONDS, claims.expires_at - time.time()),
            session=session,
            has_second_factor=has_second_factor,
        )

    async def check(self, token: str, claims: Claims, *, proven_address: str | None = None) -> bool:
        """Ask Supabase about the account now, tie its confirmed address to it, and say whether it has a second factor.

        Raise `AuthRefused` if the token is no longer enough. An emailed code has shown a `proven_address` to be theirs.
        """
        if not self.auth.is_set_up or claims.session_id is None:
            await tie_account(self._store, claims.account_id, None)
            return False
        user = await self.auth.user(token)
        if user.second_factors and not claims.passed_second_factor:
            raise AuthRefused("insufficient_aal")
        is_proven = proven_address is not None and proven_address == user.email
        address = proven_address if is_proven else await self.auth.confirmed_address(user)
        await tie_account(self._store, claims.account_id, address)
        return bool(user.second_factors)

    def is_due(self, sign_in: SignIn) -> bool:
        """Say whether to ask Supabase about this sign-in. In an outage most callers are spared the wait."""
        is_outage = monotonic() - self._failed_at < _PAUSE_IN_AN_OUTAGE_SECONDS
        return sign_in.seconds_unchecked >= (GRACE_SECONDS if is_outage else CHECK_SECONDS)

    def forgive_outage(self, sign_in: SignIn) -> bool:
        """Note that Supabase could not be asked, and say whether its last answer is recent enough to go by."""
        self._failed_at = monotonic()
        return not self.is_due(sign_in)


def session_of(token: str, claims: Claims) -> str:
    """A token with no sign-in behind it is one by itself. Its signature is left out, since that can be respelt."""
    return session_digest(claims.session_id or token.rpartition(".")[0])
