"""Taking off what stands round an answer: "I think it's …, because …"."""

import re

from ..languages.language import WORD_END, WORD_START, Language, fold

_NOT_A_FACTORIAL = r"(?<!\b[a-z])(?<!\d[a-z])(?<!\))(?<!\b[a-z]!)!"
_TRAILING_MARKS = re.compile(rf"(?:[ .,?।]|{_NOT_A_FACTORIAL}|:\)|[\U0001f300-\U0001faff])++$")
_MOST_PHRASES = 8


def _without_marks(text: str) -> str:
    return _TRAILING_MARKS.sub("", text).lstrip("¡¿ ").strip("\"'` ")


def trim(text: str, language: Language) -> str:
    """Without lead-ins, tails and closing punctuation."""
    return _without_marks(without_phrases(text, language))


def without_phrases(text: str, language: Language) -> str:
    """Without lead-ins and tails, but never down to nothing."""
    lead_in = language.pattern("lead_in", f"[¡¿]?(?:%s{WORD_END}[ ,:.!]*(?:- |= ?)?|= ?)")
    tail = language.pattern("tail", "[ ,]%s[ .,!?।]*$")
    for _ in range(_MOST_PHRASES):
        found = lead_in.match(fold(text))
        if not found or not _without_marks(text[found.end() :]):
            break
        if re.match(r"\.\d", text[found.end() - 1 :]):  # The point of ".5".
            text = text[found.end() - 1 :]
            break
        text = text[found.end() :]
    for _ in range(_MOST_PHRASES):
        found = tail.search(fold(text)) or tail.search(fold(_without_marks(text)))
        if not found:
            break
        text = text[: found.start()].rstrip(", ")
    return text


def spellings_of(text: str, language: Language) -> list[str]:
    """The message with less and less round its answer. The whole comes first, since a lead-in may belong to it."""
    return list(dict.fromkeys([_without_marks(text) or text, trim(text, language)]))


def split_reason(text: str, language: Language) -> tuple[str, str]:
    """What is claimed, and the reason that is given for it after "because"."""
    because = language.pattern("because", f"(?<=\\S),? \\(?{WORD_START}%s ").search(fold(text))
    return (text[: because.start()], text[because.end() :]) if because else (text, "")


def is_hedged(text: str, language: Language) -> bool:
    return language.has("or", text) or language.has("negation", text)
