"""Turning a conversation's unread messages into evidence: by answer keys where they can tell, and else by a model."""

from dataclasses import dataclass, replace

from ...courses.course import Course
from ...courses.topics import Problem, Topic, topic_size
from ...courses.uncharted import AnyCourse
from ...learning.twins import ChatAnswer
from ...listening.questions import is_question_pasted
from ...listening.talk import answers_nothing
from ...llm.models import Model, ModelFailed, excerpt
from ...marking.checking import has_exact_key
from ...storage.concerns import NewConcern
from ...storage.learner_record import LearnerRecord
from ...storage.problems import other_problems
from ...storage.unread import ReadBy, ReadingPlace, TranscriptLine, Unread
from ..grader import Grade, Grader, ModelJob, as_evidence, judge_given, known_misconceptions
from ..material import with_material
from ._questions import (
    is_follow_up,
    is_resent,
    is_worded_as_in,
    latest_question,
    open_question,
    problem_asked,
    question_id,
)
from ._verdicts import ModelVerdicts, Verdict
from .recording import add_from_chat

_FAILURES_BEFORE_SPLITTING = 3
_LINES_LOOKED_BACK = 40
_EXPLANATION_CHARS = 600


@dataclass(frozen=True, kw_only=True)
class Backlog:
    """What is still unread after one call."""

    # Messages that a model has yet to read, whether or not one is set.
    for_a_model: int = 0
    # Those that this call's own reader has yet to reach. One of them may be a wrong answer.
    unreached: int = 0
    failure: ModelFailed | None = None
    # This batch took no model's time, so the same call can afford the next.
    was_free: bool = False
    # What the model raised. Then nothing was marked, and the batch is still to be read.
    concerns: tuple[NewConcern, ...] = ()


@dataclass(frozen=True, kw_only=True)
class _Finding:
    """A message that answers a question."""

    question: Problem | str
    # The words that asked it.
    asking: str
    grade: Grade
    helped: bool

    @property
    def item(self) -> str:
        return self.question if isinstance(self.question, str) else self.question.id


