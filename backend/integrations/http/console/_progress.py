"""How is the class doing?"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, Response
from markupsafe import Markup, escape

from ....learning.policy import SIMPLIFY_BELOW
from ....reports.mastery import LearnerRow, TopicColumn, in_order
from ....reports.searching import has_words
from ._course_console import COURSE, CourseConsole, ThisConsole, download
from ._forms import Search

router = APIRouter(prefix=COURSE)
_SIGNS = {"mastered": "✓", "stuck": "! ", "low": "▾", "read": "read "}


@router.get("/progress")
async def console_progress(
    console: ThisConsole,
    search: Search = "",
    sort: Literal["name", "class", "mastered", "topic"] = "name",
    topic: str = "",
    reverse: bool = False,
) -> Response:
    mastery = await console.oversight.mastery(console.course.id, console.class_name)
    rows = in_order(mastery, sort, topic=topic, reverse=reverse)
    return console.page(
        "progress.html",
        mastery=mastery,
        shown=[row for row in rows if has_words(f"{row.learner.name} {row.learner.class_name or ''}", search)],
        search=search,
        order={"sort": sort, "topic": topic, "reverse": reverse},
        low_below=SIMPLIFY_BELOW,
        drawn=_row_drawer(console, mastery.topics),
    )


@router.get("/gradebook.csv")
async def console_gradebook(console: ThisConsole) -> Response:
    content = await console.oversight.gradebook(console.course.id, console.class_name)
    name = " ".join(filter(None, (console.course.title, console.class_name, f"gradebook {datetime.now(UTC):%Y-%m-%d}")))
    return download(content, f"{name}.csv", "text/csv; charset=utf-8")


def _row_drawer(console: CourseConsole, topics: list[TopicColumn]) -> Callable[[LearnerRow], Markup]:
    """Draw a row's cells here. A template, or a route for each link, takes many times as long over 12,000."""
    query = "".join(console.link("console_today").partition("?")[1:])
    endings = [str(escape(f"/topics/{quote(topic.id, safe='')}{query}")) for topic in topics]
    # A topic that the course lacks has a page only for those who have worked on it.
    is_listed = [topic.id in console.course.topics for topic in topics]

    def draw(row: LearnerRow) -> Markup:
        start = str(escape(console.link("console_learner", {"class": None}, learner=row.learner.id)))
        drawn = []
        for cell, ending, has_page in zip(row.cells, endings, is_listed, strict=True):
            score = None if cell.understanding is None else int(cell.understanding)
            kind, text = _shown(cell.status, score, is_set=cell.set_by_teacher is not None)
            if has_page or cell.status != "new":
                text = f'<a href="{start}{ending}">{text}</a>'
            drawn.append(f'<td class="{kind}">{text}</td>')
        return Markup("".join(drawn))

    return draw


@cache
def _shown(status: str, score: int | None, *, is_set: bool) -> tuple[str, str]:
    """A cell's class and its text. Neither needs escaping."""
    is_low = status == "learning" and score is not None and score < SIMPLIFY_BELOW
    kind = "low" if is_low else status
    text = f"{_SIGNS.get(kind, '')}{'' if score is None else score}".strip() or "–"
    return kind, f"{text}*" if is_set else text
