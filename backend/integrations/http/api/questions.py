"""How a course's questions are faring, and repairing their keys."""

from fastapi import APIRouter
from pydantic import Field

from ....reports.questions import QuestionDetail, QuestionResult
from ....school.keys import KeyChange
from .._rights import changes_need, whole_course_teacher
from .._services import TheirOversight
from ._fields import MOST_ITEMS, Body, ConfirmVersion, OfClass

router = APIRouter(
    prefix="/courses/{course}/questions", tags=["questions"], route_class=changes_need(whole_course_teacher)
)


class NewKey(Body):
    answers: list[str] = Field(max_length=MOST_ITEMS, description="Every answer to accept.")
    confirm_version: ConfirmVersion = None


@router.get("")
async def list_questions(course: str, oversight: TheirOversight, class_name: OfClass = None) -> list[QuestionResult]:
    """Those that have been answered: first any whose key looks wrong, and then the least often right."""
    return await oversight.questions(course, class_name)


@router.get("/{question}")
async def get_question(
    course: str, question: str, oversight: TheirOversight, class_name: OfClass = None
) -> QuestionDetail:
    """One question, with its key and the answers that it did not accept."""
    return await oversight.question(course, question, class_name)


@router.put("/{question}/key")
async def change_key(course: str, question: str, body: NewKey, oversight: TheirOversight) -> KeyChange:
    """For a teacher of the whole course: see whose marks a new key would change, and then confirm."""
    return await oversight.change_key(course, question, body.answers, body.confirm_version)
