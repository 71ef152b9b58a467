"""What a tutor's messages have asked of the learner, as far as plain rules can tell."""

import re
from collections.abc import Sequence

from ..languages.language import Language
from .talk import plain_words

_SENTENCE_END = re.compile(r"(?<=[.!?:;)])\s+|\n")
_BLANK = re.compile(r"__|\[blank\]")


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text.strip())


def sets_a_task(message: str, language: Language) -> bool:
    """Whether it asks a question, leaves a gap, or tells the learner to do something."""
    if "?" in message or _BLANK.search(message):
        return True
    clauses = (clause for sentence in sentences(message) for clause in sentence.split(", "))
    openings = (language.without_opening("before_a_task", plain_words(clause, language)) for clause in clauses)
    return any(language.opens_with("task", opening) for opening in openings)


def is_a_check(message: str, language: Language) -> bool:
    """Whether its last question only asks how the learner is doing, as "Does that make sense?" does."""
    questions = [sentence for sentence in sentences(message) if "?" in sentence]
    return bool(questions) and language.has("checking_in", plain_words(questions[-1], language))


def open_task(tutors_messages: Sequence[str], language: Language) -> str | None:
    """The latest message that sets a task. A hint leaves it open, and praise for an answer closes it."""
    for message in reversed(tutors_messages):
        if sets_a_task(message, language):
            return message
        if language.opens_with("praise", plain_words(message, language)):
            return None
    return None
