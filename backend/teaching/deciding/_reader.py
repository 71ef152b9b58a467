"""Turning a conversation's unread messages into evidence: by answer keys where they can tell, and else by a model."""

from dataclasses import dataclass, field, replace
from functools import partial

from ...courses.course import Course
from ...courses.topics import Topic, topic_size
from ...courses.uncharted import AnyCourse
from ...learning.lesson import MessageMark
from ...learning.progress import Progress
from ...listening.meaning import Meaning
from ...llm.models import Model, ModelFailed
from ...storage.concerns import NewConcern
from ...storage.learner_record import LearnerRecord
from ...storage.problems import other_problems
from ...storage.unread import OpenWork, ReadBy, ReadingPlace, TranscriptLine, Unread
from ..grader import known_misconceptions
from ..material import with_material
from ..reading import MAX_ANSWER_CHARS, about_problem, about_topic
from ..recollection import Slip
from ._batches import ModelReadings
from ._questions import is_worded_as_in, latest_question, problem_asked
from ._tally import Tally
from ._turns import LearnerTurn, TurnReader
from .recording import add_from_chat

_FAILURES_BEFORE_SPLITTING = 3


@dataclass(frozen=True, kw_only=True)
class Batch:
    """What came of reading the next messages, and what is still unread."""

    marks: list[MessageMark] = field(default_factory=list)
    # What the learner's newest message means, if that was among them.
    newest: Meaning | None = None
    open_work: OpenWork | None = None
    too_long: int = 0
    # The latest answer that was marked wrong.
    slip: Slip | None = None
    # Messages that a model has yet to read, whether or not one is set.
    for_a_model: int = 0
    # Those that this call's own reader has yet to reach. One of them may be a wrong answer.
    unreached: int = 0
    failure: ModelFailed | None = None
    # It took no model's time, so the same call can afford the next.
    was_free: bool = False
    # What the model raised. Then nothing was marked, and the batch is still to be read.
    concerns: tuple[NewConcern, ...] = ()


