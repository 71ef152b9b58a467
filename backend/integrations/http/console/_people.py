"""Who a learner is: their name, their address and their class, and which pupil a stray id belongs to."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from ....errors import StudyMateError
from .._rendering import redirect
from .._rights import changes_need, whole_course_teacher
from .._services import TheirPeople
from ._course_console import COURSE, CourseConsole, ThisConsole
from ._forms import as_problem

router = APIRouter(prefix=COURSE + "/learners/{learner}", route_class=changes_need(whole_course_teacher))
Text = Annotated[str, Form(max_length=2000)]


@router.get("/details")
async def console_details(console: ThisConsole, people: TheirPeople, learner: str) -> Response:
    return await _details(console, people, learner, typed={})


@router.post("/details")
async def console_change_details(
    console: ThisConsole, people: TheirPeople, learner: str, in_class: Text, name: Text = "", address: Text = ""
) -> Response:
    try:
        await people.change(console.course.id, learner, name=name, address=address, class_name=in_class)
    except StudyMateError as error:
        typed = {"name": name, "address": address, "in_class": in_class}
        return await _details(console, people, learner, typed=typed, problem=as_problem(error))
    return redirect(console.link("console_class", {"class": None, "done": "details"}, name=in_class))


@router.post("/match")
async def console_match(
    console: ThisConsole, people: TheirPeople, learner: str, pupil: Text, confirm: Annotated[bool, Form()] = False
) -> Response:
    """Preview a match, or make it if `confirm` is sent."""
    stray, chosen = [(await people.particulars(console.course.id, each)).learner for each in (learner, pupil)]
    try:
        match = await people.match(console.course.id, learner, pupil, apply=confirm)
    except StudyMateError as error:
        return await _details(console, people, learner, typed={}, problem=as_problem(error))
    if confirm:
        return redirect(console.link("console_learner", {"class": None, "done": "matched"}, learner=match.learner))
    return console.page("match.html", match=match, stray=stray, pupil=chosen)


async def _details(console: CourseConsole, people: TheirPeople, learner: str, **values: object) -> Response:
    return console.page("details.html", shown=await people.particulars(console.course.id, learner), **values)
