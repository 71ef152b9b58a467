"""The first page: the courses that a visitor can learn or teach."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from ....checks import check_id
from ....service.access import posts_of
from ....service.studying import offered_courses
from .._cookies import write_session
from .._dependencies import HeldLink, ThisSite, ThisVisitor
from .._rendering import redirect, render, url
from .._rights import changes_need, link_holder
from .._services import TheirClasses
from .._visitor import SessionTokens

router = APIRouter(route_class=changes_need(link_holder))


@router.get("/")
async def home(request: Request, site: ThisSite, visitor: ThisVisitor, classes: TheirClasses) -> Response:
    teaches = visitor.is_operator or bool(await posts_of(visitor.caller, site.store))
    values = {
        "teaches": teaches,
        "taught": await classes.courses() if teaches else [],
        "may_add": await classes.may_add_courses(),
        "offered": await offered_courses(site.store, site.courses),
    }
    return render(request, "home.html", values)


@router.post("/play")
async def play_learner(request: Request, link: HeldLink, learner: Annotated[str, Form()]) -> Response:
    """With no accounts, the link's holder says which learner they are."""
    token = link.token_for(check_id(learner.strip(), "learner"), is_operator=True)
    response = redirect(url(request, "home"))
    write_session(request, response, SessionTokens(token))
    return response
