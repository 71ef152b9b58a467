"""What a learner's message is doing, as far as plain rules can tell. English is understood in every course."""

import re
from enum import Enum, auto
from functools import lru_cache

from ..languages.language import LETTER, Language, fold, known_codes, load_language, without_dots


class Intent(Enum):
    CLAIM = auto()
    HELP = auto()
    SMALL_TALK = auto()
    OTHER = auto()


_LOOKED_AT_CHARS = 2000
_WORD = re.compile(f"(?:{LETTER}|')+")


def plain_words(text: str, language: Language) -> str:
    """Its words, with one space between each two."""
    plain = " ".join(_WORD.findall(without_dots(fold(text[:_LOOKED_AT_CHARS])).replace("’", "'")))
    squeezed = re.sub(r"(.)\1+", r"\1", plain)
    for command in language.words("commands"):
        is_jumbled = sorted(plain) == sorted(command) and plain[0] == command[0]
        if is_jumbled or squeezed == command:
            return command
    return plain


def _is_made_of(plain: str, language: Language, *names: str) -> bool:
    """Whether it has nothing but phrases with these names."""
    position = 0
    while position < len(plain):
        matches = [language.pattern(name, "%s(?: |$)").match(plain, position) for name in names]
        end = max((match.end() for match in matches if match), default=position)
        if end == position:
            return False
        position = end
    return True


def read_intent(text: str, language: str = "en") -> Intent:
    return intent_in(text, load_language(language))


def intent_in(text: str, language: Language) -> Intent:
    plain = plain_words(text, language)
    is_aside = any(language.is_just(name, plain) for name in ("puzzled", "leaving", "discouraged"))
    if is_aside or language.has("declining", plain) or _is_made_of(plain, language, "filler", "courtesy"):
        return Intent.SMALL_TALK
    if language.has("help", plain) or language.has("another", plain):
        return Intent.HELP
    return Intent.CLAIM if language.has("claim", plain) else Intent.OTHER


@lru_cache(maxsize=256)
def is_talk_in_any_language(text: str) -> bool:
    """Learners plead and give thanks in their own language, whatever the course's."""
    return any(read_intent(text, code) is not Intent.OTHER for code in known_codes())


def _is_just(name: str, text: str, code: str) -> bool:
    language = load_language(code)
    return language.is_just(name, plain_words(text, language))


def wants_another(text: str, language: str = "en") -> bool:
    known = load_language(language)
    return known.has("another", plain_words(text, known))


def asks_for_a_hint(text: str, language: str = "en") -> bool:
    known = load_language(language)
    return read_intent(text, language) is Intent.HELP and known.has("hint", plain_words(text, known))


def is_eager(text: str, language: str = "en") -> bool:
    known = load_language(language)
    plain = plain_words(text, known)
    return bool(plain) and _is_made_of(plain, known, "eager")


def is_puzzled(text: str, language: str = "en") -> bool:
    return not _WORD.search(text[:_LOOKED_AT_CHARS]) or _is_just("puzzled", text, language)


def is_leaving(text: str, language: str = "en") -> bool:
    return _is_just("leaving", text, language)


def is_discouraged(text: str, language: str = "en") -> bool:
    return _is_just("discouraged", text, language)


def answers_nothing(text: str, question: str = "", language: str = "en") -> bool:
    """Filler, or a bare claim to understand, unless the question is one that "yo" or "HI" could answer."""
    known = load_language(language)
    if not text.strip():
        return True
    if any(known.pattern(name, section="asks").search(fold(question)) for name in ("translation", "symbol")):
        return False
    plain = plain_words(text, known)
    if plain not in ("", "k") and _is_made_of(plain, known, "filler"):
        return True
    left = " ".join(known.pattern("claim").sub("", plain).split())
    return left != plain and _is_made_of(left, known, "filler", "courtesy", "after_a_claim")


def is_ready_to_go_on(text: str, language: str = "en") -> bool:
    """What passes a topic that is only read."""
    if _is_just("has_read", text, language) or is_eager(text, language) or wants_another(text, language):
        return True
    return read_intent(text, language) is Intent.CLAIM
