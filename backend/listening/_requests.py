"""Finding a request in a message: for another topic, more practice, or a second look at a mark."""

from collections.abc import Sequence

from ..courses.topics import Topic
from ..languages.language import Language, fold
from .meaning import REQUESTS, Kind, Meaning
from .talk import plain_words

_LONGEST_REQUEST_CHARS = 300


def find_request(
    text: str, language: Language, topics: Sequence[Topic], *, is_choosing: bool, question: str
) -> Meaning | None:
    if len(text) > _LONGEST_REQUEST_CHARS:
        return None
    if is_choosing and (number := _number_picked(text, language)):
        return _by_number(number, topics)
    plain = plain_words(text, language)
    if language.has("dispute", plain) or _is_protest(plain, question, language):
        return Meaning(Kind.DISPUTE)
    request = language.without_opening("wanting", language.without_opening("opener", plain))
    request = language.pattern("afterword", "(?: %s)*$").sub("", request)
    if chosen := _chosen(request, topics, language, is_choosing=is_choosing):
        return chosen
    return next((Meaning(kind) for kind in REQUESTS if language.is_just(kind, request)), None)


def _number_picked(text: str, language: Language) -> str | None:
    """As in "4" or "can i do number 4 please". Signs are kept, since "-4" and "4%" are answers."""
    before = "|".join(language.phrase(name) for name in ("opener", "wanting", "choose"))
    shape = rf"(?:(?:{before}),? )*(?:%s ?)?(?P<number>\d+)\)?(?:,? {language.phrase('afterword')})*[.!?]?"
    picked = language.pattern("number", shape).fullmatch(" ".join(fold(text).split()))
    return picked["number"] if picked else None


def _chosen(request: str, topics: Sequence[Topic], language: Language, *, is_choosing: bool) -> Meaning | None:
    wish = language.pattern("after_a_title", " %s$").sub("", language.without_opening("choose", request))
    title = language.without_opening("before_a_title", wish)
    name = language.without_opening("topic", title)
    if wish == request and name == title and not is_choosing:
        return None
    if name.isdecimal() and language.has("topic", request):
        return _by_number(name, topics)
    if name.isdecimal() or not name:
        return None
    titles = [(plain_words(topic.title, language), topic) for topic in topics]
    whole = [topic for title, topic in titles if title == name]
    # "Adding" for "Adding fractions", where it fits no other.
    in_part = [topic for title, topic in titles if len(name) > 3 and f" {name} " in f" {title} "]
    matching = whole or in_part or [topic for title, topic in titles if _is_reworded(name, title, language)]
    return Meaning(Kind.TOPICS, matching[0].id, is_choice=is_choosing) if len(matching) == 1 else None


def _is_reworded(name: str, title: str, language: Language) -> bool:
    """As "solving equations" is of "Solve Linear Equations". One such word alone may be a way to do the problem."""
    words = [word for word in name.split() if word.isdecimal() or len(word) > 2]
    words = [word for word in words if not language.is_just("before_a_title", word)]
    return len(words) > 1 and all(any(_share_a_stem(word, other) for other in title.split()) for word in words)


def _share_a_stem(one: str, other: str) -> bool:
    stem = max(3, min(len(one), len(other)) - 1)
    return one[:stem] == other[:stem]


def _by_number(figures: str, topics: Sequence[Topic]) -> Meaning | None:
    number = int(figures)
    return Meaning(Kind.TOPICS, topics[number - 1].id, is_choice=True) if 1 <= number <= len(topics) else None


def _is_protest(plain: str, question: str, language: Language) -> bool:
    """Whether it is only "that's not fair" or the like. Where the question asks for a verdict, that is an answer."""
    if language.pattern("verdict", section="asks").search(fold(question)):
        return False
    return bool(language.pattern("protest", f"(?:{language.phrase('opener')} )*%s").fullmatch(plain))
