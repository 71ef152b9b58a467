"""Who is in which class, and who is who."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import StudyMateError
from ..school.accounts import is_address
from ..school.classes import RosterChange, arrange, check_class_name
from ..school.directory import Directory
from ..school.matching import Match, match
from ..school.people import Person, natural
from ..school.roster_file import checked_lines
from ..school.roster_lines import RosterLine
from ..storage.people import drop_address, load_identities
from ..storage.rosters import remove_member
from .access import CourseAccess, CourseService

_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")


@dataclass(frozen=True, kw_only=True)
class Particulars:
    learner: Person
    # Only those that this course gave.
    addresses: list[str]
    school_ids: list[str]


class PeopleService(CourseService):
    """A roster decides whom its teachers see, so all of this takes a teacher of the whole course."""

    async def set_roster(
        self, course_id: str, class_name: str, lines: Sequence[RosterLine], *, replace: bool = True, apply: bool = True
    ) -> RosterChange:
        course, name = (await self._whole(course_id)).course, check_class_name(class_name)
        teacher = self._caller.user_id
        return await arrange(self._store, course.id, name, lines, replace=replace, apply=apply, teacher=teacher)

    def with_school_ids(self, lines: Sequence[RosterLine]) -> list[RosterLine]:
        """Take new ids for the school's own, if the caller signs in with Supabase, where nobody has such an id.

        Their pupils are then given ids that can be nobody else's, and so may have cards.
        """
        uses_supabase = bool(_UUID.fullmatch(self._caller.user_id or ""))
        return [dataclasses.replace(line, is_id_the_schools=uses_supabase) for line in lines]

    async def take_out(self, course_id: str, class_name: str, user_id: str) -> None:
        access = await self._whole(course_id)
        learner = await access.learner(user_id)
        await remove_member(self._store, access.course.id, check_class_name(class_name), learner.id)

    async def in_no_class(self, course_id: str) -> list[Person]:
        """List those who have a record in the course or were once on a roster, in order of name."""
        course = (await self._whole(course_id)).course
        known = await Directory.load(self._store, course.id, [], self._caller.user_id)
        ids = (known.listed | known.with_records) - known.members.keys()
        people = [Person(id=user_id, name=known.names.get(user_id, user_id), class_name=None) for user_id in ids]
        return sorted(people, key=lambda each: (natural(each.name), each.id))

    async def particulars(self, course_id: str, user_id: str) -> Particulars:
        access = await self._whole(course_id)
        learner = await access.learner(user_id)
        identity = (await load_identities(self._store, [learner.id]))[learner.id]
        given = [each for each in identity.aliases if each.course_id == access.course.id]
        return Particulars(
            learner=learner,
            addresses=sorted({each.value for each in given if each.kind == "address"}),
            school_ids=sorted({each.value for each in given if each.kind == "school_id"}),
        )

    async def change(self, course_id: str, user_id: str, *, name: str, address: str, class_name: str) -> None:
        """Put a learner in a class, with this name and address. An empty name keeps the one that they have."""
        access = await self._whole(course_id)
        learner, address = await access.learner(user_id), address.strip()
        if address and not is_address(address):
            raise StudyMateError(f"“{address}” is not an email address.")
        lines = checked_lines([RosterLine(id=learner.id, name=name, address=address, place=learner.name)])
        preview = await self.set_roster(course_id, class_name, lines, replace=False, apply=False)
        if preview.joined or learner.id not in preview.learners:
            raise StudyMateError("Another learner has that name or address. If the two are one person, match them.")
        await self.set_roster(course_id, class_name, lines, replace=False)
        if not address:
            await drop_address(self._store, learner.id, access.course.id)

    async def match(self, course_id: str, stray: str, pupil: str, *, apply: bool) -> Match:
        course = (await self._whole(course_id)).course
        return await match(self._store, course.id, stray, pupil, apply=apply, teacher=self._caller.user_id)

    async def _whole(self, course_id: str) -> CourseAccess:
        access = await self._access(course_id)
        access.require_whole_course()
        return access
