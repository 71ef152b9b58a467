"""When an ending, an accent, an apostrophe or a hyphen is the very thing that is asked.

An accent or an apostrophe counts where the word without it is another word (`ou` for `où`), where the prompt shows that
word, or where no word list can tell. A hyphen counts where a two-letter prefix makes another word without it.
"""

import re

from ..languages.language import LETTER, Language, fold, words_in
from ._prompt import Prompt
from ._spelling import accent_makes_another_word, are_forms, is_everyday, is_word

_WORD = re.compile(f"(?:{LETTER}|')+")
_HYPHENATED = re.compile(f"{_WORD.pattern}(?:-{_WORD.pattern})*")
# A gap with its word in brackets, as in "Yesterday I ___ (play)".
_CUE = re.compile(r"[_.]{2} ?\(([^()/]{1,40})\)|\(([^()]{1,40})\) ?[_.]{2}")


def is_close_enough(typed: str, key: str, prompt: Prompt) -> bool:
    """For words that are the key's but for their spelling: whether that can be forgiven."""
    given, wanted = _WORD.findall(typed.lower()), _WORD.findall(key.lower())
    if _may_test_spelling(key, prompt):
        as_typed, as_keyed = (" ".join(_HYPHENATED.findall(text.lower())) for text in (typed, key))
        return f" {as_keyed} " in f" {as_typed} " or given == list(key.lower())
    if _hyphen_counts(typed.lower(), key, prompt.language):
        return False
    written = {_bare(word): word for word in given if word not in wanted}
    changed = [(written[_bare(word)], word) for word in wanted if _bare(word) in written]
    return not any(_marks_count(typed_word, word, key, prompt) for typed_word, word in changed)


def _may_test_spelling(key: str, prompt: Prompt) -> bool:
    wanted = words_in(key)
    cues = words_in(" ".join(map("".join, _CUE.findall(prompt.requirements.text))))
    is_cued = any(cue[:3] == word[:3] for cue in cues for word in wanted)
    # A small word such as "their", or "dog's" alone, is hardly asked for any other reason.
    is_grammar = set(wanted) <= prompt.language.words("small") or re.fullmatch(r"[a-z]+('s|s')", key)
    return bool(is_cued or is_grammar or prompt.wants("spelling", "grammar", "code"))


def _hyphen_counts(typed: str, key: str, language: Language) -> bool:
    if _may_be_a_name_in_code(key, language):
        return f" {key.replace('-', ' ')} " not in f" {' '.join(words_in(typed))} "
    return _is_parted(typed, fold(key), language) or _is_parted(fold(key), typed, language)


def _may_be_a_name_in_code(key: str, language: Language) -> bool:
    """As `font-size` may be. "Non-metal" and "warm-blooded" are built as only prose is."""
    if language.word_list != "en" or not re.fullmatch(r"[a-z]{3,}(-[a-z]+)+(?<!ed)", key):
        return False
    return key.partition("-")[0] not in language.words("prefixes")


def _is_parted(text: str, other: str, language: Language) -> bool:
    """Whether a short prefix stands apart in one text, and makes a word of its own in the other: re-sign, resign."""
    joined = ["".join(parts) for parts in re.findall(r"\b([a-z]{2})[- ](?=([a-z]+))", text)]
    new_words = set(words_in(other)).difference(words_in(text))
    return any(are_forms(word, new, language) and is_word(word, language) for word in joined for new in new_words)


def _bare(word: str) -> str:
    return fold(word).replace("'", "")


def _marks_count(typed: str, wanted: str, key: str, prompt: Prompt) -> bool:
    """For two words that differ only in accents and apostrophes."""
    if typed in _WORD.findall(prompt.requirements.text.lower()):
        return True
    if fold(typed) != fold(wanted):
        return is_everyday(_bare(wanted), prompt.language)
    return accent_makes_another_word(typed, wanted, prompt.language, is_a_name=wanted not in key)
