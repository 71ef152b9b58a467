"""Getting in through Supabase Auth: its access tokens, and signing in with a password."""

import logging
from contextlib import suppress

import httpx
from starlette.exceptions import HTTPException

from ...config import Settings
from .._tokens import SupabaseTokens
from ._visitor import SessionTokens, Visitor

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10


class SupabaseAuth:
    """Calls Supabase Auth with plain requests. A `supabase` client would keep the last user's session."""

    def __init__(self, settings: Settings) -> None:
        self._tokens = SupabaseTokens(settings)
        self._key = settings.supabase_key
        self._tls = httpx.create_ssl_context()

    @property
    def can_sign_in(self) -> bool:
        """Whether there is a URL and a key to ask for tokens with. Checking a token needs no key."""
        return bool(self._tokens.issuer and self._key)

    async def visitor(self, token: str) -> Visitor | None:
        claims = await self._tokens.verify(token)
        if claims is None:
            return None
        return Visitor(user_id=claims.user_id, name=claims.email or claims.user_id)

    async def sign_in(self, email: str, password: str) -> SessionTokens | None:
        return await self._grant("password", {"email": email, "password": password})

    async def refresh(self, session: SessionTokens) -> SessionTokens | None:
        return await self._grant("refresh_token", {"refresh_token": session.refresh_token})

    async def sign_out(self, session: SessionTokens) -> None:
        """Revokes the refresh token. The browser is signed out even if Supabase cannot be reached."""
        with suppress(HTTPException):
            await self._post("logout?scope=local", {}, {"Authorization": f"Bearer {session.token}"})

    async def _grant(self, kind: str, credentials: dict[str, str]) -> SessionTokens | None:
        """Ask for tokens. Return None if Supabase refuses the credentials."""
        reply = await self._post(f"token?grant_type={kind}", credentials, {})
        if reply.status_code in (400, 422):
            return None
        if reply.status_code == 429:
            raise HTTPException(429, "Too many people are signing in at once. Try again in a minute.")
        if reply.status_code != 200:
            raise _unavailable(f"it answered {reply.status_code}; check SUPABASE_URL and SUPABASE_KEY")
        try:
            granted = reply.json()
            return SessionTokens(granted["access_token"], granted["refresh_token"])
        except (ValueError, LookupError, TypeError):
            raise _unavailable("its reply holds no token; check SUPABASE_URL") from None

    async def _post(self, path: str, body: dict[str, str], headers: dict[str, str]) -> httpx.Response:
        if not self.can_sign_in:
            raise _unavailable("signing in needs SUPABASE_URL and SUPABASE_KEY")
        try:
            async with httpx.AsyncClient(timeout=_TIMEOUT_SECONDS, verify=self._tls) as client:
                headers = {"apikey": str(self._key), **headers}
                return await client.post(f"{self._tokens.issuer}/{path}", json=body, headers=headers)
        except httpx.HTTPError as error:
            raise _unavailable(type(error).__name__) from None


def _unavailable(cause: str) -> HTTPException:
    log.warning("Supabase Auth could not be used: %s", cause)
    return HTTPException(503, "Signing in is not working just now. Try again in a minute.")
