"""Checking what a Supabase access token says of itself."""

import logging
from dataclasses import dataclass

import jwt

from ...checks import check_id
from ...config import Settings
from ...errors import StudyMateError
from .published_keys import PublishedKeys

log = logging.getLogger(__name__)

_KEYS_PATH = "/.well-known/jwks.json"
# How far Supabase's clock may be from ours.
_SKEW_SECONDS = 30


@dataclass(frozen=True, kw_only=True)
class Claims:
    """What a valid token says."""

    account_id: str
    # Only to show. A token does not say whether it is confirmed.
    email: str | None
    expires_at: int
    # Supabase's sign-in, which outlives the token. None in a token that an app has signed for itself.
    session_id: str | None
    passed_second_factor: bool
    # Set where Supabase's OAuth server issued the token to some app.
    client_id: str | None


def tokens_are_set_up(settings: Settings) -> bool:
    """`SUPABASE_URL` alone does not count, since it may only name the store."""
    return bool(settings.jwt_secret or settings.jwks_url)


class SupabaseTokens:
    """Checks signature, expiry, audience and issuer, with the project's published keys, its shared secret, or both."""

    def __init__(self, settings: Settings) -> None:
        project = settings.supabase_url
        self.auth_url = project and f"{project.rstrip('/')}/auth/v1"
        keys_url = settings.jwks_url or (self.auth_url and self.auth_url + _KEYS_PATH)
        if not self.auth_url and keys_url and keys_url.endswith(_KEYS_PATH):
            self.auth_url = keys_url.removesuffix(_KEYS_PATH)
        self.issuer = settings.jwt_issuer or self.auth_url
        self._secret = settings.jwt_secret
        if not keys_url and not self._secret:
            raise StudyMateError("Checking tokens needs SUPABASE_URL, SUPABASE_JWKS_URL or SUPABASE_JWT_SECRET")
        if keys_url and not keys_url.startswith(("https://", "http://")):
            raise StudyMateError("SUPABASE_JWKS_URL must start https:// or http://")
        self._keys = PublishedKeys(keys_url) if keys_url else None

    async def verify(self, token: str) -> Claims | None:
        """Return None for a bad token. Raise `Unavailable` if its key cannot be had."""
        try:
            return await self._claims(token)
        except jwt.InvalidIssuerError:
            log.warning("Refused a token whose issuer is not %s. If it is yours, set SUPABASE_JWT_ISSUER.", self.issuer)
        except (jwt.PyJWTError, StudyMateError, TypeError, ValueError) as error:
            log.info("Refused a token: %s", type(error).__name__)
        return None

    async def _claims(self, token: str) -> Claims | None:
        header = jwt.get_unverified_header(token)
        is_shared = header.get("alg") == "HS256"
        # Each kind of key is tied to its algorithms, so a public key can never serve as a shared secret.
        key: str | jwt.PyJWK | None = None
        if is_shared:
            key, algorithms = self._secret, ["HS256"]
        elif self._keys:
            key, algorithms = await self._keys.find(header.get("kid")), ["ES256", "RS256", "EdDSA"]
        if key is None:
            return None
        said = jwt.decode(
            token, key, algorithms, {"require": ["exp", "sub"]}, audience="authenticated", leeway=_SKEW_SECONDS
        )
        # Self-hosted servers, and apps that sign with the shared secret, may name no issuer.
        if self.issuer and said.get("iss") != self.issuer and ("iss" in said or not is_shared):
            raise jwt.InvalidIssuerError
        if said.get("is_anonymous"):
            return None
        return Claims(
            account_id=check_id(said["sub"], "sub"),
            email=said.get("email") or None,
            expires_at=int(said["exp"]),
            session_id=said.get("session_id") or None,
            passed_second_factor=said.get("aal") in ("aal2", "aal3"),
            client_id=said.get("client_id") or None,
        )
