"""What a learner asks of the tutor besides a mark or a hint, as far as plain rules can tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..courses.course import Topic
from .intent import is_puzzled, plain_words
from .language import Language, known_codes, load_language

WishKind: TypeAlias = Literal["topics", "go_back", "practise", "dispute", "who"]

_LONGEST_WISH_CHARS = 300
_AFTERWORD = "(?: (?:please|pls|now|instead|next|first|again|por favor|stp))*"


@dataclass(frozen=True)
class Wish:
    kind: WishKind
    # With `topics`: the id of the one chosen. Without one, they want to see the list.
    topic: str | None = None


def read_wish(text: str, topics: Sequence[Topic], language: str, *, is_choosing: bool = False) -> Wish | None:
    """`topics` are in the order in which they are numbered. `is_choosing`: a title alone will do."""
    if len(text) > _LONGEST_WISH_CHARS:
        return None
    for known in _languages(language):
        plain = plain_words(text, known)
        if known.has("dispute", plain):
            return Wish("dispute")
        request = _without(known, "wanting", _without(known, "opener", plain))
        request = re.sub(f"{_AFTERWORD}$", "", request)
        if chosen := _chosen(request, topics, known, is_choosing=is_choosing):
            return Wish("topics", chosen.id)
        kinds: tuple[WishKind, ...] = ("topics", "go_back", "practise", "who")
        for kind in kinds:
            if known.is_just(kind, request):
                return Wish(kind)
    return None


def is_real_question(text: str, language: str) -> bool:
    """Whether it opens as a question does, and asks for more than the way into the open problem."""
    if is_puzzled(text, language):
        return False
    for known in _languages(language):
        asked = _without(known, "opener", plain_words(text, known))
        if known.is_just("way_in", asked):
            return False
        if known.pattern("asking", "%s(?: |$)").match(asked):
            return True
    return False


def _languages(first: str) -> list[Language]:
    """Learners ask in their own language, whatever the course's."""
    return list(dict.fromkeys(map(load_language, (first, *known_codes()))))


def _without(language: Language, opening: str, plain: str) -> str:
    return language.pattern(opening, "^(?:%s )+").sub("", plain)


def _chosen(request: str, topics: Sequence[Topic], language: Language, *, is_choosing: bool) -> Topic | None:
    name = _without(language, "topic", _without(language, "choose", request).removeprefix("the "))
    if name == request and not is_choosing:
        return None
    is_numbered = name.isdecimal() and language.has("topic", request)
    if is_numbered and 1 <= int(name) <= len(topics):
        return topics[int(name) - 1]
    if name.isdecimal() or not name:
        return None
    titles = [(plain_words(topic.title, language), topic) for topic in topics]
    whole = [topic for title, topic in titles if title == name]
    # "Adding" for "Adding fractions", where it fits no other.
    in_part = [topic for title, topic in titles if len(name) > 3 and f" {name} " in f" {title} "]
    matching = whole or in_part
    return matching[0] if len(matching) == 1 else None
