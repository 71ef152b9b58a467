"""Beginning, recognising and ending sign-ins. They are kept in the store, so that an end holds on every worker.

A browser or an app holds a random secret. Whatever else is kept for them, such as Supabase's tokens, is encrypted
with that secret.
"""

import asyncio
import secrets
import time
from ipaddress import ip_address
from weakref import WeakValueDictionary

from pydantic import BaseModel

from ...db.store import Store
from ...school.cards import Code
from ...storage import sign_ins as stored
from ...storage.cards import card_holder
from ...storage.people import load_identities
from ...storage.sign_ins import SignIn
from ..auth.accounts import CHECK_SECONDS, Accounts, session_of
from ..auth.outage import Unavailable, unavailable
from ..auth.supabase_auth import AuthRefused, Grant
from ..auth.tokens import Claims
from ._visitor import Visitor

# The learner whom the link's holder plays, until they choose another.
GUEST = "guest"
_IDLE_SECONDS = 12 * 3600
_SECONDS_FOR_A_STEP = 600
# A token is replaced when it has less than this left.
_RENEWAL_SECONDS = 60


class Unfinished(BaseModel):
    """Someone who has given a password or an emailed code, and has a second factor or a new password still to give."""

    grant: Grant
    # Where the code was sent, if they came that way.
    code_sent_to: str | None = None


class _Kept(BaseModel):
    name: str | None = None
    grant: Grant | None = None
    unfinished: Unfinished | None = None
    # The key of the printed link that it came from, which ends with its process.
    link_key: str | None = None
    # The learner whom that link's holder plays.
    playing: str | None = None


