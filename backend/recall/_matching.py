"""Which of a learner's terms stand for a query's term: its other forms, and what it may be a slip for.

The index holds words as they were typed, so this can change without building it again.
"""

import threading
from bisect import bisect_left
from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix
from Stemmer import Stemmer

from ._blocks import Block
from ._terms import is_word
from ._word_lists import EVERYDAY_WORDS, IRREGULAR_FORMS

# What one use counts for, beside a use of the word itself in any form.
_SLIP = 0.8  # Where the learner never wrote the query's word.
_RELATED = 0.3

_SHORTEST_ROOT = 4
_SHORTEST_WITH_SLIP = 5
_SHORTEST_WITH_ANY_SLIP = 7
_SHORTEST_WITH_TWO_SLIPS = 10
_SHORTEST_PART = 5

_FORMS = {form: family.split("/") for family in IRREGULAR_FORMS.split() for form in family.split("/")}


class _Stemmers(threading.local):
    """A stemmer keeps state, so each thread has its own."""

    def __init__(self) -> None:
        self.english = Stemmer("english")


_stemmers = _Stemmers()


def stem(word: str) -> str:
    """The same for "paint" and "painted", and for "buy" and "bought"."""
    if word in _FORMS:
        word = _FORMS[word][0]
    root: str = _stemmers.english.stemWord(word)
    return root


_EVERYDAY = frozenset(map(stem, EVERYDAY_WORDS.split()))


def is_everyday(term: str) -> bool:
    return stem(term) in _EVERYDAY


class Vocabulary:
    """Every term that a learner's messages hold. Making one sorted list of them would be a third of a recall."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self._by_initial: dict[str, list[str]] = {}

    def matches(self, term: str) -> dict[str, float]:
        """The terms that stand for this one, and what a use of each counts for."""
        if not is_word(term):
            return {term: 1}
        forms = self._forms(term)
        shares = dict.fromkeys(self._relatives(term), _RELATED)
        for meant in self._slips(term):
            if forms:  # The slip, if it is one, is the learner's.
                shares[meant] = _RELATED
            else:
                shares |= dict.fromkeys(self._forms(meant), _SLIP)
        return shares | dict.fromkeys(forms, 1)

    def _starting_with(self, prefix: str) -> list[str]:
        initial = prefix[0]
        if initial not in self._by_initial:
            of_each_block = [_with_prefix(block.vocabulary, initial) for block in self._blocks]
            self._by_initial[initial] = sorted(set().union(*of_each_block))
        return _with_prefix(self._by_initial[initial], prefix)

    def _containing(self, part: str) -> set[str]:
        return {term for block in self._blocks for term in block.terms_containing(part)}

    def _forms(self, word: str) -> set[str]:
        root = stem(word)
        # A stem's last letter can differ from the word's: "studi" is that of "study".
        prefixes = {root[: max(len(root) - 1, 2)], word, *_FORMS.get(word, ()), *_FORMS.get(root, ())}
        return {other for prefix in prefixes for other in self._starting_with(prefix) if stem(other) == root}

    def _relatives(self, word: str) -> list[str]:
        """The stemmer is English. This finds "fracción" for "fracciones", and "musician" for "music"."""
        root = stem(word)
        if len(root) < _SHORTEST_ROOT:
            return []
        alike = self._starting_with(root[:_SHORTEST_ROOT])
        found = [other for other in alike if Prefix.normalized_similarity(root, stem(other)) >= 0.6]
        if len(root) >= _SHORTEST_PART:
            found += self._containing(root)  # As "school" is in "preschool".
        return found

    def _slips(self, word: str) -> list[str]:
        """The words that are a keystroke or two away."""
        if len(word) < _SHORTEST_ROOT:
            return []
        allowed = 1 if len(word) < _SHORTEST_WITH_TWO_SLIPS else 2
        # A slip keeps the first letter, swaps the first two, or leaves the rest of the word alone.
        candidates = self._starting_with(word[0]) + self._starting_with(word[1] + word[0])
        if len(word) >= _SHORTEST_WITH_ANY_SLIP - 1:
            candidates += sorted(self._containing(word[2:]))
        near = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=allowed, limit=16)
        slips = [other for other, _, _ in near if _could_be_slip(word, other)]
        if len(word) >= _SHORTEST_WITH_SLIP:  # Spanish and Portuguese plurals.
            slips += [word + "es", word.removesuffix("es")]
        return slips


def _with_prefix(sorted_terms: list[str], prefix: str) -> list[str]:
    first = bisect_left(sorted_terms, prefix)
    return sorted_terms[first : bisect_left(sorted_terms, prefix + "\U0010ffff", first)]


def _could_be_slip(one: str, other: str) -> bool:
    """Of two words that are a keystroke or two apart. The shorter they are, the likelier that both are meant."""
    length = max(len(one), len(other))
    if length >= _SHORTEST_WITH_ANY_SLIP or sorted(one) == sorted(other):
        return True
    return length >= _SHORTEST_WITH_SLIP and one[0] == other[0]
