"""Uploading results from another tool."""

from typing import get_args

from fastapi import APIRouter, Response

from ....analytics.log_file import DateOrder, ReadOptions
from ....errors import StudyMateError
from .._limits import MAX_UPLOAD_BODY_BYTES
from .._rights import changes_need, teacher
from ._course_console import COURSE, ThisConsole
from ._forms import FileForm, ThisFileForm, as_problem

router = APIRouter(prefix=COURSE, route_class=changes_need(teacher))


@router.get("/upload")
async def console_upload(console: ThisConsole) -> Response:
    return console.page("upload.html")


@router.post("/results", max_body_size=MAX_UPLOAD_BODY_BYTES)
async def console_results(console: ThisConsole, form: ThisFileForm) -> Response:
    """`confirm` names the options that were previewed. If they have been changed since, it is previewed again."""
    try:
        file = form.file()
    except StudyMateError as error:
        return console.page("upload.html", problem=str(error))
    try:
        options = _options(form)
        chosen = repr(options)  # As they are understood, since the preview fills in what the first form left out.
        upload = await console.uploads.results(console.course.id, file, options, apply=form.text("confirm") == chosen)
    except StudyMateError as error:
        return console.page("results.html", form=form, upload=None, problem=as_problem(error))
    return console.page("results.html", form=form, upload=upload, chosen=chosen)


def _options(form: FileForm) -> ReadOptions:
    percent = form.number("pass_mark")
    return ReadOptions(
        topic=form.text("topic") or None,
        pass_mark=ReadOptions.pass_mark if percent is None else percent / 100,
        zone=form.text("zone") or None,
        date_order=next((order for order in get_args(DateOrder) if order == form.text("date_order")), None),
    )
