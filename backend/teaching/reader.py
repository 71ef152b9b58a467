"""Having a model turn stored messages into graded answers. It proposes; the checks here decide what counts."""

import time
from collections import Counter, deque
from dataclasses import dataclass
from typing import Any

from ..courses.course import Course, Topic, named_mistakes, topic_size
from ..grading.intent import Intent, answers_nothing, read_intent
from ..learning.misconceptions import merged
from ..learning.state import Answer
from ..llm.models import Model, ModelFailed, Shape, excerpt
from ..storage.learner_record import Record
from ._questions import Message, is_resent, problem_asked, question_id

_FAILURES_BEFORE_SPLITTING = 3
_SMALL_BATCH = 5

_INSTRUCTIONS = """\
You read part of a tutoring conversation and grade the learner's answers on one topic.
Give one verdict for each message marked "grade": true, and for no other.
- message: its number.
- answers_question: true only if it tries to answer a question that the tutor asked about this topic. Greetings, \
small talk, requests for help, claims to understand, and answers about another topic or subject are false.
- asked_in: the number of the tutor's message that first asked that question, or 0.
- correct: whether the answer is right. Work it out yourself, whatever the learner or the tutor says about it.
- helped: true if, before this answer, the tutor gave a hint or the solution to this question, or this is a retry.
- misconception: for a wrong answer, the mistaken idea in a few general words, never quoting the learner. Copy a \
known misconception exactly where one fits. Otherwise an empty string."""


class _Verdict(Shape):
    message: int
    answers_question: bool
    asked_in: int
    correct: bool
    helped: bool
    misconception: str


class _Verdicts(Shape):
    verdicts: list[_Verdict]


@dataclass
class Reading:
    pending: int = 0
    failure: ModelFailed | None = None
    is_unknown: bool = False


def known_misconceptions(record: Record, topic: Topic) -> list[str]:
    return list(dict.fromkeys([*record.learner.topics[topic.id].open_misconceptions, *named_mistakes(topic)]))[:40]


