"""The keys from settings, and the envelope that they seal a value in.

An envelope is `\\x01sm1:<key ids>:<base64 of nonce, ciphertext and tag>`, under AES-256-GCM. The first id names the key
that sealed it. Any others name the writer's other keys, by which the store tells a new key from a wrong one.
supabase/schema/15_envelopes.sql reads the same header.
"""

import base64
import hmac
import math
import os
import re
import time
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pybase64 import b64decode, b64encode_as_string  # The standard library would take longer than decrypting does.

from ..config import Settings
from ..errors import StudyMateError

SETTING = "STUDYMATE_ENCRYPTION_KEY"
# No keyboard types this character.
MARK = "\x01"
_VERSION = "1"
_HEADER = re.compile(r"\x01sm(\d):([0-9a-f]{8}[0-9a-f,]*):")
_KEY = re.compile(r"[A-Za-z0-9_-]{43}=?")
_KEY_BYTES = 32
_NONCE_BYTES = 12
_TAG_BYTES = 16
_MOST_KEYS = 8


class Unreadable(StudyMateError):
    """An envelope that this process cannot open."""

    def __init__(self, message: str, key_id: str) -> None:
        super().__init__(message, "DATABASE_ERROR", {"key_id": key_id})


class Suspect(Unreadable):
    """It names a key that is at hand, so it may be an imitation, which SQL cannot tell from an envelope."""


class Damaged(Suspect):
    """Its key is at hand, but it is not what was sealed for this place."""


def new_key() -> str:
    return base64.urlsafe_b64encode(os.urandom(_KEY_BYTES)).decode()


def is_envelope(stored: str) -> bool:
    return _HEADER.match(stored) is not None


class _Key:
    def __init__(self, text: str) -> None:
        secret = base64.urlsafe_b64decode(text.removesuffix("=") + "=")
        self.id = hmac.digest(secret, b"studymate key id", "sha256")[:4].hex()
        self.cipher = AESGCM(hmac.digest(secret, b"studymate encryption", "sha256"))
        self.nonce_key = hmac.digest(secret, b"studymate nonces", "sha256")

    def seal_comparably(self, data: bytes, place: bytes) -> str:
        nonce = hmac.digest(self.nonce_key, place + b"\x00" + data, "sha256")[:_NONCE_BYTES]
        return f"{MARK}sm{_VERSION}:{self.id}:{self.body(nonce, data, place)}"

    def body(self, nonce: bytes, data: bytes, place: bytes) -> str:
        return b64encode_as_string(nonce + self.cipher.encrypt(nonce, data, place))


class Keys:
    """The first key seals, and any of them opens. `place` is the associated data: where the value belongs."""

    def __init__(self, setting: str) -> None:
        texts = [text.strip() for text in setting.split(",")]
        if len(texts) > _MOST_KEYS or not all(map(_KEY.fullmatch, texts)):
            raise StudyMateError(
                f"{SETTING} must hold 1 to {_MOST_KEYS} keys from `studymate db keygen`, separated by commas"
            )
        keys = [_Key(text) for text in texts]
        self._first = keys[0]
        self.by_id = {key.id: key for key in keys}
        # How every envelope of the first key begins.
        self.prefix = f"{MARK}sm{_VERSION}:{self._first.id}"
        self._header = f"{MARK}sm{_VERSION}:{','.join(self.by_id)}:"

    def seal(self, data: bytes, place: bytes) -> str:
        return self._header + self._first.body(os.urandom(_NONCE_BYTES), data, place)

    def seal_comparably(self, data: bytes, place: bytes) -> str:
        """The same data, place and first key give the same envelope, so that SQL can tell equal values."""
        return self._first.seal_comparably(data, place)

    def sealed_size(self, size: int) -> int:
        return len(self._header) + 4 * math.ceil((_NONCE_BYTES + size + _TAG_BYTES) / 3)

    def open_own_texts(self, envelopes: list[str], place: bytes) -> list[str] | None:
        """The usual case of a history, at half the cost of `open_envelope`. None where any of them is another case."""
        header, start, decrypt = self._header, len(self._header), self._first.cipher.decrypt
        texts = []
        try:
            for envelope in envelopes:
                if not envelope.startswith(header):
                    return None
                body = b64decode(envelope[start:], None, True)
                texts.append(decrypt(body[:_NONCE_BYTES], body[_NONCE_BYTES:], place).decode())
        except (InvalidTag, ValueError):
            return None
        return texts


def open_envelope(stored: str, place: bytes) -> bytes | None:
    """None if it is no envelope. Raises `Unreadable`."""
    header = _HEADER.match(stored)
    if header is None:
        return None
    version, named = header.groups()
    key_id, keys = named[:8], current_keys()
    if version != _VERSION:
        raise _not_opened("Stored text was encrypted by a later release. Upgrade studymate-memory.", named, keys)
    if keys is None:
        raise Unreadable(f"Stored text is encrypted, with the key {key_id}, and {SETTING} is not set", key_id)
    if key_id not in keys.by_id:
        raise _not_opened(f"Stored text is encrypted with the key {key_id}, which {SETTING} does not hold", named, keys)
    try:
        body = b64decode(stored[header.end() :], validate=True)
        return keys.by_id[key_id].cipher.decrypt(body[:_NONCE_BYTES], body[_NONCE_BYTES:], place)
    except (InvalidTag, ValueError):
        raise Damaged("Encrypted text has been altered, or moved from where it was stored", key_id) from None


def _not_opened(why: str, named: str, keys: Keys | None) -> Unreadable:
    """`named` is the key ids in the envelope's header."""
    is_suspect = keys is not None and any(key_id in named for key_id in keys.by_id)
    return (Suspect if is_suspect else Unreadable)(why, named[:8])


def current_keys() -> Keys | None:
    """None where encryption is off. Finding `.env` costs as much as a read, so that is done once a second."""
    setting = os.environ.get(SETTING)
    if setting is None:
        setting = _from_env_file(int(time.monotonic()))
    return _keys(setting)


@lru_cache(maxsize=1)
def _from_env_file(_second: int) -> str:
    return Settings.load().encryption_key or ""


@lru_cache(maxsize=4)
def _keys(setting: str) -> Keys | None:
    return Keys(setting) if setting.strip() else None
