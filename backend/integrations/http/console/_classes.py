"""A course's classes: who is in each, and who teaches it."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Response

from ....errors import StudyMateError
from ....reports.classes import SchoolClass, check_class_name
from ....reports.roster_file import read_roster
from ....service.caller import unauthorized
from .._dependencies import ThisSite
from .._limits import MAX_UPLOAD_BODY_BYTES, uploaded_file
from .._rendering import redirect
from .._rights import changes_need, whole_course_teacher
from ._desk import COURSE, Desk, ThisDesk
from ._forms import FileForm, ThisFileForm, as_problem

router = APIRouter(prefix=COURSE, route_class=changes_need(whole_course_teacher))


@router.get("/classes")
async def console_classes(desk: ThisDesk) -> Response:
    return desk.page("classes.html", typed={})


@router.get("/classes/{name}")
async def console_class(desk: ThisDesk, name: str) -> Response:
    return desk.page("class.html", shown=_named(desk, name), typed={})


@router.post("/roster", max_body_size=MAX_UPLOAD_BODY_BYTES)
async def console_roster(desk: ThisDesk, site: ThisSite, form: ThisFileForm) -> Response:
    """A preview, until `confirm` is sent."""
    replace, apply = bool(form.text("replace")), bool(form.text("confirm"))
    try:
        if not form.text("name"):
            raise StudyMateError("Give the class a name.")
        name, roster = check_class_name(form.text("name")), _roster_in(form)
        learners = await asyncio.to_thread(read_roster, uploaded_file(roster.file_name, roster.content))
        change = await desk.classes.set_roster(desk.course.id, name, learners, replace=replace, apply=apply)
    except StudyMateError as error:
        return _form_again(desk, form, as_problem(error))
    if apply:
        return desk.done("roster", "console_class", name=name)
    # Supabase's learners sign in with an address, but are known by an id. It is allowed, since results may use one.
    emails = [user_id for user_id in change.learners if "@" in user_id] if site.has_tokens else []
    return desk.page("roster.html", name=name, change=change, replace=replace, emails=emails, carried=roster.carried)


@router.post("/classes/{name}/leave")
async def console_leave_class(desk: ThisDesk, name: str, learner: Annotated[str, Form()]) -> Response:
    staying = dict.fromkeys(_named(desk, name).learners.keys() - {learner})
    await desk.classes.set_roster(desk.course.id, name, staying)
    if staying:
        return desk.done("roster", "console_class", name=name)
    return _to_the_list(desk, "roster")


@router.post("/classes/{name}/teachers")
async def console_class_teacher(
    desk: ThisDesk, name: str, teacher: Annotated[str, Form()], remove: Annotated[bool, Form()] = False
) -> Response:
    shown = _named(desk, name)
    try:
        await desk.classes.set_teacher(desk.course.id, name, teacher.strip(), teaches=not remove)
    except StudyMateError as error:
        return desk.page("class.html", shown=shown, typed={}, problem=as_problem(error).replace("user_id", "The id"))
    if shown.learners:
        return desk.done("teachers", "console_class", name=name)
    return _to_the_list(desk, "teachers")


@router.post("/classes/{name}/remove")
async def console_remove_class(desk: ThisDesk, name: str) -> Response:
    await desk.classes.remove(desk.course.id, name)
    return _to_the_list(desk, "removed")


def _to_the_list(desk: Desk, change: str) -> Response:
    """With no class chosen, since the one that was may be gone."""
    return redirect(desk.link("console_classes", {"class": None, "done": change}))


def _named(desk: Desk, name: str) -> SchoolClass:
    for each in desk.course.classes:
        if each.name == name:
            return each
    raise StudyMateError("This course has no such class.", "NOT_FOUND") if desk.course.is_whole else unauthorized()


def _roster_in(form: FileForm) -> FileForm:
    """Pasted lines are then carried as a file is."""
    if not form.file_name:
        return FileForm(fields={}, file_name="The pasted list", content=form.fields.get("pasted", "").encode())
    if form.text("pasted"):
        raise StudyMateError("Paste the learners or choose a file, but not both.")
    return form


def _form_again(desk: Desk, form: FileForm, problem: str) -> Response:
    for each in desk.course.classes:
        if each.name == form.text("name"):
            return desk.page("class.html", shown=each, typed=form.fields, problem=problem)
    return desk.page("classes.html", typed=form.fields, problem=problem)
