"""A course's classes: their rosters and their teachers."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..checks import check_flag, check_id, check_text, invalid
from ..db.connect import StoreLike, as_store
from ..db.store import Store
from ..errors import StudyMateError
from ..files.tables import as_seen
from ..storage.catalogue import CourseLike, resolve_course, resolve_without_store
from ..storage.joining import Join, join
from ..storage.rosters import Member, delete_class, load_members, set_members
from ..storage.teachers import posts_in
from .directory import Directory
from .listing import Roll
from .people import natural, no_such_class
from .roster_file import MAX_NAME_CHARS, MOST_LEARNERS, read_roster
from .roster_lines import RosterLine

_MOST_ATTEMPTS = 20


@dataclass(frozen=True, kw_only=True)
class SchoolClass:
    """A class of one course.

    Attributes:
        name: What it is called, such as `7B`.
        learners: Names by learner id, in order of name. One who has no name has their address, or None.
        teachers: The ids of those who teach this class, and not the whole course.
    """

    name: str
    learners: dict[str, str | None]
    teachers: list[str]


@dataclass(frozen=True, kw_only=True)
class RosterChange:
    """What a new roster does to a class. Each list holds learner ids.

    Attributes:
        applied: Whether it has been stored.
        learners: Display names by id, of everyone whom it lists.
        added: Those who were in no class.
        moved: By learner, the class that they leave for this one.
        removed: Display names by id, of those who leave and are then in no class. Their progress stays.
        unknown: Those with no record in the course: they have yet to start, or their id is mistyped.
        made: Those who are given a new id. A preview's are not the ones that will be stored.
        renamed: By learner, the name that they had.
        namesakes: By new learner, another class that has someone of the same name.
        joined: By each stray id whose imported results become a learner's, that learner.
        similar_class: Another class whose name differs only in capitals or spaces, if this one is new.
    """

    applied: bool
    learners: dict[str, str | None]
    added: list[str]
    moved: dict[str, str]
    removed: dict[str, str | None]
    unknown: list[str]
    made: list[str]
    renamed: dict[str, str]
    namesakes: dict[str, str]
    joined: dict[str, str]
    similar_class: str | None


async def list_classes(*, course: CourseLike = None, store: StoreLike = None) -> list[SchoolClass]:
    """Return a course's classes, in order of name. `store` is a trusted one.

    Raises `StudyMateError` for bad input or a database fault.
    """
    database, course_id = as_store(store), _course_id(course)
    rosters: dict[str, list[Member]] = defaultdict(list)
    teachers: dict[str, list[str]] = defaultdict(list)
    for member in (await load_members(database, course_id)).values():
        rosters[member.class_name].append(member)
    for post in await posts_in(database, course_id):
        if post.class_name is not None:
            teachers[post.class_name].append(post.user_id)
    return [
        SchoolClass(name=name, learners=_names(rosters[name]), teachers=teachers[name])
        for name in sorted({*rosters, *teachers}, key=natural)
    ]


async def set_roster(
    class_name: str,
    learners: Mapping[str, str | None] | str | os.PathLike[str],
    *,
    replace: bool = True,
    apply: bool = True,
    course: CourseLike = None,
    store: StoreLike = None,
) -> RosterChange:
    """Put learners in a class, which is made if it is new. Each leaves any other class, and keeps their progress.

    Args:
        class_name: Such as `7B`.
        learners: Names by learner id; or a text, CSV or XLSX file of names, email addresses and ids.
        replace: Whether those who are not listed leave the class.
        apply: False only says what would change.
        course: A `Course`, its file or its id. None means `STUDYMATE_COURSE`.
        store: A trusted store; by default the one from settings.

    Raises:
        StudyMateError: For bad input, an unknown course or a database fault.
    """
    class_name, database = check_class_name(class_name), as_store(store)
    replace, apply = check_flag(replace, "replace"), check_flag(apply, "apply")
    lines = read_roster(learners) if isinstance(learners, str | os.PathLike) else lines_by_id(learners)
    course_id = _course_id(await resolve_course(course, database))
    return await arrange(database, course_id, class_name, lines, replace=replace, apply=apply, teacher=None)


async def arrange(
    store: Store,
    course_id: str,
    class_name: str,
    lines: Sequence[RosterLine],
    *,
    replace: bool,
    apply: bool,
    teacher: str | None,
) -> RosterChange:
    """`set_roster`, on the word of a teacher of the whole course, or with None the operator's."""
    for _ in range(_MOST_ATTEMPTS):
        roll = await Roll.of(lines, store, course_id, class_name, teacher)
        change = _change(roll, class_name, replace=replace, applied=apply)
        if not apply:
            return change
        people, listed = roll.people.values(), len(roll.directory.listed)
        if await set_members(store, course_id, class_name, people, replace=replace, listed=listed, teacher=teacher):
            for stray, pupil in roll.strays.items():
                plan = Join(source=stray, target=pupil, is_trusted=False, teacher=teacher, only_results_in=course_id)
                await join(store, plan)
            return change
    raise StudyMateError("This course's classes kept changing under the call. Try again.", "DATABASE_ERROR")


