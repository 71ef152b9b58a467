"""One message and its reply: running the pure transitions on a loaded record, and fetching what they need."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ...courses.course import Course, Problem, Topic, topic_size
from ...learning.lesson import Lesson, make_lesson
from ...learning.policy import decide, explain
from ...llm.models import Model
from ...storage.learner_record import LearnerRecord
from ...storage.materials import Material
from ...storage.turns import OpenProblem, Turn, WaitingMessage
from ..grader import Grade, as_evidence
from ..wording import Part, paragraphs
from ..writer import ContentWriter
from . import arrival, responses, routing
from .after_answer import after_answer, feedback
from .classroom import Classroom, Need, Unprepared
from .help_given import is_helped
from .listening import Listener, NoAnswer, Unmarkable
from .state import TutorState

T = TypeVar("T")


class Staff:
    """Those who may ask a model. They outlive an exchange, so that one that is run again does not ask again."""

    def __init__(self, course: Course, model: Model | None) -> None:
        self.course, self.model = course, model
        self.listener = Listener(model, course.language)
        self.writer = ContentWriter(course, model)


class Exchange:
    """It changes the record in memory only. Committing is the caller's job."""

    def __init__(self, staff: Staff, record: LearnerRecord) -> None:
        self.record, self._staff = record, staff
        self.state = TutorState(bookmark=record.bookmark)
        self._prepared: set[tuple[str, Need]] = set()
        self._grade: Grade | None = None
        self._lesson: Lesson | None = None
        self._answered_topic: str | None = None

    async def current(self) -> tuple[Topic | None, Problem | None]:
        return await self._run(lambda state, room: room.current(state.bookmark))

    async def resume(self, *, told: bool) -> None:
        await self._move(lambda state, room: routing.resume(state, room, told=told))

    async def respond(self, message: WaitingMessage, *, will_be_seen: bool, told: bool) -> None:
        """`told`: the reply will also say how earlier messages fared. Raises `CannotGradeNow` if this must wait."""
        if not await self._move(lambda state, room: arrival.receive(state, room, message, told=told)):
            await self._respond_about_problem(message)
        if will_be_seen:
            self.state = arrival.hand_over(self.state)
        else:
            correct = self._grade.correct if self._grade else None
            self.state = arrival.keep_for_later(self.state, posed_before=self.record.bookmark.posed, correct=correct)

    async def turn(self, before: list[Part]) -> Turn:
        """`before` is what was said to earlier messages that were only now dealt with."""
        topic, problem = await self.current()
        topics_in_play = filter(None, [self._answered_topic, topic.id if topic else None])
        return Turn(
            reply=paragraphs([*before, *await self._reply()]),
            action=self.state.action,
            lesson=self._lesson,
            correct=self._grade.correct if self._grade else None,
            problem=OpenProblem(problem.id, problem.prompt, list(problem.choices), problem.image) if problem else None,
            complete=topic is None,
            stuck=any(self.record.progress.status(topic_id) == "stuck" for topic_id in topics_in_play),
            session_id=self.record.session_id or "",
        )

    async def _respond_about_problem(self, message: WaitingMessage) -> None:
        topic, problem = await self.current()
        assert topic and problem, "`receive` deals with every message that has no open problem"
        text = message.text
        match await self._staff.listener.understand(self.record, topic, problem, message):
            case Grade() as grade:
                await self._evaluate(topic, problem, grade, message)
            case Unmarkable(outcome):
                language = self._staff.course.language
                self.state = responses.ask_back(self.state, problem, outcome=outcome, text=text, language=language)
            case NoAnswer(action):
                await self._move(
                    lambda state, room: responses.respond(state, room, topic, problem, action=action, text=text)
                )
                if self.state.action == "teach_concept":
                    await self._move(lambda state, room: responses.after_plea(state, room, topic))

    async def _evaluate(self, topic: Topic, problem: Problem, grade: Grade, message: WaitingMessage) -> None:
        self._grade, self._answered_topic = grade, topic.id
        if not message.earlier_grade:
            await self._add_answer(topic, problem, grade, message)
        await self._move(lambda state, room: after_answer(state, room, topic, problem, correct=grade.correct))
        topic_state, following = self.record.progress.state(topic.id), self.state.bookmark.topic
        self._lesson = make_lesson(
            topic_state,
            action=decide(topic_state),
            topic=following,
            content=paragraphs(await self._reply()),
            reason=explain(topic_state),
            complete=following is None,
        )
        self.record.add_decision(topic.id, self._lesson)
        self.state = replace(self.state, said=(feedback(grade), *self.state.said), has_news=True)

    async def _add_answer(self, topic: Topic, problem: Problem, grade: Grade, message: WaitingMessage) -> None:
        answer = as_evidence(
            grade,
            self.record.progress,
            topic,
            problem,
            message_id=message.message_id,
            at=message.at,
            helped=is_helped(self.state.bookmark, problem, message.at),
            topic_size=None if self._classroom().is_written(topic.id) else topic_size(topic),
        )
        await self.record.add_answer(answer)

    async def _reply(self) -> list[Part]:
        return [*self.state.said, *await self._run(routing.question)]

    async def _move(self, transition: Callable[[TutorState, Classroom], TutorState | None]) -> bool:
        """Whether the transition applied."""
        moved = await self._run(transition)
        if moved is None:
            return False
        if moved.mark:
            message = self.record.waiting_message
            await self.record.add_mark(*moved.mark, at=message.at if message else None)
        self.state = replace(moved, mark=None)
        return True

    async def _run(self, look: Callable[[TutorState, Classroom], T]) -> T:
        while True:
            try:
                return look(self.state, self._classroom())
            except Unprepared as missing:
                await self._prepare(missing.topic_id, missing.need)

    async def _prepare(self, topic_id: str, need: Need) -> None:
        self._prepared.add((topic_id, need))
        if need is Need.RECORD:
            await self.record.load_topic(topic_id)
            return
        topic, earlier = self._classroom().topic(topic_id), self.record.materials.get(topic_id, Material())
        if material := await self._staff.writer.fill_gaps(topic, earlier, with_problems=need is Need.PROBLEMS):
            self.record.set_material(topic_id, material)
            self._prepared.add((topic_id, Need.EXPLANATIONS))

    def _classroom(self) -> Classroom:
        return Classroom(
            course=self._staff.course,
            progress=self.record.progress,
            materials=self.record.materials,
            has_model=self._staff.model is not None,
            prepared=frozenset(self._prepared),
            may_write_introduction=self._grade is None or self._grade.graded_by != "key",
        )
