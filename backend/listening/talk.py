"""Telling talk, such as a plea or a thank-you, from what may be an answer. English is understood in every course."""

import re
from functools import lru_cache

from ..languages.language import LETTER, Language, fold, known_codes, load_language, without_dots
from .meaning import Kind

LOOKED_AT_CHARS = 2000
_LONGEST_BARE_GUESS_WORDS = 3
_WORD = re.compile(f"(?:{LETTER}|')+")


def plain_words(text: str, language: Language) -> str:
    """Its words, with one space between each two. A mistyped command, such as "sikp", is put right."""
    return _plain_words(text[:LOOKED_AT_CHARS], language)


@lru_cache(maxsize=64)  # Reading one message asks about twenty times.
def _plain_words(text: str, language: Language) -> str:
    plain = " ".join(_WORD.findall(without_dots(fold(text)).replace("’", "'")))
    squeezed = re.sub(r"(.)\1+", r"\1", plain)
    for command in language.words("commands"):
        is_jumbled = sorted(plain) == sorted(command) and plain[0] == command[0]
        if is_jumbled or squeezed == command:
            return command
    return plain


def is_made_of(plain: str, language: Language, *names: str) -> bool:
    """Whether it has nothing but phrases with these names."""
    position = 0
    while position < len(plain):
        matches = [language.pattern(name, "%s(?: |$)").match(plain, position) for name in names]
        end = max((match.end() for match in matches if match), default=position)
        if end == position:
            return False
        position = end
    return True


def kind_of_talk(text: str, language: Language) -> Kind | None:
    """None unless the text, which may be part of a message, is a plea, a claim or small talk."""
    plain = plain_words(text, language)
    if not plain:
        return Kind.PUZZLED
    for kind in (Kind.LEAVING, Kind.DISCOURAGED, Kind.PUZZLED):
        if language.is_just(kind, plain):
            return kind
    if language.has("declining", plain) or is_made_of(plain, language, "filler", "courtesy"):
        return Kind.EAGER if is_made_of(plain, language, "eager") else Kind.SMALL_TALK
    if language.has("give_up", plain):
        return Kind.GIVE_UP
    if language.has("another", plain):
        return Kind.SKIP
    if language.has("help", plain):
        return _kind_of_plea(plain, language)
    return Kind.CLAIM if language.has("claim", plain) else None


def without_doubt(text: str, language: Language) -> str:
    """The answer in "I think it's 3/4 but I'm not sure". Any other text comes back as it is, such as a plea."""
    folded = fold(text[:LOOKED_AT_CHARS]).replace("’", "'")
    but = language.phrase("but")
    after_a_guess = language.pattern("doubt", rf"(?<![ ,.;?(-])[ ,.;?(-]++(?P<but>{but},? )?%s[ .!?)]*$")
    before_a_guess = language.pattern("doubt", rf"\s*%s(?:[ ,.;-]+(?P<but>{but}),?|[,.;:]+| -) ")
    if found := after_a_guess.search(folded):
        rest = text[: found.start()]
    elif found := before_a_guess.match(folded):
        rest = text[found.end() :]
    else:
        return text
    if len(text) > LOOKED_AT_CHARS or kind_of_talk(rest, language):
        return text
    plain = plain_words(rest, language)
    answer = language.without_opening("lead_in", plain)
    if found["but"] and (language.is_just("yes", answer) or language.is_just("no", answer)):
        return rest
    # "I tried, but I don't know" and "honestly, I'm not sure" offer nothing.
    if language.opens_with("remark", answer) or language.is_just("before_doubt", answer):
        return text
    is_brief = len(answer.split()) <= _LONGEST_BARE_GUESS_WORDS
    is_set_off = found["but"] or found[0].strip()[0] in ",.;?(-" or found.start() == 0
    return rest if answer != plain or (is_brief and (is_set_off or plain[-1].isdigit())) else text


def _kind_of_plea(plain: str, language: Language) -> Kind:
    if language.has("explain", plain):
        return Kind.EXPLAIN
    is_lost = language.has("dont_know", plain) and not language.has("hint", plain)
    return Kind.DONT_KNOW if is_lost else Kind.HINT


@lru_cache(maxsize=256)
def is_talk_in_any_language(text: str) -> bool:
    """Learners plead and give thanks in their own language, whatever the course's."""
    return any(kind_of_talk(text, load_language(code)) for code in known_codes())


def answers_nothing(text: str, question: str = "", language: str = "en") -> bool:
    """Whether it is filler or a bare claim to understand. Never so for a question that "yo" or "HI" could answer."""
    known = load_language(language)
    if not text.strip():
        return True
    if any(known.pattern(name, section="asks").search(fold(question)) for name in ("translation", "symbol")):
        return False
    plain = plain_words(text, known)
    if plain not in ("", "k") and is_made_of(plain, known, "filler"):
        return True
    left = " ".join(known.pattern("claim").sub("", plain).split())
    return left != plain and is_made_of(left, known, "filler", "courtesy", "after_a_claim")
