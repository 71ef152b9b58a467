"""Which courses a caller may take. Every way into a lesson asks here first."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..courses.course import Course
from ..courses.uncharted import AnyCourse
from ..db.store import Store
from ..errors import Unauthorized
from ..safety.alerting import Alerts
from ..school.people import natural
from ..storage.admissions import Admission, load_admission, load_admissions
from ..storage.saved_courses import saved_versions
from .caller import Caller
from .screening import Screen


@dataclass(frozen=True, kw_only=True)
class OfferedCourse:
    id: str
    title: str


async def admit(caller: Caller, store: Store, course_id: str, alerts: Alerts | None, text: str | None = None) -> None:
    """Refuse a caller who may not take the course. The `text` that they sent it is still screened for danger."""
    if caller.may_take_any_course:
        return
    admission = await load_admission(store, course_id, caller.user_id)
    if admission.admits_user:
        return
    if text:
        await asyncio.to_thread(Screen(store, Alerts.of(alerts)).check, caller.acting_for(None), text)
    if admission.is_archived and (admission.is_member or admission.is_open_to_all):
        raise Unauthorized("This course has been archived. Your work in it is kept.", "CONSTRAINT_VIOLATION")
    raise Unauthorized("You are in none of this course's classes. Ask its teacher to add you.", "CONSTRAINT_VIOLATION")


async def on_offer(caller: Caller, store: Store, course_ids: Iterable[str]) -> set[str]:
    """Keep the courses that the caller may take, and that are not archived."""

    def is_offered(admission: Admission) -> bool:
        return not admission.is_archived and (caller.may_take_any_course or admission.admits_user)

    admissions = await load_admissions(store, course_ids, caller.user_id)
    return {course_id for course_id, admission in admissions.items() if is_offered(admission)}


async def offered_courses(caller: Caller, store: Store, served: Sequence[AnyCourse]) -> list[OfferedCourse]:
    """List the saved and the served courses that are on offer to the caller."""
    titles = await course_titles(store, served)
    courses = [OfferedCourse(id=each, title=titles[each]) for each in await on_offer(caller, store, titles)]
    return sorted(courses, key=lambda course: (natural(course.title), course.id))


async def course_titles(store: Store, served: Sequence[AnyCourse]) -> dict[str, str]:
    """By id, of the saved and the served courses."""
    titles = {saved.id: saved.title for saved in await saved_versions(store)}
    return titles | {course.id: course.title for course in served if isinstance(course, Course)}
