"""How much a problem looks like an example, whatever their numbers."""

import re
from itertools import pairwise

from ..courses.course import Problem
from ..maths.text import as_typed

_LOOKED_AT_CHARS = 4000


def likeness(problem: Problem, example: str) -> float:
    """From 0 to 1: the share of the problem's pairs of words and signs that the example has too."""
    own, shown = _pairs(problem.prompt), _pairs(example)
    if not own:
        return 0.0
    shared = len(own & shown)
    # The second term puts first, of two that fit inside the example, the one that covers more of it.
    return 0.9 * shared / len(own) + 0.1 * shared / len(own | shown)


def _pairs(text: str) -> set[tuple[str, str]]:
    masked = re.sub(r"\d+(?:\.\d+)?", "0", as_typed(text[:_LOOKED_AT_CHARS]).casefold())
    return set(pairwise(re.findall(r"\w+|[^\w\s.,?:]", masked)))
