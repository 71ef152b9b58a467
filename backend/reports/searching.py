"""Matching what a teacher types into a search box."""

from ..school.directory import name_key


def has_words(text: str, search: str) -> bool:
    """Say whether the text holds every word of the search, in any order, capitals and accents."""
    held = name_key(text)
    return all(word in held for word in name_key(search).split())
