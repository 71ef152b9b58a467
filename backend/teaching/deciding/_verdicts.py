"""Having a model say which messages answer which questions, and how well. It only proposes."""

import time
from collections import Counter, deque
from collections.abc import Mapping

from ...languages.language import load_language
from ...listening.talk import answers_nothing, kind_of_talk
from ...llm.models import Model, ModelFailed, Shape
from ...safety.responding import CONCERN, ModelConcern
from ...storage.unread import TranscriptLine
from ..grader import GIVEN, PARTLY_RIGHT

_SMALL_BATCH = 5
_TUTOR_MESSAGES_BEFORE_A_BATCH = 3

_INSTRUCTIONS = f"""\
You read part of a tutoring conversation and grade the learner's answers on one topic.
Give one verdict for each message marked "grade": true, and for no other.
- message: its number.
- working: first, in a sentence, compare it with the question's accepted answers and reference, or else work it out.
- answers_question: true only if it tries to answer a question that the tutor asked about this topic. Greetings, \
small talk, requests for help, claims to understand, and answers about another topic or subject are false.
- asked_in: the number of the tutor's message that first asked that question, or 0.
- given: {GIVEN}
- correct: whether the answer is right, whatever the learner or the tutor says about it. {PARTLY_RIGHT}
- helped: true if, before this answer, the tutor gave a hint or the solution to this question, or this is a retry.
- misconception: for a wrong answer, the mistaken idea in a few general words, never quoting the learner. Copy a \
known misconception exactly where one fits. Otherwise an empty string.
{CONCERN}"""


class Verdict(Shape):
    message: int
    working: str = ""
    answers_question: bool
    asked_in: int
    given: str = ""
    correct: bool
    helped: bool
    misconception: str
    concern: ModelConcern = "none"


class _Verdicts(Shape):
    verdicts: list[Verdict]


class ModelVerdicts:
    """One call's verdicts, asked for under one deadline. After a failure it asks no more."""

    def __init__(self, model: Model, language: str) -> None:
        self._model, self._language = model, language
        self._deadline: float | None = None
        # None for a message that was read, and has no usable verdict.
        self.by_message_id: dict[str, Verdict | None] = {}
        self.failure: ModelFailed | None = None

    async def ask(
        self, wanted: list[TranscriptLine], lines: list[TranscriptLine], subject: Mapping[str, object], *, split: bool
    ) -> None:
        """Splitting gets past a batch that is too much for the model, or one message that it will never accept."""
        waiting = [line for line in wanted if line.id not in self.by_message_id]
        if self.failure or not waiting:
            return
        try:
            await self._ask_in_batches(waiting, lines, subject, split=split)
        except ModelFailed as failure:
            self.failure = failure

    async def _ask_in_batches(
        self, waiting: list[TranscriptLine], lines: list[TranscriptLine], subject: Mapping[str, object], *, split: bool
    ) -> None:
        size = _SMALL_BATCH if split else len(waiting)
        batches = deque((waiting[start : start + size], True) for start in range(0, len(waiting), size))
        while batches:
            batch, is_first_try = batches.popleft()
            shown = _only_around(batch, lines) if split else lines
            try:
                verdicts = await self._ask_once(batch, shown, subject)
            except ModelFailed as failure:
                if not split or failure.kind != "refused":
                    raise
                if len(batch) > 1:
                    batches.extendleft(([line], True) for line in reversed(batch))
                    continue
                verdicts, is_first_try = {}, False
            # A wrong answer that the model passed over could be all that stands before an ADVANCE.
            missed = [line for line in batch if line.position not in verdicts]
            missed = [line for line in missed if not answers_nothing(line.content, language=self._language)]
            if missed and is_first_try:
                batches.appendleft((missed, False))
            elif split:
                missed = []
            else:
                missed = [line for line in missed if not kind_of_talk(line.content, load_language(self._language))]
            for line in batch:
                if line not in missed:
                    self.by_message_id[line.id] = _placed(verdicts.get(line.position), shown)
            if missed and not is_first_try:
                raise ModelFailed("the model left it ungraded", "unusable")

    async def _ask_once(
        self, batch: list[TranscriptLine], shown: list[TranscriptLine], subject: Mapping[str, object]
    ) -> dict[int, Verdict]:
        self._deadline = self._deadline or time.monotonic() + self._model.timeout
        messages = [
            {
                "number": line.position,
                "from": "learner" if line.role == "user" else "tutor",
                "text": line.content,
                "grade": line in batch,
            }
            for line in shown
            if line.role in ("user", "assistant")
        ]
        seconds = self._deadline - time.monotonic()
        reply = await self._model.ask(_INSTRUCTIONS, {**subject, "messages": messages}, _Verdicts, seconds=seconds)
        return _unambiguous(reply.verdicts)


def _only_around(batch: list[TranscriptLine], lines: list[TranscriptLine]) -> list[TranscriptLine]:
    """The batch and the tutor's side near it, without the learner's other messages."""
    tutor = [line for line in lines if line.role == "assistant" and line.position < batch[-1].position]
    within_batch = sum(line.position > batch[0].position for line in tutor)
    near = tutor[-(_TUTOR_MESSAGES_BEFORE_A_BATCH + within_batch) :]
    return sorted([*near, *batch], key=lambda line: line.position)


def _placed(verdict: Verdict | None, shown: list[TranscriptLine]) -> Verdict | None:
    """The verdict, if it points at a question that was shown. A wrong answer counts even where it points at none."""
    if verdict is None or verdict.concern != "none":
        return verdict
    questions = [line.position for line in shown if line.role == "assistant" and line.position < verdict.message]
    if questions and not verdict.asked_in and not verdict.correct:
        return verdict.model_copy(update={"asked_in": questions[-1]})
    return verdict if verdict.asked_in in questions else None


def _unambiguous(verdicts: list[Verdict]) -> dict[int, Verdict]:
    distinct = {verdict.model_dump_json(): verdict for verdict in verdicts}.values()
    times_judged = Counter(verdict.message for verdict in distinct)
    agreed = {verdict.message: verdict for verdict in distinct if times_judged[verdict.message] == 1}
    # A concern stands, whatever else was said of its message.
    return agreed | {verdict.message: verdict for verdict in distinct if verdict.concern != "none"}
