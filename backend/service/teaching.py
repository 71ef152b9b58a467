"""What a caller may do in a course. Nothing here accepts a grade."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from .. import reports
from ..agents.course_generation.branching import decide_next_lesson
from ..agents.tutor import TopicProgress, Turn, Tutor
from ..courses.uncharted import AnyCourse
from ..db.store import Store
from ..learning.lesson import Lesson
from ..llm.choice import LLM
from ..reports.class_picture import class_picture
from ..reports.class_report import as_plain, class_report
from ..safety.alerting import Alerts
from .access import CourseService
from .admitting import admit
from .caller import Caller, Role
from .courses import named_course
from .studying import TakenCourse, taken_courses


class TutorService(CourseService):
    """Runs the tutor, decisions and reports for one caller."""

    def __init__(
        self,
        caller: Caller,
        store: Store,
        courses: Sequence[AnyCourse],
        llm: LLM = None,
        alerts: Alerts | None = None,
    ) -> None:
        super().__init__(caller, store, courses)
        self._llm, self._alerts = llm, alerts

    async def decide(self, course_id: str | None, user_id: str | None, topic: str | None) -> Lesson:
        learner, course = self._caller.acting_for(user_id), await self._admitted(course_id)
        return await decide_next_lesson(
            learner, topic, course=course, store=self._store, llm=self._llm, on_concern=self._alerts
        )

    async def courses(self, user_id: str | None) -> list[TakenCourse]:
        return await taken_courses(self._caller, self._store, self._caller.acting_for(user_id))

    async def resume(self, course_id: str | None, user_id: str | None, zone: str | None = None) -> Turn:
        learner, tutor = self._caller.acting_for(user_id), await self._tutor(course_id)
        return await tutor.resume(learner, zone=zone)

    async def submit(
        self, course_id: str | None, user_id: str | None, text: str, key: str | None, zone: str | None = None
    ) -> Turn:
        learner, tutor = self._caller.acting_for(user_id), await self._tutor(course_id, text)
        return await tutor.submit(learner, text, key=key, zone=zone)

    async def stream(
        self, course_id: str | None, user_id: str | None, text: str, key: str | None, zone: str | None = None
    ) -> AsyncIterator[str | Turn]:
        learner, tutor = self._caller.acting_for(user_id), await self._tutor(course_id, text)
        return tutor.stream(learner, text, key=key, zone=zone)

    async def context(
        self, course_id: str | None, user_id: str | None, max_tokens: int, zone: str | None = None
    ) -> list[dict[str, str]]:
        learner, tutor = self._caller.acting_for(user_id), await self._tutor(course_id)
        return await tutor.context(learner, max_tokens, zone)

    async def progress(self, course_id: str | None, user_id: str | None) -> list[TopicProgress]:
        if self._caller.role is Role.TEACHER and user_id is not None and user_id != self._caller.user_id:
            access = await self._access(course_id)
            learner = (await access.learner(user_id)).id
        else:
            learner = self._caller.acting_for(user_id)
        tutor = await self._tutor(course_id)
        return list((await tutor.progress(learner)).values())

    async def report(self, course_id: str | None, class_name: str | None = None) -> dict[str, Any]:
        """Report on that class, or else on every learner whom the caller teaches."""
        access = await self._access(course_id)
        return dict(as_plain(class_report(await class_picture(await access.group(class_name)))))

    async def why(self, course_id: str | None, user_id: str) -> dict[str, Any]:
        access = await self._access(course_id)
        learner = await access.learner(user_id)
        return await reports.why(learner.id, course=access.course, store=self._store)

    async def _tutor(self, course_id: str | None, text: str | None = None) -> Tutor:
        course = await self._admitted(course_id, text)
        return Tutor(course, store=self._store, llm=self._llm, on_concern=self._alerts)

    async def _admitted(self, course_id: str | None, text: str | None = None) -> AnyCourse:
        """Return the course, if the caller may take it."""
        course = named_course(self._courses, course_id)
        await admit(self._caller, self._store, course.id, self._alerts, text)
        return course
