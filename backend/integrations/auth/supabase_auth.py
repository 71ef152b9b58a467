"""Supabase Auth's API, by plain requests. A `supabase` client would keep the last user's session."""

import asyncio
import math
import random
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from time import monotonic
from typing import Any, TypeVar

import httpx
from pydantic import AwareDatetime, BaseModel, ValidationError
from starlette.exceptions import HTTPException

from .outage import unavailable

Reply = TypeVar("Reply", bound=BaseModel)

_TIMEOUT_SECONDS = 5
# Supabase lets one address sign 30 people in at once, and then one every two seconds. This is enough for 75.
_PATIENCE_SECONDS = 90
_SECONDS_BETWEEN_TRIES = 2.0
_POLICY_SECONDS = 60


class AuthRefused(Exception):
    """Supabase said no. `code` is its own, such as `invalid_credentials`, and the text is its explanation."""

    def __init__(self, code: str, explanation: str = "") -> None:
        super().__init__(explanation)
        self.code = code


@dataclass(frozen=True, repr=False)
class Grant:
    access_token: str
    # It works once, and gives the next grant.
    refresh_token: str


class _Granted(BaseModel):
    access_token: str
    refresh_token: str


class _Challenge(BaseModel):
    id: str


class _Policy(BaseModel):
    # Supabase then calls every address confirmed, and sends it nothing.
    mailer_autoconfirm: bool = True
    disable_signup: bool = False


class Factor(BaseModel):
    id: str
    factor_type: str
    status: str


class User(BaseModel):
    """An account as it is now. Its `user_metadata` is left out, since its owner can write anything there."""

    id: str
    email: str | None = None
    email_confirmed_at: AwareDatetime | None = None
    email_change_sent_at: AwareDatetime | None = None
    banned_until: AwareDatetime | None = None
    factors: list[Factor] | None = None

    @property
    def second_factors(self) -> list[Factor]:
        return [factor for factor in self.factors or [] if factor.status == "verified"]


class SupabaseAuth:
    """Each call may raise `AuthRefused` or `Unavailable`. A `peer` is the address of the person who is signing in."""

    def __init__(self, url: str | None, key: str | None) -> None:
        self._url, self._key = url, key or ""
        self._tls = httpx.create_ssl_context()
        self._policy, self._policy_read_at = _Policy(), -math.inf

    @property
    def is_set_up(self) -> bool:
        return bool(self._url and self._key)

    async def sign_in(self, email: str, password: str, peer: str | None) -> Grant:
        return await self._grant("token?grant_type=password", {"email": email, "password": password}, peer)

    async def refresh(self, grant: Grant, peer: str | None) -> Grant:
        return await self._grant("token?grant_type=refresh_token", {"refresh_token": grant.refresh_token}, peer)

    async def send_code(self, email: str, peer: str | None) -> None:
        await self._ask("POST", "recover", {"email": email}, peer=peer)

    async def sign_in_with_code(self, email: str, code: str, peer: str | None) -> Grant:
        return await self._grant("verify", {"type": "recovery", "email": email, "token": code}, peer)

    async def pass_second_factor(self, token: str, user: User, code: str, peer: str | None) -> Grant:
        """Try the code on each of the user's authenticator apps."""
        refusal = AuthRefused("mfa_factor_not_found")
        for factor in user.second_factors:
            if factor.factor_type != "totp":
                continue
            challenge = _read(_Challenge, await self._ask("POST", f"factors/{factor.id}/challenge", {}, token, peer))
            answer = {"challenge_id": challenge.id, "code": code}
            try:
                return await self._grant(f"factors/{factor.id}/verify", answer, peer, token)
            except AuthRefused as latest:
                refusal = latest
        raise refusal

    async def set_password(self, token: str, password: str, peer: str | None) -> None:
        await self._ask("PUT", "user", {"password": password}, token, peer)

    async def sign_out(self, token: str, scope: str = "local") -> None:
        """It never fails, since the sign-in has been ended here already."""
        with suppress(AuthRefused, HTTPException):
            await self._ask("POST", f"logout?scope={scope}", {}, token)

    async def user(self, token: str) -> User:
        """It is refused once the token's sign-in has ended at Supabase, as a change of password makes it."""
        user = _read(User, await self._ask("GET", "user", None, token))
        if user.banned_until and user.banned_until > datetime.now(UTC):
            raise AuthRefused("user_banned")
        return user

    async def confirmed_address(self, user: User) -> str | None:
        """Return the user's address, if they have shown that it is theirs or an administrator has said so."""
        if not user.email or not user.email_confirmed_at:
            return None
        if monotonic() - self._policy_read_at > _POLICY_SECONDS:
            try:
                self._policy = _read(_Policy, await self._ask("GET", "settings", None))
            except AuthRefused as refusal:
                raise unavailable(f"it would not give its settings: {refusal.code}") from None
            self._policy_read_at = monotonic()
        is_set_by_administrator = self._policy.disable_signup and not user.email_change_sent_at
        if self._policy.mailer_autoconfirm and not is_set_by_administrator:
            return None
        return user.email

    async def _grant(self, path: str, body: dict[str, str], peer: str | None, token: str | None = None) -> Grant:
        granted = _read(_Granted, await self._ask("POST", path, body, token, peer))
        return Grant(granted.access_token, granted.refresh_token)

    async def _ask(
        self, method: str, path: str, body: dict[str, str] | None, token: str | None = None, peer: str | None = None
    ) -> httpx.Response:
        headers = {"apikey": self._key}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if peer and self._key.startswith("sb_secret_"):  # Supabase believes it from no other key.
            headers["Sb-Forwarded-For"] = peer
        give_up_at = monotonic() + _PATIENCE_SECONDS
        while monotonic() < give_up_at:
            reply = await self._send(method, path, body, headers)
            if reply.is_success:
                return reply
            refusal = _refusal(reply)
            if refusal.code != "over_request_rate_limit":
                raise refusal
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES * random.uniform(0.5, 1.5))
        raise HTTPException(
            429, "Too many people are signing in at once. Try again in a minute.", {"Retry-After": "60"}
        )

    async def _send(self, method: str, path: str, body: object, headers: dict[str, str]) -> httpx.Response:
        if not self.is_set_up:
            raise unavailable("signing in needs SUPABASE_URL and SUPABASE_KEY")
        try:
            async with httpx.AsyncClient(timeout=_TIMEOUT_SECONDS, verify=self._tls) as client:
                return await client.request(method, f"{self._url}/{path}", json=body, headers=headers)
        except httpx.HTTPError as error:
            raise unavailable(type(error).__name__) from None


def _read(shape: type[Reply], reply: httpx.Response) -> Reply:
    try:
        return shape.model_validate_json(reply.content)
    except ValidationError:
        raise unavailable("its reply is not of the shape expected; check SUPABASE_URL") from None


def _refusal(reply: httpx.Response) -> AuthRefused:
    """Raise `Unavailable` for any reply that is not Auth's own word, so that a gateway's fault signs nobody out."""
    said: dict[str, Any] = {}
    with suppress(ValueError, TypeError):
        said = dict(reply.json())
    code = said.get("error_code")
    if not code and reply.status_code == 429:
        code = "over_request_rate_limit"
    if not code and said.get("error") == "invalid_grant":  # Before 2024 there were no codes.
        code = "invalid_credentials"
    # It answers `conflict` to a refresh that meets another.
    if not code or not reply.is_client_error or code == "conflict":
        raise unavailable(f"it answered {reply.status_code}; check SUPABASE_URL and SUPABASE_KEY")
    return AuthRefused(str(code), str(said.get("msg", "")))
