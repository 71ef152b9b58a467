"""Who is signed in. A sign-in is stored under a digest, so nothing in the database lets anyone in."""

import base64
import hmac
from dataclasses import dataclass

from cryptography.fernet import Fernet

from ..db.store import Call, Store, arun
from ._shapes import read


@dataclass(frozen=True, kw_only=True)
class SignIn:
    id: str
    # None for the printed link's holder, and for someone who has a step of signing in still to take.
    user_id: str | None
    # What the server keeps for the holder of the secret. Only `unseal` with that secret reads it.
    sealed: str | None
    is_by_card: bool
    has_second_factor: bool
    seconds_unchecked: float


def secret_digest(secret: str) -> str:
    """Return the id of the sign-in behind a cookie, or behind a token of our own."""
    return _derived(secret, b"studymate sign-in").hex()


def session_digest(session: str) -> str:
    """Return what a Supabase sign-in is known by. It is also the id of the sign-in behind its bearer tokens."""
    return _derived(session, b"studymate session").hex()


def seal(secret: str, data: bytes) -> str:
    return _cipher(secret).encrypt(data).decode()


def unseal(secret: str, sealed: str) -> bytes:
    return _cipher(secret).decrypt(sealed)


async def find_sign_in(store: Store, sign_in_id: str) -> SignIn | None:
    return await arun(store, Call("sign_in", {"id": sign_in_id}, _sign_in))


async def begin_sign_in(
    store: Store,
    sign_in_id: str,
    user_id: str | None,
    *,
    seconds: float,
    session: str | None = None,
    card: str | None = None,
    sealed: str | None = None,
    has_second_factor: bool = False,
) -> SignIn | None:
    """Store a sign-in as checked just now, over any with that id. Return None if its `session` or `card` has ended."""
    arguments = {
        "id": sign_in_id,
        "user_id": user_id,
        "seconds": seconds,
        "session": session,
        "card": card,
        "sealed": sealed,
        "has_second_factor": has_second_factor,
    }
    return await arun(store, Call("begin_sign_in", arguments, _sign_in, writes=True))


async def renew_sign_in(store: Store, sign_in_id: str, *, seconds: float | None, sealed: str | None = None) -> None:
    """With `seconds`, it counts as checked just now, and lasts that much longer. One that has ended stays ended."""
    await arun(store, Call("renew_sign_in", {"id": sign_in_id, "seconds": seconds, "sealed": sealed}, writes=True))


async def end_sign_in(store: Store, sign_in_id: str) -> None:
    await arun(store, Call("end_sign_ins", {"id": sign_in_id}, writes=True))


async def end_every_sign_in(store: Store, user_id: str) -> None:
    await arun(store, Call("end_sign_ins", {"user_id": user_id}, writes=True))


def _sign_in(reply: object) -> SignIn | None:
    return read(SignIn, reply) if reply else None


def _derived(secret: str, purpose: bytes) -> bytes:
    return hmac.digest(secret.encode(errors="replace"), purpose, "sha256")


def _cipher(secret: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derived(secret, b"studymate sealing")))
