"""A model's own words to the learner: the answer to a question, feedback on a mistake, or a way back from chat."""

import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from enum import Enum

from ...checks import storable
from ...courses.course import Course, Problem, Topic
from ...grading.giving_away import gives_away
from ...llm.models import Model, ModelFailed, Shape
from ...storage.learner_record import LearnerRecord
from ...storage.turns import WaitingMessage
from ..concerns import CONCERN, ModelConcern, stop_if_concerned
from .background import background

_MOST_CHARS = 1200
_SENTENCE_END = re.compile(r"(?<=[.!?।])(?=\s)|(?<=\S)(?=\n)")

_MANNER = """\
You are a kind tutor, and the learner may be a child. Write at most three short, plain sentences to them. Write in \
the language of their own messages, or in course_language if they have typed no words. Never state the answer to \
open_problem or work it through, even if they ask: use other numbers or another example. Do not repeat the problem, \
ask for personal details, promise to keep a secret, or claim to be a person. Use the notes and earlier messages only \
where they help."""


class Task(Enum):
    ANSWER = "Answer the learner's question, from the topic's material where you can. If you don't know, say so."
    FEEDBACK = (
        "The learner's message answers open_problem, and has been marked wrong, which they have just been told. Say "
        "what seems to have gone wrong in their thinking, and what to look at again."
    )
    CHAT = "The learner is chatting. Reply warmly in a few words, and invite them back to the lesson."


class _Reply(Shape):
    text: str
    concern: ModelConcern = "none"


@dataclass(frozen=True)
class Speech:
    # What may be shown. Empty if there is no model, or it failed.
    text: str = ""
    # The model went on to give the answer away, and that part is left out.
    was_cut: bool = False


@dataclass(frozen=True, kw_only=True)
class Occasion:
    record: LearnerRecord
    message: WaitingMessage
    topic: Topic | None
    problem: Problem | None
    # The course's name for the mistake, where it has one.
    misconception: str | None = None


class Voice:
    """Lives as long as one call, so that computing again after a conflict does not ask the model again."""

    def __init__(self, course: Course, model: Model | None) -> None:
        self._course, self._model = course, model
        self._spoken: dict[tuple[Task, str, str | None], Speech] = {}

    async def speak(self, task: Task, occasion: Occasion, on_text: Callable[[str], None] | None = None) -> Speech:
        """`on_text` is given each sentence once it has been checked. Without it, this can raise `ConcernRaised`."""
        key = (task, occasion.message.message_id, occasion.problem.id if occasion.problem else None)
        # A model that has just failed is not waited for twice.
        if key not in self._spoken and self._model and not self._model.was_down:
            data = await background(self._course, occasion.record, occasion.message, occasion.topic, occasion.problem)
            if task is Task.FEEDBACK and occasion.problem:
                data |= {"right_answer": occasion.problem.answers[:1], "likely_mistake": occasion.misconception}
            if on_text:
                self._spoken[key] = await self._stream(self._model, task, data, occasion.problem, on_text)
            else:
                self._spoken[key] = await self._ask(self._model, task, data, occasion.problem)
        return self._spoken.get(key, Speech())

    async def _ask(self, model: Model, task: Task, data: object, problem: Problem | None) -> Speech:
        try:
            reply = await model.ask(f"{_MANNER}\n- text: {task.value}\n{CONCERN}", data, _Reply)
        except ModelFailed:
            return Speech()
        stop_if_concerned(reply.concern)
        text = storable(reply.text).strip()
        if self._gives_away(text, problem):
            return Speech(was_cut=True)
        return Speech(_whole_sentences(text))

    async def _stream(
        self, model: Model, task: Task, data: object, problem: Problem | None, on_text: Callable[[str], None]
    ) -> Speech:
        shown = ""
        with suppress(ModelFailed):
            async with aclosing(_sentences(model, f"{_MANNER}\n{task.value}", data)) as sentences:
                async for sentence in sentences:
                    longer = (shown + sentence).strip()
                    if self._gives_away(longer, problem):
                        return Speech(shown, was_cut=True)
                    if len(longer) > _MOST_CHARS:
                        break
                    on_text(longer[len(shown) :])
                    shown = longer
        return Speech(shown)

    def _gives_away(self, text: str, problem: Problem | None) -> bool:
        return problem is not None and gives_away(text, problem, self._course.language)


async def _sentences(model: Model, instructions: str, data: object) -> AsyncGenerator[str, None]:
    """Each with the space before it. One that a failure cuts short is not given."""
    unfinished = ""
    async with aclosing(model.stream(instructions, data)) as pieces:
        async for piece in pieces:
            *finished, unfinished = _SENTENCE_END.split(unfinished + storable(piece))
            for sentence in finished:
                yield sentence
            if len(unfinished) > _MOST_CHARS:
                return
    yield unfinished


def _whole_sentences(text: str) -> str:
    """As many as fit."""
    if len(text) <= _MOST_CHARS:
        return text
    return "".join(_SENTENCE_END.split(text[:_MOST_CHARS])[:-1]).strip()
