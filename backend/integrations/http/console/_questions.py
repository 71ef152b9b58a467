"""Which question is broken? And putting its key or its words right."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel, Field

from ....courses.editing import Wording
from ....errors import StudyMateError
from .._rendering import redirect
from .._rights import changes_need, whole_course_teacher
from ._course_console import COURSE, CourseConsole, ThisConsole
from ._forms import Search, as_problem

router = APIRouter(prefix=COURSE + "/questions", route_class=changes_need(whole_course_teacher))


class WordingForm(BaseModel):
    version: int
    prompt: str = ""
    choices: list[str] | None = None
    hints: list[str] = Field(default_factory=list)
    reference: str = ""
    solution: str = ""

    @property
    def wording(self) -> Wording:
        return Wording(
            prompt=_as_typed(self.prompt),
            choices=self.choices and [_as_typed(each) for each in self.choices],
            hints=[_as_typed(each) for each in self.hints if each.strip()],
            reference=_as_typed(self.reference),
            solution=_as_typed(self.solution),
        )


@router.get("")
async def console_questions(
    console: ThisConsole, search: Search = "", topic: str = "", shows_all: Annotated[bool, Query(alias="all")] = False
) -> Response:
    found = await console.oversight.questions(console.course.id, console.class_name, unanswered=True, search=search)
    questions = [each for each in found if topic in ("", each.topic)]
    listed = {each.id for each in questions}
    unmarked = await console.oversight.unmarked(console.course.id, console.class_name)
    unmarked = [each for each in unmarked if each.question_id in listed]
    return console.page(
        "questions.html", questions=questions, unmarked=unmarked, search=search, topic=topic, shows_all=shows_all
    )


@router.get("/{question}")
async def console_question(console: ThisConsole, question: str, learner: str | None = None) -> Response:
    """Here and below, `learner` is needed for a question that a model wrote for one."""
    return await _question_page(console, question, learner)


@router.post("/{question}")
async def console_change_key(
    console: ThisConsole,
    question: str,
    key: Annotated[list[str], Form(default_factory=list)],
    lines: Annotated[str, Form()] = "",
    only: Annotated[str, Form()] = "",
    version: Annotated[int | None, Form()] = None,
    learner: str | None = None,
) -> Response:
    """The accepted answers come as `key`, typed as `lines`, or as the `only` one. With no `version`, a preview."""
    answers = [only] if only else [*key, *lines.splitlines()]
    try:
        change = await console.oversight.change_key(console.course.id, question, answers, version, learner)
    except StudyMateError as error:
        return await _question_page(console, question, learner, as_problem(error))
    if change.applied:
        return _back_to(console, question, learner, "key")
    return console.page("key.html", change=change, question_id=question, whose={"learner": learner}, ruling=None)


@router.post("/{question}/rulings")
async def console_rule(
    console: ThisConsole,
    question: str,
    answer: Annotated[str, Form()],
    mark: Annotated[Literal["right", "wrong", "none"], Form()],
    version: Annotated[int | None, Form()] = None,
    back: Annotated[Literal["questions", "question"], Form()] = "question",
) -> Response:
    """With no `version`, a preview."""
    correct = None if mark == "none" else mark == "right"
    try:
        change = await console.oversight.rule(console.course.id, question, answer, correct, version)
    except StudyMateError as error:
        return await _question_page(console, question, None, as_problem(error))
    if not change.applied:
        ruling = {"answer": answer, "mark": mark}
        return console.page("key.html", change=change, question_id=question, whose={"learner": None}, ruling=ruling)
    done = f"ruled_{mark}"
    return console.done(done, "console_questions") if back == "questions" else _back_to(console, question, None, done)


@router.post("/{question}/wording")
async def console_reword(
    console: ThisConsole, question: str, form: Annotated[WordingForm, Form()], learner: str | None = None
) -> Response:
    try:
        await console.oversight.reword(console.course.id, question, form.wording, form.version, learner)
    except StudyMateError as error:
        problem = as_problem(error).removeprefix(f"{error.details.get('path')}: ")
        return await _question_page(console, question, learner, problem, form.wording)
    return _back_to(console, question, learner, "wording")


def _as_typed(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _back_to(console: CourseConsole, question_id: str, learner: str | None, change: str) -> Response:
    return redirect(console.link("console_question", {"learner": learner, "done": change}, question=question_id))


async def _question_page(
    console: CourseConsole,
    question_id: str,
    learner: str | None,
    problem: str | None = None,
    typed: Wording | None = None,
) -> Response:
    question = await console.oversight.question(console.course.id, question_id, console.class_name, learner)
    unmarked = await console.oversight.unmarked(console.course.id, console.class_name, question_id)
    return console.page("question.html", question=question, unmarked=unmarked, problem=problem, typed=typed)
