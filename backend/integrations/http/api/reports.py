"""What a teacher sees of a whole class."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from ....reports.attention import Today
from ....reports.class_report import Report
from ....reports.mastery import MasteryMap
from ....storage.concerns import Concern
from .._rights import changes_need, teacher
from .._services import TheirOversight, TheirReports
from ._fields import Body, OfClass

router = APIRouter(prefix="/courses/{course}", tags=["reports"], route_class=changes_need(teacher))


class Resolution(Body):
    why: str = Field(description="What was done, or why nothing was needed.")


@router.get("/report", response_model=None, responses={200: {"model": Report}})
async def get_report(course: str, reports: TheirReports, class_name: OfClass = None) -> dict[str, Any]:
    """Who needs help, mastery by learner and topic, misconceptions, questions and reviews due."""
    return await reports.report(course, class_name)


@router.get("/today")
async def get_today(course: str, oversight: TheirOversight, class_name: OfClass = None) -> Today:
    """Who needs you, and why, the most urgent first."""
    return await oversight.today(course, class_name)


@router.get("/concerns")
async def list_concerns(course: str, oversight: TheirOversight, class_name: OfClass = None) -> list[Concern]:
    """The open concerns for a learner's safety: the urgent ones first, and then the oldest."""
    return await oversight.concerns(course, class_name)


@router.post("/concerns/{concern}/resolve", status_code=204)
async def resolve_concern(course: str, concern: str, body: Resolution, oversight: TheirOversight) -> None:
    """Record that you have dealt with a concern. If it is resolved already, this adds your note."""
    await oversight.resolve_concern(course, concern, body.why)


@router.get("/mastery")
async def get_mastery(course: str, oversight: TheirOversight, class_name: OfClass = None) -> MasteryMap:
    """Each learner on each topic."""
    return await oversight.mastery(course, class_name)


@router.get(
    "/gradebook", response_class=Response, responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}
)
async def get_gradebook(course: str, oversight: TheirOversight, class_name: OfClass = None) -> Response:
    """A row for each learner, as CSV."""
    return Response(await oversight.gradebook(course, class_name), media_type="text/csv")
