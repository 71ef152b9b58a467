"""A teacher's files: a course, a question bank or results."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel, Field

from ....agents.courses import CoursePreview
from ....analytics.log_file import ReadOptions
from ....banks.importing import Remark
from ....files.reading import InputFile
from ....service.uploads import CourseUpload, ResultsUpload
from ....storage.imports import PastImport
from .._limits import MAX_UPLOAD_BODY_BYTES, uploaded_file
from .._rights import changes_need, course_author, teacher
from .._services import TheirUploads
from ._fields import ConfirmVersion

router = APIRouter(tags=["uploads"], max_body_size=MAX_UPLOAD_BODY_BYTES, route_class=changes_need(course_author))
_results = APIRouter(route_class=changes_need(teacher))


class CourseChange(BaseModel):
    applied: bool
    content: dict[str, Any] = Field(description="The course as it would be saved.")
    effects: CoursePreview = Field(description="Its `latest_version` is the one to confirm with.")
    warnings: list[str] = Field(description="About the file.")
    left_out: list[Remark] = Field(description="A bank's questions that could not be used.")
    changed: list[Remark] = Field(description="What was dropped from, or assumed about, a bank's other questions.")


def as_course_change(upload: CourseUpload) -> CourseChange:
    return CourseChange(
        applied=upload.applied,
        content=upload.course.to_dict(),
        effects=upload.effects,
        warnings=upload.warnings,
        left_out=list(upload.bank.left_out) if upload.bank else [],
        changed=list(upload.bank.changed) if upload.bank else [],
    )


async def as_uploaded(file: UploadFile) -> InputFile:
    return uploaded_file(file.filename or "upload", await file.read())


@router.post("/uploads/course")
async def upload_course(
    file: UploadFile, uploads: TheirUploads, confirm_version: Annotated[ConfirmVersion, Form()] = None
) -> CourseChange:
    """A course file, in YAML or JSON. The id in it says whether the course is new."""
    return as_course_change(await uploads.course(await as_uploaded(file), confirm_version))


@router.post("/uploads/bank")
async def upload_bank(
    file: UploadFile,
    uploads: TheirUploads,
    course: Annotated[str | None, Form(description="The course to add to. Without one, it makes a course.")] = None,
    title: Annotated[str | None, Form(description="Of a new course.")] = None,
    language: Annotated[str | None, Form(description="Of a new course; by default `en`.")] = None,
    confirm_version: Annotated[ConfirmVersion, Form()] = None,
) -> CourseChange:
    """A question bank: GIFT, Moodle XML or a spreadsheet."""
    upload = await uploads.bank(
        await as_uploaded(file),
        course_id=course,
        title=title,
        language=language or "en",
        confirm_version=confirm_version,
    )
    return as_course_change(upload)


@_results.post("/courses/{course}/results")
async def upload_results(
    course: str,
    file: UploadFile,
    uploads: TheirUploads,
    apply: Annotated[bool, Form(description="False only previews.")] = False,
    topic: Annotated[str | None, Form(description="For answers that name none.")] = None,
    pass_mark: Annotated[float, Form(gt=0, le=1)] = 0.5,
    zone: Annotated[str | None, Form(description="For times that name none, such as Europe/Madrid.")] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, Form()] = None,
    name: Annotated[str | None, Form(description="To list it by; by default the file's.")] = None,
    separate: Annotated[bool, Form(description="The answers are all new, however like earlier ones.")] = False,
) -> ResultsUpload:
    """Results from another tool. Answers that are there already are corrected, and not stored again."""
    options = ReadOptions(
        topic=topic, pass_mark=pass_mark, zone=zone, date_order=date_order, name=name, separate=separate
    )
    return await uploads.results(course, await as_uploaded(file), options, apply=apply)


@_results.get("/courses/{course}/imports")
async def list_imports(course: str, uploads: TheirUploads) -> list[PastImport]:
    """The latest first, as far as they concern your learners."""
    return await uploads.imports(course)


@_results.delete("/courses/{course}/imports/{import_id}")
async def undo_import(course: str, import_id: str, uploads: TheirUploads) -> PastImport:
    """For your learners, remove the answers that it added, and put back those that it changed."""
    return await uploads.undo_import(course, import_id)


router.include_router(_results)
