"""Courses: what anyone may know of them, and what only their teachers may."""

import json
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from ....checks import invalid
from ....courses.course import Course
from ....courses.reading import MAX_COURSE_BYTES
from ....files.reading import InputFile
from ....service.access import CourseAccess
from ....service.admitting import OfferedCourse, offered_courses
from ....service.studying import taken_courses
from .._dependencies import ThisSite, ThisVisitor
from .._rights import changes_need, course_author
from .._services import TheirLesson, TheirUploads
from ._fields import Body, ConfirmVersion
from .uploads import CourseChange, as_course_change

router = APIRouter(prefix="/courses", tags=["courses"], route_class=changes_need(course_author))


class TopicOutline(BaseModel):
    id: str
    title: str
    requires: list[str]


class CourseOutline(BaseModel):
    id: str
    title: str
    language: str
    credit: str
    version: int | None = Field(description="Null for a course that is served from a file.")
    topics: list[TopicOutline] = Field(description="In teaching order.")


class CourseContent(BaseModel):
    version: int | None
    content: dict[str, Any] = Field(description="As a course file holds it.")


class NewContent(Body):
    content: dict[str, Any] = Field(description="As a course file holds it.")
    confirm_version: ConfirmVersion = None


def as_outline(course: Course) -> CourseOutline:
    return CourseOutline(
        id=course.id,
        title=course.title,
        language=course.language,
        credit=course.credit,
        version=course.version,
        topics=[
            TopicOutline(id=each.id, title=each.title, requires=list(each.requires)) for each in course.teaching_order
        ],
    )


@router.get("")
async def list_courses(site: ThisSite, visitor: ThisVisitor) -> list[OfferedCourse]:
    """Those that you can take, starting with your own."""
    taken = await taken_courses(visitor.learner, site.store, visitor.user_id)
    own = [OfferedCourse(id=course.id, title=course.title) for course in taken if course.is_own]
    return own + await offered_courses(visitor.learner, site.store, site.courses)


@router.get("/{course}")
async def get_course(lesson: TheirLesson) -> CourseOutline:
    """Its topics, without their questions."""
    return as_outline(await lesson.course())


@router.get("/{course}/content")
async def get_course_content(course: str, site: ThisSite, visitor: ThisVisitor) -> CourseContent:
    """For its teachers: all of it, answer keys included."""
    access = await CourseAccess.of(visitor.caller, site.store, site.courses, course)
    whole = access.course_with_questions()
    return CourseContent(version=whole.version, content=whole.to_dict())


@router.put("/{course}/content", max_body_size=MAX_COURSE_BYTES)
async def save_course(course: str, body: NewContent, uploads: TheirUploads) -> CourseChange:
    """For a teacher of a whole course: preview or save a new version of it, or a new course."""
    if body.content.get("id") != course:
        raise invalid("content.id", "must be the id in the address")
    file = InputFile("content.json", json.dumps(body.content).encode())
    return as_course_change(await uploads.course(file, body.confirm_version))
