"""Telling a grammar exercise, where an ending or a small word is the very thing that is asked."""

import re

from rapidfuzz.distance import Prefix

from ..languages.language import LETTER, Language, words_in
from ._prompt import Prompt
from ._spelling import are_forms

_GAP = r"(?:_{2,}|\.{3,})"
_CUE = re.compile(rf"(?<=[_.]{{2}}) ?\(([^()]{{1,40}})\)|\(([^()]{{1,40}})\) ?{_GAP}")
_SHORTEST_STEM = 3
_LONGEST_ENDING = 2


def gives_the_word_to_inflect(key: str, prompt: Prompt) -> bool:
    """Whether the prompt has another form of the key in brackets, as in "Yesterday I ___ (play)"."""
    language, wanted = prompt.language, words_in(key)
    for cue in _CUE.finditer(prompt.requirements.text):
        words = set(words_in(cue[1] or cue[2])) - language.words("prepositions")
        if words and all(any(_is_inflected(word, other, language) for other in wanted) for word in words):
            return True
    return False


def _is_inflected(cue: str, word: str, language: Language) -> bool:
    stem = max(_SHORTEST_STEM, len(cue) - _LONGEST_ENDING)
    return Prefix.similarity(cue, word) >= stem or are_forms(cue, word, language)


def may_test_grammar(key: str, prompt: Prompt) -> bool:
    """Whether the prompt asks about grammar, or the key is only a small word, such as "their"."""
    return prompt.wants("grammar") or set(words_in(key)) <= prompt.language.words("small")


def has_word_for_word(typed: str, key: str) -> bool:
    """Whether the text holds the key's very words. Accents count; capitals and punctuation do not."""
    given, wanted = (" ".join(re.findall(f"{LETTER}+", text.lower())) for text in (typed, key))
    return f" {wanted} " in f" {given} "
