"""Having a model read a conversation's new messages, with as little of the rest as it needs."""

import time
from collections import deque
from collections.abc import Callable, Collection, Mapping

from ...languages.language import load_language
from ...listening.talk import answers_nothing, kind_of_talk
from ...llm.models import Model, ModelFailed
from ...storage.unread import OpenWork, TranscriptLine
from ..reading import Reading, Shown, read_conversation

_SMALL_BATCH = 5
# For what came before the new messages, so that a long conversation costs no more than a short one.
_CONTEXT_CHARS = 2400
# What a message costs beyond its text.
_FRAME_CHARS = 45


class ModelReadings:
    """One call's readings, asked for under one deadline. After a failure it asks no more."""

    def __init__(self, model: Model, language: str) -> None:
        self._model, self._language = model, language
        self._deadline: float | None = None
        # None for a message that was sent, and has no usable reading.
        self.by_message_id: dict[str, Reading | None] = {}
        self.failure: ModelFailed | None = None

    async def ask(
        self,
        wanted: list[TranscriptLine],
        needed: Collection[str],
        lines: list[TranscriptLine],
        open_work: OpenWork | None,
        about: Callable[[list[TranscriptLine]], Mapping[str, object]],
        *,
        split: bool,
    ) -> None:
        """Read `wanted`. Those whose ids are `needed` cannot be marked without it, so are asked about twice.

        Splitting gets past a batch that is too much for the model, or one message that it will never accept.
        """
        waiting = [line for line in wanted if line.id not in self.by_message_id]
        if self.failure or not waiting:
            return
        size = _SMALL_BATCH if split else len(waiting)
        batches = deque((waiting[start : start + size], True) for start in range(0, len(waiting), size))
        while batches and not self.failure:
            batch, is_first_try = batches.popleft()
            shown = _with_context(batch, lines, open_work, tutor_only=split)
            try:
                readings = await self._ask_once(batch, shown, about(shown))
            except ModelFailed as failure:
                if not split or failure.kind != "refused":
                    self.failure = failure
                    return
                if len(batch) > 1:
                    batches.extendleft(([line], True) for line in reversed(batch))
                    continue
                readings, is_first_try = {}, False
            missed = [line for line in batch if line.id in needed and line.position not in readings]
            missed = self._worth_waiting_for(missed, is_first_try=is_first_try, split=split)
            self.by_message_id |= {line.id: readings.get(line.position) for line in batch if line not in missed}
            if missed and is_first_try:
                batches.appendleft((missed, False))
            elif missed:
                self.failure = ModelFailed("the model left it ungraded", "unusable")

    def _worth_waiting_for(
        self, missed: list[TranscriptLine], *, is_first_try: bool, split: bool
    ) -> list[TranscriptLine]:
        """A wrong answer that the model passed over could be all that stands before an ADVANCE."""
        missed = [line for line in missed if not answers_nothing(line.content, language=self._language)]
        if is_first_try:
            return missed
        if split:
            return []
        return [line for line in missed if not kind_of_talk(line.content, load_language(self._language))]

    async def _ask_once(
        self, batch: list[TranscriptLine], shown: list[TranscriptLine], about: Mapping[str, object]
    ) -> dict[int, Reading]:
        self._deadline = self._deadline or time.monotonic() + self._model.timeout
        messages = [
            Shown(number=line.position, is_learners=line.role == "user", text=line.content, to_read=line in batch)
            for line in shown
        ]
        return await read_conversation(self._model, about, messages, seconds=self._deadline - time.monotonic())


def _with_context(
    batch: list[TranscriptLine], lines: list[TranscriptLine], open_work: OpenWork | None, *, tutor_only: bool
) -> list[TranscriptLine]:
    """The batch, beside the open problem and the turns on it. `tutor_only` leaves out the learner's other messages."""
    roles = ("assistant",) if tutor_only else ("assistant", "user")
    first, last = batch[0].position, batch[-1].position
    shown = [line for line in lines if line in batch or (first < line.position < last and line.role in roles)]

    before = [line for line in reversed(lines) if line.position < first and line.role in roles]
    tutors = [line for line in before if line.role == "assistant"]
    essential, useful = tutors[:1], tutors[1:]
    if open_work:
        turns = [line for line in before if line.id in open_work.shown]
        essential += [line for line in before if line.position == open_work.asked_in]
        # The parts of an answer are marked together, however long they are.
        essential += [line for line in turns if open_work.work.follow_ups and line.id in open_work.work.turns]
        useful = turns + [line for line in useful if line.position > open_work.asked_in]

    room = _CONTEXT_CHARS
    for line in dict.fromkeys(essential + useful):
        cost = len(line.content) + _FRAME_CHARS
        if line in essential or cost <= room:
            shown.append(line)
            room -= cost
    return sorted(shown, key=lambda line: line.position)
