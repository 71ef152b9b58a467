"""Whether some text gives a problem's answer away."""

import re

from ..courses.course import Problem, pose
from ..maths.text import as_typed


def states_key(text: str, problem: Problem) -> bool:
    """Anywhere but in the problem's own wording."""
    rest = as_typed(text.replace(pose(problem), " ").replace(problem.prompt, " "))
    return any(_pattern(as_typed(answer)).search(rest) for answer in problem.answers)


def _pattern(key: str) -> re.Pattern[str]:
    """The key however it is spaced, but not inside a longer word or number."""
    key = key.rstrip(".") or key
    spaced = r"\s*".join(map(re.escape, key.replace(" ", "")))
    before = r"(?<![^\W\d])" if key[:1].isalpha() else r"(?<!\d)(?<!\d\.)"
    after = r"(?![^\W\d])" if key[-1:].isalpha() else r"(?!\.?\d)"
    return re.compile(before + spaced + after)
