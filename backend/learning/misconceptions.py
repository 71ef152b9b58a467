"""Telling when two wordings name the same misconception."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from ..checks import storable

MAX_WORDING_CHARS = 200
_FILLERS = re.compile(
    r"a|an|the|to|of|it|its|is|are|was|that|they|their|he|she|his|her|both|together|also|just|simply|when|and|"
    r"learner|student|thinks?|believes?|incorrectly|wrongly|mistakenly|again|still|keeps?"
)
_NEGATIONS = {"not", "no", "never", "without", "t"}


@lru_cache(maxsize=4096)
def _stems(wording: str) -> tuple[str, ...]:
    words = (word for word in re.findall(r"\w+|[-+*/<>=]", wording.casefold()) if not _FILLERS.fullmatch(word))
    stems = (re.sub(r"(?<=\w{3})(ying|ies|ied|ing|es|ed|s|e|y)$", "", word) for word in words)
    return tuple(re.sub(r"([a-z])\1$", r"\1", stem) for stem in stems)  # forgett(ing), forget(s)


def same_misconception(first: str, second: str) -> bool:
    """One may add a word or two to the other. A changed word or word order is another misconception."""
    shorter, longer = sorted((_stems(first), _stems(second)), key=len)
    if first == second or not shorter:
        return first == second
    shared = sum(block.size for block in SequenceMatcher(None, shorter, longer).get_matching_blocks())
    same_sense = bool(_NEGATIONS & set(shorter)) == bool(_NEGATIONS & set(longer))
    return same_sense and shared == len(shorter) and 2 * shared >= len(longer) and (shared > 1 or len(longer) == 1)


def was_pruned(wording: str) -> bool:
    """Whether this is only the label that `prune` leaves."""
    return wording.startswith("wording removed (")


def merged(wording: str | None, known: Iterable[str]) -> str | None:
    """The known wording for this misconception, where there is one."""
    text = " ".join(storable(wording or "").split())[:MAX_WORDING_CHARS]
    if text.casefold().strip(".") in ("", "none", "null", "n/a"):
        return None
    return next((other for other in known if same_misconception(text, other)), text)
