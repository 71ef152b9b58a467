"""When words that share nothing with the key are surely wrong, and when they may mean the same.

They are wrong only when both they and the key are a name, or a term of one or two words. They are asked about if they:

- share a word or a stem with the key, or may be an abbreviation or a formula for it;
- differ from the key only in their vowels, as "routes" does from "roots";
- are listed as words that may mean the same, such as "mean" and "average";
- are everyday words in a gap whose key is an everyday word too, unless the two are known opposites;
- answer a prompt that asks why, or are a request for help or small talk in any language.
"""

import re
from itertools import product

from rapidfuzz.distance import Prefix

from ..languages.language import WORD_END, Language, fold
from ..listening.talk import is_talk_in_any_language
from ..maths.findings import Finding
from ._prompt import Prompt
from ._spelling import are_contrasted, are_listed_together, edits_between, is_everyday, is_word

_LONGEST_SURE_TERM = 2
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"


def judge_other_words(typed: str, given: list[str], key: str, wanted: list[str], prompt: Prompt) -> Finding:
    """`given` and `wanted` are the words of `typed` and of `key` that carry meaning."""
    language = prompt.language
    if _is_talk(typed, language):
        return Finding.NOTHING
    is_a_name = _is_a_name(key, wanted, prompt)
    longest = len(wanted) + 1 if is_a_name else _LONGEST_SURE_TERM
    if max(len(given), len(wanted)) > longest or not _can_be_judged(typed, key, prompt):
        return Finding.OTHER_WORDS
    if _is_symbol(key, language) or _is_symbol(typed, language):
        return _judge_symbol(typed, key, language)
    telling = [word for word in wanted if not prompt.supplies(word)] or wanted
    pairs = list(product(given, telling))
    if any(_look_alike(word, other, language) for word, other in product(given, wanted)):
        return Finding.DOUBTFUL_SPELLING
    if any(are_listed_together(word, other, "unlike", language) for word, other in pairs):
        return Finding.DIFFERENT
    if any(are_listed_together(word, other, "alike", language) for word, other in pairs):
        return Finding.OTHER_WORDS
    if typed.islower() and any(_may_be_anything(word, language, is_a_name) for word in given):
        return Finding.OTHER_WORDS
    if is_a_name:
        return Finding.DIFFERENT
    # Many everyday words can fill a gap, where a question would have called for one.
    if prompt.has_gap and any(is_everyday(word, language) and is_everyday(other, language) for word, other in pairs):
        return Finding.OTHER_WORDS
    return Finding.DIFFERENT


def _is_a_name(key: str, wanted: list[str], prompt: Prompt) -> bool:
    """Whether the key is a proper name. A capital does not prove it, since authors give them to common words too."""
    return key[0].isupper() and not all(is_everyday(word, prompt.language) for word in wanted)


def _can_be_judged(typed: str, key: str, prompt: Prompt) -> bool:
    """Whether rules may call other words wrong. Not in an unknown language or script, nor for a reason."""
    is_same_script = fold(typed).isascii() == fold(key).isascii()
    is_one_term = not re.search("[,;]", typed)
    return prompt.language.is_known and is_same_script and is_one_term and not prompt.wants("explanation")


def _is_talk(typed: str, language: Language) -> bool:
    if language.is_just("yes", typed) or language.is_just("no", typed):
        return len(typed) > 1
    if language.pattern("remark", f"%s{WORD_END} ").match(fold(typed)):
        return True
    return is_talk_in_any_language(typed)


def _may_be_anything(word: str, language: Language, is_a_name: bool) -> bool:
    """A short word that the list lacks may be an abbreviation or slang. Others are only keys pressed at random."""
    is_short = len(word) < (4 if is_a_name else 6)
    return (is_short or word[:4] in _KEYBOARD or not re.search("[aeiouy]", word)) and not is_word(word, language)


def _is_symbol(text: str, language: Language) -> bool:
    """Whether it is a formula, an acronym, a letter or two, or words with a figure or a lone letter among them."""
    if re.search(r"\d|(?<=\w )[b-z]$", text) or re.fullmatch(r"[a-zA-Zα-ωΑ-Ω]{1,2}|(?:[A-Z][a-z]?){2,3}", text):
        return True
    return text.isupper() and " " not in text and not is_word(fold(text), language)


def _judge_symbol(typed: str, key: str, language: Language) -> Finding:
    """A word may be what a symbol stands for, but another symbol is another thing."""
    are_both_symbols = all(" " not in text and _is_symbol(text, language) for text in (typed, key))
    if not are_both_symbols or typed.isdigit() != key.isdigit():
        return Finding.OTHER_WORDS
    if sorted(fold(typed).replace("0", "o")) == sorted(fold(key).replace("0", "o")):
        return Finding.DOUBTFUL_SPELLING
    # "US" for "USA".
    shorter, longer = sorted((typed.upper(), key.upper()), key=len)
    is_shortened = key.isupper() and longer.isalpha() and shorter in longer
    return Finding.OTHER_WORDS if is_shortened else Finding.DIFFERENT


def _look_alike(word: str, other: str, language: Language) -> bool:
    """Whether `word` may be a slip for `other`, or a relative of it."""
    if are_contrasted(word, other, language) and is_word(word, language):
        return False
    shorter, longer = sorted((word, other), key=len)
    if Prefix.similarity(word, other) >= min(4, len(shorter)) or (len(shorter) > 3 and shorter in longer):
        return True
    consonants = {text[0] + re.sub("[aeiouy]", "", text[1:]) for text in (word, other)}
    if len(consonants) == 1 and len(consonants.pop()) > 2:  # "routes" for "roots"
        return True
    edits = edits_between(word, other)
    if edits <= 1 or (not word.isascii() and edits <= len(longer) // 3):
        return True
    return edits <= len(longer) // 2 and not is_word(word, language)
