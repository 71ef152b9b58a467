"""Which of a learner's terms stand for a query's term: its other forms, and what it may be a slip for.

The index holds words as they were typed, so this can change without building it again.
"""

import threading
from bisect import bisect_left
from collections.abc import Sequence

import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix
from Stemmer import Stemmer

from ._blocks import Block
from ._terms import is_word
from ._word_lists import (
    ARABIC_PREFIXES,
    DERIVING_ENDINGS,
    EVERYDAY_WORDS,
    HEBREW_PREFIXES,
    IRREGULAR_FORMS,
    ROMANCE_ENDINGS,
)

# What one use counts for, beside a use of the word itself in any form.
_NEXT_BEST = 0.8  # A slip or a shared root, where no message has the query's word.
_RELATED = 0.3

_SHORTEST_STEM = 3
_SHORTEST_ROOT = 4
_SHORTEST_WITH_SLIP = 5
_SHORTEST_WITH_ANY_SLIP = 7
_SHORTEST_WITH_TWO_SLIPS = 10
_SHORTEST_PART = 5

_FORMS = {form: family.split("/") for family in IRREGULAR_FORMS.split() for form in family.split("/")}
_ENDINGS = [pair.split("/") for pair in ROMANCE_ENDINGS.split()]
_DERIVED = regex.compile(r"\L<endings>?s?", endings=DERIVING_ENDINGS.split())
_SCRIPT = regex.compile(r"(?P<hindi>\p{Devanagari})|(?P<arabic>\p{Arabic})|(?P<hebrew>\p{Hebrew})|(?P<latin>)")
_PREFIXES = {"arabic": ARABIC_PREFIXES.split(), "hebrew": HEBREW_PREFIXES.split()}


class _Stemmers(threading.local):
    """A stemmer keeps state, so each thread has its own."""

    def __init__(self) -> None:
        self.english = Stemmer("english")
        romance = [Stemmer(language) for language in ("spanish", "french", "portuguese")]
        self.by_script = {"latin": romance, "hindi": [Stemmer("hindi")], "arabic": [Stemmer("arabic")], "hebrew": []}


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

    def __init__(self, blocks: Sequence[Block], *, has_romance: bool) -> None:
        self._blocks = blocks
        self._has_romance = has_romance
        self._by_initial: dict[str, list[str]] = {}

    def forms(self, term: str) -> set[str]:
        """The terms that are this one, in any of its forms."""
        if not is_word(term):
            return {term}
        script = _script(term)
        if script != "latin":
            return self._forms_in(script, term)
        if self._has_romance:
            return self._english_forms(term) | self._forms_in(script, term)
        return self._english_forms(term)

    def near(self, term: str, *, is_used: bool) -> dict[str, float]:
        """The terms that come close, and what a use of each counts for. `is_used` says that a message has a form."""
        if not is_word(term):
            return {}
        root = stem(term)
        slips = self._slips(term)
        shares = dict.fromkeys(self._relatives(root) + slips, _RELATED)
        if len(root) >= _SHORTEST_PART:  # As "school" is in "preschool".
            shares |= dict.fromkeys(self._containing(root), _RELATED)
        if is_used:  # The slip, if it is one, is the learner's.
            return shares
        next_best = [form for meant in slips for form in self.forms(meant)]
        next_best += [other for other in self._starting_with(term[:_SHORTEST_ROOT]) if _share_a_root(term, other)]
        return shares | dict.fromkeys(next_best, _NEXT_BEST)

    def _starting_with(self, prefix: str) -> list[str]:
        initial = prefix[0]
        if initial not in self._by_initial:
            of_each_block = [_with_prefix(block.vocabulary, initial) for block in self._blocks]
            self._by_initial[initial] = sorted(set().union(*of_each_block))
        return _with_prefix(self._by_initial[initial], prefix)

    def _containing(self, part: str) -> set[str]:
        return {term for block in self._blocks for term in block.terms_containing(part)}

    def _english_forms(self, word: str) -> set[str]:
        root = stem(word)
        # A stem's last letter can differ from the word's: "studi" is that of "study".
        prefixes = {root[: max(len(root) - 1, 2)], word, *_FORMS.get(word, ()), *_FORMS.get(root, ())}
        return {other for prefix in prefixes for other in self._starting_with(prefix) if stem(other) == root}

    def _forms_in(self, script: str, word: str) -> set[str]:
        stems = _stems(word, script)
        starts = {prefix + each[:_SHORTEST_STEM] for each in stems for prefix in ("", *_PREFIXES.get(script, ()))}
        alike = {other for start in starts for other in self._starting_with(start)}
        return {other for other in alike if not stems.isdisjoint(_stems(other, script))}

    def _relatives(self, root: str) -> list[str]:
        """The words whose stems start much as this one does."""
        if len(root) < _SHORTEST_ROOT:
            return []
        alike = self._starting_with(root[:_SHORTEST_ROOT])
        return [other for other in alike if Prefix.normalized_similarity(root, stem(other)) >= 0.6]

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


def _script(word: str) -> str:
    match = _SCRIPT.match(word)
    return str(match and match.lastgroup)


def _stems(word: str, script: str) -> set[str]:
    """What the word may be a form of, in the languages other than English that have this script."""
    spellings = {word.removeprefix(prefix) for prefix in _PREFIXES.get(script, ())}
    for ending, other in _ENDINGS:
        if word[2:].endswith(ending):
            spellings.add(word.removesuffix(ending) + other)
    stems = {stemmer.stemWord(each) for each in (word, *spellings) for stemmer in _stemmers.by_script[script]}
    return {word} | {each for each in stems | spellings if len(each) >= _SHORTEST_STEM}


def _share_a_root(one: str, other: str) -> bool:
    """They differ only in their endings. A like start is too little: "almond" and "almost" have that."""
    lengths = range(_SHORTEST_ROOT, Prefix.similarity(one, other) + 1)
    return any(_DERIVED.fullmatch(one, length) and _DERIVED.fullmatch(other, length) for length in lengths)


def _with_prefix(sorted_terms: list[str], prefix: str) -> list[str]:
    first = bisect_left(sorted_terms, prefix)
    return sorted_terms[first : bisect_left(sorted_terms, prefix + "\U0010ffff", first)]


def _could_be_slip(one: str, other: str) -> bool:
    """Of two words that are a keystroke or two apart. The shorter they are, the likelier that both are meant."""
    length = max(len(one), len(other))
    if length >= _SHORTEST_WITH_ANY_SLIP or sorted(one) == sorted(other):
        return True
    return length >= _SHORTEST_WITH_SLIP and one[0] == other[0]
