"""Concerns for a learner's safety, whatever their course. Alerts link here."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response

from ....service.concerns import ConcernService
from ....storage.concerns import Concern
from .._rendering import redirect, url
from .._rights import changes_need, concern_reader
from .._services import TheirConcerns
from ._course_console import page

router = APIRouter(prefix="/concerns", route_class=changes_need(concern_reader))


@router.get("")
async def console_concerns(request: Request, concerns: TheirConcerns) -> Response:
    return await _page(request, concerns, await concerns.still_open(), "Safety concerns")


@router.get("/{concern}")
async def console_concern(request: Request, concerns: TheirConcerns, concern: str) -> Response:
    return await _page(request, concerns, [await concerns.find(concern)], "A safety concern")


@router.post("/{concern}")
async def console_resolve(
    request: Request,
    concerns: TheirConcerns,
    concern: str,
    why: Annotated[str, Form(max_length=2000)],
    back: Annotated[Literal["today", "learner", "concerns"], Form()] = "concerns",
    class_name: Annotated[str | None, Query(alias="class")] = None,
) -> Response:
    resolved = await concerns.resolve(concern, why)
    if back == "concerns" or not resolved.course:
        path = url(request, "console_concern", concern=resolved.id)
    elif back == "today":
        path = url(request, "console_today", course=resolved.course)
    else:
        path = url(request, "console_learner", course=resolved.course, learner=resolved.learner)
    query = {"class": class_name} if class_name else {}
    return redirect(f"{path}?{urlencode(query | {'done': 'resolved'})}")


async def _page(request: Request, service: ConcernService, shown: list[Concern], heading: str) -> Response:
    values = {"heading": heading, "concerns": shown, "of_own_learners": await service.of_own_learners(shown)}
    return page(request, "concerns.html", values | {"staff": await service.staff(shown)})
