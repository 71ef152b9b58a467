"""A course's classes: who is in each, and who teaches it."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Response

from ....errors import StudyMateError
from ....files.reading import InputFile
from ....school.classes import SchoolClass, check_class_name
from ....school.roster_file import read_roster
from ....service.caller import unauthorized
from ....service.people import PeopleService
from .._limits import MAX_UPLOAD_BODY_BYTES, uploaded_file
from .._rendering import redirect
from .._rights import changes_need, whole_course_teacher
from .._services import TheirPeople
from ._course_console import COURSE, CourseConsole, ThisConsole
from ._forms import FileForm, ThisFileForm, as_problem

router = APIRouter(prefix=COURSE, route_class=changes_need(whole_course_teacher))


@router.get("/classes")
async def console_classes(console: ThisConsole, people: TheirPeople) -> Response:
    return await _list_page(console, people, typed={})


@router.get("/classes/{name}")
async def console_class(console: ThisConsole, name: str) -> Response:
    return console.page("class.html", shown=_named(console, name), typed={})


@router.post("/roster", max_body_size=MAX_UPLOAD_BODY_BYTES)
async def console_roster(console: ThisConsole, people: TheirPeople, form: ThisFileForm) -> Response:
    """Preview a roster, or store it if `confirm` is sent. `instead` is a class that was meant in place of `name`."""
    if form.text("cancel"):
        return await _form_again(console, people, form, None)
    replace, apply = bool(form.text("replace")), bool(form.text("confirm"))
    try:
        if not form.text("name"):
            raise StudyMateError("Give the class a name.")
        name = check_class_name(form.text("instead") or form.text("name"))
        lines = await asyncio.to_thread(read_roster, _roster_in(form))
        if not form.text("own_ids"):
            lines = people.with_school_ids(lines)
        change = await people.set_roster(console.course.id, name, lines, replace=replace, apply=apply)
    except StudyMateError as error:
        return await _form_again(console, people, form, as_problem(error))
    if apply:
        return console.done("roster", "console_class", name=name)
    carried = form.carried if form.file_name else {"pasted": form.fields["pasted"]}
    has_school_ids = bool(change.made) and any(line.id and line.id not in change.learners for line in lines)
    return console.page(
        "roster.html", name=name, change=change, replace=replace, carried=carried, has_school_ids=has_school_ids
    )


@router.post("/classes/{name}/leave")
async def console_leave_class(
    console: ThisConsole, people: TheirPeople, name: str, learner: Annotated[str, Form()]
) -> Response:
    staying = _named(console, name).learners.keys() - {learner}
    await people.take_out(console.course.id, name, learner)
    if staying:
        return console.done("taken_out", "console_class", name=name)
    return _to_the_list(console, "taken_out")


@router.post("/classes/{name}/teachers")
async def console_class_teacher(
    console: ThisConsole, name: str, teacher: Annotated[str, Form()], remove: Annotated[bool, Form()] = False
) -> Response:
    shown = _named(console, name)
    try:
        await console.change_teacher(name, teacher, remove=remove)
    except StudyMateError as error:
        return console.page("class.html", shown=shown, typed={"teacher": teacher}, problem=as_problem(error))
    if shown.learners:
        return console.done("teachers", "console_class", name=name)
    return _to_the_list(console, "teachers")


@router.post("/classes/{name}/remove")
async def console_remove_class(console: ThisConsole, name: str) -> Response:
    await console.classes.remove(console.course.id, name)
    return _to_the_list(console, "removed")


def _to_the_list(console: CourseConsole, change: str) -> Response:
    """Go to the list of classes with none chosen, since the chosen one may be gone."""
    return redirect(console.link("console_classes", {"class": None, "done": change}))


def _named(console: CourseConsole, name: str) -> SchoolClass:
    for each in console.course.classes:
        if each.name == name:
            return each
    raise StudyMateError("This course has no such class.", "NOT_FOUND") if console.course.is_whole else unauthorized()


def _roster_in(form: FileForm) -> InputFile:
    """Return the form's file, or its pasted lines as if they were one."""
    if not form.file_name:
        return uploaded_file("The pasted list", form.fields.get("pasted", "").encode())
    if form.text("pasted"):
        raise StudyMateError("Paste the learners or choose a file, but not both.")
    return form.file()


async def _form_again(console: CourseConsole, people: PeopleService, form: FileForm, problem: str | None) -> Response:
    for each in console.course.classes:
        if each.name == form.text("name"):
            return console.page("class.html", shown=each, typed=form.fields, problem=problem)
    return await _list_page(console, people, typed=form.fields, problem=problem)


async def _list_page(console: CourseConsole, people: PeopleService, **values: object) -> Response:
    in_no_class = await people.in_no_class(console.course.id) if console.course.is_whole else []
    return console.page("classes.html", in_no_class=in_no_class, **values)
