"""A teacher's courses, and starting one: from a goal or notes, a course file, or a question bank."""

from typing import cast

from fastapi import APIRouter, Request, Response

from ....banks.importing import template
from ....errors import StudyMateError
from ....files.reading import load_notes
from ....kinds import Audience
from ....service.classes import ClassService
from ....service.uploads import CourseUpload, UploadService, as_course_file
from .._dependencies import MAY_ASK_A_MODEL
from .._limits import MAX_UPLOAD_BODY_BYTES
from .._rendering import redirect, url
from .._rights import changes_need, course_author
from .._services import TheirClasses, TheirGenerating, TheirUploads
from .._site import site_of
from ._course_console import COURSE, ThisConsole, download, page
from ._forms import FileForm, ThisFileForm, as_problem
from ._results import upload_page

router = APIRouter(route_class=changes_need(course_author))


@router.get("/teach")
async def console_courses(request: Request, classes: TheirClasses) -> Response:
    return await _courses_page(request, classes)


@router.post("/teach", max_body_size=MAX_UPLOAD_BODY_BYTES)
async def console_new_course(
    request: Request, classes: TheirClasses, uploads: TheirUploads, form: ThisFileForm
) -> Response:
    try:
        upload = await _upload(uploads, form, None)
    except StudyMateError as error:
        return await _courses_page(request, classes, as_problem(error))
    if upload.applied:
        return _to_the_course(request, upload)
    return _preview(request, upload, form)


@router.post("/drafts", max_body_size=MAX_UPLOAD_BODY_BYTES, dependencies=[MAY_ASK_A_MODEL])
async def console_draft(
    request: Request, classes: TheirClasses, uploads: TheirUploads, generating: TheirGenerating, form: ThisFileForm
) -> Response:
    audience = cast("Audience | None", form.text("audience") or None)  # The course checks it.
    try:
        draft = await generating.draft(form.text("goal"), _notes(form), audience, form.text("language") or "en")
        file = as_course_file(draft)
        upload = await uploads.course(file)
    except StudyMateError as error:
        return await _courses_page(request, classes, as_problem(error), form.fields)
    return _preview(request, upload, FileForm(fields={}, file_name=file.name, content=file.content))


@router.post(COURSE + "/upload", max_body_size=MAX_UPLOAD_BODY_BYTES)
async def console_change_course(console: ThisConsole, form: ThisFileForm) -> Response:
    try:
        upload = await _upload(console.uploads, form, console.course.id)
    except StudyMateError as error:
        return await upload_page(console, as_problem(error))
    if upload.applied:
        return _to_the_course(console.request, upload)
    links = {"action": console.link("console_change_course"), "back": console.link("console_upload")}
    return console.page("course.html", upload=upload, form=form, **links)


@router.get("/question-bank-example.csv")
async def console_bank_example(classes: TheirClasses) -> Response:
    await classes.courses()  # Like the rest of the console, it is for teachers.
    return download(template(), "Question bank example.csv", "text/csv; charset=utf-8")


async def _courses_page(
    request: Request, classes: ClassService, problem: str | None = None, typed: dict[str, str] | None = None
) -> Response:
    """`typed` is what the form for a draft held, so that a failure does not lose it."""
    values = {
        "courses": await classes.courses(),
        "may_add": await classes.may_add_courses(),
        "has_model": site_of(request).has_model,
        "problem": problem,
        "typed": typed or {},
    }
    return page(request, "courses.html", values)


def _preview(request: Request, upload: CourseUpload, form: FileForm) -> Response:
    links = {"action": url(request, "console_new_course"), "back": url(request, "console_courses")}
    return page(request, "course.html", {"upload": upload, "form": form, **links})


def _notes(form: FileForm) -> str | None:
    """What was pasted, and then the file that was chosen."""
    from_file = load_notes(form.file()) if form.file_name else ""
    return f"{form.text('notes')}\n\n{from_file}".replace("\r\n", "\n").strip() or None


async def _upload(uploads: UploadService, form: FileForm, course_id: str | None) -> CourseUpload:
    """A preview, until its `version` is sent back."""
    file, version = form.file(), form.number("version")
    if form.text("kind") != "bank":
        return await uploads.course(file, version)
    title, language = form.text("title") or None, form.text("language") or "en"
    return await uploads.bank(file, course_id=course_id, title=title, language=language, confirm_version=version)


def _to_the_course(request: Request, upload: CourseUpload) -> Response:
    return redirect(url(request, "console_today", course=upload.course.id) + "?done=course")
