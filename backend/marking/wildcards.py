"""Keys in which * stands for any text, as in Moodle's short answers. `\\*` is a star."""

import re
from fnmatch import translate

_WILDCARD = re.compile(r"(?<!\\)\*+")


def pieces_of(pattern: str) -> list[str]:
    """The text before, between and after its wildcards."""
    return [piece.replace("\\*", "*") for piece in _WILDCARD.split(pattern)]


def fits(pattern: str, text: str, *, exact_case: bool) -> bool:
    pieces = (re.sub(r"[*?[]", r"[\g<0>]", piece) for piece in pieces_of(pattern))
    return bool(re.match(translate("*".join(pieces)), text, 0 if exact_case else re.IGNORECASE))
