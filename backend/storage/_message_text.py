"""The one place where a message's text is put into its stored form, and taken out of it again."""

from ..checks import storable


def encode(text: str) -> str:
    return storable(text)


def decode(stored: object) -> str:
    if not isinstance(stored, str):
        raise TypeError("a message's text must be a string")
    return stored
