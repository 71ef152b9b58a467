"""Reading a conversation turn by turn, as `decide_next_lesson` does, with nothing loaded or stored."""

from dataclasses import dataclass
from functools import partial

from ...courses.topics import Topic, topic_size
from ...courses.uncharted import UnchartedCourse
from ...learning.lesson import MessageMark
from ...learning.policy import Action
from ...learning.progress import Progress
from ...learning.state import Answer, Mark
from ...llm.models import Model, ModelFailed
from ...safety.responding import ModelConcern
from ...storage.unread import TranscriptLine
from ..reading import Reading
from ._batches import ModelReadings
from ._reader import about_conversation
from ._tally import Tally
from ._turns import TurnReader
from .decision import decide_in_conversation


@dataclass(frozen=True, kw_only=True)
class Rehearsed:
    marks: list[MessageMark]
    # The pieces of evidence, and so no retries.
    evidence: list[Answer]
    action: Action
    # The model's alone, since the rules for concerns are not run. One ends the conversation.
    concern: ModelConcern
    # The model's, for each message that it read.
    reasoning: list[str]


class Rehearsal:
    """One conversation with a new learner."""

    def __init__(self, model: Model, topic: Topic, lines: list[TranscriptLine], language: str) -> None:
        self._model, self._topic, self._course = model, topic, UnchartedCourse("", language=language)
        self._progress = Progress(now=lines[-1].at)
        self._tally = Tally(lines, None, self._progress, topic, topic_size=topic_size(topic), language=language)

    async def run(self, *, reads_all: bool) -> Rehearsed:
        """`reads_all` also sends the model what rules would have settled. Raises `ModelFailed`."""
        tally, reader = self._tally, TurnReader(self._course, self._topic, has_model=True)
        concern: ModelConcern = "none"
        reasoning = []
        for line in [line for line in tally.lines if line.role == "user"]:
            turn = reader.by_rules(line, tally.before(line), tally.open_work)
            is_sent = reads_all or turn.is_worth_reading
            reading = await self._read(line, is_needed=reads_all or turn.needs_reading) if is_sent else None
            if reading and reading.concern != "none":
                concern = reading.concern
                break
            if reading:
                reasoning.append(reading.reasoning)
                turn = reader.by_reading(turn, reading, tally.before(line), tally.open_work)
            elif reads_all:
                raise ModelFailed("the model left it unread", "unusable")
            answers, skips = len(tally.answers), len(tally.skips)
            tally.add(turn)
            for each in tally.answers[answers:]:
                self._progress.apply(each.answer)
            if tally.skips[skips:]:
                self._progress.apply(Mark(self._topic.id, "skip", at=line.at, created_at=line.at))
        evidence = [each.answer for each in tally.answers if not each.answer.retry]
        action = decide_in_conversation(self._progress.state(self._topic.id), tally.open_work, has_unread=False)
        return Rehearsed(marks=tally.marks, evidence=evidence, action=action, concern=concern, reasoning=reasoning)

    async def _read(self, line: TranscriptLine, *, is_needed: bool) -> Reading | None:
        readings, open_work = ModelReadings(self._model, self._course.language), self._tally.open_work
        about = partial(about_conversation, self._course, self._topic, self._progress, open_work)
        await readings.ask([line], [line.id] if is_needed else [], self._tally.lines, open_work, about, split=False)
        if readings.failure:
            raise readings.failure
        return readings.by_message_id.get(line.id)
