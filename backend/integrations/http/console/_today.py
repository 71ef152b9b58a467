"""Who needs me today, and why?"""

from fastapi import APIRouter, Response

from ._desk import COURSE, ThisDesk

router = APIRouter(prefix=COURSE)


@router.get("")
async def console_today(desk: ThisDesk) -> Response:
    return desk.page("today.html", today=await desk.oversight.today(desk.course.id, desk.class_name))
