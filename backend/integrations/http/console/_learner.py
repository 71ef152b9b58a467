"""What happened with this learner? And what a teacher can do about it."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response

from ....errors import StudyMateError
from ....reports.story import Story, TopicStory
from .._rights import changes_need, teacher
from ._desk import COURSE, Desk, ThisDesk, download

router = APIRouter(prefix=COURSE + "/learners/{learner}", route_class=changes_need(teacher))
_MOST_TOPICS_LISTED = 8
Text = Annotated[str, Form(max_length=2000)]
# The page that a form was on, to go back to.
Back = Annotated[Literal["today", "learner", "topic"], Form()]


@router.get("")
async def console_learner(
    desk: ThisDesk, learner: str, before: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> Response:
    story = await desk.oversight.story(desk.course.id, learner, before)
    may_erase = await desk.oversight.may_erase(desk.course.id, learner)
    return _page(desk, "learner.html", story, may_erase=may_erase, is_latest=before is None, foremost=_foremost(story))


@router.get("/topics/{topic}")
async def console_topic(desk: ThisDesk, learner: str, topic: str) -> Response:
    story = await desk.oversight.story(desk.course.id, learner)
    for each in story.topics:
        if each.id == topic:
            return _page(desk, "topic.html", story, topic=each)
    raise StudyMateError("This course has no such topic.", "NOT_FOUND")


@router.post("/answers/{answer}")
async def console_overrule(
    desk: ThisDesk,
    learner: str,
    answer: int,
    mark: Annotated[Literal["right", "wrong"], Form()],
    why: Text = "",
    back: Back = "learner",
    topic: Text = "",
) -> Response:
    await desk.oversight.overrule(desk.course.id, learner, answer, mark == "right", why)
    return _go_back(desk, mark, back, learner, topic)


@router.post("/move")
async def console_move(desk: ThisDesk, learner: str, topic: Text, why: Text = "", back: Back = "learner") -> Response:
    await desk.oversight.move(desk.course.id, learner, topic, why)
    return _go_back(desk, "moved", back, learner, topic)


@router.post("/master")
async def console_master(desk: ThisDesk, learner: str, topic: Text, why: Text = "") -> Response:
    await desk.oversight.mark_topic(desk.course.id, learner, topic, "mastered", why)
    return _go_back(desk, "mastered", "topic", learner, topic)


@router.post("/concerns/{concern}")
async def console_resolve(desk: ThisDesk, learner: str, concern: str, why: Text, back: Back = "learner") -> Response:
    await desk.oversight.resolve_concern(desk.course.id, concern, why)
    return _go_back(desk, "resolved", back, learner)


@router.post("/notes/{note}")
async def console_remove_note(desk: ThisDesk, learner: str, note: str) -> Response:
    if not await desk.oversight.remove_note(desk.course.id, learner, note):
        raise StudyMateError("They have no such note. It may have been removed already.", "NOT_FOUND")
    return _go_back(desk, "forgotten", "learner", learner)


@router.get("/data")
async def console_data(desk: ThisDesk, learner: str) -> Response:
    document = await desk.oversight.export(desk.course.id, learner)
    story = await desk.oversight.story(desk.course.id, learner)
    return _page(desk, "data.html", story, warning=document.get("warning"))


@router.get("/export.json")
async def console_export(desk: ThisDesk, learner: str) -> Response:
    document = await desk.oversight.export(desk.course.id, learner)
    return download(json.dumps(document, ensure_ascii=False, indent=1).encode(), f"{learner}.json", "application/json")


@router.post("/erase")
async def console_erase(desk: ThisDesk, learner: str, sure: Annotated[Literal["yes"], Form()]) -> Response:
    await desk.oversight.erase(desk.course.id, learner)
    return desk.done("erased", "console_today")


def _foremost(story: Story) -> list[TopicStory]:
    """Of a long course, the few topics to list first. They stay in the course's order."""

    def rank(topic: TopicStory) -> tuple[bool, ...]:
        status = topic.standing.status
        return topic.id != story.current_topic, status != "stuck", status != "learning"

    chosen = {topic.id for topic in sorted(story.topics, key=rank)[:_MOST_TOPICS_LISTED]}
    return [topic for topic in story.topics if topic.id in chosen]


def _page(desk: Desk, template: str, story: Story, **values: object) -> Response:
    answers = {answer.number: answer for topic in story.topics for answer in topic.answers}
    topics = {topic.id: topic for topic in story.topics}
    return desk.page(template, story=story, answers=answers, topics=topics, **values)


def _go_back(desk: Desk, change: str, back: str, learner: str, topic: str = "") -> Response:
    if back == "today":
        return desk.done(change, "console_today")
    if back == "topic" and topic:
        return desk.done(change, "console_topic", learner=learner, topic=topic)
    return desk.done(change, "console_learner", learner=learner)
