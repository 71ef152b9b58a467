"""Who needs me today, and why?"""

from fastapi import APIRouter, Response

from ._course_console import COURSE, ThisConsole

router = APIRouter(prefix=COURSE)


@router.get("")
async def console_today(console: ThisConsole) -> Response:
    return console.page("today.html", today=await console.oversight.today(console.course.id, console.class_name))
