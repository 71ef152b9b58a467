"""A topic as one learner gets it: the course's material, and what a model wrote to fill its gaps."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..courses.course import Course, Problem, Topic
from ..grading.checking import is_maths
from ..llm.models import Model, ModelFailed, Shape
from ..storage.learner_record import Record
from .writer import WRITER, about

_MOST_WRITTEN_PROBLEMS = 30
_EXPLAIN = f"""\
{WRITER.rstrip()}
- explanation: the topic's main idea, in a few sentences.
- simpler: the same for a learner who is struggling, in small steps with one concrete example."""
_SET_PROBLEMS = """
- problems: four different problems on the topic, easiest first, none of them already asked. For each, the prompt; \
a reference answer to grade against; one hint that does not give the answer away; and, only where the whole answer \
is one exact number, that number as `number` (otherwise an empty string)."""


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


class Material:
    def __init__(self, course: Course, record: Record, model: Model | None) -> None:
        self._course, self._record, self.model = course, record, model

    def can_ask(self, topic_id: str) -> bool:
        topic = self._course._by_id.get(topic_id)
        return topic is not None and (self.model is not None or any(problem.answers for problem in topic.problems))

    def is_written(self, topic_id: str) -> bool:
        """Whether its problems come from a model, in which case there are always more."""
        return not self._course._by_id[topic_id].problems

    async def topic(self, topic_id: str) -> Topic:
        """With only the problems that can be graded: without a model, those that have a key."""
        await self._record.state(topic_id)
        authored, written = self._course._by_id[topic_id], self._record.materials.get(topic_id, {})
        problems = authored.problems or tuple(_problem(each) for each in written.get("problems", ()))
        return replace(
            authored,
            explanation=authored.explanation or written.get("explanation", ""),
            simpler=authored.simpler or written.get("simpler", ""),
            problems=tuple(problem for problem in problems if problem.answers or self.model),
        )

    async def explained(self, topic_id: str, *, simpler: bool = False) -> Topic:
        topic = await self.topic(topic_id)
        if topic.simpler if simpler else topic.explanation:
            return topic
        await self._write(topic, _EXPLAIN, _Explanations)
        return await self.topic(topic_id)

    async def stocked(self, topic_id: str) -> Topic:
        """With a problem that the learner has not seen, if problems are a model's to write."""
        topic, seen = await self.topic(topic_id), (await self._record.state(topic_id)).questions
        used_up = self.is_written(topic_id) and all(problem.id in seen for problem in topic.problems)
        if not used_up or len(topic.problems) >= _MOST_WRITTEN_PROBLEMS:
            return topic
        await self._write(topic, _EXPLAIN + _SET_PROBLEMS, _WholeTopic)
        return await self.topic(topic_id)

    async def _write(self, topic: Topic, instructions: str, shape: type[_Explanations]) -> None:
        if not self.model or topic.id in self._record.changes.get("materials", ()):
            return
        asked = [problem.prompt for problem in topic.problems]
        data = about(self._course, topic) | {"already_asked": asked[:_MOST_WRITTEN_PROBLEMS]}
        with suppress(ModelFailed):
            reply = await self.model.ask(instructions, data, shape)
            earlier = self._record.materials.get(topic.id, {})
            problems = list(earlier.get("problems", ()))
            for problem in getattr(reply, "problems", ())[:6]:
                if problem.prompt.strip() and problem.prompt not in asked:
                    asked.append(problem.prompt)
                    problems.append({"id": f"{topic.id[:200]}/written-{len(problems) + 1}", **problem.model_dump()})
            # What has been shown once stays the same.
            material = {name: earlier.get(name) or getattr(reply, name).strip() for name in ("explanation", "simpler")}
            self._record.materials[topic.id] = material = material | {"problems": problems}
            self._record.changes.setdefault("materials", {})[topic.id] = material


def _problem(written: dict[str, Any]) -> Problem:
    number = written["number"].strip()
    has_key = re.fullmatch(r"[-\d./ ]+", number) and is_maths(number)
    hints = (written["hint"],) if written["hint"].strip() else ()
    return Problem(written["id"], written["prompt"], (number,) if has_key else (), written["reference"], hints=hints)
