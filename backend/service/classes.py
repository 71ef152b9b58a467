"""What a teacher teaches, and who may arrange a course's classes."""

from dataclasses import dataclass, replace

from .. import reports
from ..checks import check_id
from ..courses.course import Course
from ..courses.uncharted import AnyCourse
from ..errors import StudyMateError
from ..school.classes import SchoolClass, check_class_name
from ..school.people import natural
from ..storage.admissions import Admission, load_admission, load_admissions, set_course_access
from ..storage.saved_courses import save_edition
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
    admission: Admission
    # Titles by id, in teaching order. Empty where the store has only results.
    topics: dict[str, str]
    # Those that the caller teaches.
    classes: list[SchoolClass]
    # Whom their changes are recorded as made by.
    signature: str


class ClassService(CourseService):
    """Lists and changes classes. A roster decides whom its teachers see, so changes take a whole course's teacher."""

    async def courses(self) -> list[TaughtCourse]:
        """List the courses that the caller teaches: all, for a trusted caller. Refuse anyone who teaches none."""
        taught = {post.course_id for post in await posts_of(self._caller, self._store)}
        if not taught and not self._caller.is_trusted:
            raise unauthorized()
        titles = await course_titles(self._store, self._courses)
        admissions = await load_admissions(self._store, taught or titles, self._caller.user_id)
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
        return CourseOverview(
            id=course.id,
            title=course.title,
            is_whole=own is None,
            is_saved=isinstance(course, Course) and course.version is not None,
            admission=await load_admission(self._store, course.id, self._caller.user_id),
            topics={topic.id: topic.title for topic in course.teaching_order},
            classes=[each for each in classes if own is None or each.name in own],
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

    async def set_teacher(self, course_id: str, class_name: str, user_id: str, *, teaches: bool = True) -> list[str]:
        """Add or remove a teacher of a class, and return its teachers. Wider rights are the operator's to give."""
        course, name = await self._whole(course_id), check_class_name(class_name)
        return await reports.set_teacher(user_id, teaches=teaches, class_name=name, course=course, store=self._store)

    async def _whole(self, course_id: str) -> AnyCourse:
        access = await self._access(course_id)
        access.require_whole_course()
        return access.course
