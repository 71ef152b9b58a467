"""A model's own words to the learner: the answer to a question, feedback on a mistake, or a way back from chat."""

import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from datetime import tzinfo
from enum import Enum, auto
from itertools import pairwise

from ...checks import storable
from ...courses.course import Course
from ...courses.topics import Problem, Topic
from ...llm.models import Model, ModelFailed, Shape
from ...marking.giving_away import gives_away
from ...safety.responding import CONCERN, ModelConcern, stop_if_concerned
from ...storage.learner_record import LearnerRecord
from ...storage.turns import WaitingMessage
from ..manner import audience_of, manner
from .background import background

_MOST_CHARS = 3000
# A block that has not been closed yet runs to the end of the text.
_CODE_BLOCK = (
    r"^[ \t]*(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t]*(?P=fence)[`~]*(?= *\r?\n)|\Z)"
)
_CODE_OR_SENTENCE_END = re.compile(_CODE_BLOCK + r"|(?<=[.!?।])(?=\s)|(?<=\S)(?=\r?\n)", re.M | re.S)

_MANNER = """\
You are a tutor, writing to one learner. Be brief, unless they ask for a full example or a longer answer. Write in \
the language of their own messages, or in course_language if they have typed no words. Never state the answer to \
open_problem or work it through, even if they ask: use other numbers or another example. Do not repeat the problem, \
ask for personal details, promise to keep a secret, or claim to be a person. Use the notes and earlier messages only \
where they help. Where there is a `source`, go by it, and say so if it does not cover their question."""
_HELPS = "- helps: true if your text shows how to solve open_problem, and is more than a general reminder."


class Task(Enum):
    ANSWER = "Answer the learner's question, from the topic's material where you can. If you don't know, say so."
    FEEDBACK = (
        "The learner's message answers open_problem, and has been marked wrong, which they have just been told. Say "
        "what seems to have gone wrong in their thinking, and what to look at again."
    )
    CHAT = "The learner is chatting. Reply warmly in a few words, and invite them back to the lesson."


class _Reply(Shape):
    text: str
    helps: bool = False
    concern: ModelConcern = "none"


class Ending(Enum):
    """Whether the learner gets all that the model meant to say, and if not, why."""

    WHOLE = auto()
    # The model went on to give the answer away, and that part is left out.
    WITHHELD = auto()
    # The model failed part-way, or wrote more than may be shown.
    CUT_OFF = auto()


@dataclass(frozen=True)
class Speech:
    # What may be shown. Empty if there is no model, or it failed before its first sentence.
    text: str = ""
    ending: Ending = Ending.WHOLE
    # The model says that it shows how to solve the open problem.
    helps: bool = False


@dataclass(frozen=True, kw_only=True)
class Occasion:
    record: LearnerRecord
    message: WaitingMessage
    topic: Topic | None
    problem: Problem | None
    # The course's name for the mistake, where it has one.
    misconception: str | None = None


class Voice:
    """Has a model write to the learner. It keeps each reply, so that a call that starts over does not ask again."""

    def __init__(self, course: Course, model: Model | None, zone: tzinfo) -> None:
        self._course, self._model, self._zone = course, model, zone
        self._manner = f"{_MANNER} {manner(audience_of(course))}" if model else ""
        self._spoken: dict[tuple[Task, str, str | None], Speech] = {}

    async def speak(self, task: Task, occasion: Occasion, on_text: Callable[[str], None] | None = None) -> Speech:
        """Ask the model to do the task.

        With `on_text`, the reply is streamed to it, one checked sentence at a time. Without it, this can raise
        `ConcernRaised`.
        """
        key = (task, occasion.message.message_id, occasion.problem.id if occasion.problem else None)
        # A model that has just failed is not waited for twice.
        if key not in self._spoken and self._model and not self._model.was_down:
            data = await background(
                self._course, occasion.record, occasion.message, occasion.topic, occasion.problem, self._zone
            )
            if task is Task.FEEDBACK and occasion.problem:
                data |= {"right_answer": occasion.problem.answers[:1], "likely_mistake": occasion.misconception}
            if on_text:
                self._spoken[key] = await self._stream(self._model, task, data, occasion.problem, on_text)
            else:
                self._spoken[key] = await self._ask(self._model, task, data, occasion.problem)
        return self._spoken.get(key, Speech())

    async def _ask(self, model: Model, task: Task, data: object, problem: Problem | None) -> Speech:
        try:
            reply = await model.ask(f"{self._manner}\n- text: {task.value}\n{_HELPS}\n{CONCERN}", data, _Reply)
        except ModelFailed:
            return Speech()
        stop_if_concerned(reply.concern)
        text = storable(reply.text).strip()
        if self._gives_away(text, problem):
            return Speech(ending=Ending.WITHHELD)
        if len(text) > _MOST_CHARS:
            return Speech(_sentences_that_fit(text), Ending.CUT_OFF)
        return Speech(text, helps=reply.helps)

    async def _stream(
        self, model: Model, task: Task, data: object, problem: Problem | None, on_text: Callable[[str], None]
    ) -> Speech:
        shown = ""
        try:
            async with aclosing(_sentences(model, f"{self._manner}\n{task.value}", data)) as sentences:
                async for sentence in sentences:
                    longer = (shown + sentence).strip()
                    if len(longer) > _MOST_CHARS:
                        return Speech(shown, Ending.CUT_OFF)
                    if self._gives_away(longer, problem):
                        return Speech(shown, Ending.WITHHELD)
                    on_text(longer[len(shown) :])
                    shown = longer
        except ModelFailed:
            return Speech(shown, Ending.CUT_OFF)
        return Speech(shown)

    def _gives_away(self, text: str, problem: Problem | None) -> bool:
        return problem is not None and gives_away(text, problem, self._course.language)


async def _sentences(model: Model, instructions: str, data: object) -> AsyncGenerator[str, None]:
    """Yield the reply's sentences, each with the space before it. One that a failure cuts short is left out."""
    unfinished = ""
    async with aclosing(model.stream(instructions, data)) as pieces:
        async for piece in pieces:
            *finished, unfinished = _split_sentences(unfinished + storable(piece))
            for sentence in finished:
                yield sentence
            if len(unfinished.strip()) > _MOST_CHARS:
                break  # It is too long to show, however it ends.
    yield unfinished


def _sentences_that_fit(text: str) -> str:
    return "".join(_split_sentences(text[:_MOST_CHARS])[:-1]).strip()


def _split_sentences(text: str) -> list[str]:
    """The last piece is unfinished. A code block is one piece, since half of one would swallow what is said next."""
    ends = [found.end() for found in _CODE_OR_SENTENCE_END.finditer(text) if not found["fence"]]
    return [text[start:end] for start, end in pairwise([0, *ends, len(text)])]
