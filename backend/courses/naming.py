"""Telling when two names mean one topic, and making ids from names."""

import re

from ..checks import MAX_ID_CHARS
from ..languages.language import fold, load_language


def name_key(name: str, language: str) -> str:
    """The same for "The light reactions" and "Light-reactions". Signs count, so C is not C++."""
    words = " ".join(re.split(r"[\s_-]+", fold(name))).strip(" .:!?")
    return load_language(language).without_opening("before_a_title", words)[:MAX_ID_CHARS] or name.strip()


def slug(name: str, language: str) -> str:
    """An id that can stand in an address."""
    return "-".join(re.findall(r"[a-z0-9]+", name_key(name, language)))[:48].strip("-")
