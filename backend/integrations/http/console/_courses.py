"""A teacher's courses, and uploading one: as a course file, or as a question bank."""

from fastapi import APIRouter, Request, Response

from ....banks.importing import template
from ....errors import StudyMateError
from ....service.classes import ClassService
from ....service.uploads import CourseUpload, UploadService
from .._limits import MAX_UPLOAD_BODY_BYTES
from .._rendering import redirect, url
from .._rights import changes_need, course_author
from .._services import TheirClasses, TheirUploads
from ._course_console import COURSE, ThisConsole, download, page
from ._forms import FileForm, ThisFileForm, as_problem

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
    return page(request, "course.html", {"upload": upload, "form": form, "back": url(request, "console_courses")})


@router.post(COURSE + "/upload", max_body_size=MAX_UPLOAD_BODY_BYTES)
async def console_change_course(console: ThisConsole, form: ThisFileForm) -> Response:
    try:
        upload = await _upload(console.uploads, form, console.course.id)
    except StudyMateError as error:
        return console.page("upload.html", problem=as_problem(error))
    if upload.applied:
        return _to_the_course(console.request, upload)
    return console.page("course.html", upload=upload, form=form, back=console.link("console_upload"))


@router.get("/question-bank-example.csv")
async def console_bank_example(classes: TheirClasses) -> Response:
    await classes.courses()  # Like the rest of the console, it is for teachers.
    return download(template(), "Question bank example.csv", "text/csv; charset=utf-8")


async def _courses_page(request: Request, classes: ClassService, problem: str | None = None) -> Response:
    courses = await classes.courses()
    values = {"courses": courses, "may_add": await classes.may_add_courses(), "problem": problem}
    return page(request, "courses.html", values)


async def _upload(uploads: UploadService, form: FileForm, course_id: str | None) -> CourseUpload:
    """A preview, until its `version` is sent back."""
    file, version = form.file(), form.number("version")
    if form.text("kind") != "bank":
        return await uploads.course(file, version)
    title, language = form.text("title") or None, form.text("language") or "en"
    return await uploads.bank(file, course_id=course_id, title=title, language=language, confirm_version=version)


def _to_the_course(request: Request, upload: CourseUpload) -> Response:
    return redirect(url(request, "console_today", course=upload.course.id) + "?done=course")
