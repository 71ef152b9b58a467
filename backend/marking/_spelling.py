"""How two words are related by their spelling. A word list, loaded on first need, tells a typo from another term."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from rapidfuzz.distance import OSA, Prefix

from ..languages.language import Language, fold

if TYPE_CHECKING:
    from spellchecker import SpellChecker

_LONGEST_WORD = 40
_LONG_WORD = 8
_DOUBLED = re.compile(r"(.)(?=\1)")
_SHORTEST_STEM = 3
_SHORTEST_MISSPELT = 4
# A word that the list counts this often is an everyday one: "average" and "spread" are, "nucleus" is not.
_EVERYDAY_COUNT = 4000
# And one that it counts less often than this is a specialist's, as "mitosis" is.
_SPECIALIST_COUNT = 300
# Beside a word that is this many times as common, one without its accent is only a misspelling: agua and água.
_RARE_BESIDE = 20


@cache
def _word_list(code: str) -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker(language=code)


@cache
def _accented(code: str) -> dict[str, list[str]]:
    """The letters of a word list that each plain letter may stand for."""
    letters: dict[str, list[str]] = {}
    for letter in _word_list(code).word_frequency.letters:
        if fold(letter) != letter:
            letters.setdefault(fold(letter), []).append(letter)
    return letters


def _count(word: str, language: Language) -> int:
    """How common a folded word is, with or without one accent; 0 if it is not a word."""
    if not language.word_list:
        return 0
    accented = _accented(language.word_list)
    spellings = [word]
    for place, letter in enumerate(word):
        spellings += [word[:place] + other + word[place + 1 :] for other in accented.get(letter, ())]
    counts = _word_list(language.word_list).word_frequency.dictionary
    return max(counts.get(spelling, 0) for spelling in spellings)


def is_word(word: str, language: Language) -> bool:
    """Whether the language's word list has it. With no list, anything may be a word."""
    return not language.word_list or not word.isascii() or _count(word, language) > 0


def accent_makes_another_word(typed: str, wanted: str, language: Language, *, is_a_name: bool) -> bool:
    """For two words that differ only in accents. False only where a word list vouches for it, or for a name."""
    if any(letter not in (other, fold(other)) for letter, other in zip(typed, wanted, strict=True)):
        return True
    # In an English course, a word with an accent is likely to be of another language.
    codes = ("en", "es", "fr", "pt") if language.word_list == "en" else filter(None, [language.word_list])
    for code in codes:
        counts = _word_list(code).word_frequency.dictionary
        if is_a_name and language.word_list == "en" and wanted not in counts:
            continue  # English drops the accents of names.
        if typed in counts and ("ñ" in wanted or wanted[-1] != typed[-1]):
            return True
        if wanted in counts or typed in counts:
            return counts.get(typed, 0) * _RARE_BESIDE > counts.get(wanted, 0)
    # The lists lack most forms of verbs, which a last accent tells apart: hablo and habló.
    is_own_word = language.word_list not in (None, "en") and wanted[-1] == typed[-1]
    return not (is_own_word or (is_a_name and len(wanted) > 2))


def is_everyday(word: str, language: Language) -> bool:
    return _count(word, language) >= _EVERYDAY_COUNT


@lru_cache(maxsize=4096)
def standard(word: str, language: Language) -> str:
    """One spelling for "colour" and "color"."""
    for pattern, spelling in language.spellings:
        word = pattern.sub(spelling, word)
    return word


@cache
def _groups(language: Language, name: str) -> list[frozenset[str]]:
    return language.groups(name)


def _differ_by_ending(first: str, second: str, groups: list[frozenset[str]], shortest_stem: int) -> bool:
    shared = Prefix.similarity(first, second)
    for stem in range(shared, max(shortest_stem, shared - 4) - 1, -1):
        endings = {first[stem:], second[stem:]}
        if any(endings <= group for group in groups):
            return True
    return False


