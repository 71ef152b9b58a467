"""Making a class's sign-in cards."""

from fastapi import APIRouter
from pydantic import Field

from ....school.cards import Card
from .._rights import changes_need, class_teacher
from .._services import TheirCards
from ._fields import Body

router = APIRouter(tags=["classes"], route_class=changes_need(class_teacher))


class CardRequest(Body):
    learners: list[str] | None = Field(None, description="By default, everyone in the class who may have one.")


@router.post("/courses/{course}/classes/{class_name}/cards", status_code=201)
async def make_cards(course: str, class_name: str, body: CardRequest, cards: TheirCards) -> list[Card]:
    """New cards for pupils with no account. Their old ones stop working, and a code is never shown again."""
    return await cards.make(course, class_name, body.learners)
