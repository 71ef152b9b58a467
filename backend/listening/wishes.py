"""What a learner asks of the tutor besides a mark or a hint, as far as plain rules can tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..courses.course import Topic
from ..languages.language import Language, fold, known_codes, load_language
from .intent import is_puzzled, plain_words

WishKind: TypeAlias = Literal["topics", "go_back", "practise", "dispute", "who"]

_LONGEST_WISH_CHARS = 300
_LONE_NUMBER = re.compile(r"\s*(\d+)[.)]?\s*")
_AFTERWORD = "(?: (?:please|pls|now|instead|next|first|again|por favor|stp))*"


@dataclass(frozen=True)
class Wish:
    kind: WishKind
    # With `topics`: the id of the one chosen. Without one, they want to see the list.
    topic: str | None = None


def read_wish(
    text: str, topics: Sequence[Topic], language: str, *, is_choosing: bool = False, question: str = ""
) -> Wish | None:
    """`topics` are in the order in which they are numbered, and `question` is the open problem's.

    `is_choosing`: they have just been shown the list, so a title or a number alone will do.
    """
    if len(text) > _LONGEST_WISH_CHARS:
        return None
    if is_choosing and (number := _LONE_NUMBER.fullmatch(text)):
        return _by_number(number[1], topics)
    for known in _languages(language):
        plain = plain_words(text, known)
        if known.has("dispute", plain) or _is_protest(plain, question, known):
            return Wish("dispute")
        request = _without(known, "wanting", _without(known, "opener", plain))
        request = re.sub(f"{_AFTERWORD}$", "", request)
        if chosen := _chosen(request, topics, known, is_choosing=is_choosing):
            return chosen
        kinds: tuple[WishKind, ...] = ("topics", "go_back", "practise", "who")
        for kind in kinds:
            if known.is_just(kind, request):
                return Wish(kind)
    return None


def is_real_question(text: str, language: str) -> bool:
    """Whether it opens as a question does, and asks for more than the way into the open problem."""
    if is_puzzled(text, language):
        return False
    has_question_mark = "?" in text
    for known in _languages(language):
        asked = _without(known, "opener", plain_words(text, known))
        if known.is_just("way_in", asked):
            return False
        if not has_question_mark and _opens_with(known, "echoing", asked):
            return False
        if _opens_with(known, "asking", asked):
            return True
        if has_question_mark and _opens_with(known, "checking", asked) and not _goes_on(text, asked, known):
            return True
    return False


def asks_to_go_on(text: str, language: str) -> bool:
    """In so many words, and with no others."""
    return any(known.is_just("going_on", plain_words(text, known)) for known in _languages(language))


def is_upset(text: str, language: str) -> bool:
    return any(known.is_just("upset", plain_words(text, known)) for known in _languages(language))


def _opens_with(language: Language, opening: str, plain: str) -> bool:
    return bool(language.pattern(opening, "%s(?: |$)").match(plain))


def _goes_on(text: str, asked: str, language: Language) -> bool:
    """Whether a step leads on to a result, as in "you double it, so 5?"."""
    return ", " in text or "=" in text or any(language.has(name, asked) for name in ("so", "and", "concludes"))


def _languages(first: str) -> list[Language]:
    """Learners ask in their own language, whatever the course's."""
    return list(dict.fromkeys(map(load_language, (first, *known_codes()))))


def _without(language: Language, opening: str, plain: str) -> str:
    return language.pattern(opening, "^(?:%s )+").sub("", plain)


def _chosen(request: str, topics: Sequence[Topic], language: Language, *, is_choosing: bool) -> Wish | None:
    name = _without(language, "topic", _without(language, "choose", request).removeprefix("the "))
    if name == request and not is_choosing:
        return None
    if name.isdecimal() and language.has("topic", request):
        return _by_number(name, topics)
    if name.isdecimal() or not name:
        return None
    titles = [(plain_words(topic.title, language), topic) for topic in topics]
    whole = [topic for title, topic in titles if title == name]
    # "Adding" for "Adding fractions", where it fits no other.
    in_part = [topic for title, topic in titles if len(name) > 3 and f" {name} " in f" {title} "]
    matching = whole or in_part
    return Wish("topics", matching[0].id) if len(matching) == 1 else None


def _by_number(figures: str, topics: Sequence[Topic]) -> Wish | None:
    number = int(figures)
    return Wish("topics", topics[number - 1].id) if 1 <= number <= len(topics) else None


def _is_protest(plain: str, question: str, language: Language) -> bool:
    """Asked whether a game is fair, "it's not fair" is an answer."""
    if language.pattern("verdict", section="asks").search(fold(question)):
        return False
    return bool(language.pattern("protest", f"(?:{language.phrase('opener')} )*%s").fullmatch(plain))