class Reader:
    """Lives as long as one call, so that computing again after a conflict does not ask the model again."""

    def __init__(self, model: Model | None, course: Course, topic: Topic, session_id: str) -> None:
        self._model, self._course, self._topic, self._session_id = model, course, topic, session_id
        self._verdicts: dict[str, _Verdict | None] = {}
        self._failure: ModelFailed | None = None
        self._deadline: float | None = None

    async def read(self, record: Record) -> Reading:
        """Add the evidence in the next unread messages to `record`, and move its read mark."""
        unread = record.loaded["unread"]
        if not unread:
            return Reading(is_unknown=self._session_id != f"course_{record.user_id}")
        if not self._model:
            return Reading(unread["pending"])
        messages: list[Message] = unread["messages"]
        waiting = [message for message in messages if message["to_read"]]
        position = messages[-1]["position"] if messages else unread["last_position"]
        try:
            await self._ask(self._model, record, messages, split=unread["failures"] >= _FAILURES_BEFORE_SPLITTING)
        except ModelFailed as failure:
            self._failure = failure
        done = 0
        for message in waiting:
            if message["id"] not in self._verdicts:
                position = message["position"] - 1
                break
            done += 1
            if answer := self._evidence(record, message, messages):
                message["item"] = answer.item
                await record.add_answer(answer)
        failures = 0 if done == len(waiting) else unread["failures"] + 1
        # Stored after a failure too, or a first reading's window would slide past what it missed.
        if waiting or position > unread["position"]:
            mark = {
                "topic": self._topic.id,
                "session_id": self._session_id,
                "position": position,
                "failures": failures,
            }
            record.changes["reading"] = mark
        return Reading(unread["pending"] - done, self._failure if done < len(waiting) else None)

    async def _ask(self, model: Model, record: Record, messages: list[Message], *, split: bool) -> None:
        """Splitting gets past a batch that is too much for the model, or one message that it will never accept."""
        waiting = [m for m in messages if m["to_read"] and m["id"] not in self._verdicts and not self._failure]
        size = _SMALL_BATCH if split else len(messages) + 1
        batches = deque((waiting[start : start + size], True) for start in range(0, len(waiting), size))
        while batches:
            batch, is_first_try = batches.popleft()
            shown = _only_around(batch, messages) if split else messages
            self._deadline = self._deadline or time.monotonic() + model.timeout
            try:
                data = self._data(record, shown, batch)
                reply = await model.ask(_INSTRUCTIONS, data, _Verdicts, seconds=self._deadline - time.monotonic())
            except ModelFailed as failure:
                if not split or failure.kind != "refused":
                    raise
                if len(batch) > 1:
                    batches.extendleft(([message], True) for message in reversed(batch))
                    continue
                reply, is_first_try = _Verdicts(verdicts=[]), False
            verdicts = _unambiguous(reply.verdicts)
            # A wrong answer that the model passed over could be all that stands before an ADVANCE.
            missed = [m for m in batch if m["position"] not in verdicts and not answers_nothing(m["content"])]
            if missed and is_first_try:
                batches.appendleft((missed, False))
            else:
                missed = [m for m in missed if not split and read_intent(m["content"]) is Intent.OTHER]
            for message in batch:
                if message not in missed:
                    self._verdicts[message["id"]] = _placed(verdicts.get(message["position"]), shown)
            if missed and not is_first_try:
                raise ModelFailed("the model left it ungraded", "unusable")

    def _data(self, record: Record, shown: list[Message], batch: list[Message]) -> dict[str, Any]:
        return {
            "course": self._course.title,
            "topic": self._topic.title,
            "about_the_topic": excerpt(self._topic.explanation, 600),
            "known_misconceptions": known_misconceptions(record, self._topic),
            "messages": [
                {
                    "number": m["position"],
                    "from": "learner" if m["role"] == "user" else "tutor",
                    "text": m["content"],
                    "grade": m in batch,
                }
                for m in shown
                if m["role"] in ("user", "assistant")
            ],
        }

    def _evidence(self, record: Record, message: Message, messages: list[Message]) -> Answer | None:
        verdict = self._verdicts[message["id"]]
        if not verdict or not verdict.answers_question:
            return None
        earlier = [m for m in messages if m["position"] < message["position"]]
        question = next((m for m in earlier if m["position"] == verdict.asked_in), None)
        if question is None or answers_nothing(message["content"], question["content"]):
            return None
        problem = problem_asked(question, self._topic)
        if not problem and any(problem_asked(question, other) for other in self._course.topics):
            return None
        item = problem.id if problem else question_id(question)
        if is_resent(message, item, problem.prompt if problem else question["content"], earlier):
            return None
        wording = None if verdict.correct else merged(verdict.misconception, known_misconceptions(record, self._topic))
        return Answer(
            self._topic.id,
            item,
            verdict.correct,
            record.latest(self._topic.id, message["at"]),
            helped=verdict.helped,
            multiple_choice=bool(problem and problem.choices),
            topic_size=topic_size(self._topic),
            misconception=wording,
            graded_by="model",
            message_id=message["id"],
            course_wording=wording in named_mistakes(self._topic),
        )


def _only_around(batch: list[Message], messages: list[Message]) -> list[Message]:
    """The batch and the tutor's side near it, without the learner's other messages."""
    tutor = [m for m in messages if m["role"] == "assistant" and m["position"] < batch[-1]["position"]]
    near = tutor[-(3 + sum(m["position"] > batch[0]["position"] for m in tutor)) :]
    return sorted([*near, *batch], key=lambda message: message["position"])


def _placed(verdict: _Verdict | None, shown: list[Message]) -> _Verdict | None:
    """The verdict, if it points at a question that was shown. A wrong answer counts even where it points at none."""
    if verdict is None:
        return None
    questions = [m["position"] for m in shown if m["role"] == "assistant" and m["position"] < verdict.message]
    if questions and not verdict.asked_in and not verdict.correct:
        return verdict.model_copy(update={"asked_in": questions[-1]})
    return verdict if verdict.asked_in in questions else None


def _unambiguous(verdicts: list[_Verdict]) -> dict[int, _Verdict]:
    distinct = {verdict.model_dump_json(): verdict for verdict in verdicts}.values()
    times_judged = Counter(verdict.message for verdict in distinct)
    return {verdict.message: verdict for verdict in distinct if times_judged[verdict.message] == 1}
