"""Reading a message into its `Meaning`, by rules alone."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..courses.topics import Problem, Topic
from ..languages.language import Language, known_codes, load_language
from ._requests import find_request
from .meaning import PLEAS, REQUESTS, Kind, Meaning
from .questions import is_real_question
from .talk import LOOKED_AT_CHARS, answers_nothing, is_made_of, kind_of_talk, plain_words, without_doubt
from .tasks import is_a_check, sentences

_LONGEST_BARE_PLEA_WORDS = 6
_WORKING = re.compile(r"\d|[=<>]|```")
_ONLY_MATHS = re.compile(r"[^\w]*\d[\d\W]*")


def read_meaning(
    text: str, language: str, problem: Problem | None, *, topics: Sequence[Topic] = (), is_choosing: bool = False
) -> Meaning:
    """What rules make of a message, where `problem` is the open one and `language` the course's.

    `topics` are in the order in which they are numbered. `is_choosing` says that the learner has just been shown them,
    so that a title or a number alone chooses one.
    """
    start = text[:LOOKED_AT_CHARS]
    if problem and not is_choosing and _ONLY_MATHS.fullmatch(start):
        return Meaning(Kind.ANSWER)
    # Learners ask in their own language, whatever the course's.
    languages = list(dict.fromkeys(map(load_language, (language, *known_codes()))))
    own, question = languages[0], problem.prompt if problem else ""
    requests = (find_request(text, each, topics, is_choosing=is_choosing, question=question) for each in languages)
    talk, plain = kind_of_talk(text, own), plain_words(text, own)
    meaning = next(filter(None, requests), None) or Meaning(_kind(text, talk, languages, problem))
    is_eager = bool(plain) and is_made_of(plain, own, "eager")
    return replace(
        meaning,
        is_command=_is_command(plain, meaning.kind, own),
        is_empty=answers_nothing(text, language=language),
        is_ready=is_eager or talk in (Kind.SKIP, Kind.CLAIM) or own.is_just("has_read", plain),
        asks_to_go_on=_is_just("going_on", text, languages),
    )


def _kind(text: str, talk: Kind | None, languages: Sequence[Language], problem: Problem | None) -> Kind:
    own, start = languages[0], text[:LOOKED_AT_CHARS]
    if talk is not Kind.PUZZLED and is_real_question(text, languages, problem):
        return Kind.QUESTION
    if _is_just("upset", text, languages):
        return Kind.UPSET
    if any(without_doubt(text, language) != text for language in languages):
        return Kind.ANSWER
    has_working = bool(_WORKING.search(start))
    # "Leaves help the plant" speaks of the subject, where a plea speaks of the learner or to the tutor.
    is_statement = len(start.split()) > _LONGEST_BARE_PLEA_WORDS and "?" not in start and not own.has("personal", start)
    if problem and is_statement:
        return Kind.ANSWER
    if talk and (talk in (*PLEAS, Kind.CLAIM) or not has_working):
        return talk
    if own.has("offering", start) or (problem and has_working):
        return Kind.ANSWER
    if problem and (reply := _reply_to_a_check(start, problem, own)):
        return reply
    if _may_ask(start, own, is_replying=problem is not None):
        return Kind.UNSURE
    if problem:
        return Kind.ANSWER
    return Kind.CONFIDENT if own.has("absolute", start) else Kind.UNCLEAR


def _reply_to_a_check(text: str, problem: Problem, language: Language) -> Kind | None:
    """A bare yes or no to "Do you recall…?" says how the learner is doing, and answers nothing."""
    if problem.answers or not is_a_check(problem.prompt, language):
        return None
    plain = plain_words(text, language)
    if is_made_of(plain, language, "no", "filler", "courtesy"):
        return Kind.HINT
    return Kind.SMALL_TALK if is_made_of(plain, language, "yes", "agreeing", "filler", "courtesy") else None


def _may_ask(text: str, language: Language, *, is_replying: bool) -> bool:
    """Whether it could be a question. A reply that only ends in doubt, as "subtract, right?" does, is an answer."""
    if not is_replying:
        return text.rstrip().endswith("?") and len(text.split()) > 2
    last_sentence = plain_words(sentences(text)[-1], language)
    asked = language.without_opening("opener", last_sentence)
    if language.opens_with("guessing", asked):
        return False
    if language.has("about_words", asked):
        return True
    return "?" in text and (language.has("question_word", asked) or language.opens_with("confirming", last_sentence))


def _is_command(plain: str, kind: Kind, language: Language) -> bool:
    # A dispute is found anywhere in a message. Any other request is the whole of one.
    if kind in REQUESTS:
        return kind is not Kind.DISPUTE
    word = language.pattern("afterword", "(?: %s)*$").sub("", plain)
    return " " not in word and (kind in (Kind.SKIP, Kind.EAGER) or language.is_just("hint", word))


def _is_just(name: str, text: str, languages: Sequence[Language]) -> bool:
    return any(language.is_just(name, plain_words(text, language)) for language in languages)
