"""What the index notes of a message beside its terms. A change here needs a new `FORMAT` in _blocks.py."""

import re
from enum import IntEnum
from itertools import takewhile

from ._terms import TermReader, fold
from ._word_lists import DETERMINERS, ENGLISH_WORDS, HINTS_OF_CHANGE, OF_CHANGE, ROMANCE_WORDS

_QUESTION_MARKS = "?？؟"
_CLAUSE = re.compile(f"[^,.;!।\\n{_QUESTION_MARKS}]+[{_QUESTION_MARKS}]?")
_FEWEST_WORDS_OF_A_STATEMENT = 3
_ENGLISH = frozenset(ENGLISH_WORDS.split())
_ROMANCE = frozenset(fold(ROMANCE_WORDS).split())
_ROMANCE_LETTER = re.compile("[¿¡áàâãçéèêíîñóôõúùû]")
_PUNCTUATION = re.compile(r"""[!"(),.:;?¿¡।…–—-]""")


class Claim(IntEnum):
    """How far a message can overrule an earlier one."""

    NONE = 0  # It only asks.
    STATEMENT = 1
    HINTED_CHANGE = 2
    PLAIN_CHANGE = 3


def _any_of(phrases: str) -> re.Pattern[str]:
    choices = "|".join(phrase.strip() for phrase in fold(phrases).split(","))
    return re.compile(" (?:" + choices.replace("*", r"\S*") + ") ")


_PLAIN_CHANGE = _any_of(OF_CHANGE)
_HINTED_CHANGE = _any_of(HINTS_OF_CHANGE)
_DETERMINER = _any_of(DETERMINERS)


def asks(text: str) -> bool:
    return any(mark in text for mark in _QUESTION_MARKS)


def claim_of(text: str) -> Claim:
    clauses = _CLAUSE.findall(text)
    told = _words(" ".join(clause for clause in clauses if not asks(clause)))
    spaced = f" {' '.join(told)} "
    if _PLAIN_CHANGE.search(spaced):
        return Claim.PLAIN_CHANGE
    if asks(text) and len(told) < _FEWEST_WORDS_OF_A_STATEMENT:
        return Claim.NONE
    return Claim.HINTED_CHANGE if _HINTED_CHANGE.search(spaced) else Claim.STATEMENT


def is_specific(text: str) -> bool:
    """Whether it has several words for what has changed, as "my French exam has moved" does."""
    for clause in _CLAUSE.findall(text):
        before, *after = _PLAIN_CHANGE.split(f" {' '.join(_words(clause))} ", maxsplit=1)
        if after:
            return len(TermReader().read(_what_changed(f" {before} ", f" {after[0]}"))) > 1
    return False


def _what_changed(before: str, after: str) -> str:
    """From the words round the verb. It is "exam" in both "good news the exam has moved" and "Jo moved the exam"."""
    if determiner := _DETERMINER.match(after):
        return " ".join(takewhile(TermReader().read, after[determiner.end() :].split()))
    return _DETERMINER.split(before)[-1]


def is_romance(text: str) -> bool | None:
    """True if it looks like Spanish, French or Portuguese, False if like English, and None if there is no telling."""
    words = _words(text)
    signs = len(_ROMANCE.intersection(words)) + bool(_ROMANCE_LETTER.search(text))
    english_signs = len(_ENGLISH.intersection(words))
    return None if signs == english_signs else signs > english_signs


def _words(text: str) -> list[str]:
    return _PUNCTUATION.sub(" ", fold(text)).split()