def _change(roll: Roll, class_name: str, *, replace: bool, applied: bool) -> RosterChange:
    course, people = roll.directory, roll.people
    in_a_class = [course.members[user_id] for user_id in people if user_id in course.members]
    unlisted = [each for each in course.members.values() if each.class_name == class_name and each.id not in people]
    names = {each.user_id: each.name or course.names.get(each.user_id) or each.listed_as for each in people.values()}
    made = [user_id for user_id, each in people.items() if each.is_generated]
    with_records = course.with_records | set(roll.strays.values())
    return RosterChange(
        applied=applied,
        learners=names,
        added=[user_id for user_id in people if user_id not in course.members],
        moved={member.id: member.class_name for member in in_a_class if member.class_name != class_name},
        removed=_names(unlisted) if replace else {},
        unknown=[user_id for user_id in people if user_id not in with_records],
        made=made,
        renamed={each: course.names[each] for each, name in names.items() if course.names.get(each, name) != name},
        namesakes={each: other for each in made if (other := _class_of_namesake(course, names[each] or ""))},
        joined=roll.strays,
        similar_class=_similar(class_name, {member.class_name for member in course.members.values()}),
    )


def _class_of_namesake(course: Directory, name: str) -> str | None:
    return min(filter(None, map(course.class_of, course.called(name))), default=None)


def _similar(class_name: str, known: set[str]) -> str | None:
    def letters(name: str) -> str:
        return "".join(name.casefold().split())

    if class_name in known:
        return None
    return min((name for name in known if letters(name) == letters(class_name)), default=None)


async def remove_class(class_name: str, *, course: CourseLike = None, store: StoreLike = None) -> None:
    """Remove a class's roster, and its teachers' rights. Its learners keep their progress.

    Raises `StudyMateError` for bad input, an unknown class or a database fault.
    """
    class_name, database, course_id = check_class_name(class_name), as_store(store), _course_id(course)
    await require_class(database, course_id, class_name)
    await delete_class(database, course_id, class_name)


def check_class_name(name: object) -> str:
    return as_seen(check_id(name, "class_name"))


def _course_id(course: CourseLike) -> str:
    return check_id(resolve_without_store(course).id, "course")


def _names(members: Iterable[Member]) -> dict[str, str | None]:
    return {member.id: member.name for member in sorted(members, key=lambda each: natural(each.name or each.id))}


async def require_class(store: Store, course_id: str, class_name: str) -> None:
    known = [each.name for each in await list_classes(course=course_id, store=store)]
    if class_name not in known:
        raise no_such_class(class_name, known)


def lines_by_id(learners: object) -> list[RosterLine]:
    if not isinstance(learners, Mapping):
        raise invalid("learners", f"must be a dict of names by id, or a file, not {type(learners).__name__}")
    if len(learners) > MOST_LEARNERS:
        raise StudyMateError(f"A class may have {MOST_LEARNERS:,} learners at most")
    lines = []
    for user_id, name in learners.items():
        if name is not None and len(check_text(name, "name")) > MAX_NAME_CHARS:
            raise invalid("name", f"is longer than the limit of {MAX_NAME_CHARS} characters")
        lines.append(RosterLine(id=check_id(user_id, "learner"), name=check_text(name or "", "name").strip() or None))
    return lines
