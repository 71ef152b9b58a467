"""Which question is broken? And putting its key right."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from ....errors import StudyMateError
from .._rights import changes_need, whole_course_teacher
from ._course_console import COURSE, CourseConsole, ThisConsole
from ._forms import as_problem

router = APIRouter(prefix=COURSE + "/questions", route_class=changes_need(whole_course_teacher))


@router.get("")
async def console_questions(console: ThisConsole, shows_all: Annotated[bool, Query(alias="all")] = False) -> Response:
    questions = await console.oversight.questions(console.course.id, console.class_name)
    return console.page("questions.html", questions=questions, shows_all=shows_all)


@router.get("/{question}")
async def console_question(console: ThisConsole, question: str) -> Response:
    return await _question_page(console, question)


@router.post("/{question}")
async def console_change_key(
    console: ThisConsole,
    question: str,
    key: Annotated[list[str], Form(default_factory=list)],
    lines: Annotated[str, Form()] = "",
    only: Annotated[str, Form()] = "",
    version: Annotated[int | None, Form()] = None,
) -> Response:
    """The accepted answers come as `key`, typed as `lines`, or as the `only` one. With no `version`, a preview."""
    answers = [only] if only else [*key, *lines.splitlines()]
    try:
        change = await console.oversight.change_key(console.course.id, question, answers, version)
    except StudyMateError as error:
        return await _question_page(console, question, as_problem(error))
    if change.applied:
        return console.done("key", "console_question", question=question)
    return console.page("key.html", change=change, question_id=question)


async def _question_page(console: CourseConsole, question_id: str, problem: str | None = None) -> Response:
    question = await console.oversight.question(console.course.id, question_id, console.class_name)
    return console.page("question.html", question=question, problem=problem)
