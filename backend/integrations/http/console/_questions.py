"""Which question is broken? And putting its key right."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from ....errors import StudyMateError
from .._rights import changes_need, whole_course_teacher
from ._desk import COURSE, Desk, ThisDesk
from ._forms import as_problem

router = APIRouter(prefix=COURSE + "/questions", route_class=changes_need(whole_course_teacher))


@router.get("")
async def console_questions(desk: ThisDesk, shows_all: Annotated[bool, Query(alias="all")] = False) -> Response:
    questions = await desk.oversight.questions(desk.course.id, desk.class_name)
    return desk.page("questions.html", questions=questions, shows_all=shows_all)


@router.get("/{question}")
async def console_question(desk: ThisDesk, question: str) -> Response:
    return await _question_page(desk, question)


@router.post("/{question}")
async def console_change_key(
    desk: ThisDesk,
    question: str,
    key: Annotated[list[str], Form(default_factory=list)],
    lines: Annotated[str, Form()] = "",
    only: Annotated[str, Form()] = "",
    version: Annotated[int | None, Form()] = None,
) -> Response:
    """The accepted answers come as `key`, typed as `lines`, or as the `only` one. With no `version`, a preview."""
    answers = [only] if only else [*key, *lines.splitlines()]
    try:
        change = await desk.oversight.change_key(desk.course.id, question, answers, version)
    except StudyMateError as error:
        return await _question_page(desk, question, as_problem(error))
    if change.applied:
        return desk.done("key", "console_question", question=question)
    return desk.page("key.html", change=change, question_id=question)


async def _question_page(desk: Desk, question_id: str, problem: str | None = None) -> Response:
    question = await desk.oversight.question(desk.course.id, question_id, desk.class_name)
    return desk.page("question.html", question=question, problem=problem)
