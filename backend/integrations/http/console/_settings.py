"""A course's name, who may take it, its teachers, and archiving it."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from ....errors import StudyMateError
from .._rights import changes_need, whole_course_teacher
from ._course_console import COURSE, CourseConsole, ThisConsole
from ._forms import as_problem

router = APIRouter(prefix=COURSE + "/settings", route_class=changes_need(whole_course_teacher))


@router.get("")
async def console_settings(console: ThisConsole) -> Response:
    return await _settings_page(console)


@router.post("")
async def console_change_settings(
    console: ThisConsole,
    title: Annotated[str | None, Form()] = None,
    is_open_to_all: Annotated[bool | None, Form()] = None,
    is_archived: Annotated[bool | None, Form()] = None,
) -> Response:
    try:
        await console.classes.change_settings(
            console.course.id, title=title, is_open_to_all=is_open_to_all, is_archived=is_archived
        )
    except StudyMateError as error:
        return await _settings_page(console, as_problem(error))
    return console.done("settings", "console_settings")


@router.post("/teachers")
async def console_course_teacher(
    console: ThisConsole, teacher: Annotated[str, Form()], remove: Annotated[bool, Form()] = False
) -> Response:
    try:
        await console.change_teacher(None, teacher, remove=remove)
    except StudyMateError as error:
        return await _settings_page(console, as_problem(error), "" if remove else teacher)
    return console.done("teachers", "console_settings")


async def _settings_page(console: CourseConsole, problem: str | None = None, teacher: str = "") -> Response:
    outsiders = await console.classes.learners_in_no_class(console.course.id)
    return console.page("settings.html", outsiders=outsiders, problem=problem, typed={"teacher": teacher})
