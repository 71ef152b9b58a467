"""A whole tutoring turn in one call."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ..checks import check_count, check_id, check_text, check_time, invalid
from ..courses.course import Course
from ..db.connect import StoreLike, as_store
from ..db.store import Call, arun
from ..llm.models import Model, resolve_model
from ..storage.catalogue import CourseLike, as_course
from ..storage.conversations import Conversation, change_key, draft, estimate_tokens, within_tokens
from ..storage.learner_record import Contention, Record
from ..teaching.grader import CannotGradeNow
from ..teaching.tutor.context import profile, without_answer
from ..teaching.tutor.step import Step
from ..teaching.tutor.turn import TopicProgress, Turn, from_stored

__all__ = ["TopicProgress", "Turn", "Tutor"]

_HELD = (
    "I've saved your message, but I can't check answers just now. It won't count against you, "
    "and I'll check it as soon as I can."
)
_CAUGHT_UP = "About your earlier message:"
_MOST_CONTEXT_MESSAGES = 200


class Tutor:
    """Takes learners through one course. It keeps nothing between calls, so any process can serve any turn."""

    def __init__(
        self,
        course: CourseLike,
        *,
        store: StoreLike = None,
        llm: object = None,
        clock: Callable[[], datetime] | None = None,
    ) -> None:
        """`clock` returns the time, with a time zone. By default it is the database's."""
        self.course: Course = as_course(course)
        if not self.course.topics:
            raise invalid("course", "must be a Course or a course file (or set STUDYMATE_COURSE)")
        self._store, self._llm, self._clock = as_store(store), llm, clock
        self._model()  # A wrong `llm` should fail here, not in a learner's first turn.

    async def resume(self, user_id: str) -> Turn:
        """Where the learner is, starting with any reviews that are due. Asking twice changes nothing."""
        return await self._serve(check_id(user_id, "user_id"), None)

    async def submit(self, user_id: str, text: str, *, key: str | None = None) -> Turn:
        """Store the message, choose an action, grade, decide and reply. The same `key` gives the same turn."""
        user_id = check_id(user_id, "user_id")
        message = {"text": check_text(text, "text"), "key": change_key(key), "at": self._now()}
        begin: Call[Any] = Call("begin_turn", {"user_id": user_id, "course_id": self.course.id, **message}, writes=True)
        return await self._serve(user_id, begin)

    async def progress(self, user_id: str) -> dict[str, TopicProgress]:
        """Each topic's standing, by topic id, in teaching order."""
        return self._progress(await self._whole_record(user_id))

    async def context(self, user_id: str, max_tokens: int) -> list[dict[str, str]]:
        """Chat messages for an agent that writes its own replies: a short profile, then recent history."""
        budget, record = check_count(max_tokens, "max_tokens"), await self._whole_record(user_id)
        route = Step(self.course, record, self._model()).route
        topic, problem = await route.current()
        summary = profile(self.course, self._progress(record), topic, problem, budget)
        rows = []
        if record.session_id:
            rows = (await arun(self._store, Conversation(record.session_id).page(_MOST_CONTEXT_MESSAGES))).rows
        if problem:
            rows = without_answer(rows, problem, route.place.posed)
        history = [{"role": row["role"], "content": row["content"]} for row in rows]
        if not summary:
            return within_tokens(history, budget)
        return [{"role": "system", "content": summary}, *within_tokens(history, budget - estimate_tokens(summary))]

    async def _serve(self, user_id: str, begin: Call[Any] | None) -> Turn:
        """Deal with waiting messages in order, up to the one that `begin` stores, or all of them and resume."""
        model, contention = self._model(), Contention()
        before: list[str] = []
        retold: list[str] = []
        while True:
            begun = await arun(self._store, begin) if begin else {"turn": None, "record": None}
            mine = begun["turn"]
            if mine and mine["result"] and mine["reply"] is not None:
                return from_stored(mine["result"], mine["reply"])
            step = Step(self.course, await self._record(user_id, begun["record"]), model)
            message = step.record.loaded["pending"]
            is_last = not message or bool(mine and message["message_id"] == mine["message_id"])
            try:
                if message:
                    await step.respond(message, will_be_seen=is_last, told=bool(before))
                else:  # Also a repeat of a message that has since been deleted.
                    await step.resume(told=bool(before))
            except CannotGradeNow:
                return await self._hold(step, mine and mine["message_id"], before)
            turn = await step.commit(await step.turn(before if is_last else []), message, retold if is_last else ())
            if turn is None:
                await contention.pause()
            elif is_last:
                return turn
            elif step.has_news:
                before += [_CAUGHT_UP, *step.route.said]
                retold.append(message["message_id"])

    async def _hold(self, step: Step, message_id: str | None, before: list[str]) -> Turn:
        if message_id:
            notice = Conversation(step.record.session_id).append([draft("assistant", _HELD)], message_id)
            await arun(self._store, notice)
        return replace(await step.turn([]), reply="\n\n".join([*before, _HELD]), action="evaluate_answer")

    async def _regrade(self, user_id: str) -> int:
        """Deal with the learner's waiting messages, as far as a model allows, and return how many that was."""
        model, contention, done = self._model(), Contention(), 0
        while message := (record := await self._record(user_id)).loaded["pending"]:
            step = Step(self.course, record, model)
            if not model and step.route.place.problem and not (await step.route.current())[1]:
                break  # Its problem needs a model. A live turn would pose another instead.
            try:
                await step.respond(message, will_be_seen=False, told=False)
            except CannotGradeNow:
                break
            if await step.commit(await step.turn([]), message):
                done += 1
            else:
                await contention.pause()
        return done

    def _model(self) -> Model | None:
        return resolve_model(self._llm, "openai")

    def _now(self) -> float | None:
        return check_time(self._clock(), "clock") if self._clock else None

    async def _record(self, user_id: str, loaded: dict[str, Any] | None = None) -> Record:
        who = (self._store, user_id, self.course.id)
        record = await (Record.of(*who, loaded) if loaded else Record.load(*who))
        record.now = self._now() or record.now
        return record

    async def _whole_record(self, user_id: str) -> Record:
        topics = [topic.id for topic in self.course.topics]
        return await Record.load(self._store, check_id(user_id, "user_id"), self.course.id, topics=topics)

    def _progress(self, record: Record) -> dict[str, TopicProgress]:
        found = {}
        for topic in self.course._teaching_order:
            state = record.learner.topics[topic.id]
            status, score, due = record.standing(topic.id)
            review = None if due is None else datetime.fromtimestamp(due, UTC)
            found[topic.id] = TopicProgress(
                topic.id, topic.title, status, score, state.answers, state.open_misconceptions, review
            )
        return found
