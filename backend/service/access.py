"""Which classes and learners of a course a caller may see and change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ..checks import check_id
from ..courses.course import Course
from ..courses.uncharted import AnyCourse, SavedId, UnchartedCourse
from ..db.store import Store, arun
from ..errors import StudyMateError
from ..school.classes import check_class_name
from ..school.people import Group, Person, load_group, load_people, no_such_class
from ..storage.catalogue import resolve_course
from ..storage.concerns import find_concerns
from ..storage.people import listed_in
from ..storage.rosters import load_members, places_of
from ..storage.teachers import Post, load_author, posts_held, posts_in
from .caller import Caller, Role, unauthorized
from .courses import named_course

# Whom a trusted caller's changes are recorded as made by.
OPERATOR = "operator"


async def posts_of(caller: Caller, store: Store) -> list[Post]:
    """List what the caller teaches. It is empty for a trusted caller, who needs no post."""
    if caller.role is not Role.TEACHER:
        return []
    return await posts_held(store, str(caller.user_id))


async def may_add_courses(caller: Caller, store: Store) -> bool:
    """Say whether the caller is trusted, teaches the whole of some course, or was named with no course."""
    if caller.is_trusted or any(post.class_name is None for post in await posts_of(caller, store)):
        return True
    return caller.role is Role.TEACHER and await load_author(store, str(caller.user_id)) is not None


async def is_teacher(caller: Caller, store: Store) -> bool:
    """Say whether the console is open to the caller."""
    return bool(await posts_of(caller, store)) or await may_add_courses(caller, store)


async def require_author(caller: Caller, store: Store) -> None:
    if not await may_add_courses(caller, store):
        raise unauthorized()


def covers(post: Post, course_id: str, class_name: str | None) -> bool:
    return post.course_id == course_id and post.class_name in (None, class_name)


@dataclass(frozen=True, kw_only=True)
class CourseAccess:
    """The rights in one course of a trusted caller, or of a teacher of the course or of some of its classes."""

    caller: Caller
    store: Store
    course: AnyCourse
    # What the caller teaches, in this course and in others.
    posts: list[Post]

    @classmethod
    async def of(cls, caller: Caller, store: Store, served: Sequence[AnyCourse], course_id: str | None) -> Self:
        """Refuse anyone else before looking for the course, so that they cannot learn whether it exists."""
        named, posts = named_course(served, course_id), await posts_of(caller, store)
        if not caller.is_trusted and not any(post.course_id == named.id for post in posts):
            raise unauthorized()
        if isinstance(named, SavedId):
            named = UnchartedCourse(named.id)  # One that is known only from imported results has learners to show.
        course = await resolve_course(named, store)
        if course.owner and not caller.is_trusted:  # A learner's own course has no teacher, whatever the posts say.
            raise unauthorized()
        return cls(caller=caller, store=store, course=course, posts=posts)

    @property
    def class_names(self) -> set[str] | None:
        """The classes that the caller teaches, or None if they have the whole course."""
        own = [post.class_name for post in self.posts if post.course_id == self.course.id]
        if self.caller.is_trusted or None in own:
            return None
        return set(filter(None, own))

    @property
    def signature(self) -> str:
        return self.caller.user_id or OPERATOR

    def require_whole_course(self) -> None:
        if self.class_names is not None:
            raise unauthorized()

    def course_with_questions(self) -> Course:
        if not isinstance(self.course, Course):
            raise StudyMateError("Only this course's results are here, and not its questions. Upload the course first.")
        return self.course

    async def group(self, class_name: str | None) -> Group:
        """Load that class, or else everyone whom the caller teaches."""
        if class_name is None:
            everyone = await load_group(self.store, self.course, self.class_names)
            return replace(everyone, teacher=self.caller.user_id)
        class_name = check_class_name(class_name)
        if self.class_names is not None and class_name not in self.class_names:
            raise unauthorized()
        group = await load_group(self.store, self.course, [class_name])
        if not group.people and class_name not in await self._known_classes():
            raise no_such_class(class_name, await self._known_classes())
        return group

    async def learner(self, user_id: str) -> Person:
        """Find one of the caller's learners. Another class's learner looks the same as one who does not exist."""
        user_id = check_id(user_id, "user_id")
        members = await load_members(self.store, self.course.id)
        member = members.get(user_id)
        if self.class_names is not None and (member is None or member.class_name not in self.class_names):
            raise unauthorized()
        if member is None and not await self._has_record(user_id):
            raise StudyMateError(
                "That learner has no record in this course, and is in none of its classes", "NOT_FOUND"
            )
        return (await load_people(self.store, self.course.id, [user_id], members))[user_id]

    def may_erase(self, course_id: str, class_name: str | None) -> bool:
        """Say whether the caller may erase and export the learners of that class."""
        rights = (post.may_erase for post in self.posts if covers(post, course_id, class_name))
        return self.caller.is_trusted or any(rights)

    async def _has_record(self, user_id: str) -> bool:
        if any(each.course_id == self.course.id for each in await places_of(self.store, user_id)):
            return True
        if user_id in await listed_in(self.store, self.course.id):
            return True
        return bool(await arun(self.store, find_concerns(course_id=self.course.id, user_id=user_id, with_words=False)))

    async def _known_classes(self) -> set[str]:
        members, posts = await load_members(self.store, self.course.id), await posts_in(self.store, self.course.id)
        return {member.class_name for member in members.values()} | {
            each.class_name for each in posts if each.class_name
        }


class CourseService:
    """The base of the services whose calls name a course: one that the server was started with, or a saved one."""

    def __init__(self, caller: Caller, store: Store, courses: Sequence[AnyCourse]) -> None:
        self._caller, self._store, self._courses = caller, store, courses

    async def _access(self, course_id: str | None) -> CourseAccess:
        return await CourseAccess.of(self._caller, self._store, self._courses, course_id)
