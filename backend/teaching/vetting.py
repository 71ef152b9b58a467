"""Checking the problems that a model has written, before anyone is marked by them."""

from collections.abc import Sequence
from dataclasses import replace

from ..courses.topics import Problem, pose
from ..courses.validation import check_problem
from ..errors import StudyMateError
from ..languages.language import words_in
from ..llm.models import Model, ModelFailed, Shape
from ..marking.checking import Outcome, check
from ..marking.giving_away import gives_away, states_key
from ..storage.materials import WrittenProblem
from .material import as_problem

_SHORTEST_TELLING_WORD = 4
_SHARE_THAT_RETELLS = 0.6

_SOLVE = """\
Solve each problem carefully, by yourself. Where there is a `source`, go by it.
- number: the problem's.
- working: first, work it out in a few lines.
- answer: only the final answer, as briefly as a pupil would type it: a number, an expression, a term or a choice's \
letter. An empty string if the problem is ambiguous, or has more than one right answer."""


class _Solution(Shape):
    number: int
    working: str = ""
    answer: str


class _Solutions(Shape):
    solutions: list[_Solution]


async def vetted(
    written: Sequence[WrittenProblem], model: Model, *, language: str, source: str, seconds: float
) -> list[WrittenProblem]:
    """Those that are sound, less any hint that gives the answer away. A key needs a second opinion that agrees."""
    sound = [_with_safe_hint(each, language) for each in written if _is_sound(as_problem(each), language)]
    keyed = [each for each in sound if each.answers]
    if not keyed:
        return sound
    problems = [{"number": number, "text": pose(as_problem(each))} for number, each in enumerate(keyed)]
    data = {"problems": problems, "source": source} if source else {"problems": problems}
    try:
        solutions = (await model.ask(_SOLVE, data, _Solutions, seconds=seconds)).solutions
    except ModelFailed:
        solutions = []
    answers = {solution.number: solution.answer for solution in solutions}
    agreed = [
        each for number, each in enumerate(keyed) if _is_right(as_problem(each), answers.get(number, ""), language)
    ]
    return [each for each in sound if not each.answers or each in agreed]


def _is_sound(problem: Problem, language: str) -> bool:
    try:
        check_problem(problem)
    except StudyMateError:
        return False
    if not problem.answers:
        return bool(problem.reference) and not problem.choices and not _prompt_tells(problem)
    return all(_is_right(problem, key, language) for key in problem.answers) and not _prompt_tells(problem)


def _prompt_tells(problem: Problem) -> bool:
    """Whether the question's own words hold its answer. Its choices are meant to."""
    answers = problem.answers or (problem.reference,)
    return states_key(problem.prompt, Problem(problem.id, "", answers))


def _is_right(problem: Problem, text: str, language: str) -> bool:
    return check(problem, text, language).outcome is Outcome.RIGHT


def _with_safe_hint(written: WrittenProblem, language: str) -> WrittenProblem:
    is_telling = gives_away(written.hint, as_problem(written), language) or _retells_reference(written)
    return replace(written, hint="") if is_telling else written


def _retells_reference(written: WrittenProblem) -> bool:
    """Whether the hint has most of the words that the reference adds to the prompt."""
    prompt, reference, hint = (set(words_in(text)) for text in (written.prompt, written.reference, written.hint))
    telling = {word for word in reference - prompt if len(word) >= _SHORTEST_TELLING_WORD}
    return bool(telling) and len(telling & hint) >= _SHARE_THAT_RETELLS * len(telling)
