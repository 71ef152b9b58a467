"""A whole tutoring turn in one call."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from datetime import datetime, tzinfo
from typing import TypeVar

from ..checks import check_count, check_flag, check_id, check_text, check_time
from ..courses.course import Course
from ..db.connect import StoreLike, as_store
from ..errors import StudyMateError
from ..llm.choice import LLM
from ..llm.models import resolve_model
from ..metrics import TURN_DURATION
from ..safety.alerting import Alerts, OnConcern
from ..storage.catalogue import CourseLike, require_whole, resolve_whole_or_id
from ..storage.concerns import Concern
from ..storage.following import with_enrolment
from ..storage.keys import change_key
from ..storage.learner_record import Enrolment, LearnerRecord
from ..storage.turns import Turn
from ..storage.usage import Account
from ..teaching.tutor.context import tutor_context
from ..teaching.tutor.exchange import Exchange
from ..teaching.tutor.model_steps import ModelSteps
from ..teaching.tutor.standing import TopicProgress, progress_by_topic
from ..teaching.tutor.streaming import in_pieces
from ..teaching.tutor.visit import Visit
from ..zones import learner_zone

__all__ = ["Concern", "TopicProgress", "Turn", "Tutor"]

T = TypeVar("T")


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
        on_concern: OnConcern | Alerts | None = None,
    ) -> None:
        """
        Args:
            course: A `Course`, its file, or a saved id, whose latest version each call uses. None means
                `STUDYMATE_COURSE`.
            store: A trusted store; by default the one from settings.
            llm: A model's client. None means the one from settings, and False no model.
            clock: Returns the time, with a time zone. By default the database's is used.
            on_concern: A function, sync or async, that is given each `Concern` at least once, after it is stored.
        """
        self._alerts = Alerts.of(on_concern)
        self._named = resolve_whole_or_id(course)
        self._last_used = self._named
        self._store, self._llm, self._clock = as_store(store), llm, clock
        resolve_model(llm, "openai")  # A wrong `llm` should fail here, not in a learner's first turn.

    @property
    def course(self) -> Course:
        """The course. For a saved id it is the version that the last call used, so there must have been a call."""
        if not isinstance(self._last_used, Course):
            raise StudyMateError("A saved course is loaded at the tutor's first call. Before that, use load_course.")
        return self._last_used

    async def resume(self, user_id: str, *, zone: str | None = None) -> Turn:
        """Return a `Turn` for where the learner is, starting any reviews that are due. Asking twice changes nothing.

        `zone` is as for `submit`. It dates the summary of their last lesson.
        """
        own_zone = learner_zone(zone)

        async def resume(enrolment: Enrolment) -> Turn:
            steps = await self._steps(enrolment, zone=own_zone)
            return await Visit(steps, enrolment, self._now, alerts=self._alerts).resume()

        return await self._with_enrolment(user_id, resume)

    async def submit(
        self, user_id: str, text: str, *, key: str | None = None, reply: bool = True, zone: str | None = None
    ) -> Turn:
        """Store the learner's message, grade it if it is an answer, decide, and return the `Turn` that replies.

        `key` is an idempotency key: the same one gives the same turn, from any process. With `reply=False` the
        tutor's reply is not stored, and no model writes one: store your own with `say`. `zone` is the learner's
        time zone, by which a model is reminded of "yesterday"; by default `STUDYMATE_ZONE`, or else UTC.
        """
        return await self._submit(user_id, text, key, zone, replies=check_flag(reply, "reply"))

    def stream(
        self, user_id: str, text: str, *, key: str | None = None, zone: str | None = None
    ) -> AsyncGenerator[str | Turn, None]:
        """As `submit`, but yield the reply in pieces, and then the `Turn`.

        A mark is stored before it is shown. If you stop listening the turn is still finished, and `key` gives it.
        """
        return in_pieces(lambda on_text: self._submit(user_id, text, key, zone, on_text=on_text))

    async def say(self, user_id: str, text: str, *, key: str | None = None) -> None:
        """Store your app's own reply as the tutor's. `key` is an idempotency key, and may be the one for `submit`."""
        text, message_key = check_text(text, "text"), change_key(key)

        async def store(enrolment: Enrolment) -> None:
            await enrolment.say(text, message_key)

        await self._with_enrolment(user_id, store)

    async def progress(self, user_id: str) -> dict[str, TopicProgress]:
        """Each topic's standing, by topic id, in teaching order."""
        course, record = await self._with_enrolment(user_id, _whole_record)
        return progress_by_topic(course, record.progress)

    async def context(self, user_id: str, max_tokens: int, zone: str | None = None) -> list[dict[str, str]]:
        """Chat messages for an agent that writes its own replies: what is known of the learner, then history.

        They are `{"role", "content"}` dicts that fit in `max_tokens`. The open problem's answer is withheld.
        Days are those of `zone`, as for `submit`.
        """
        budget, own_zone = check_count(max_tokens, "max_tokens"), learner_zone(zone)
        course, record = await self._with_enrolment(user_id, _whole_record)
        exchange = Exchange(await self._steps(record.enrolment, zone=own_zone), record)
        return await tutor_context(course, exchange, budget, self._now(), own_zone)

    async def _submit(
        self,
        user_id: str,
        text: str,
        key: str | None,
        zone: str | None,
        *,
        replies: bool = True,
        on_text: Callable[[str], None] | None = None,
    ) -> Turn:
        text, message_key = check_text(text, "text"), change_key(key)
        own_zone = learner_zone(zone)

        async def submit(enrolment: Enrolment) -> Turn:
            steps = await self._steps(enrolment, key=message_key, speaks=replies, zone=own_zone)
            return await Visit(steps, enrolment, self._now, alerts=self._alerts).submit(text, message_key, on_text)

        with TURN_DURATION.timing():
            return await self._with_enrolment(user_id, submit)

    async def _with_enrolment(self, user_id: str, work: Callable[[Enrolment], Awaitable[T]]) -> T:
        """`work` starts again if a saved course turns out to have a newer version."""

        async def noting_course(enrolment: Enrolment) -> T:
            self._last_used = require_whole(enrolment.course)
            return await work(enrolment)

        return await with_enrolment(self._store, check_id(user_id, "user_id"), self._named, noting_course)

    async def _steps(
        self, enrolment: Enrolment, *, zone: tzinfo, key: str | None = None, speaks: bool = True
    ) -> ModelSteps:
        account = Account(self._store, enrolment.user_id, enrolment.course.id, key, self._now)
        return await ModelSteps.within_budget(
            require_whole(enrolment.course), self._llm, account, speaks=speaks, zone=zone
        )

    def _now(self) -> float | None:
        return check_time(self._clock(), "clock") if self._clock else None


async def _whole_record(enrolment: Enrolment) -> tuple[Course, LearnerRecord]:
    course = require_whole(enrolment.course)
    return course, await LearnerRecord.load(enrolment, topics=list(course.topics_by_id))