def are_forms(first: str, second: str, language: Language) -> bool:
    """Whether they are one word, but for an ending: cell and cells, evaporate and evaporation."""
    if first == second or any({first, second} <= group for group in _groups(language, "forms")):
        return True
    if first[:2] != second[:2] or {first, second} in _groups(language, "not_forms"):
        return False
    groups = _groups(language, "endings")
    # The second pair is for "running".
    pairs = [(first, second), tuple(_single_before_ending(word, language) for word in (first, second))]
    return any(_differ_by_ending(a, b, groups, _SHORTEST_STEM) for a, b in pairs)


def _single_before_ending(word: str, language: Language) -> str:
    for size in (2, 3):
        stem, ending = word[:-size], word[-size:]
        if ending in language.words("doubling_endings") and stem[-2:-1] == stem[-1:]:
            return stem[:-1] + ending
    return word


def are_contrasted(first: str, second: str, language: Language) -> bool:
    """Whether a beginning or an ending makes them two terms: hypertonic and hypotonic, hexane and hexene."""
    if first == second:
        return False
    beginnings = [frozenset(part[::-1] for part in group) for group in _groups(language, "contrasting_beginnings")]
    if _differ_by_ending(first[::-1], second[::-1], beginnings, shortest_stem=4):
        return True
    return _differ_by_ending(first, second, _groups(language, "contrasting_endings"), _SHORTEST_STEM)


def are_listed_together(first: str, second: str, name: str, language: Language) -> bool:
    """Whether one line under `name` has a form of each."""
    return not _lines_with(first, name, language).isdisjoint(_lines_with(second, name, language))


@lru_cache(maxsize=4096)
def _lines_with(word: str, name: str, language: Language) -> frozenset[int]:
    lines = enumerate(_groups(language, name))
    return frozenset(number for number, line in lines if any(are_forms(word, listed, language) for listed in line))


def edits_between(first: str, second: str) -> int:
    return OSA.distance(first, second)


def _neighbours(word: str, language: Language) -> set[str]:
    """The real words that are one edit away."""
    if not language.word_list:
        return set()
    word_list = _word_list(language.word_list)
    return {fold(each) for each in word_list.edit_distance_1(word) & word_list.word_frequency.dictionary.keys()}


@lru_cache(maxsize=4096)
def is_typo(typed: str, wanted: str, language: Language) -> bool:
    """Whether `typed` is no word itself, and can hardly be meant for another than `wanted`."""
    if len(typed) > _LONGEST_WORD or not (typed.isalpha() and wanted.isalpha()):
        return False
    edits = min(edits_between(typed, form) for form in (wanted, f"{wanted}s", wanted.removesuffix("s")))
    if edits > _edits_allowed(typed, wanted):
        return False
    if is_word(typed, language):
        # The list has rare spellings such as "corelation".
        is_rare_spelling = typed.isascii() and _is_specialist(typed, language) and len(typed) >= _LONG_WORD
        return is_rare_spelling and _DOUBLED.sub("", typed) == _DOUBLED.sub("", wanted)
    # "Hexene" is no typo for "hexane", though the list lacks it. "Accurite" is one for "accurate".
    if are_contrasted(typed, wanted, language) and _is_specialist(wanted, language):
        return False
    rivals = [word for word in _neighbours(typed, language) if not _is_much_the_same(word, wanted, language)]
    if edits > 1:
        return not rivals
    if len(wanted) == _SHORTEST_MISSPELT and set(typed) != set(wanted):
        return not rivals
    return not any(_could_be_confused(rival, wanted, language) for rival in rivals)


def _is_specialist(word: str, language: Language) -> bool:
    return _count(word, language) < _SPECIALIST_COUNT


def _could_be_confused(rival: str, wanted: str, language: Language) -> bool:
    """Whether a learner might mean `rival` for `wanted`, like "meiosis" for "mitosis"."""
    if are_contrasted(rival, wanted, language) or are_listed_together(rival, wanted, "unlike", language):
        return True
    return rival[0] == wanted[0] and _is_specialist(rival, language) and _is_specialist(wanted, language)


def _is_much_the_same(word: str, wanted: str, language: Language) -> bool:
    return are_forms(standard(word, language), wanted, language) or "'" in word


def _edits_allowed(typed: str, wanted: str) -> int:
    if len(wanted) < _SHORTEST_MISSPELT:
        return 0
    return 2 if len(wanted) >= _LONG_WORD and typed[0] == wanted[0] else 1
