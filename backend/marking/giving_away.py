"""Whether some text gives a problem's answer away."""

import re

from ..courses.topics import Problem, by_letter, pose
from ..languages.language import LETTER, Language, fold, known_codes, load_language
from ..maths.text import as_typed, with_plain_dollars
from ._figures import in_figures
from ._spelling import is_everyday
from .checking import Outcome, check, has_exact_key

_NUMBER = re.compile(r"-?\d[\d.,]*(?:/\d+|%)?")
_WORD = re.compile(f"{LETTER}+")
_NAMED_LETTER = re.compile(r"(?<=[^.!?\s]\s)\(?([A-Z])(?!['’\w])")
_LONGEST_QUOTABLE_REFERENCE = 200


def states_key(text: str, problem: Problem) -> bool:
    """Anywhere but in the problem's own wording."""
    if problem.prompt:
        text = text.replace(pose(problem), " ").replace(problem.prompt, " ")
    rest = as_typed(text)
    return any(_pattern(as_typed(with_plain_dollars(answer))).search(rest) for answer in problem.answers)


def gives_away(reply: str, problem: Problem, language: str) -> bool:
    """For a model's words, which may give the answer in another form than the key's. It errs towards yes."""
    if states_key(reply, problem) or _quotes_reference(reply, problem):
        return True
    rest = reply.replace(pose(problem), " ").replace(problem.prompt, " ")
    if problem.choices:
        named = {by_letter(problem.choices).get(letter.lower()) for letter in _NAMED_LETTER.findall(rest)}
        if not named.isdisjoint(problem.answers):
            return True
    if has_exact_key(problem, language):
        candidates = _numbers_in(as_typed(rest), load_language(language))
    else:
        candidates = re.findall(r"\w{4,}", rest)
    return any(check(problem, each.rstrip(".,"), language).outcome is Outcome.RIGHT for each in set(candidates))


def _numbers_in(text: str, course_language: Language) -> list[str]:
    """In figures, or in any known language's words, since a model replies in the learner's own."""

    def if_foreign(word: re.Match[str]) -> str:
        # English "do" and "once" are numbers in Hindi and Spanish.
        is_native = len(word[0]) > 1 and is_everyday(fold(word[0]), course_language)
        return ";" if is_native else word[0]

    numbers = _NUMBER.findall(in_figures(text, course_language))
    foreign = _WORD.sub(if_foreign, _NUMBER.sub(";", text))
    for code in known_codes():
        numbers += _NUMBER.findall(in_figures(foreign, load_language(code)))
    return numbers


def _quotes_reference(reply: str, problem: Problem) -> bool:
    if not 0 < len(problem.reference) <= _LONGEST_QUOTABLE_REFERENCE:
        return False
    return bool(_pattern(as_typed(problem.reference)).search(as_typed(reply)))


def _pattern(key: str) -> re.Pattern[str]:
    """The key however it is spaced, but not inside a longer word or number."""
    key = key.rstrip(".") or key
    spaced = r"\s*".join(map(re.escape, key.replace(" ", "")))
    before = r"(?<![^\W\d])" if key[:1].isalpha() else r"(?<!\d)(?<!\d\.)"
    after = r"(?![^\W\d])" if key[-1:].isalpha() else r"(?!\.?\d)"
    return re.compile(before + spaced + after)
