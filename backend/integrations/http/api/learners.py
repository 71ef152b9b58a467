"""What a teacher sees of one learner, and changes for them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path
from pydantic import Field

from ....errors import StudyMateError
from ....reports.story import Story
from .._rights import changes_need, teacher
from .._services import TheirOversight
from ._fields import LARGEST_INTEGER, Before, Body

router = APIRouter(prefix="/courses/{course}/learners/{learner}", tags=["learners"], route_class=changes_need(teacher))


class Ruling(Body):
    correct: bool | Literal["partly"]
    why: str | None = None


class TopicRuling(Body):
    mark: Literal["mastered", "open", "undo"] = Field(
        description="`open` also moves the learner there. `undo` takes back the latest of the other two."
    )
    why: str | None = None


@router.get("")
async def get_learner(course: str, learner: str, oversight: TheirOversight, before: Before = None) -> Story:
    """Their conversation, their answers, each decision with its reason, and their notes."""
    return await oversight.story(course, learner, before)


@router.post("/answers/{answer}/overrule", status_code=204)
async def overrule_mark(
    course: str,
    learner: str,
    answer: Annotated[int, Path(ge=1, le=LARGEST_INTEGER, description="Its number.")],
    body: Ruling,
    oversight: TheirOversight,
) -> None:
    """Say that an answer was right, partly right or wrong."""
    await oversight.overrule(course, learner, answer, body.correct, body.why or "")


@router.post("/topics/{topic}/mark", status_code=204)
async def mark_topic(course: str, learner: str, topic: str, body: TopicRuling, oversight: TheirOversight) -> None:
    """Say that they have mastered a topic, or send them to work on it."""
    await oversight.mark_topic(course, learner, topic, body.mark, body.why or "")


@router.delete("/notes/{note}", status_code=204)
async def remove_note(course: str, learner: str, note: str, oversight: TheirOversight) -> None:
    """Remove something that is remembered about them."""
    if not await oversight.remove_note(course, learner, note):
        raise StudyMateError("This learner has no such note", "NOT_FOUND")


@router.get("/export")
async def export_learner(course: str, learner: str, oversight: TheirOversight) -> dict[str, Any]:
    """Everything that is held about them, where the operator has given you that right."""
    return await oversight.export(course, learner)


@router.delete("")
async def erase_learner(course: str, learner: str, oversight: TheirOversight) -> dict[str, int]:
    """Erase them from the whole store, where the operator has given you that right. Gives the rows lost, by table."""
    return await oversight.erase(course, learner)
