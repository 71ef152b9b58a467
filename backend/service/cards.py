"""Sign-in cards, for any teacher of a class."""

from collections.abc import Collection

from ..school.cards import Card, make_cards, standings
from ..school.people import Person
from ..storage.cards import CardStanding
from .access import CourseService


class CardService(CourseService):
    async def standings(self, course_id: str, class_name: str) -> dict[Person, CardStanding]:
        access = await self._access(course_id)
        return await standings(await access.group(class_name), self._caller.user_id)

    async def make(self, course_id: str, class_name: str, learners: Collection[str] | None = None) -> list[Card]:
        access = await self._access(course_id)
        return await make_cards(await access.group(class_name), self._caller.user_id, learners)
