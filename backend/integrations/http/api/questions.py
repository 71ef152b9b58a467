"""How a course's questions are faring, and repairing their keys and words."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ....courses.editing import Wording
from ....reports.questions import QuestionDetail, QuestionResult
from ....reports.unmarked import UnmarkedAnswer
from ....school.keys import KeyChange
from .._rights import changes_need, whole_course_teacher
from .._services import TheirOversight
from ._fields import MOST_ITEMS, Body, ConfirmVersion, OfClass, Position

router = APIRouter(
    prefix="/courses/{course}/questions", tags=["questions"], route_class=changes_need(whole_course_teacher)
)


class NewKey(Body):
    answers: list[str] = Field(max_length=MOST_ITEMS, description="Every answer to accept.")
    confirm_version: ConfirmVersion = None


class AnswerRuling(Body):
    answer: str
    correct: bool | None = Field(description="null takes a ruling back.")
    confirm_version: ConfirmVersion = None


class NewWording(Body):
    prompt: str | None = None
    choices: list[str] | None = Field(None, max_length=MOST_ITEMS, description="One for each, in their order.")
    hints: list[str] | None = Field(None, max_length=MOST_ITEMS)
    reference: str | None = None
    solution: str | None = None
    confirm_version: Position = Field(description="The version of the course that you read; 0 if it has none.")


class Reworded(BaseModel):
    version: int


WrittenFor = Annotated[str | None, Query(description="For a question that a model wrote: whom it was written for.")]


@router.get("")
async def list_questions(
    course: str,
    oversight: TheirOversight,
    class_name: OfClass = None,
    unanswered: Annotated[bool, Query(description="Also list those that nobody has answered.")] = False,
    search: Annotated[str, Query(max_length=200, description="Words that each must hold.")] = "",
) -> list[QuestionResult]:
    """Those that have been answered: first any whose key looks wrong, and then the least often right."""
    return await oversight.questions(course, class_name, unanswered=unanswered, search=search)


@router.get("/{question}")
async def get_question(
    course: str, question: str, oversight: TheirOversight, class_name: OfClass = None, learner: WrittenFor = None
) -> QuestionDetail:
    """One question, with its key and the answers that it did not accept."""
    return await oversight.question(course, question, class_name, learner)


@router.patch("/{question}")
async def reword_question(
    course: str, question: str, body: NewWording, oversight: TheirOversight, learner: WrittenFor = None
) -> Reworded:
    """For a teacher of the whole course: change a question's words. What is left out stays, and so does every mark."""
    wording = Wording(**body.model_dump(exclude={"confirm_version"}))
    return Reworded(version=await oversight.reword(course, question, wording, body.confirm_version, learner))


@router.get("/{question}/unmarked")
async def list_unmarked(
    course: str, question: str, oversight: TheirOversight, class_name: OfClass = None
) -> list[UnmarkedAnswer]:
    """The answers to it that the tutor could not mark, the commonest first."""
    return await oversight.unmarked(course, class_name, question)


@router.post("/{question}/rulings")
async def rule_on_answer(course: str, question: str, body: AnswerRuling, oversight: TheirOversight) -> KeyChange:
    """For a teacher of the whole course: call an answer right or wrong, whoever gives it. Preview, and then confirm."""
    return await oversight.rule(course, question, body.answer, body.correct, body.confirm_version)


@router.put("/{question}/key")
async def change_key(
    course: str, question: str, body: NewKey, oversight: TheirOversight, learner: WrittenFor = None
) -> KeyChange:
    """For a teacher of the whole course: see whose marks a new key would change, and then confirm."""
    return await oversight.change_key(course, question, body.answers, body.confirm_version, learner)
