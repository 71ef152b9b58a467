"""What happened with this learner? And what a teacher can do about it."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response

from ....errors import StudyMateError
from ....reports.story import Story, TopicStory
from .._rendering import redirect
from .._rights import changes_need, teacher
from ._course_console import COURSE, CourseConsole, ThisConsole, download
from ._questions import console_rule

router = APIRouter(prefix=COURSE + "/learners/{learner}", route_class=changes_need(teacher))
_MOST_TOPICS_LISTED = 8
Text = Annotated[str, Form(max_length=2000)]
# The page that a form was on, to go back to.
Back = Annotated[Literal["today", "learner", "topic"], Form()]


@router.get("")
async def console_learner(
    console: ThisConsole, learner: str, before: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> Response:
    story = await console.oversight.story(console.course.id, learner, before)
    may_erase = await console.oversight.may_erase(console.course.id, learner)
    return _page(
        console, "learner.html", story, may_erase=may_erase, is_latest=before is None, foremost=_foremost(story)
    )


@router.get("/topics/{topic}")
async def console_topic(console: ThisConsole, learner: str, topic: str) -> Response:
    story = await console.oversight.story(console.course.id, learner)
    for each in story.topics:
        if each.id == topic:
            return _page(console, "topic.html", story, topic=each)
    raise StudyMateError("This course has no such topic.", "NOT_FOUND")


@router.post("/answers/{answer}")
async def console_overrule(
    console: ThisConsole,
    learner: str,
    answer: int,
    mark: Annotated[Literal["right", "partly", "wrong"], Form()],
    why: Text = "",
    back: Back = "learner",
    topic: Text = "",
    for_everyone: Annotated[bool, Form()] = False,
) -> Response:
    """`for_everyone` goes on to the preview of a ruling on the same answer from anyone."""
    await console.oversight.overrule(
        console.course.id, learner, answer, "partly" if mark == "partly" else mark == "right", why
    )
    if for_everyone and mark != "partly":
        story = await console.oversight.story(console.course.id, learner)
        for given in (given for each in story.topics for given in each.answers):
            if given.number == answer and given.can_be_ruled_on:
                return await console_rule(console, given.question_id or "", given.words or "", mark)
    return _go_back(console, mark, back, learner, topic)


@router.post("/move")
async def console_move(
    console: ThisConsole, learner: str, topic: Text, why: Text = "", back: Back = "learner"
) -> Response:
    await console.oversight.move(console.course.id, learner, topic, why)
    return _go_back(console, "moved", back, learner, topic)


@router.post("/master")
async def console_master(console: ThisConsole, learner: str, topic: Text, why: Text = "") -> Response:
    await console.oversight.mark_topic(console.course.id, learner, topic, "mastered", why)
    return _go_back(console, "mastered", "topic", learner, topic)


@router.post("/undo")
async def console_undo(console: ThisConsole, learner: str, topic: Text, back: Back = "learner") -> Response:
    await console.oversight.mark_topic(console.course.id, learner, topic, "undo")
    return _go_back(console, "undone", back, learner, topic)


@router.post("/notes/{note}")
async def console_remove_note(console: ThisConsole, learner: str, note: str) -> Response:
    if not await console.oversight.remove_note(console.course.id, learner, note):
        raise StudyMateError("They have no such note. It may have been removed already.", "NOT_FOUND")
    return _go_back(console, "forgotten", "learner", learner)


@router.get("/data")
async def console_data(console: ThisConsole, learner: str) -> Response:
    document = await console.oversight.export(console.course.id, learner)
    story = await console.oversight.story(console.course.id, learner)
    return _page(console, "data.html", story, warning=document.get("warning"))


@router.get("/export.json")
async def console_export(console: ThisConsole, learner: str) -> Response:
    document = await console.oversight.export(console.course.id, learner)
    return download(json.dumps(document, ensure_ascii=False, indent=1).encode(), f"{learner}.json", "application/json")


@router.post("/erase")
async def console_erase(console: ThisConsole, learner: str, sure: Annotated[Literal["yes"], Form()]) -> Response:
    await console.oversight.erase(console.course.id, learner)
    # A class goes with its last learner.
    is_gone = all(
        each.name != console.class_name or each.learners.keys() <= {learner} for each in console.course.classes
    )
    return redirect(console.link("console_today", {"class": None if is_gone else console.class_name, "done": "erased"}))


def _foremost(story: Story) -> list[TopicStory]:
    """Choose the few topics of a long course to list first. They stay in the course's order."""

    def rank(topic: TopicStory) -> tuple[bool, ...]:
        status = topic.standing.status
        return topic.id != story.current_topic, status != "stuck", status != "learning"

    chosen = {topic.id for topic in sorted(story.topics, key=rank)[:_MOST_TOPICS_LISTED]}
    return [topic for topic in story.topics if topic.id in chosen]


def _page(console: CourseConsole, template: str, story: Story, **values: object) -> Response:
    answers = {answer.number: answer for topic in story.topics for answer in topic.answers}
    topics = {topic.id: topic for topic in story.topics}
    return console.page(template, story=story, answers=answers, topics=topics, staff=story.staff, **values)


def _go_back(console: CourseConsole, change: str, back: str, learner: str, topic: str = "") -> Response:
    if back == "today":
        return console.done(change, "console_today")
    if back == "topic" and topic:
        return console.done(change, "console_topic", learner=learner, topic=topic)
    return console.done(change, "console_learner", learner=learner)
