"""The one place where a message's text is put into its stored form, and taken out of it again."""

import hashlib

import pybase64  # Ten times as fast as the standard library, and a recall can decode megabytes.

from ..checks import storable


def encode(text: str) -> str:
    return storable(text)


def decode(stored: object) -> str:
    if not isinstance(stored, str):
        raise TypeError("a message's text must be a string")
    return stored


def encode_bytes(made_from_text: bytes) -> str:
    """For a block of the recall index, which holds messages' words."""
    return pybase64.b64encode_as_string(made_from_text)


def decode_bytes(stored: str) -> bytes:
    """Empty where the stored form is damaged."""
    try:
        return pybase64.b64decode(stored, validate=True)
    except ValueError:
        return b""


def digest(text: str) -> str:
    """For telling whether two texts are the same, after one of them has gone."""
    return hashlib.sha256(text.encode()).hexdigest()