class SignIns:
    """With no `accounts`, it serves this machine only, and the way in is a printed link with `link_key`.

    A `peer` is the caller's network address.
    """

    def __init__(self, store: Store, accounts: Accounts | None) -> None:
        self._store, self._accounts = store, accounts
        self.link_key = None if accounts else secrets.token_urlsafe(24)
        self._checking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def accounts(self) -> Accounts:
        if self._accounts is None:
            raise unavailable("this server takes no tokens")
        return self._accounts

    @property
    def takes_passwords(self) -> bool:
        return self._accounts is not None and self._accounts.auth.is_set_up

    def serves(self, peer: str | None) -> bool:
        return self._accounts is not None or _is_this_machine(peer)

    def is_link_key(self, key: str) -> bool:
        return self.link_key is not None and secrets.compare_digest(key.encode(), self.link_key.encode())

    async def begin_by_link(self, learner: str, *, is_operator: bool) -> str:
        """Return the new sign-in's secret, as each way of beginning does."""
        if is_operator:  # It is not the learner's, so erasing them does not end it.
            return await self._begin(None, _Kept(link_key=self.link_key, playing=learner))
        return await self._begin(learner, _Kept(link_key=self.link_key))

    async def begin_by_card(self, code: Code) -> str | None:
        digest = await code.digest()
        learner = await card_holder(self._store, digest)
        if learner is None:
            return None
        identities = await load_identities(self._store, [learner])
        return await self._begin(learner, _Kept(name=identities[learner].name), card=digest)

    async def begin_by_grant(self, grant: Grant, *, proven_address: str | None = None) -> str:
        """Raise `AuthRefused` if the account has a second factor that the grant has not passed."""
        claims = await self._claims_of(grant)
        await self.accounts.check(grant.access_token, claims, proven_address=proven_address)
        kept = _Kept(name=claims.email, grant=grant)
        return await self._begin(claims.account_id, kept, session=session_of(grant.access_token, claims))

    async def begin_with_new_password(self, unfinished: Unfinished, password: str, peer: str | None) -> str:
        """Set the password of someone who has given an emailed code, and end all their other sign-ins."""
        token, claims = unfinished.grant.access_token, await self._claims_of(unfinished.grant)
        await self.accounts.check(token, claims)
        await self.accounts.auth.set_password(token, password, peer)
        await stored.end_every_sign_in(self._store, claims.account_id)
        await self.accounts.auth.sign_out(token, scope="others")
        # Only now is the account theirs alone. Someone else may have signed up with their address.
        return await self.begin_by_grant(unfinished.grant, proven_address=unfinished.code_sent_to)

    async def needs_second_factor(self, grant: Grant) -> bool:
        claims = await self._claims_of(grant)
        user = await self.accounts.auth.user(grant.access_token)
        return bool(user.second_factors) and not claims.passed_second_factor

    async def begin_unfinished(self, unfinished: Unfinished) -> str:
        return await self._begin(None, _Kept(unfinished=unfinished), seconds=_SECONDS_FOR_A_STEP)

    async def unfinished(self, secret: str) -> Unfinished | None:
        sign_in = await self._find(secret)
        return _kept(secret, sign_in).unfinished if sign_in else None

    async def by_bearer_token(self, token: str, peer: str | None) -> Visitor | None:
        if self.is_link_key(token):
            return Visitor(user_id=GUEST, name=GUEST, is_operator=True)
        if self._accounts is None or not _is_jwt(token):
            return await self.by_secret(token, peer)
        claims = await self._accounts.tokens.verify(token)
        # What a user lets another app do with their account does not extend to their pupils.
        if claims is None or claims.client_id:
            return None
        sign_in = await self._accounts.admit(token, claims)
        return _visitor(sign_in, _Kept(name=claims.email)) if sign_in else None

    async def by_secret(self, secret: str, peer: str | None) -> Visitor | None:
        sign_in = await self._find(secret)
        if sign_in is None or not self._is_for_this_server(_kept(secret, sign_in)):
            return None
        if sign_in.seconds_unchecked >= CHECK_SECONDS:
            # A refresh token works once, so requests that come together take turns, and look again.
            async with self._checking.setdefault(sign_in.id, asyncio.Lock()):
                sign_in = await self._checked(secret, peer)
        return _visitor(sign_in, _kept(secret, sign_in)) if sign_in else None

    async def end(self, secret: str) -> None:
        """End the sign-in behind a cookie or a token of our own, if there is one: here, and then at Supabase."""
        sign_in = await self._find(secret)
        if sign_in is None:
            return
        await stored.end_sign_in(self._store, sign_in.id)
        grant = _kept(secret, sign_in).grant
        if grant and self.takes_passwords:
            await self.accounts.auth.sign_out(grant.access_token)

    async def end_by_bearer_token(self, token: str) -> None:
        if not _is_jwt(token):
            return await self.end(token)
        claims = await self.accounts.tokens.verify(token)
        if claims is None:
            return
        await stored.end_sign_in(self._store, session_of(token, claims))
        # Given a token with no session, Supabase would end all of the account's.
        if self.takes_passwords and claims.session_id:
            await self.accounts.auth.sign_out(token)

    async def _begin(
        self,
        user_id: str | None,
        kept: _Kept,
        *,
        session: str | None = None,
        card: str | None = None,
        seconds: int = _IDLE_SECONDS,
    ) -> str:
        secret = secrets.token_urlsafe(32)
        sign_in_id, sealed = stored.secret_digest(secret), _sealed(secret, kept)
        await stored.begin_sign_in(
            self._store, sign_in_id, user_id, seconds=seconds, session=session, card=card, sealed=sealed
        )
        return secret

    async def _find(self, secret: str) -> SignIn | None:
        return await stored.find_sign_in(self._store, stored.secret_digest(secret)) if secret else None

    def _is_for_this_server(self, kept: _Kept) -> bool:
        """Another server on the same store may have begun it."""
        if kept.grant or kept.unfinished:
            return self._accounts is not None
        return kept.link_key in (None, self.link_key)

    async def _checked(self, secret: str, peer: str | None) -> SignIn | None:
        """Prolong a sign-in that is in use, unless Supabase says that it is over."""
        sign_in = await self._find(secret)
        if sign_in is None or sign_in.seconds_unchecked < CHECK_SECONDS:
            return sign_in
        kept = _kept(secret, sign_in)
        if kept.unfinished or (kept.grant and not self.accounts.is_due(sign_in)):
            return sign_in
        try:
            if kept.grant:
                grant = await self._fresh_grant(secret, kept, kept.grant, peer)
                await self.accounts.check(grant.access_token, await self._claims_of(grant))
        except AuthRefused:
            await stored.end_sign_in(self._store, sign_in.id)
            return None
        except Unavailable:
            if self.accounts.forgive_outage(sign_in):
                return sign_in
            raise
        await stored.renew_sign_in(self._store, sign_in.id, seconds=_IDLE_SECONDS)
        return sign_in

    async def _fresh_grant(self, secret: str, kept: _Kept, grant: Grant, peer: str | None) -> Grant:
        claims = await self.accounts.tokens.verify(grant.access_token)
        if claims is not None and claims.expires_at > time.time() + _RENEWAL_SECONDS:
            return grant
        kept.grant = await self.accounts.auth.refresh(grant, peer)
        # Stored before anything else can fail, since the old one is spent.
        await stored.renew_sign_in(
            self._store, stored.secret_digest(secret), seconds=None, sealed=_sealed(secret, kept)
        )
        return kept.grant

    async def _claims_of(self, grant: Grant) -> Claims:
        claims = await self.accounts.tokens.verify(grant.access_token)
        if claims is None:
            raise unavailable("its own token was refused. Check SUPABASE_JWT_SECRET and SUPABASE_JWKS_URL.")
        return claims


def _visitor(sign_in: SignIn, kept: _Kept) -> Visitor | None:
    if kept.playing:
        return Visitor(user_id=kept.playing, name=kept.playing, is_operator=True)
    if sign_in.user_id is None:
        return None
    return Visitor(user_id=sign_in.user_id, name=kept.name or sign_in.user_id, is_by_card=sign_in.is_by_card)


def _sealed(secret: str, kept: _Kept) -> str:
    return stored.seal(secret, kept.model_dump_json().encode())


def _kept(secret: str, sign_in: SignIn) -> _Kept:
    if sign_in.sealed is None:
        return _Kept()
    return _Kept.model_validate_json(stored.unseal(secret, sign_in.sealed))


def _is_jwt(token: str) -> bool:
    """Our own secrets have no dot."""
    return "." in token


def _is_this_machine(peer: str | None) -> bool:
    try:
        return ip_address(peer or "").is_loopback
    except ValueError:
        return False
