"""Moodle's short answers, in which * stands for any text. A course lists its answers, so a pattern is spelt out."""

import re
from fnmatch import translate
from functools import cache, lru_cache
from itertools import islice, product

from spellchecker import SpellChecker

from ..languages.language import load_language
from ..marking.checking import is_maths

MOST_SPELLINGS = 12
_WILDCARD = re.compile(r"(?<!\\)\*+")
_STAR_IN_CODE = re.compile(r"[A-Z]{2} \*( [A-Z]{2}|$)|\*\.[a-z]|\(\*\)|import \*")
_SHORTEST_STEM = 3


def fits(pattern: str, text: str, *, exact_case: bool = False) -> bool:
    """Whether Moodle would take `text` for this answer."""
    pieces = (re.sub(r"[*?[]", r"[\g<0>]", piece) for piece in _pieces(pattern))
    return bool(re.match(translate("*".join(pieces)), text, 0 if exact_case else re.IGNORECASE))


def is_pattern(answer: str) -> bool:
    """In maths such as 2*x, and in code such as *.txt, the * is part of the answer."""
    pieces = _pieces(answer)
    return (
        len(pieces) > 1 and not _STAR_IN_CODE.search(answer) and not (all(map(str.strip, pieces)) and is_maths(answer))
    )


def spelt_out(answer: str, language: str) -> list[str]:
    """Answers that fit it, the likeliest first. None for a bare *."""
    if not is_pattern(answer):
        return ["*".join(_pieces(answer))]
    spellings = product(*(_words_for(word, language) for word in answer.split()))
    return [text for words in islice(spellings, MOST_SPELLINGS) if (text := " ".join(filter(None, words)))]


def _pieces(pattern: str) -> list[str]:
    return [piece.replace("\\*", "*") for piece in _WILDCARD.split(pattern)]


@lru_cache(maxsize=256)
def _words_for(pattern: str, language: str) -> list[str]:
    """`photosynth*` gives the words that start so, `colo*r` both spellings, and `*fuel*air*` "fuel air"."""
    pieces = _pieces(pattern)
    stems = list(filter(None, pieces))
    if len(pieces) == 1 or not stems:
        return ["".join(pieces)]
    counts, spaced = _word_counts(load_language(language).word_list), " ".join(stems)
    if sum(map(len, stems)) < _SHORTEST_STEM or not "".join(stems).isalpha():
        return [spaced]
    is_a_word_among_others = not pieces[0] and all(stem.lower() in counts for stem in stems)
    if is_a_word_among_others:
        return [spaced]
    start = stems[0].lower()
    words = [word for word in counts if word.startswith(start) and word.isalpha() and fits(pattern, word)]
    commonest = sorted(words, key=lambda word: (word != start, -counts[word]))[: MOST_SPELLINGS - 1]
    words = [stems[0] + word[len(start) :] for word in sorted(commonest, key=len)]
    return list(dict.fromkeys([*words, spaced]))


@cache
def _word_counts(code: str | None) -> dict[str, int]:
    return dict(SpellChecker(language=code).word_frequency.dictionary) if code else {}
