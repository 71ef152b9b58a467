"""One message and its reply: running the pure transitions on a loaded record, and fetching what they need."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ...courses.course import Course, Problem, Topic, topic_size
from ...grading.concerns import ConcernKind
from ...grading.giving_away import gives_away
from ...grading.intent import is_eager
from ...grading.wishes import Wish
from ...learning.lesson import Lesson, make_lesson
from ...learning.policy import decide, explain
from ...llm.models import Model
from ...storage.concerns import NewConcern
from ...storage.learner_record import LearnerRecord
from ...storage.materials import Material
from ...storage.turns import OpenProblem, Turn, WaitingMessage
from ..concerns import ConcernRaised, caring_reply, concern_by_rules
from ..grader import CannotGradeNow, Grade, as_evidence
from ..wording import Part, paragraphs
from ..writer import ContentWriter
from . import arrival, responses, routing, stopping, wishes
from .after_answer import after_answer, feedback
from .classroom import Classroom, Need, Unprepared
from .help_given import is_helped
from .listening import Listener, Meaning, NoAnswer, Question, Unmarkable
from .state import TutorState
from .voice import Occasion, Task, Voice

T = TypeVar("T")


class Staff:
    """Those who may ask a model. They outlive an exchange, so that one that is run again does not ask again."""

    def __init__(self, course: Course, model: Model | None, *, speaks: bool = True) -> None:
        """Without `speaks`, the app writes the replies, and no model is asked for one."""
        self.course, self.model = course, model
        self.listener = Listener(course, model)
        self.writer = ContentWriter(course, model)
        self.voice = Voice(course, model if speaks else None)
        self.speaks = speaks
        # By message id: what the rules or a model raised. None where the rules have looked, and nothing has.
        self.concerns: dict[str, ConcernRaised | None] = {}

    async def concern_in(self, message_id: str, text: str) -> ConcernRaised | None:
        if message_id not in self.concerns:
            kind = await concern_by_rules(text)
            self.concerns[message_id] = ConcernRaised(kind, "rules") if kind else None
        return self.concerns[message_id]


class Exchange:
    """It changes the record in memory only. Committing is the caller's job."""

    def __init__(self, staff: Staff, record: LearnerRecord) -> None:
        self.record, self._staff = record, staff
        self.state = TutorState(bookmark=record.bookmark)
        self._prepared: set[tuple[str, Need]] = set()
        self._grade: Grade | None = None
        self._lesson: Lesson | None = None
        self._answered_topic: str | None = None
        self._language = staff.course.language
        self.concern: ConcernKind | None = None

    async def current(self) -> tuple[Topic | None, Problem | None]:
        return await self._run(lambda state, room: room.current(state.bookmark))

    async def resume(self, *, told: bool) -> None:
        await self._move(lambda state, room: arrival.welcome_back(state, room, now=room.progress.now))
        await self._move(lambda state, room: routing.resume(state, room, told=told))

    async def respond(
        self, message: WaitingMessage, *, will_be_seen: bool, told: bool, on_text: Callable[[str], None] | None = None
    ) -> None:
        """`told`: the reply will also say how earlier messages fared. Raises `CannotGradeNow` if this must wait.

        `on_text` is given the start of the reply early, where a model writes it and no mark comes before it.
        """
        raised = await self._staff.concern_in(message.message_id, message.text)
        if raised is None:
            try:
                await self._respond(message, told=told, on_text=on_text)
            except ConcernRaised as by_model:
                raised = self._staff.concerns[message.message_id] = by_model
        if raised:
            self.stop_for(raised, message.message_id, message.text)
        if will_be_seen:
            self.state = arrival.hand_over(self.state)
            return
        correct = self._grade.correct if self._grade else None
        posed_before = self.record.bookmark.posed
        self.state = arrival.keep_for_later(
            self.state, posed_before=posed_before, correct=correct, language=self._language
        )

    def stop_for(self, raised: ConcernRaised, message_id: str, text: str) -> None:
        """Whatever was made of the message so far is dropped. No mark is added before a model has had its say."""
        self.concern, now = raised.kind, self.record.progress.now
        self.record.add_concern(NewConcern(message_id=message_id, kind=raised.kind, raised_by=raised.raised_by))
        untouched = TutorState(bookmark=self.record.bookmark).noting(active_at=now, welcomed=False)
        self.state = stopping.stop(untouched, caring_reply(raised.kind, text, self._language))

    async def turn(self, before: list[Part]) -> Turn:
        """`before` is what was said to earlier messages that were only now dealt with."""
        topic, problem = await self.current()
        topics_in_play = filter(None, [self._answered_topic, topic.id if topic else None])
        return Turn(
            reply=paragraphs([*before, *await self._reply()], self._language),
            action=self.state.action,
            lesson=self._lesson,
            correct=self._grade.correct if self._grade else None,
            problem=OpenProblem(problem.id, problem.prompt, list(problem.choices), problem.image) if problem else None,
            complete=topic is None and self.record.progress.next_topic(self._staff.course) is None,
            stuck=any(self.record.progress.status(topic_id) == "stuck" for topic_id in topics_in_play),
            session_id=self.record.session_id or "",
            concern=self.concern,
        )

    async def _respond(self, message: WaitingMessage, *, told: bool, on_text: Callable[[str], None] | None) -> None:
        await self._move(lambda state, room: arrival.arrive(state, room, message))
        arrived = self.state
        is_out_of_step = await self._move(lambda state, room: arrival.out_of_step(state, room, message, told=told))
        topic, problem = await self.current()
        occasion = Occasion(record=self.record, message=message, topic=topic, problem=problem)
        meaning = await self._understand(occasion, can_be_an_answer=not is_out_of_step)
        if self.state.bookmark.paused and not stopping.turns_back_to_lesson(meaning, message.text, self._language):
            self.state = stopping.stay_stopped(arrived, message.text, self._language)
            return
        was_paused, self.state = self.state.bookmark.paused, self.state.noting(paused=False)
        if is_out_of_step:
            if message.is_resent or isinstance(meaning, NoAnswer):
                return
            if isinstance(meaning, Wish) and meaning.topic:  # The topic that was opened is of no interest.
                self.state = replace(self.state, said=arrived.said)
        elif not isinstance(meaning, Grade):
            if await self._move(routing.go_where_sent):
                return
            if was_paused and is_eager(message.text, self._language):
                self.state = stopping.go_on(self.state)
                return
        await self._act_on(meaning, occasion, None if self.state.said or told else on_text)

    async def _understand(self, occasion: Occasion, *, can_be_an_answer: bool) -> Meaning:
        listener, topic, problem = self._staff.listener, occasion.topic, occasion.problem
        if not (topic and problem and can_be_an_answer):
            return await listener.overhear(self.record, occasion.message)
        try:
            return await listener.understand(self.record, topic, problem, occasion.message)
        except CannotGradeNow:
            if self.state.bookmark.paused:
                return NoAnswer("question_user")
            raise

    async def _act_on(self, meaning: Meaning, occasion: Occasion, on_text: Callable[[str], None] | None) -> None:
        topic, problem, text = occasion.topic, occasion.problem, occasion.message.text
        match meaning:
            case Wish():
                await self._move(lambda state, room: wishes.grant(state, room, meaning))
                return
            case Question():
                speech = await self._staff.voice.speak(Task.ANSWER, occasion, on_text)
                self.state = responses.answer_question(self.state, topic, problem, meaning, speech)
                return
            case NoAnswer(is_chat=True):
                if words := (await self._staff.voice.speak(Task.CHAT, occasion, on_text)).text:
                    self.state = self.state.doing("question_user").saying(words)
                    return
        if topic is None or problem is None:
            await self._move(lambda state, room: arrival.with_nothing_asked(state, room, topic, text))
            return
        match meaning:
            case Grade():
                await self._evaluate(topic, problem, await self._with_feedback(meaning, occasion), occasion.message)
            case Unmarkable(outcome):
                self.state = responses.ask_back(
                    self.state, problem, outcome=outcome, text=text, language=self._language
                )
            case NoAnswer(action):
                await self._move(
                    lambda state, room: responses.respond(state, room, topic, problem, action=action, text=text)
                )
                if self.state.action == "teach_concept":
                    await self._move(lambda state, room: responses.after_plea(state, room, topic))

    async def _with_feedback(self, grade: Grade, occasion: Occasion) -> Grade:
        if grade.correct or grade.feedback:
            return grade
        if not self._staff.speaks:
            await self._staff.listener.screen(self.record, occasion.message)
        speech = await self._staff.voice.speak(Task.FEEDBACK, replace(occasion, misconception=grade.misconception))
        return replace(grade, feedback=speech.text)

    async def _evaluate(self, topic: Topic, problem: Problem, grade: Grade, message: WaitingMessage) -> None:
        self._grade, self._answered_topic = grade, topic.id
        greeting, self.state = self.state.said, replace(self.state, said=())
        if not message.earlier_grade:
            await self._add_answer(topic, problem, grade, message)
        await self._move(lambda state, room: after_answer(state, room, topic, problem, correct=grade.correct))
        topic_state, following = self.record.progress.state(topic.id), self.state.bookmark.topic
        self._lesson = make_lesson(
            topic_state,
            action=decide(topic_state),
            topic=following,
            content=paragraphs(await self._reply(), self._language),
            reason=explain(topic_state),
            complete=following is None,
        )
        self.record.add_decision(topic.id, self._lesson)
        _, next_problem = await self.current()
        if grade.feedback and next_problem and gives_away(grade.feedback, next_problem, self._language):
            grade = replace(grade, feedback="")
        self.state = replace(self.state, said=(*greeting, feedback(grade), *self.state.said), has_news=True)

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
