"""What a caller may do in a course. Nothing here accepts a grade."""

from collections.abc import Sequence
from typing import Any

from .. import reports
from ..agents.course_generation.branching import decide_next_lesson
from ..agents.tutor import TopicProgress, Turn, Tutor
from ..checks import check_id
from ..courses.uncharted import NO_COURSE, AnyCourse, SavedId
from ..db.store import Store
from ..errors import StudyMateError
from ..learning.lesson import Lesson
from ..storage.catalogue import has_file_ending
from ..storage.teachers import courses_taught
from .caller import Caller, Role, unauthorized


class Teaching:
    """`courses` are those that the server was started with.

    A caller names one of them, or any saved course, by its id and never by a file.
    """

    def __init__(self, caller: Caller, store: Store, courses: Sequence[AnyCourse]) -> None:
        self._caller, self._store, self._courses = caller, store, courses

    async def decide(self, course_id: str | None, user_id: str | None, topic: str) -> Lesson:
        learner = self._caller.acting_for(user_id)
        return await decide_next_lesson(learner, topic, course=self._course(course_id), store=self._store)

    async def resume(self, course_id: str | None, user_id: str | None) -> Turn:
        return await self._tutor(course_id).resume(self._caller.acting_for(user_id))

    async def submit(self, course_id: str | None, user_id: str | None, text: str, key: str | None) -> Turn:
        return await self._tutor(course_id).submit(self._caller.acting_for(user_id), text, key=key)

    async def context(self, course_id: str | None, user_id: str | None, max_tokens: int) -> list[dict[str, str]]:
        return await self._tutor(course_id).context(self._caller.acting_for(user_id), max_tokens)

    async def progress(self, course_id: str | None, user_id: str | None) -> list[TopicProgress]:
        tutor = self._tutor(course_id)
        if self._caller.role is Role.TEACHER and user_id not in (None, self._caller.user_id):
            await self._require_teacher_of(self._course(course_id))
            learner = check_id(user_id, "user_id")
        else:
            learner = self._caller.acting_for(user_id)
        return list((await tutor.progress(learner)).values())

    async def report(self, course_id: str | None) -> dict[str, Any]:
        course = self._course(course_id)
        await self._require_teacher_of(course)
        return await reports.report(course=course, store=self._store)

    async def why(self, course_id: str | None, user_id: str) -> dict[str, Any]:
        course = self._course(course_id)
        await self._require_teacher_of(course)
        return await reports.why(user_id, course=course, store=self._store)

    async def _require_teacher_of(self, course: AnyCourse) -> None:
        caller = self._caller
        if caller.is_trusted:
            return
        if caller.role is not Role.TEACHER or course.id not in await courses_taught(self._store, str(caller.user_id)):
            raise unauthorized()

    def _tutor(self, course_id: str | None) -> Tutor:
        return Tutor(self._course(course_id), store=self._store)

    def _course(self, course_id: str | None) -> AnyCourse:
        if course_id is None and len(self._courses) < 2:
            return self._courses[0] if self._courses else NO_COURSE
        for course in self._courses:
            if course.id == course_id:
                return course
        if course_id is not None and not has_file_ending(course_id):
            return SavedId(check_id(course_id, "course"))
        served = [course.id for course in self._courses]
        raise StudyMateError(
            f"course must be the id of a saved course, or of one that this server was started with: {served}"
        )
