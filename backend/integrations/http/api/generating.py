"""Courses from a goal: a learner's own, and a teacher's draft."""

from fastapi import APIRouter
from pydantic import Field

from ....kinds import Audience
from ....service.studying import TakenCourse
from ....service.uploads import as_course_file
from .._dependencies import MAY_ASK_A_MODEL, ThisVisitor
from .._limits import MAX_MESSAGES_BYTES
from .._rights import changes_need, course_author, own_course_maker
from .._services import TheirGenerating, TheirTutor, TheirUploads
from ._fields import Body
from .courses import CourseOutline, as_outline
from .uploads import CourseChange, as_course_change

router = APIRouter(tags=["courses"], max_body_size=MAX_MESSAGES_BYTES, route_class=changes_need(own_course_maker))
_drafts = APIRouter(route_class=changes_need(course_author))


class Goal(Body):
    goal: str = Field(description="What to learn, in up to 2,000 characters.")
    source: str | None = Field(None, description="Text or Markdown to keep to, of up to 50,000 characters.")
    language: str = Field("en", description="A code such as en or pt-BR.")


class DraftRequest(Goal):
    goal: str = Field("", description="What to teach, in up to 2,000 characters. With a `source` it may be left out.")
    audience: Audience | None = Field(None, description="By default, the server's.")


@router.get("/me/courses")
async def list_my_courses(tutor: TheirTutor) -> list[TakenCourse]:
    """Those that you have made or begun, latest first, with where you are and what is due for review."""
    return await tutor.courses(None)


@router.post("/me/courses", status_code=201, dependencies=[MAY_ASK_A_MODEL])
async def generate_course(body: Goal, visitor: ThisVisitor, generating: TheirGenerating) -> CourseOutline:
    """Have a model plan a course for you alone, where the operator allows it.

    If the goal suggests that someone is in danger, the error has `details.concern`. Show its `message` as it is.
    """
    return as_outline(await generating.own_course(visitor.user_id, body.goal, body.source, body.language))


@_drafts.post("/drafts", dependencies=[MAY_ASK_A_MODEL])
async def draft_course(body: DraftRequest, generating: TheirGenerating, uploads: TheirUploads) -> CourseChange:
    """For a teacher of a whole course: have a model plan a new one. Nothing is stored until you save its `content`."""
    draft = await generating.draft(body.goal, body.source, body.audience, body.language)
    return as_course_change(await uploads.course(as_course_file(draft)))


router.include_router(_drafts)
