"""The one content writer: the course's own material, else a model's, else an instruction for the calling agent."""

import json
from dataclasses import dataclass, replace
from typing import TypeVar, cast

from ..checks import MAX_ID_CHARS
from ..courses.topics import Problem, Topic, pose
from ..courses.uncharted import AnyCourse
from ..languages.wording import Phrase, in_words, paragraphs
from ..learning.misconceptions import was_pruned
from ..llm.models import Model, ModelFailed, Shape, excerpt
from ..storage.materials import Material, WrittenProblem

S = TypeVar("S", bound=Shape)

MOST_WRITTEN_PROBLEMS = 30
_MOST_PROBLEMS_AT_ONCE = 6
# Leaves room for the rest of a written problem's id.
_TOPIC_ID_CHARS = 200

_ROLE = "You write for an AI tutor whose learners are often children. Be brief, correct and friendly."
_OPEN = " Open the lesson on this topic: explain its main idea in a few sentences, then ask one question."
_NAME_NEXT = " The learner has mastered this topic. Name the next one, and open it with its main idea and one question."
_PRACTISE = " Write one practice problem on this topic, without its answer. Aim it at a misconception if any is listed."
_SIMPLIFY = " The learner is struggling. Explain this topic more simply, in small steps, with one concrete example."
_EXPLAIN = """
- explanation: the topic's main idea, in a few sentences.
- simpler: the same for a learner who is struggling, in small steps with one concrete example."""
_SET_PROBLEMS = """
- problems: four different problems on the topic, easiest first, none of them already asked. For each, the prompt; \
a reference answer to grade against; one hint that does not give the answer away; and, only where the whole answer \
is one exact number, that number as `number` (otherwise an empty string)."""


class _Text(Shape):
    text: str


class _NextTopic(Shape):
    next_topic: str
    opening: str


class _Explanations(Shape):
    explanation: str
    simpler: str


class _WrittenProblem(Shape):
    prompt: str
    reference: str
    hint: str
    number: str


class _WholeTopic(_Explanations):
    problems: list[_WrittenProblem]


@dataclass(frozen=True, kw_only=True)
class Content:
    # What to study, as a caller would name it. None where nothing is known to come next.
    topic: str | None
    text: str
    # The course's problem that it asks.
    problem: Problem | None = None
    # It tells the calling agent what to do, since there is nothing to show the learner.
    is_instruction: bool = False
    # Of what it was chosen from, where it is to be stored with its decision.
    fingerprint: str | None = None


class ContentWriter:
    """It keeps what the model wrote, so that a call which starts over does not ask again."""

    def __init__(self, course: AnyCourse, model: Model | None) -> None:
        self._course, self._model = course, model
        self._replies: dict[str, Shape | None] = {}

    def course_complete(self) -> Content:
        return Content(topic=None, text=in_words(Phrase.COMPLETE.of(course=self._course.title), self._course.language))

    async def opening(self, topic: Topic, first_problem: Problem | None) -> Content:
        body = paragraphs([topic.explanation, pose(first_problem) if first_problem else ""])
        if body := body or await self._text(_OPEN, topic):
            return self._on(topic, paragraphs([topic.title, body]), first_problem)
        return self._instructing(
            topic, paragraphs([topic.title, f"Introduce {topic.title}, then ask one question on it."])
        )

    async def uncharted_next(self, mastered: Topic) -> Content:
        """The next topic and its opening, where no course says what comes next."""
        if chosen := await self._ask(_NAME_NEXT, mastered, _NextTopic):
            name, opening = " ".join(chosen.next_topic.split()), chosen.opening.strip()
            is_another_topic = name.casefold() != mastered.title.casefold()
            if 0 < len(name) <= MAX_ID_CHARS and is_another_topic and opening:
                return Content(topic=name, text=opening)
        instruction = f"The learner has mastered {mastered.title}. Choose the next topic and introduce it."
        return Content(topic=None, text=instruction, is_instruction=True)

    async def practice(self, topic: Topic, problem: Problem | None, misconceptions: list[str]) -> Content:
        if problem:
            return self._on(topic, pose(problem), problem)
        misconceptions = [wording for wording in misconceptions if not was_pruned(wording)]
        aim = f", aimed at: {'; '.join(misconceptions)}" if misconceptions else ""
        if written := await self._text(_PRACTISE, topic, misconceptions=misconceptions):
            return self._on(topic, written)
        return self._instructing(topic, f"Ask the learner a new practice problem on {topic.title}{aim}.")

    async def simpler(self, topic: Topic) -> Content:
        if text := topic.simpler or await self._text(_SIMPLIFY, topic):
            return self._on(topic, text)
        return self._instructing(
            topic, f"Explain {topic.title} again more simply, in small steps, with one concrete example."
        )

    async def fill_gaps(self, topic: Topic, earlier: Material, *, with_problems: bool) -> Material | None:
        """`earlier` with what it lacked, to be kept for one learner. None if the model wrote nothing."""
        asked = [problem.prompt for problem in topic.problems]
        task, shape = (_EXPLAIN + _SET_PROBLEMS, _WholeTopic) if with_problems else (_EXPLAIN, _Explanations)
        reply = await self._ask(task, topic, shape, already_asked=asked[:MOST_WRITTEN_PROBLEMS])
        if reply is None:
            return None
        problems = list(earlier.problems)
        offered = reply.problems if isinstance(reply, _WholeTopic) else []
        for problem in offered[:_MOST_PROBLEMS_AT_ONCE]:
            if problem.prompt.strip() and problem.prompt not in asked:
                asked.append(problem.prompt)
                problem_id = f"{topic.id[:_TOPIC_ID_CHARS]}/written-{len(problems) + 1}"
                problems.append(WrittenProblem(id=problem_id, **problem.model_dump()))
        # What has been shown once stays the same.
        return replace(
            earlier,
            explanation=earlier.explanation or reply.explanation.strip(),
            simpler=earlier.simpler or reply.simpler.strip(),
            problems=tuple(problems),
        )

    def _on(self, topic: Topic, text: str, problem: Problem | None = None) -> Content:
        return Content(topic=self._course.name_of(topic), text=text, problem=problem)

    def _instructing(self, topic: Topic, instruction: str) -> Content:
        return replace(self._on(topic, instruction), is_instruction=True)

    async def _text(self, task: str, topic: Topic, **more: object) -> str:
        reply = await self._ask(task, topic, _Text, **more)
        return reply.text.strip() if reply else ""

    async def _ask(self, task: str, topic: Topic, shape: type[S], **more: object) -> S | None:
        if self._model is None:
            return None
        data = {"course": self._course.title, "topic": topic.title, "explanation": excerpt(topic.explanation), **more}
        request = json.dumps([task, data])
        if request not in self._replies:
            try:
                self._replies[request] = await self._model.ask(_ROLE + task, data, shape)
            except ModelFailed:
                self._replies[request] = None
        return cast("S | None", self._replies[request])
