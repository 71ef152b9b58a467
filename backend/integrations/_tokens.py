"""Checking Supabase access tokens."""

import asyncio
import logging
from dataclasses import dataclass

import jwt

from ..config import Settings
from ..errors import StudyMateError

log = logging.getLogger(__name__)

_KEYS_PATH = "/.well-known/jwks.json"


@dataclass(frozen=True, kw_only=True)
class Claims:
    """What a valid token says."""

    user_id: str
    email: str | None
    expires_at: int


def tokens_are_set_up(settings: Settings) -> bool:
    """`SUPABASE_URL` alone does not count, since it may only name the store."""
    return bool(settings.jwt_secret or settings.jwks_url)


class SupabaseTokens:
    """Signature, expiry and audience. Keys come from the project's JWKS, its shared secret, or both."""

    def __init__(self, settings: Settings) -> None:
        project = settings.supabase_url
        self.issuer = project and f"{project.rstrip('/')}/auth/v1"
        keys_url = settings.jwks_url or (self.issuer and self.issuer + _KEYS_PATH)
        if not self.issuer and keys_url and keys_url.endswith(_KEYS_PATH):
            self.issuer = keys_url.removesuffix(_KEYS_PATH)
        self._secret = settings.jwt_secret
        if not keys_url and not self._secret:
            raise StudyMateError("Checking tokens needs SUPABASE_URL, SUPABASE_JWKS_URL or SUPABASE_JWT_SECRET")
        if keys_url and not keys_url.startswith(("https://", "http://")):
            raise StudyMateError("SUPABASE_JWKS_URL must start https:// or http://")
        self._keys = jwt.PyJWKClient(keys_url, timeout=5) if keys_url else None

    async def verify(self, token: str) -> Claims | None:
        try:
            # Each kind of key is tied to its algorithms, so a public key can never serve as a shared secret.
            key: str | jwt.PyJWK
            is_shared = jwt.get_unverified_header(token).get("alg") == "HS256"
            if is_shared and self._secret:
                key, algorithms = self._secret, ["HS256"]
            elif self._keys and not is_shared:
                key = await asyncio.to_thread(self._keys.get_signing_key_from_jwt, token)
                algorithms = ["ES256", "RS256", "EdDSA"]
            else:
                return None
            claims = jwt.decode(token, key, algorithms, {"require": ["exp", "sub"]}, audience="authenticated")
        except (jwt.PyJWTError, TypeError, ValueError) as error:
            log.info("Refused a token: %s", type(error).__name__)
            return None
        if not claims["sub"].strip():
            return None
        return Claims(user_id=claims["sub"], email=claims.get("email") or None, expires_at=int(claims["exp"]))
