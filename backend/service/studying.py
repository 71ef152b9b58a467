"""A learner's own view of their courses: what they can take, and their lesson as it stands."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta

from ..agents.tutor import TopicProgress, Turn, Tutor
from ..courses.course import Course
from ..courses.topics import Problem
from ..courses.uncharted import AnyCourse
from ..db.steps import arun_steps
from ..db.store import Store
from ..errors import StudyMateError
from ..llm.choice import LLM
from ..llm.models import resolve_model
from ..recall.standing import CourseSummary, summary_of
from ..storage.admissions import load_admission
from ..storage.catalogue import resolve_if_saved
from ..storage.profile import load_profile
from ..storage.transcripts import Line, Transcript, load_transcripts
from ..storage.usage import Account
from ..teaching.selector import select
from .admitting import admit, on_offer
from .caller import Caller
from .screening import Screen

LINES_SHOWN = 100
# A message that has waited longer was left by a process that died, and resuming will deal with it.
_LONGEST_TURN = timedelta(seconds=45)
_POLL_SECONDS = 0.2


@dataclass(frozen=True, kw_only=True)
class TakenCourse(CourseSummary):
    """Where a learner is in one course, and what is due."""

    # It was made for them alone.
    is_own: bool
    topic_title: str | None


@dataclass(frozen=True, kw_only=True)
class LessonState:
    """A learner's lesson as it stands. It holds answer keys, so a page may draw from it but never send it."""

    course: Course
    # The latest, oldest first.
    lines: Sequence[Line]
    # None also while the lesson is stopped.
    problem: Problem | None
    # The id of the topic that they are on.
    topic: str | None
    progress: list[TopicProgress]
    is_complete: bool
    # Someone may be in danger, and the lesson waits until the learner turns back to it.
    is_stopped: bool
    # What they sent was written before the latest lines, and so was not stored.
    was_overtaken: bool = False


async def taken_courses(caller: Caller, store: Store, learner: str) -> list[TakenCourse]:
    """List the learner's own courses, and any others that they have begun and can still take, latest first."""
    profile = await arun_steps(store, load_profile(learner))
    taken = []
    for course in profile.latest_courses:
        summary, topic_title = summary_of(course, profile.now), course.titles.get(course.topic or "")
        taken.append(TakenCourse(**asdict(summary), is_own=course.is_own, topic_title=topic_title))
    offered = await on_offer(caller, store, [course.id for course in taken])
    return [course for course in taken if course.id in offered]


class LessonService:
    """Shows one learner their lesson in one course, and takes their messages."""

    def __init__(self, caller: Caller, store: Store, course: AnyCourse, llm: LLM, screen: Screen) -> None:
        """`course` is what `named_course` gives."""
        self._learner, self._store, self._course = caller.acting_for(None), store, course
        self._caller, self._llm, self._screen = caller, llm, screen
        self._tutor = Tutor(course, store=store, llm=llm, on_concern=screen.alerts)

    async def course(self) -> Course:
        await self._admit()
        course = await resolve_if_saved(self._course, self._store)
        if not isinstance(course, Course) or course.owner not in (None, self._learner):
            raise StudyMateError("There is no such course. Check the address with your teacher.", "NOT_FOUND")
        return course

    async def is_trial(self) -> bool:
        """Say whether they teach the course, so that their work is in none of its figures."""
        admission = await load_admission(self._store, self._course.id, self._learner)
        return admission.is_teacher and not admission.is_member

    async def state(self, *, was_overtaken: bool = False, zone: str | None = None) -> LessonState:
        await self.course()
        await self._wait_for_reply()
        return await self._after(await self._tutor.resume(self._learner, zone=zone), was_overtaken=was_overtaken)

    async def send(
        self, text: str, *, key: str, seen: int, zone: str | None = None
    ) -> AsyncIterator[str | LessonState]:
        """Yields the reply in pieces, and then the state. `seen` is the position of the last line that they saw.

        Where there are newer lines, this is a repeat, or an answer to a question that is no longer the open one.
        """
        await self._admit(text)
        newer = [line for line in (await self._transcript()).lines if line.position > seen]
        if newer:
            is_repeat = any((line.role, line.text) == ("user", text) for line in newer)
            yield await (self.state() if is_repeat else self._take_late(text))
            return
        try:
            async for piece in self._tutor.stream(self._learner, text, key=key, zone=zone):
                yield piece if isinstance(piece, str) else await self._after(piece)
        except StudyMateError as error:
            if error.code != "CONSTRAINT_VIOLATION":
                raise
            # Two buttons of one form were pressed, and the other got there first with the same key.
            yield await self._take_late(text)

    async def screen_refused(self, text: str) -> None:
        """Look for danger in a message that the page will not take."""
        await self._admit(text)
        await asyncio.to_thread(self._screen.check, self._learner, text)

    async def _admit(self, text: str | None = None) -> None:
        await admit(self._caller, self._store, self._course.id, self._screen.alerts, text)

    async def _take_late(self, text: str) -> LessonState:
        """Hand back a message that was written before the latest lines, unless someone may be in danger."""
        course = await self.course()
        account = Account(self._store, self._learner, course.id)
        model = resolve_model(self._llm, "openai", course.audience, account=account)
        chosen = await select(text, [], model, course.language)
        if "concern" not in chosen:
            return await self.state(was_overtaken=True)
        turn = await self._tutor.submit(self._learner, text)
        if turn.concern is None:  # A model that reads it twice may not see danger twice.
            await asyncio.to_thread(self._screen.keep, self._learner, text, chosen["concern"], chosen["source"])
        return await self._after(turn)

    async def transcript(self, limit: int = LINES_SHOWN, before: int | None = None) -> Transcript:
        await self.course()
        return await self._transcript(limit, before)

    async def _transcript(self, limit: int = LINES_SHOWN, before: int | None = None) -> Transcript:
        found = await load_transcripts(self._store, self._course.id, [self._learner], limit, before=before)
        return found[self._learner]

    async def _wait_for_reply(self) -> None:
        """Wait for a turn that is under way, since resuming would answer its message again."""
        for _ in range(int(_LONGEST_TURN.total_seconds() / _POLL_SECONDS)):
            lines = (await self._transcript(limit=1)).lines
            if not lines or lines[-1].role != "user" or datetime.now(UTC) - lines[-1].at > _LONGEST_TURN:
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _after(self, turn: Turn, *, was_overtaken: bool = False) -> LessonState:
        progress, transcript = await self._tutor.progress(self._learner), await self._transcript()
        course = self._tutor.course
        return LessonState(
            course=course,
            lines=transcript.lines,
            problem=None if turn.stopped else _open_problem(course, turn),
            topic=transcript.topic,
            progress=list(progress.values()),
            is_complete=turn.complete,
            is_stopped=turn.stopped,
            was_overtaken=was_overtaken,
        )


def _open_problem(course: Course, turn: Turn) -> Problem | None:
    if turn.problem is None:
        return None
    for topic in course.topics:
        for problem in topic.problems:
            if problem.id == turn.problem.id:
                return problem
    # A model wrote it.
    return Problem(turn.problem.id, turn.problem.prompt, choices=tuple(turn.problem.choices))
