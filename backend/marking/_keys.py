"""Comparing a message with one key, by the rules for that kind of key."""

import re
from functools import lru_cache

from ..languages.language import Language, fold, words_in
from ..listening.talk import kind_of_talk
from ..maths.comparing import Key, read_key
from ..maths.findings import Finding, best, same_if
from ..maths.text import with_plain_dollars, without_latex
from ..maths.units import read_unit
from ._case import judge_case
from ._figures import in_signs
from ._lists import compare_lists, compare_sequence, members_of, names_out_of_order
from ._prompt import Prompt, plain_text
from ._signs import is_verbatim, only_looks_like_maths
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
    if only_looks_like_maths(text) or (prompt.wants("spelling", "translation") and not re.search(r"\d", text)):
        return None
    if prompt.wants("code") and re.search("[a-z]", text):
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
    if not maths and ("\\" in without_latex(with_plain_dollars(key)) or key.count("**") == 1):
        return Finding.OTHER_SIGNS  # `plain_text` has read these as maths, so only a copy of the key can be trusted.
    if not maths and _is_yes_or_no(plain_key, prompt):
        return _compare_agreement(text, plain_key.rstrip("."), prompt.language)
    if text == plain_key or (maths and case == "any" and is_verbatim(text, plain_key, in_any_case=True)):
        finding = Finding.SAME
    elif in_sequence := _check_sequence(text, plain_key, prompt):
        finding = in_sequence
    elif maths:
        finding = _check_maths(text, *maths, prompt)
    else:
        finding = _check_words(text, plain_key, prompt)
    if finding.is_right:
        return judge_case(text, plain_key, case, prompt, is_maths=bool(maths)) or finding
    is_in_order = not prompt.requirements.is_ordered or not names_out_of_order(text, members_of(plain_key, prompt))
    if is_in_order or finding is Finding.WRONG_ORDER:
        return finding
    return Finding.WRONG_ORDER if finding.is_wrong else Finding.DOUBTFUL_ORDER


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


def _check_sequence(text: str, key: str, prompt: Prompt) -> Finding | None:
    if not prompt.requirements.is_ordered:
        return None
    members, language = members_of(key, prompt), prompt.language
    findings = (compare_sequence(spelling, members, language) for spelling in spellings_of(text, language))
    return next(filter(None, findings), None)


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
    members = members_of(key, prompt)
    whole, *trimmed = (
        compare_lists(spelling, members, key, prompt) if members else compare_words(spelling, key, prompt)
        for spelling in spellings_of(claim, language)
    )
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