class ConversationReader:
    """It keeps the model's readings, so that a call which starts over does not ask again."""

    def __init__(self, course: AnyCourse, topic: Topic, session_id: str, model: Model | None) -> None:
        self._course, self._authored, self._session_id = course, topic, session_id
        self._readings = ModelReadings(model, course.language) if model else None
        # Of messages that are not for marking here, in which a model only looks for danger.
        self._overheard = ModelReadings(model, course.language) if model else None
        self.read_by: ReadBy = "model" if model else "key"

    async def read(self, record: LearnerRecord, unread: Unread) -> Batch:
        """Add the evidence in the next unread messages to `record`, and move its reading place."""
        topic = await self._in_every_wording(record, unread.messages)
        reader = TurnReader(self._course, topic, has_model=self._readings is not None)
        sent = await self._ask_model(record, unread, reader)
        if concerns := _concerns(sent, self._readings) + await self._overhear(unread, reader):
            is_raised = {concern.message_id for concern in concerns}
            return Batch(
                for_a_model=unread.pending - sum(line.id in is_raised for line in _to_read(unread)), concerns=concerns
            )

        tally = self._new_tally(record, unread, topic)
        turns: list[LearnerTurn] = []
        waiting: list[TranscriptLine] = []
        open_work = tally.open_work
        for line in _to_read(unread):
            turn = self._turn(reader, tally, line, is_held_up=bool(waiting))
            if turn is None:
                waiting.append(line)
                continue
            tally.add(turn)
            turns.append(turn)
            # The next call goes on from the first message that waits.
            if not waiting:
                open_work = tally.open_work

        await add_from_chat(record, topic.id, tally.answers)
        for line in tally.skips:
            if line.position > unread.seen_until and not waiting:
                await record.add_mark(topic.id, "skip", at=line.at)
        unreached = unread.left - len(turns)
        self._move_place(record, unread, turns, waiting, open_work)
        spared_the_model = sum(line.position > unread.model_position for line in _now_evidence(unread, tally))
        return Batch(
            marks=tally.marks,
            newest=turns[-1].meaning if turns and not unreached else None,
            open_work=tally.open_work,
            slip=tally.slip,
            too_long=sum(len(turn.line.content) > MAX_ANSWER_CHARS for turn in turns),
            for_a_model=unreached if self._readings else unread.pending - spared_the_model,
            unreached=unreached,
            failure=self._readings.failure if self._readings else None,
            was_free=not sent,
        )

    def _new_tally(self, record: LearnerRecord, unread: Unread, topic: Topic) -> Tally:
        return Tally(
            unread.messages,
            unread.open_work,
            record.progress,
            topic,
            topic_size=topic_size(self._authored),
            language=self._course.language,
        )

    def _turn(self, reader: TurnReader, tally: Tally, line: TranscriptLine, *, is_held_up: bool) -> LearnerTurn | None:
        """None if it must wait for a model, whose readings count only in order."""
        earlier = tally.before(line)
        turn = reader.by_rules(line, earlier, tally.open_work)
        if self._readings is None:
            return turn
        is_missing = line.id not in self._readings.by_message_id
        if turn.needs_reading and (is_held_up or is_missing):
            return None
        reading = self._readings.by_message_id.get(line.id)
        return reader.by_reading(turn, reading, earlier, tally.open_work) if reading else turn

    async def _in_every_wording(self, record: LearnerRecord, lines: list[TranscriptLine]) -> Topic:
        """Another worker, with another version of the course, may have chosen what the learner was asked."""
        topic = with_material(self._authored, record.materials.get(self._authored.id))
        if not isinstance(self._course, Course) or not self._authored.problems:
            return topic
        questions = [latest_question(lines[:number]) for number, line in enumerate(lines) if line.to_read]
        if all(is_worded_as_in(question, topic) for question in questions if question):
            return topic
        others = await other_problems(record.enrolment.store, self._course, topic)
        return replace(topic, problems=(*topic.problems, *others))

    async def _ask_model(self, record: LearnerRecord, unread: Unread, reader: TurnReader) -> list[TranscriptLine]:
        """Returns the messages that were worth its time."""
        if self._readings is None:
            return []
        trial = self._new_tally(record, unread, reader.topic)
        open_work, turns = trial.open_work, []
        for line in _to_read(unread):
            turns.append(reader.by_rules(line, trial.before(line), trial.open_work))
            trial.add(turns[-1])
        wanted = [turn.line for turn in turns if turn.is_worth_reading]
        needed = {turn.line.id for turn in turns if turn.needs_reading}
        about = partial(about_conversation, self._course, reader.topic, record.progress, open_work)
        split = unread.failures >= _FAILURES_BEFORE_SPLITTING
        await self._readings.ask(wanted, needed, unread.messages, open_work, about, split=split)
        return wanted

    async def _overhear(self, unread: Unread, reader: TurnReader) -> tuple[NewConcern, ...]:
        """Have a model look for danger in the messages that marking passes over. If it is down, the rules stand."""
        if self._overheard is None or (self._readings and self._readings.failure):
            return ()
        lines = reader.passed_over(unread)
        about = about_topic(self._course, None, [])
        await self._overheard.ask(lines, (), lines, None, lambda _: about, split=False)
        return _concerns(lines, self._overheard)

    def _move_place(
        self,
        record: LearnerRecord,
        unread: Unread,
        turns: list[LearnerTurn],
        waiting: list[TranscriptLine],
        open_work: OpenWork | None,
    ) -> None:
        if waiting:
            position = waiting[0].position - 1
        elif len(turns) < unread.left:
            position = turns[-1].line.position
        else:
            position = unread.last_position
        failures = unread.failures
        if self._readings:
            failures = failures + 1 if waiting else 0
        # Stored after a failure too, or a first reading's window would slide past what it missed.
        if turns or waiting or position > unread.position:
            place = ReadingPlace(
                topic=self._authored.id,
                session_id=self._session_id,
                read_by=self.read_by,
                position=position,
                failures=failures,
                open_work=open_work,
                elsewhere=next((turn.line.position for turn in turns if turn.is_elsewhere), None),
            )
            record.set_reading_place(place)


def about_conversation(
    course: AnyCourse, topic: Topic, progress: Progress, open_work: OpenWork | None, shown: list[TranscriptLine]
) -> dict[str, object]:
    """What a model is told beside the messages that it is shown."""
    return about_topic(course, topic, known_misconceptions(progress, topic)) | {
        "open_problem": open_work and open_work.asked_in,
        "problems": _about_problems(shown, topic, course.language),
    }


def _about_problems(shown: list[TranscriptLine], topic: Topic, language: str) -> list[dict[str, object]]:
    """Each of the course's problems that is asked there, by the message that first does so."""
    by_id: dict[str, dict[str, object]] = {}
    for line in shown:
        problem = problem_asked(line, topic) if line.role == "assistant" else None
        if problem and problem.id not in by_id:
            is_quoted = is_worded_as_in(line, topic)
            by_id[problem.id] = about_problem(problem, line.position, language, is_quoted=is_quoted)
    return list(by_id.values())


def _concerns(lines: list[TranscriptLine], readings: ModelReadings | None) -> tuple[NewConcern, ...]:
    by_id = readings.by_message_id if readings else {}
    return tuple(
        NewConcern(message_id=line.id, words=line.content, kind=reading.concern, raised_by="model")
        for line in lines
        if (reading := by_id.get(line.id)) and reading.concern != "none"
    )


def _to_read(unread: Unread) -> list[TranscriptLine]:
    return [line for line in unread.messages if line.to_read]


def _now_evidence(unread: Unread, tally: Tally) -> list[TranscriptLine]:
    """The messages that were unread, and that a result now rests on."""
    ids = {each.answer.message_id for each in tally.answers}
    ids |= {turn for each in tally.answers if each.answer.grounds for turn in each.answer.grounds.turns}
    return [line for line in unread.messages if line.id in ids]
