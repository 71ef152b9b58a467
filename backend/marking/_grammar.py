"""When an ending, an accent or an apostrophe is the very thing that is asked."""

import re

from ..languages.language import LETTER, fold, words_in
from ._prompt import Prompt
from ._spelling import accent_makes_another_word, is_everyday

_WORD = re.compile(f"(?:{LETTER}|')+")
# A gap with its word in brackets, as in "Yesterday I ___ (play)".
_CUE = re.compile(r"[_.]{2} ?\(([^()/]{1,40})\)|\(([^()]{1,40})\) ?[_.]{2}")


def is_close_enough(typed: str, key: str, prompt: Prompt) -> bool:
    """For words that are the key's but for their spelling: whether that can be forgiven."""
    given, wanted = _WORD.findall(typed.lower()), _WORD.findall(key.lower())
    if _may_test_spelling(key, prompt):
        return f" {' '.join(wanted)} " in f" {' '.join(given)} " or given == list(key.lower())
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


def _bare(word: str) -> str:
    return fold(word).replace("'", "")


def _marks_count(typed: str, wanted: str, key: str, prompt: Prompt) -> bool:
    """For two words that differ only in accents and apostrophes."""
    if typed in _WORD.findall(prompt.requirements.text.lower()):
        return True
    if fold(typed) != fold(wanted):
        return is_everyday(_bare(wanted), prompt.language)
    return accent_makes_another_word(typed, wanted, prompt.language, is_a_name=wanted not in key)
