"""How is the class doing?"""

from datetime import UTC, datetime
from functools import cache

from fastapi import APIRouter, Response
from markupsafe import Markup

from ....learning.policy import SIMPLIFY_BELOW
from ....reports.mastery import Cell
from ._course_console import COURSE, ThisConsole, download

router = APIRouter(prefix=COURSE)
_SIGNS = {"mastered": "✓", "stuck": "! ", "low": "▾", "read": "read "}


@router.get("/progress")
async def console_progress(console: ThisConsole) -> Response:
    mastery = await console.oversight.mastery(console.course.id, console.class_name)
    return console.page("progress.html", mastery=mastery, low_below=SIMPLIFY_BELOW, drawn=_drawn)


@router.get("/gradebook.csv")
async def console_gradebook(console: ThisConsole) -> Response:
    content = await console.oversight.gradebook(console.course.id, console.class_name)
    name = " ".join(filter(None, (console.course.title, console.class_name, f"gradebook {datetime.now(UTC):%Y-%m-%d}")))
    return download(content, f"{name}.csv", "text/csv; charset=utf-8")


def _drawn(cells: list[Cell]) -> Markup:
    """Draw one row's cells. A template takes many times as long over a large class's 12,000."""
    drawn = []
    for cell in cells:
        score = None if cell.understanding is None else int(cell.understanding)
        drawn.append(_drawn_cell(cell.status, score, is_set=cell.set_by_teacher is not None))
    return Markup("".join(drawn))


@cache
def _drawn_cell(status: str, score: int | None, *, is_set: bool) -> Markup:
    is_low = status == "learning" and score is not None and score < SIMPLIFY_BELOW
    kind = "low" if is_low else status
    text = f"{_SIGNS.get(kind, '')}{'' if score is None else score}".strip() or "–"
    return Markup('<td class="{}">{}{}</td>').format(kind, text, "*" if is_set else "")
