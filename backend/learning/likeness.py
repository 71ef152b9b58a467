"""How much a problem looks like an example, whatever their numbers."""

import math
import re
from functools import lru_cache
from itertools import pairwise

from ..courses.topics import Problem
from ..maths.text import as_typed

_LOOKED_AT_CHARS = 4000


def likeness(problem: Problem, example: str) -> float:
    """From 0 to 1: the cosine between their sets of neighbouring words and signs."""
    own, shown = _pairs(problem.prompt[:_LOOKED_AT_CHARS]), _pairs(example[:_LOOKED_AT_CHARS])
    if not own or not shown:
        return 0.0
    return len(own & shown) / math.sqrt(len(own) * len(shown))


@lru_cache(maxsize=1024)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    masked = re.sub(r"\d+(?:\.\d+)?", "0", as_typed(text).casefold())
    return frozenset(pairwise(re.findall(r"\w+|[^\w\s.,?:]", masked)))
