"""A class's sign-in cards: who has one, and new ones to print."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from .._dependencies import ThisSite
from .._rendering import url
from .._rights import changes_need, class_teacher
from .._services import TheirCards
from ._course_console import COURSE, ThisConsole

router = APIRouter(prefix=f"{COURSE}/classes/{{class_name}}/cards", route_class=changes_need(class_teacher))


@router.get("")
async def console_cards(console: ThisConsole, cards: TheirCards, class_name: str) -> Response:
    return console.page("cards.html", name=class_name, standings=await cards.standings(console.course.id, class_name))


@router.post("")
async def console_new_cards(
    request: Request,
    site: ThisSite,
    console: ThisConsole,
    cards: TheirCards,
    class_name: str,
    learner: Annotated[str, Form()] = "",
    replace_all: Annotated[bool, Form()] = False,
) -> Response:
    """Make one learner's card, or everyone's. By default it is those who have none, so that a reload ends no card."""
    learners: list[str] | None
    if learner:
        learners = [learner]
    elif replace_all:
        learners = None
    else:
        standings = await cards.standings(console.course.id, class_name)
        learners = [each.id for each, its in standings.items() if its.may_be_given_one and not its.has_card]
    made = await cards.make(console.course.id, class_name, learners)
    origin = site.public_origin or f"{request.url.scheme}://{request.url.netloc}"
    address = origin + url(request, "home").removesuffix("/")
    return console.page("new_cards.html", name=class_name, cards=made, address=address)
