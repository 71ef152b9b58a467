"""Telling a learner's real question from a plea, a shy answer, or the tutor's own question sent back."""

from collections.abc import Sequence

from ..courses.topics import Problem, pose
from ..languages.language import Language
from ..maths.text import comparable
from .talk import plain_words

_LOOKED_AT_CHARS = 8000


def is_real_question(text: str, languages: Sequence[Language], problem: Problem | None) -> bool:
    """Whether it asks about the subject. The open problem may be quoted, or have a question for its answer."""
    if not _is_worded_as_a_question(text, languages):
        return False
    if problem is None:
        return True
    is_quoted = comparable(problem.prompt).rstrip("?") in comparable(text[:_LOOKED_AT_CHARS])
    if is_quoted or is_question_pasted(text, pose(problem)):
        return False
    return not any(_is_worded_as_a_question(answer, languages) for answer in problem.answers)


def _is_worded_as_a_question(text: str, languages: Sequence[Language]) -> bool:
    """Whether it opens as a question does, and asks for more than the way into the open problem."""
    has_question_mark = "?" in text
    for language in languages:
        asked = language.without_opening("opener", plain_words(text, language))
        if language.is_just("way_in", asked):
            return False
        if not has_question_mark and language.opens_with("echoing", asked):
            return False
        if language.opens_with("asking", asked):
            return True
        if has_question_mark and language.opens_with("checking", asked) and not _gives_a_result(text, asked, language):
            return True
    return False


def _gives_a_result(text: str, asked: str, language: Language) -> bool:
    """Whether a step leads on to a result, as in "you double it, so 5?"."""
    return ", " in text or "=" in text or any(language.has(name, asked) for name in ("so", "and", "concludes"))


def is_question_pasted(text: str, question: str) -> bool:
    """Whether a message is only the question again, with or without its heading or its choices."""
    lines = [comparable(line).rstrip("?") for line in question.splitlines()]
    repeats = {"".join(lines[:end]) for end in range(1, len(lines) + 1)} | {line for line in lines if len(line) > 20}
    return "".join(comparable(line).rstrip("?") for line in text.splitlines()) in repeats
