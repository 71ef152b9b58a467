"""Comparing a message with one key, by the rules for that kind of key."""

import re
from functools import lru_cache

from ..languages.language import Language, fold, words_in
from ..listening.talk import kind_of_talk
from ..maths.comparing import Key, read_key
from ..maths.findings import Finding, best, same_if
from ..maths.text import comparable
from ..maths.units import read_unit
from ._case import judge_case
from ._figures import in_signs
from ._prompt import Prompt, plain_text
from ._trimming import is_hedged, spellings_of, split_reason, trim
from ._words import compare_words, is_sentence
from ._working import check_maths

# A longer key is left to a model.
_LONGEST_KEY = 1000
_COUNT = re.compile(r"(.*\d) ([^\W\d]{3,}(?: [^\W\d]{3,})?)")


@lru_cache(maxsize=4096)
def as_maths(key: str, prompt: Prompt) -> tuple[Key, str] | None:
    """The key as maths, with the noun that it counts, if any. None for a key that is words."""
    text = plain_text(key[:_LONGEST_KEY]).rstrip(".")[:_LONGEST_KEY]
    if prompt.wants("spelling", "translation") and not re.search(r"\d", text):
        return None
    language = prompt.language
    text = in_signs(text, language)
    if maths := read_key(text, prompt.requirements):
        return maths, ""
    counted = _COUNT.fullmatch(text)
    if not counted or not re.search(r"\d", key) or is_hedged(text, language):
        return None
    if set(words_in(counted[2])) & language.words("small", "prepositions", "not_counted"):
        return None
    maths = read_key(counted[1], prompt.requirements)
    return (maths, fold(counted[2])) if maths and maths.number else None


def compare_with_key(text: str, key: str, prompt: Prompt, case: str = "") -> Finding:
    """`text` has been through `plain_text`."""
    plain_key = plain_text(key[: _LONGEST_KEY + 1])
    if len(plain_key) > _LONGEST_KEY:
        return Finding.OTHER_WORDS
    if case != "exact" and _names_the_same_unit(text, plain_key, prompt):
        return Finding.SAME
    maths = as_maths(key, prompt)
    if not maths and _is_yes_or_no(plain_key, prompt):
        return _compare_agreement(text, plain_key.rstrip("."), prompt.language)
    if _is_copy(text, plain_key, prompt.language, in_any_case=not maths or case == "any"):
        finding = Finding.SAME
    elif maths:
        finding = _check_maths(text, *maths, prompt)
    elif _is_symbols(plain_key):
        finding = _compare_symbols(comparable(trim(text, prompt.language)), comparable(plain_key))
    else:
        finding = _check_words(text, plain_key, prompt)
    if finding.is_right:
        return judge_case(text, plain_key, case, prompt, is_maths=bool(maths)) or finding
    return finding


def _is_copy(text: str, key: str, language: Language, *, in_any_case: bool) -> bool:
    if text == key:
        return True
    return in_any_case and comparable(key) in map(comparable, spellings_of(text, language))


def _names_the_same_unit(text: str, key: str, prompt: Prompt) -> bool:
    """Asked for the unit of current, "amps" will do for "ampere". Not where the symbol or the name is the question."""
    if not prompt.wants("which_unit") or prompt.wants("symbol", "spelling", "translation"):
        return False
    typed = trim(text, prompt.language)
    if all(map(prompt.supplies, words_in(typed))):
        return False
    given, wanted = (read_unit(in_signs(each, prompt.language, number_words=False)) for each in (typed, key))
    return wanted is not None and given == wanted


def _is_yes_or_no(key: str, prompt: Prompt) -> bool:
    """Whether the key is a yes or a no. It may instead be a symbol: `N` is nitrogen, and `No` nobelium."""
    if len(key) == 1 or prompt.wants("translation", "symbol"):
        return False
    return _agreement(key.rstrip("."), prompt.language) is not None


def _check_maths(text: str, key: Key, noun: str, prompt: Prompt) -> Finding:
    finding = check_maths(text, key, noun, prompt)
    is_in_the_other_form = prompt.wants("in_words" if re.search(r"\d", text) else "in_digits")
    return Finding.OTHER_FORM if is_in_the_other_form and finding is not Finding.NOTHING else finding


def _claim(text: str, language: Language) -> str:
    """The message without its reason, unless that takes something back."""
    claim, reason = split_reason(text, language)
    return text if language.has("or", reason) else claim


def _check_words(text: str, key: str, prompt: Prompt) -> Finding:
    language = prompt.language
    claim = text if is_sentence(key, language) else _claim(text, language)
    whole, *trimmed = (compare_words(spelling, key, prompt) for spelling in spellings_of(claim, language))
    if whole.is_right or not trimmed:
        return whole
    return best([whole, *trimmed]) if whole is Finding.OVERLAP else trimmed[0]


def _agreement(text: str, language: Language) -> bool | None:
    """True for a yes, and False for a no."""
    if language.is_just("yes", text):
        return True
    return False if language.is_just("no", text) or fold(text) == "no" else None


def _compare_agreement(text: str, key: str, language: Language) -> Finding:
    claim = _claim(text, language)
    for spelling in [*spellings_of(claim, language), _opening(claim, language)]:
        said = _agreement(spelling, language)
        if said is not None:
            return same_if(said == _agreement(key, language))
    return Finding.NOTHING


def _opening(text: str, language: Language) -> str:
    """The "yes" of "Yes, 7 is prime", unless what follows may take it back."""
    text = re.sub(r"[.;!] ", ", ", trim(text, language))
    text = language.pattern("subject", r"^(\w+) (?=%s )").sub(r"\1, ", fold(text))  # "no its a mammal"
    opening, _, rest = text.partition(", ")
    words = words_in(rest)
    if len(words) < 3 or language.has("or", rest) or kind_of_talk(rest, language):
        return ""
    said = _agreement(opening, language)
    opposite = "negation" if said else "yes"
    is_taken_back = any(language.is_just(opposite, word) for word in words if len(word) > 1)
    return "" if is_taken_back else opening


def _is_symbols(key: str) -> bool:
    """Whether the key is maths or chemistry that `maths` cannot parse."""
    return not re.search(r"[^\W\d]{3}", key) and bool(re.search(r"[^\w\s'.,\u0900-\u0963-]|^[\d\W]+$", key))


def _compare_symbols(typed: str, key: str) -> Finding:
    """Symbols can be written in other ways that are just as right, so only other figures are surely wrong."""
    has_same_shape = re.sub(r"[\d.]+", "0", typed) == re.sub(r"[\d.]+", "0", key)
    has_same_figures = sorted(re.findall(r"[\d.]+", typed)) == sorted(re.findall(r"[\d.]+", key))
    return Finding.DIFFERENT if has_same_shape and not has_same_figures else Finding.NOTHING
