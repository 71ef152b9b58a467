"""The learners whom a report is about: a whole course's, or those of some of its classes."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ..courses.uncharted import AnyCourse
from ..db.store import Store, arun
from ..errors import StudyMateError
from ..storage.concerns import Concern, find_concerns, open_concerns
from ..storage.events import answer_counts
from ..storage.people import load_identities, load_names
from ..storage.rosters import Member, load_members


@dataclass(frozen=True, kw_only=True)
class Person:
    """A learner, as a teacher knows them."""

    id: str
    # Their name or address, as far as this course may know it, or else their id.
    name: str
    class_name: str | None


@dataclass(frozen=True, kw_only=True)
class Group:
    store: Store
    course: AnyCourse
    # By id, in order of name. Some may have no record yet.
    people: dict[str, Person]
    # Those of them who are on a roster.
    members: dict[str, Member]
    is_whole_course: bool
    # Set where it is all of one teacher's classes. They are also shown the concerns that would reach no teacher.
    teacher: str | None = None

    async def concerns(self) -> list[Concern]:
        """Return the open concerns about these learners: the urgent ones first, and then the oldest."""
        if self.teacher:
            return await arun(self.store, find_concerns(teacher=self.teacher, course_id=self.course.id))
        found = await arun(self.store, open_concerns(self.course.id))
        return [concern for concern in found if self.is_whole_course or concern.learner in self.people]


async def load_group(store: Store, course: AnyCourse, class_names: Collection[str] | None = None) -> Group:
    """Load those classes; or, with no `class_names`, everyone who has a record in the course or is on a roster."""
    members = await load_members(store, course.id)
    if class_names is None:
        ids = {*members, *await answer_counts(store, course.id)}
    else:
        members = {member.id: member for member in members.values() if member.class_name in class_names}
        ids = set(members)
    people = list((await load_people(store, course.id, ids, members)).values())
    people.sort(key=lambda each: (natural(each.name), each.id))
    by_id = {each.id: each for each in people}
    return Group(store=store, course=course, people=by_id, members=members, is_whole_course=class_names is None)


async def load_people(
    store: Store, course_id: str, user_ids: Collection[str], members: dict[str, Member]
) -> dict[str, Person]:
    """`members` has at least those of them who are in a class."""
    names = await load_names(store, course_id, [user_id for user_id in user_ids if user_id not in members])
    people = {}
    for user_id in user_ids:
        member = members.get(user_id)
        name = member.name if member else names.get(user_id)
        people[user_id] = Person(id=user_id, name=name or user_id, class_name=member.class_name if member else None)
    return people


async def staff_names(store: Store, user_ids: Collection[str]) -> dict[str, str]:
    """What to call each adult, by id. An address comes first, since any teacher's roster can give someone a name."""
    identities = await load_identities(store, set(user_ids))
    return {user_id: each.address or each.name or user_id for user_id, each in identities.items()}


def natural(name: str) -> list[str]:
    """A sort key that orders numbers by value, so that KC2 comes before KC10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]


def no_such_class(name: str, known: Collection[str]) -> StudyMateError:
    others = f"It has: {', '.join(sorted(known, key=natural))}" if known else "It has none that you may see."
    return StudyMateError(f"This course has no class {name!r}. {others}", "NOT_FOUND")
