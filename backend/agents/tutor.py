"""A whole tutoring turn in one call."""

from collections.abc import Callable
from datetime import datetime

from ..checks import check_count, check_id, check_text, check_time, invalid
from ..courses.course import Course
from ..db.connect import StoreLike, as_store
from ..llm.choice import LLM
from ..llm.models import Model, resolve_model
from ..storage.catalogue import CourseLike, resolve_without_store
from ..storage.keys import change_key
from ..storage.learner_record import Enrolment, LearnerRecord
from ..storage.turns import Turn
from ..teaching.tutor.context import tutor_context
from ..teaching.tutor.exchange import Exchange, Staff
from ..teaching.tutor.standing import TopicProgress, progress_by_topic
from ..teaching.tutor.visit import Visit

__all__ = ["TopicProgress", "Turn", "Tutor"]


class Tutor:
    """Takes learners through one course. It keeps nothing between calls, so any process can serve any turn.

    Every method raises `StudyMateError` for bad input or a database fault. A model's failure never raises.
    """

    def __init__(
        self,
        course: CourseLike,
        *,
        store: StoreLike = None,
        llm: LLM = None,
        clock: Callable[[], datetime] | None = None,
    ) -> None:
        """
        Args:
            course: A `Course` or its file. None means `STUDYMATE_COURSE`.
            store: A trusted store; by default the one from settings.
            llm: A model's client. None means the one from settings, and False no model.
            clock: Returns the time, with a time zone. By default the database's is used.
        """
        found = resolve_without_store(course)
        if not isinstance(found, Course):
            raise invalid("course", "must be a Course or a course file (or set STUDYMATE_COURSE)")
        self.course: Course = found
        self._store, self._llm, self._clock = as_store(store), llm, clock
        self._model()  # A wrong `llm` should fail here, not in a learner's first turn.

    async def resume(self, user_id: str) -> Turn:
        """Return a `Turn` for where the learner is, starting any reviews that are due. Asking twice changes nothing."""
        return await self._visit(user_id).resume()

    async def submit(self, user_id: str, text: str, *, key: str | None = None) -> Turn:
        """Store the learner's message, grade it if it is an answer, decide, and return the `Turn` that replies.

        `key` is an idempotency key: the same one gives the same turn, from any process.
        """
        return await self._visit(user_id).submit(check_text(text, "text"), change_key(key))

    async def progress(self, user_id: str) -> dict[str, TopicProgress]:
        """Each topic's standing, by topic id, in teaching order."""
        record = await self._whole_record(user_id)
        return progress_by_topic(self.course, record.progress)

    async def context(self, user_id: str, max_tokens: int) -> list[dict[str, str]]:
        """Chat messages for an agent that writes its own replies: what is known of the learner, then history.

        They are `{"role", "content"}` dicts that fit in `max_tokens`. The open problem's answer is withheld.
        """
        budget = check_count(max_tokens, "max_tokens")
        exchange = Exchange(Staff(self.course, self._model()), await self._whole_record(user_id))
        return await tutor_context(self.course, exchange, budget, self._now())

    def _visit(self, user_id: str) -> Visit:
        return Visit(self.course, self._enrolment(user_id), self._model(), self._now)

    def _enrolment(self, user_id: str) -> Enrolment:
        return Enrolment(self._store, check_id(user_id, "user_id"), self.course)

    async def _whole_record(self, user_id: str) -> LearnerRecord:
        return await LearnerRecord.load(self._enrolment(user_id), topics=list(self.course.topics_by_id))

    def _model(self) -> Model | None:
        return resolve_model(self._llm, "openai")

    def _now(self) -> float | None:
        return check_time(self._clock(), "clock") if self._clock else None
