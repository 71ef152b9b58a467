"""One reply in the making: running the pure transitions on a loaded record, and fetching what they need."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ...courses.course import Course
from ...courses.topics import Problem, Topic, topic_size
from ...kinds import ConcernKind
from ...languages.wording import Part, for_audience, in_words, paragraph_kinds, paragraphs
from ...learning.lesson import Lesson, MessageMark, OpenProblem, make_lesson
from ...learning.policy import Action, decide, explain
from ...learning.work import Move, Result, Work, after_move, after_unmarked, on_leaving
from ...marking.giving_away import gives_away
from ...safety.responding import ConcernRaised, caring_reply
from ...storage.learner_record import LearnerRecord
from ...storage.materials import GOAL_MET, Material
from ...storage.problems import other_problems
from ...storage.turns import Turn, WaitingMessage
from ..grader import Grade, as_evidence
from ..recollection import Recollection, Slip
from . import arrival, overtaking, routing, stopping
from .after_answer import after_answer
from .classroom import Classroom, Preparation, Unprepared
from .help_given import is_helped
from .model_steps import ModelSteps
from .state import TutorState

T = TypeVar("T")


class Exchange:
    """It changes the record in memory only. Committing is the caller's job."""

    def __init__(self, steps: ModelSteps, record: LearnerRecord, *, is_ahead: bool = False) -> None:
        """`is_ahead`: older messages wait for a model, so it is not asked to write anything."""
        self.record, self.steps, self.is_ahead = record, steps, is_ahead
        self.state = TutorState(bookmark=record.bookmark)
        self._prepared: set[tuple[str, Preparation]] = set()
        self._other_problems: list[Problem] = []
        self._new_explanations: dict[str, str] = {}
        self._slip: Slip | None = None
        # The mark for this message, where it was a final answer that was right or wrong.
        self.correct: bool | None = None
        self._is_marked_by_key = self._is_unmarked = False
        self._lesson: Lesson | None = None
        self._answered_topic: str | None = None
        self._language = steps.course.language
        self.concern: ConcernKind | None = None

    async def current(self) -> tuple[Topic | None, Problem | None]:
        return await self._run(lambda state, room: room.current(state.bookmark))

    async def resume(self, *, told: bool) -> None:
        await self.move(lambda state, room: arrival.welcome_back(state, room, now=room.progress.now))
        if self.state.bookmark.paused:
            if await self.move(routing.go_where_sent):
                news = paragraphs(self._for_audience(list(self.state.said)), self._language)
                self.state = replace(self.state, said=()).noting(paused_news=news)
            self.state = stopping.wait(self.state, told=told)
        else:
            await self.move(lambda state, room: routing.resume(state, room, told=told))

    async def urgent_concern_in(self, message: WaitingMessage) -> ConcernRaised | None:
        """One that is only for review is added to the record, and the lesson goes on."""
        raised = await self.steps.concern_in(message.message_id, message.text)
        if raised and raised.for_review:
            self.record.add_concern(raised.in_message(message.message_id, message.text))
            return None
        return raised

    def stop_for(self, raised: ConcernRaised, message: WaitingMessage) -> None:
        """Whatever was made of the message so far is dropped. No mark is added before a model has had its say."""
        self.concern, now = raised.kind, self.record.progress.now
        self.record.add_concern(raised.in_message(message.message_id, message.text))
        untouched = TutorState(bookmark=self.record.bookmark).noting(active_at=now, welcomed=False)
        reply = caring_reply(raised.kind, message.text, self._language, self.steps.audience)
        self.state = stopping.stop(untouched, reply, message.position)

    async def turn(self, before: list[Part]) -> Turn:
        """`before` is what was said to earlier messages that were only now dealt with."""
        topic, problem = await self.current()
        topics_in_play = filter(None, [self._answered_topic, topic.id if topic else None])
        parts = [*self._for_audience(before), *await self._reply()]
        return Turn(
            reply=paragraphs(parts, self._language),
            paragraphs=paragraph_kinds(parts, self._language),
            action=self.state.action,
            lesson=self._lesson,
            correct=self.correct,
            problem=OpenProblem.of(problem) if problem else None,
            complete=topic is None and self._is_complete(),
            stuck=any(self.record.progress.status(topic_id) == "stuck" for topic_id in topics_in_play),
            session_id=self.record.session_id or "",
            concern=self.concern,
            stopped=self.state.bookmark.paused,
            unmarked=self._is_unmarked,
        )

    def leave_unmarked(self, message: WaitingMessage) -> None:
        self._is_unmarked = True
        self.state = self.state.noting(work=after_unmarked(self.state.bookmark.work, message.message_id))

    async def add_turn(self, topic: Topic, problem: Problem, grade: Grade, message: WaitingMessage) -> Result | None:
        """Add a message to the work on the open problem, and to the record if it gives a result."""
        if grade.outcome == "wrong":
            self._slip = Slip(problem.prompt, message.text, grade.misconception)
        work, result = after_move(self.state.bookmark.work, grade.move, message.message_id)
        if result and not message.earlier_grade:
            await self._add_answer(topic, problem, grade, result, message)
        self.state = self.state.noting(work=work)
        return result

    async def leave(self, topic: Topic, problem: Problem, message: WaitingMessage) -> None:
        """Add what the work on the open problem amounts to, as the learner skips it."""
        if result := on_leaving(self.state.bookmark.work):
            turns = tuple(dict.fromkeys((*result.turns, message.message_id)))
            result = replace(result, turns=turns, gave_up=result.outcome == "wrong")
            await self._add_answer(topic, problem, Grade(move=Move.GIVE_UP), result, message)
            self.state = self.state.noting(work=Work(is_counted=True))

    async def conclude_late(self, topic: Topic, problem: Problem, grade: Grade) -> None:
        """Say how an answer to a problem that was left has fared. The learner stays where they are."""
        # Without feedback, which could give away the problem that is open now.
        verdict = Grade(move=grade.move).in_parts()
        self.state = replace(self.state, has_news=True).doing("evaluate_answer").saying(problem.prompt, verdict)
        if grade.outcome != "right":
            self.state = self.state.noting(missed=topic.id)
        if grade.move in (Move.RIGHT, Move.WRONG):
            self.correct = grade.move is Move.RIGHT
        await self.move(overtaking.stay_for_answer)
        await self.note_decision(topic, [])

    def calls_for_simpler(self, topic: Topic) -> bool:
        return decide(self.record.progress.state(topic.id)) is Action.SIMPLIFY

    async def conclude(self, topic: Topic, problem: Problem, grade: Grade, result: Result) -> None:
        """Carry out the decision that follows a result."""
        self._answered_topic, self._is_marked_by_key = topic.id, grade.graded_by == "key"
        if result.outcome != "partly" and not result.gave_up:
            self.correct = result.outcome == "right"
        greeting, self.state = self.state.said, replace(self.state, said=())
        await self.move(lambda state, room: after_answer(state, room, topic, problem, result))
        _, next_problem = await self.current()
        grade = replace(grade, feedback=grade.feedback or self.course.feedback.get(grade.misconception or "", ""))
        if grade.feedback and next_problem and gives_away(grade.feedback, next_problem, self._language):
            grade = replace(grade, feedback="")
        verdict = grade.in_parts()
        mark = MessageMark(result.turns[-1], problem.id, result.outcome, in_words(verdict, self._language))
        await self.note_decision(topic, [mark])
        self.state = replace(self.state, said=(*greeting, verdict, *self.state.said), has_news=True)

    async def note_decision(self, topic: Topic, marks: list[MessageMark]) -> None:
        progress, following = self.record.progress, self.state.bookmark.topic
        topic_state, (_, problem) = progress.state(topic.id), await self.current()
        lesson = make_lesson(
            topic_state,
            action=decide(topic_state),
            topic=following,
            content=paragraphs(await self._reply(), self._language),
            reason=explain(topic_state),
            complete=following is None and self._is_complete(),
        )
        self._lesson = replace(
            lesson,
            next_action=self.state.action,
            marks=marks,
            problem=OpenProblem.of(problem) if problem else None,
            reviews=progress.due_reviews(self.course.topics_by_id),
        )
        self.record.add_decision(topic.id, self._lesson)

    async def _add_answer(
        self, topic: Topic, problem: Problem, grade: Grade, result: Result, message: WaitingMessage
    ) -> None:
        place = overtaking.place_of(self.state.bookmark, message)
        answer = as_evidence(
            result,
            grade,
            self.record.progress,
            topic,
            problem,
            at=message.at,
            helped=place.is_helped if place else is_helped(self.state.bookmark, problem, message.at),
            topic_size=None if self._classroom().is_written(topic.id) else topic_size(topic),
        )
        await self.record.add_answer(answer)

    async def _reply(self) -> list[Part]:
        return self._for_audience([*self.state.said, *await self._run(routing.question)])

    def _for_audience(self, parts: list[Part]) -> list[Part]:
        return [for_audience(part, self.steps.audience) for part in parts]

    def _is_complete(self) -> bool:
        room = self._classroom()
        expects_more = room.may_grow and (room.expects_model or not room.course.topics)
        return room.progress.next_topic(room.course) is None and not expects_more

    async def move(self, transition: Callable[[TutorState, Classroom], TutorState | None]) -> bool:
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

    async def _prepare(self, topic_id: str, need: Preparation) -> None:
        self._prepared.add((topic_id, need))
        if need is Preparation.RECORD:
            await self.record.load_topic(topic_id)
        elif need is Preparation.OTHER_WORDINGS:
            topic = self.course.topics_by_id[topic_id]
            self._other_problems = await other_problems(self.record.enrolment.store, self.course, topic)
        elif self.is_ahead:
            return
        elif need is Preparation.NEXT_TOPIC:
            await self._grow(self.course.topics_by_id.get(topic_id))
        else:
            await self._write(self.course.topics_by_id[topic_id], need)

    async def _write(self, topic: Topic, need: Preparation) -> None:
        writer = self.steps.writer
        write = {
            Preparation.EXPLANATION: writer.explain,
            Preparation.ANOTHER_EXPLANATION: writer.explain_again,
            Preparation.PROBLEMS: writer.set_problems,
        }[need]
        material = await write(topic, self.record.materials.get(topic.id, Material()), self._recollection())
        if material is None:
            return
        self.record.set_material(topic.id, material)
        if need is Preparation.ANOTHER_EXPLANATION:
            self._new_explanations[topic.id] = material.explained_again[-1]
        else:
            self._prepared.add((topic.id, Preparation.EXPLANATION))

    async def _grow(self, finished: Topic | None) -> None:
        proposal = await self.steps.writer.propose(finished, self.course.teaching_order, self._recollection())
        if proposal and proposal.topic:
            await self.record.load_topic(proposal.topic.id)
            self.record.add_topic(proposal.topic)
        elif proposal:
            self.record.set_material(GOAL_MET, Material())

    def _recollection(self) -> Recollection:
        return Recollection(self.record, self.record.session_id, self._slip)

    @property
    def course(self) -> Course:
        return self.record.grown(self.steps.course)

    def _classroom(self) -> Classroom:
        return Classroom(
            course=self.course,
            new_explanations=self._new_explanations,
            has_met_goal=self.record.has_met_goal,
            progress=self.record.progress,
            materials=self.record.materials,
            other_problems=self._other_problems,
            has_model=self.steps.model is not None,
            is_over_budget=self.steps.is_over_budget,
            prepared=frozenset(self._prepared),
            may_write_introduction=not self._is_marked_by_key,
        )
