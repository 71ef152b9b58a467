"""Uploading results from another tool, and undoing that."""

import hashlib
from typing import get_args

from fastapi import APIRouter, Response

from ....analytics.log_file import DateOrder, ReadOptions
from ....errors import StudyMateError
from .._limits import MAX_UPLOAD_BODY_BYTES
from .._rights import changes_need, teacher
from ._course_console import COURSE, CourseConsole, ThisConsole
from ._forms import FileForm, ThisFileForm, as_problem

router = APIRouter(prefix=COURSE, route_class=changes_need(teacher))


@router.get("/upload")
async def console_upload(console: ThisConsole) -> Response:
    return await upload_page(console)


@router.post("/results", max_body_size=MAX_UPLOAD_BODY_BYTES)
async def console_results(console: ThisConsole, form: ThisFileForm) -> Response:
    """`confirm` names what was previewed. If the options or their effects have changed since, it is previewed again."""
    try:
        file = form.file()
    except StudyMateError as error:
        return await upload_page(console, str(error))
    try:
        options = _options(form)
        upload = await console.uploads.results(console.course.id, file, options)
        chosen = hashlib.sha256(repr((options, upload.effects)).encode()).hexdigest()
        if form.text("confirm") == chosen:
            upload = await console.uploads.results(console.course.id, file, options, apply=True)
    except StudyMateError as error:
        if error.details.get("field") == "topic" and not form.text("topic"):
            return console.page("results.html", form=form, upload=None, needs_topic=True)
        return console.page("results.html", form=form, upload=None, needs_topic=False, problem=as_problem(error))
    return console.page("results.html", form=form, upload=upload, chosen=chosen)


@router.post("/imports/{import_id}/undo")
async def console_undo_import(console: ThisConsole, import_id: str) -> Response:
    await console.uploads.undo_import(console.course.id, import_id)
    return console.done("import_undone", "console_upload")


async def upload_page(console: CourseConsole, problem: str | None = None) -> Response:
    return console.page("upload.html", imports=await console.uploads.imports(console.course.id), problem=problem)


def _options(form: FileForm) -> ReadOptions:
    percent = form.number("pass_mark")
    return ReadOptions(
        topic=form.text("topic") or None,
        pass_mark=ReadOptions.pass_mark if percent is None else percent / 100,
        zone=form.text("zone") or None,
        date_order=next((order for order in get_args(DateOrder) if order == form.text("date_order")), None),
        name=form.text("name") or None,
        separate=bool(form.text("separate")),
    )
