"""What one cell of results says: a grade, a count or an id."""

import hashlib
import re
from functools import lru_cache
from typing import NamedTuple

from ..checks import MAX_ID_CHARS, storable
from ..files.tables import as_seen
from .log import Skip

_NUMBER = re.compile(r"[+\-−]?(?:\d{1,15}(?:[.,٫]\d{0,20})?|[.,]\d{1,20})(?:[eE][+-]?\d\d?)?")
_VERDICTS = {
    word: share
    for share, words in {
        1.0: "true yes correct right y t ok correcto correcta correto correta verdadero verdadeiro vrai wahr vero",
        0.0: "false no incorrect wrong n f bug error incorrecto incorrecta incorreto incorreta falso faux falsch",
    }.items()
    for word in words.split()
} | {"partially correct": 0.5}
_NO_GRADE = re.compile(
    r"[-–—.]*|n/?a|#n/a|nan|null|none|absent|abs|excused|skipped|unanswered|not (answered|attempted)"
)
_NOT_MARKED = re.compile(r"study|unknown|ungraded|not (yet )?graded|(requires|needs) grading|pending|-+ ?/.*")
_TOTAL = re.compile(
    r"(overall |group |class |grand |sub)?(totals?|averages?|mean|sum|median)|gesamt\w*|summe|moyenne( \w+)?"
    r"|promedio( \w+)?|m[eé]dia (geral|generale?)|points possible",
    re.I,
)
_UNFINISHED = re.compile(r"in[ _]?progress|never submitted|overdue|abandoned|not (started|submitted)|unfinished", re.I)


class BadCell(Exception):
    """Its text follows the cell's in an error."""


class CellGrade(NamedTuple):
    # Of the maximum.
    share: float
    # The score or verdict alone, in one spelling: "1" for "TRUE", and "0.5" for "0,50".
    written: str


@lru_cache(maxsize=4096)
def number(cell: str) -> float | None:
    # Moodle guards a negative mark from spreadsheets with an apostrophe.
    text = cell.strip().removeprefix("'").replace("．", ".")
    if not _NUMBER.fullmatch(text):
        return None
    return float(text.replace(",", ".").replace("٫", ".").replace("−", "-"))


@lru_cache(maxsize=4096)
def read_grade(cell: str, maximum: float | None) -> CellGrade | Skip:
    """A verdict, or a score: `4`, `4 / 5` or `80%`. A score with no maximum must lie between 0 and 1."""
    text = cell.strip().lower().removeprefix("'")
    if text in _VERDICTS:
        return CellGrade(_VERDICTS[text], f"{_VERDICTS[text]:g}")
    if _NO_GRADE.fullmatch(text):
        return Skip.BLANK
    if _NOT_MARKED.fullmatch(text):
        return Skip.NOT_MARKED
    if text in ("hint", "initial_hint", "hint_level_change"):
        return Skip.HINT
    scored, slash, out_of = text.replace("%", "/100").partition("/")
    score = number(scored)
    if slash:
        maximum = number(out_of)
    if slash and maximum is not None and not scored.strip():
        return Skip.NOT_MARKED
    if score is None or (slash and maximum is None):
        raise BadCell("is not a score, 1/0, true/false, yes/no or correct/incorrect")
    if maximum is None and not 0 <= score <= 1:
        raise BadCell("is a score with no maximum. End its heading with one, like (5), or write it like 3/5")
    if maximum is not None and maximum <= 0:
        return Skip.NOT_MARKED
    return CellGrade(score / (maximum or 1), f"{score:g}")


@lru_cache(maxsize=4096)
def count(cell: str) -> float:
    """How many hints or attempts. Yes counts as one, and anything else that is no number as none."""
    return number(cell) or _VERDICTS.get(cell.strip().lower(), 0.0)


def is_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell.strip(" :")))


@lru_cache(maxsize=256)
def is_unfinished(state: str) -> bool:
    return bool(_UNFINISHED.fullmatch(state.strip()))


def read_id(cell: str) -> str:
    if len(cell) > MAX_ID_CHARS or "\x00" in cell:
        raise BadCell(f"has a NUL or more than {MAX_ID_CHARS} characters")
    return cell.strip()


def as_item(text: str) -> str:
    """A question's wording can be its id. A long one is cut, and stays distinct."""
    if len(text) <= MAX_ID_CHARS:
        return storable(text)
    return f"{storable(text[:200])}… {hashlib.sha256(text.encode()).hexdigest()[:12]}"


def look_alike(name: str) -> str:
    """The same for names that probably mean one thing: Ana and ana, 00417 and 417, 12.0 and 12."""
    if whole := re.fullmatch(r"(\d+)(?:[.,]0+)?", name):
        return whole[1].lstrip("0")
    return as_seen(name).casefold()
