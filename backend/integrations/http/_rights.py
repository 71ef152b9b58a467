"""Checking a caller's right before the request's body is read.

FastAPI reads and parses a body before it runs any dependency, so a large one would stall the server on its way to
being refused. The services still check each right themselves.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any
from urllib.parse import unquote

from fastapi import Request, Response
from fastapi.routing import APIRoute

from ...service.access import CourseAccess, require_author
from ...service.caller import unauthorized
from ...service.concerns import ConcernService
from ...service.conversations import ConversationService
from ._services import generating
from ._site import Site, site_of
from ._visitor import Visitor

# It is given the ids in the request's address, and raises if the visitor lacks the right.
Right = Callable[[Site, Visitor, dict[str, str]], Awaitable[None]]


def changes_need(right: Right) -> type[APIRoute]:
    """Make a `route_class` whose POST, PUT and PATCH routes check this right first."""

    class CheckedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def check_then_handle(request: Request) -> Response:
                if request.method in ("POST", "PUT", "PATCH"):
                    ids = {name: unquote(value) for name, value in request.path_params.items()}
                    await right(site_of(request), request.state.visitor, ids)
                return await handle(request)

            return check_then_handle

    return CheckedRoute


async def link_holder(site: Site, visitor: Visitor, ids: dict[str, str]) -> None:
    if not visitor.is_operator:
        raise unauthorized()


async def conversation_owner(site: Site, visitor: Visitor, ids: dict[str, str]) -> None:
    if "conversation" in ids:
        await asyncio.to_thread(ConversationService(visitor.learner, site.store).describe, ids["conversation"])


async def teacher(site: Site, visitor: Visitor, ids: dict[str, str]) -> None:
    """Require a teacher of the course, and of any learner or concern that the address names."""
    access = await CourseAccess.of(visitor.caller, site.store, site.courses, ids["course"])
    if "learner" in ids:
        await access.learner(ids["learner"])
    if "concern" in ids:
        await concern_reader(site, visitor, ids)


async def class_teacher(site: Site, visitor: Visitor, ids: dict[str, str]) -> None:
    access = await CourseAccess.of(visitor.caller, site.store, site.courses, ids["course"])
    await access.group(ids["class_name"])


async def concern_reader(site: Site, visitor: Visitor, ids: dict[str, str]) -> None:
    await ConcernService(visitor.caller, site.store).find(ids["concern"], ids.get("course"))


async def whole_course_teacher(site: Site, visitor: Visitor, ids: dict[str, str]) -> None:
    access = await CourseAccess.of(visitor.caller, site.store, site.courses, ids["course"])
    access.require_whole_course()


async def course_author(site: Site, visitor: Visitor, ids: dict[str, str]) -> None:
    await require_author(visitor.caller, site.store)


async def own_course_maker(site: Site, visitor: Visitor, ids: dict[str, str]) -> None:
    (await generating(site, visitor)).require_right_to_own()
