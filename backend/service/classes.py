"""What a teacher teaches, and who may arrange a course's classes."""

from dataclasses import dataclass, replace

from .. import reports
from ..checks import check_id
from ..courses.course import Course
from ..courses.uncharted import AnyCourse
from ..errors import StudyMateError
from ..school.classes import SchoolClass
from ..school.people import natural, staff_names
from ..school.teachers import address_in, find_teacher, not_an_address
from ..storage.admissions import Admission, load_admission, load_admissions, set_course_access
from ..storage.rosters import places_of
from ..storage.saved_courses import save_edition
from ..storage.teachers import posts_held, posts_in
from .access import CourseService, may_add_courses, posts_of
from .admitting import course_titles
from .caller import unauthorized


@dataclass(frozen=True, kw_only=True)
class TaughtCourse:
    id: str
    title: str
    admission: Admission


@dataclass(frozen=True, kw_only=True)
class CourseOverview:
    id: str
    title: str
    # False for a teacher of some of its classes.
    is_whole: bool
    # It is kept in the store, so that it can be changed there.
    is_saved: bool
    # Of the saved course, and otherwise 0.
    version: int
    admission: Admission
    # Titles by id, in teaching order. Empty where the store has only results.
    topics: dict[str, str]
    # Those that the caller teaches.
    classes: list[SchoolClass]
    # The ids of those who teach all of it.
    teachers: list[str]
    # What to call each of its teachers, and its classes', by id.
    teacher_labels: dict[str, str]
    # Whom their changes are recorded as made by.
    signature: str


class ClassService(CourseService):
    """Lists and changes classes. A roster decides whom its teachers see, so changes take a whole course's teacher."""

    async def courses(self) -> list[TaughtCourse]:
        """List the courses that the caller teaches: all, for a trusted caller. Refuse anyone who is no teacher."""
        taught = {post.course_id for post in await posts_of(self._caller, self._store)}
        if not taught and not await self.may_add_courses():
            raise unauthorized()
        titles = await course_titles(self._store, self._courses)
        shown = titles.keys() if self._caller.is_trusted else taught
        admissions = await load_admissions(self._store, shown, self._caller.user_id)
        courses = [
            TaughtCourse(id=course_id, title=titles.get(course_id, course_id), admission=admission)
            for course_id, admission in admissions.items()
        ]
        return sorted(courses, key=lambda course: (natural(course.title), course.id))

    async def may_add_courses(self) -> bool:
        return await may_add_courses(self._caller, self._store)

    async def overview(self, course_id: str) -> CourseOverview:
        access = await self._access(course_id)
        course, own = access.course, access.class_names
        classes = await reports.list_classes(course=course, store=self._store)
        posts = await posts_in(self._store, course.id)
        return CourseOverview(
            id=course.id,
            title=course.title,
            is_whole=own is None,
            is_saved=isinstance(course, Course) and course.version is not None,
            version=(course.version or 0) if isinstance(course, Course) else 0,
            admission=await load_admission(self._store, course.id, self._caller.user_id),
            topics={topic.id: topic.title for topic in course.teaching_order},
            classes=[each for each in classes if own is None or each.name in own],
            teachers=[post.user_id for post in posts if post.class_name is None],
            teacher_labels=await staff_names(self._store, {post.user_id for post in posts}),
            signature=access.signature,
        )

    async def change_settings(
        self,
        course_id: str,
        *,
        title: str | None = None,
        is_open_to_all: bool | None = None,
        is_archived: bool | None = None,
    ) -> None:
        """None leaves that setting as it is. A new title is saved as a new version of the course."""
        course = await self._whole(course_id)
        if title is not None:
            if not isinstance(course, Course) or course.version is None or course.owner:
                raise StudyMateError("This course is not saved here, so only whoever runs the server can rename it.")
            renamed = replace(course, title=check_id(title, "title").strip())
            await save_edition(self._store, Course.from_dict(renamed.to_dict()), course.version)
        await set_course_access(self._store, course.id, is_open_to_all=is_open_to_all, is_archived=is_archived)

    async def learners_in_no_class(self, course_id: str) -> int:
        """Count those of the caller's learners who have a record in the course, and are on no roster."""
        access = await self._access(course_id)
        everyone = await access.group(None)
        return len(everyone.people) - len(everyone.members)

    async def remove(self, course_id: str, class_name: str) -> None:
        await reports.remove_class(class_name, course=await self._whole(course_id), store=self._store)

    async def add_teacher(self, course_id: str, class_name: str | None, written: str) -> None:
        """Give a class, or the whole course, a colleague. `written` is their address or id.

        The right to erase is the operator's to give.
        """
        course = await self._whole(course_id)
        if address_in(written) is None and await self._is_anothers_learner(await find_teacher(self._store, written)):
            raise not_an_address(written)  # The list of teachers would show that learner's address.
        await reports.set_teacher(written, class_name=class_name, course=course, store=self._store)

    async def remove_teacher(self, course_id: str, class_name: str | None, written: str) -> None:
        course, teacher = await self._whole(course_id), await find_teacher(self._store, written)
        if class_name is None and not self._caller.is_trusted:
            if teacher == self._caller.user_id:
                raise StudyMateError("You cannot remove yourself from a course. Ask a colleague to.")
            posts = await posts_held(self._store, teacher)
            if any(post.may_erase for post in posts if (post.course_id, post.class_name) == (course.id, None)):
                raise StudyMateError("Whoever runs this server gave that teacher wider rights. Ask them.")
        await reports.set_teacher(teacher, teaches=False, class_name=class_name, course=course, store=self._store)

    async def _is_anothers_learner(self, user_id: str) -> bool:
        if self._caller.is_trusted or await posts_held(self._store, user_id):
            return False
        own = {post.course_id for post in await posts_of(self._caller, self._store) if post.class_name is None}
        return any(place.course_id not in own for place in await places_of(self._store, user_id))

    async def _whole(self, course_id: str) -> AnyCourse:
        access = await self._access(course_id)
        access.require_whole_course()
        return access.course