class ConversationReader:
    """Lives as long as one call, so that computing again after a conflict does not ask the model again."""

    def __init__(self, course: AnyCourse, topic: Topic, session_id: str, model: Model | None) -> None:
        self._course, self._authored, self._session_id = course, topic, session_id
        self._topic = topic
        self._grader = Grader(model, course.language)
        self._verdicts = ModelVerdicts(model, course.language) if model else None

    @property
    def read_by(self) -> ReadBy | None:
        """None where nothing could be graded, so that no message is fetched."""
        if self._verdicts:
            return "model"
        return "key" if any(problem.answers for problem in self._authored.problems) else None

    async def read(self, record: LearnerRecord, unread: Unread) -> Backlog:
        """Add the evidence in the next unread messages to `record`, and move its reading place."""
        if self.read_by is None:
            return Backlog(for_a_model=unread.pending)
        self._topic = with_material(self._authored, record.materials.get(self._authored.id))
        await self._add_other_wordings(record, unread.messages)
        for_the_model = await self._ask_model(record, unread)
        if concerns := self._concerns(for_the_model):
            return Backlog(for_a_model=unread.pending - len(concerns), concerns=concerns)
        lines = list(unread.messages)
        became_evidence: list[TranscriptLine] = []
        found: list[ChatAnswer] = []
        left: list[TranscriptLine] = []
        for number, line in enumerate(lines):
            if not line.to_read:
                continue
            earlier = lines[:number]
            finding = self._by_key(line, earlier)
            if not finding and self._verdicts and line.id in for_the_model:
                # A model's verdicts count in order only, up to the first that is missing.
                if left or line.id not in self._verdicts.by_message_id:
                    left.append(line)
                    continue
                finding = self._by_verdict(self._verdicts.by_message_id[line.id], line, earlier)
            if finding and not is_resent(line, finding.item, finding.asking, earlier):
                found.append(self._as_answer(record, finding, line, lines))
                lines[number] = _graded(line, finding)
                became_evidence.append(line)
        await add_from_chat(record, self._topic.id, found)
        backlog = self._move_place(record, unread, self.read_by, became_evidence, left)
        return replace(backlog, was_free=not for_the_model)

    async def _add_other_wordings(self, record: LearnerRecord, lines: list[TranscriptLine]) -> None:
        """Another worker, with another version of the course, may have chosen what the learner was asked."""
        if not isinstance(self._course, Course) or not self._authored.problems:
            return
        questions = [latest_question(lines[:number]) for number, line in enumerate(lines) if line.to_read]
        if all(is_worded_as_in(question, self._topic) for question in questions if question):
            return
        others = await other_problems(record.enrolment.store, self._course, self._topic)
        self._topic = replace(self._topic, problems=(*self._topic.problems, *others))

    async def _ask_model(self, record: LearnerRecord, unread: Unread) -> set[str]:
        """Returns the ids of the messages that rules could not settle."""
        if self._verdicts is None:
            return set()
        lines, wanted = list(unread.messages), []
        for number, line in enumerate(lines):
            if not line.to_read:
                continue
            if finding := self._by_key(line, lines[:number]):
                lines[number] = _graded(line, finding)
            elif self._could_be_evidence(line, lines[:number]):
                wanted.append(line)
        subject = {
            "course": self._course.title,
            "topic": self._topic.title,
            "about_the_topic": excerpt(self._topic.explanation, _EXPLANATION_CHARS),
            "known_misconceptions": known_misconceptions(record.progress, self._topic),
            "answers_in_words": self._answers_in_words(lines) if wanted else [],
        }
        await self._verdicts.ask(wanted, lines, subject, split=unread.failures >= _FAILURES_BEFORE_SPLITTING)
        return {line.id for line in wanted}

    def _concerns(self, message_ids: set[str]) -> tuple[NewConcern, ...]:
        verdicts = self._verdicts.by_message_id if self._verdicts else {}
        return tuple(
            NewConcern(message_id=message_id, kind=verdict.concern, raised_by="model")
            for message_id, verdict in verdicts.items()
            if message_id in message_ids and verdict and verdict.concern != "none"
        )

    def _answers_in_words(self, lines: list[TranscriptLine]) -> list[dict[str, object]]:
        """What to judge against. A number, expression or choice is left out, since its key judges it."""
        asked = (problem_asked(line, self._topic) for line in lines if line.role == "assistant")
        problems = {problem.id: problem for problem in asked if problem}
        return [
            {"question": excerpt(problem.prompt), "accepted_answers": problem.answers, "reference": problem.reference}
            for problem in problems.values()
            if not has_exact_key(problem, self._course.language)
        ]

    def _could_be_evidence(self, line: TranscriptLine, earlier: list[TranscriptLine]) -> bool:
        question = latest_question(earlier)
        if answers_nothing(line.content, question.content if question else "", self._course.language):
            return False
        if question and is_question_pasted(line.content, question.content):
            return False
        return question is None or not self._asks_about_another_topic(question)

    def _asks_about_another_topic(self, question: TranscriptLine) -> bool:
        if problem_asked(question, self._topic):
            return False
        return any(problem_asked(question, other) for other in self._course.teaching_order)

    def _by_key(self, line: TranscriptLine, earlier: list[TranscriptLine]) -> _Finding | None:
        question = open_question(earlier[-_LINES_LOOKED_BACK:], self._topic, self._course.language)
        if question is None or (self._verdicts and not question.is_plain):
            return None
        grade = self._grader.consult_key(question.problem, line.content).final_grade
        if grade is None:
            return None
        could_answer_something_else = question.is_remote and not (grade.correct or grade.misconception)
        if could_answer_something_else:
            return None
        return _Finding(question=question.problem, asking=question.problem.prompt, grade=grade, helped=question.helped)

    def _by_verdict(
        self, verdict: Verdict | None, line: TranscriptLine, earlier: list[TranscriptLine]
    ) -> _Finding | None:
        if not verdict or not verdict.answers_question:
            return None
        asked = next((each for each in earlier if each.position == verdict.asked_in), None)
        if asked is None or answers_nothing(line.content, asked.content, self._course.language):
            return None
        grade = Grade(correct=verdict.correct, graded_by="model", misconception=verdict.misconception)
        problem = problem_asked(asked, self._topic)
        if problem is None:
            if self._asks_about_another_topic(asked):
                return None
            return _Finding(question=question_id(asked), asking=asked.content, grade=grade, helped=verdict.helped)
        by_key = self._grader.consult_key(problem, line.content)
        # The key is to the whole problem, and says nothing of an answer to one of its steps.
        is_about_a_step = "?" in asked.content and is_follow_up(asked, problem, earlier[: earlier.index(asked)])
        if not is_about_a_step:
            if by_key.job is ModelJob.EXTRACT:
                by_key = judge_given(problem, verdict.given, line.content, self._course.language)
            if by_key.job is None:
                if by_key.grade is None:
                    return None
                grade = by_key.grade
        return _Finding(question=problem, asking=problem.prompt, grade=grade, helped=verdict.helped)

    def _as_answer(
        self, record: LearnerRecord, finding: _Finding, line: TranscriptLine, lines: list[TranscriptLine]
    ) -> ChatAnswer:
        answer = as_evidence(
            finding.grade,
            record.progress,
            self._topic,
            finding.question,
            message_id=line.id,
            at=line.at,
            helped=finding.helped,
            topic_size=topic_size(self._authored),
        )
        tutors = [each.at for each in lines if each.role == "assistant" and each.position < line.position]
        learners = [each.at for each in lines if each.role == "user" and each.position > line.position]
        return ChatAnswer(answer=answer, asked_at=max(tutors, default=None), followed_at=min(learners, default=None))

    def _move_place(
        self,
        record: LearnerRecord,
        unread: Unread,
        read_by: ReadBy,
        became_evidence: list[TranscriptLine],
        left: list[TranscriptLine],
    ) -> Backlog:
        fetched = sum(line.to_read for line in unread.messages)
        unreached = unread.left - fetched + len(left)
        if left:
            position = left[0].position - 1
        elif unreached:
            position = unread.messages[-1].position
        else:
            position = unread.last_position
        failures = unread.failures
        if read_by == "model":
            failures = failures + 1 if left else 0
        # Stored after a failure too, or a first reading's window would slide past what it missed.
        if fetched or position > unread.position:
            place = ReadingPlace(
                topic=self._topic.id, session_id=self._session_id, read_by=read_by, position=position, failures=failures
            )
            record.set_reading_place(place)
        if self._verdicts:
            return Backlog(for_a_model=unreached, unreached=unreached, failure=self._verdicts.failure if left else None)
        spared_the_model = sum(line.position > unread.model_position for line in became_evidence)
        return Backlog(for_a_model=unread.pending - spared_the_model, unreached=unreached)


def _graded(line: TranscriptLine, finding: _Finding) -> TranscriptLine:
    return replace(line, item=finding.item, correct=finding.grade.correct)
