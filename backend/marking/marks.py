"""`check_answer`: the rules' mark for one answer, with no database and no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..checks import check_text, invalid
from ..courses.reading import problem_from_mapping
from ..courses.topics import Problem
from ..courses.validation import LANGUAGE_CODE, check_problem
from .checking import Outcome, check


@dataclass(frozen=True, kw_only=True)
class Mark:
    # None when the learner should be asked about it.
    correct: bool | None
    # One plain sentence, which quotes neither the key nor the learner.
    reason: str
    # What the problem's `mistakes` say that this answer shows.
    misconception: str | None = None


def check_answer(problem: Mapping[str, Any] | Problem, text: str, language: str = "en") -> Mark:
    """Mark `text` as an answer to `problem`, by rules alone.

    `problem` is a dict in the course file's format, which needs no `id`, or one of a `Course`'s problems. `language` is
    the course's. Returns a `Mark`, whose `correct` is True, False, or None when the answer should be asked about.
    Raises `StudyMateError` for a problem that a course could not hold, and for a `text` or `language` that is not one.
    """
    if isinstance(problem, Problem):
        check_problem(problem)
    elif isinstance(problem, Mapping):
        problem = problem_from_mapping(problem)
    else:
        raise invalid("problem", f"must be a dict, not {type(problem).__name__}")
    if not isinstance(language, str) or not LANGUAGE_CODE.fullmatch(language):
        raise invalid("language", "must be a code such as en, es or pt-BR")
    checked = check(problem, check_text(text, "text"), language)
    correct = {Outcome.RIGHT: True, Outcome.WRONG: False}.get(checked.outcome)
    return Mark(correct=correct, reason=checked.reason, misconception=checked.misconception)
