"""How is the class doing?"""

from datetime import UTC, datetime

from fastapi import APIRouter, Response

from ....learning.policy import SIMPLIFY_BELOW
from ._desk import COURSE, ThisDesk, download

router = APIRouter(prefix=COURSE)


@router.get("/progress")
async def console_progress(desk: ThisDesk) -> Response:
    mastery = await desk.oversight.mastery(desk.course.id, desk.class_name)
    return desk.page("progress.html", mastery=mastery, low_below=SIMPLIFY_BELOW)


@router.get("/gradebook.csv")
async def console_gradebook(desk: ThisDesk) -> Response:
    content = await desk.oversight.gradebook(desk.course.id, desk.class_name)
    name = " ".join(filter(None, (desk.course.title, desk.class_name, f"gradebook {datetime.now(UTC):%Y-%m-%d}")))
    return download(content, f"{name}.csv", "text/csv; charset=utf-8")
