"""A topic as one learner gets it: the course's material, and what a model wrote to fill its gaps."""

import re
from dataclasses import replace

from ..courses.topics import Problem, Topic
from ..marking.checking import is_maths
from ..storage.materials import Material, WrittenProblem


def with_material(topic: Topic, material: Material | None) -> Topic:
    if material is None:
        return topic
    return replace(
        topic,
        explanation=topic.explanation or material.explanation,
        simpler=topic.simpler or material.simpler,
        problems=topic.problems or tuple(map(_problem, material.problems)),
    )


def _problem(written: WrittenProblem) -> Problem:
    number = written.number.strip()
    has_key = re.fullmatch(r"[-\d./ ]+", number) and is_maths(number)
    return Problem(
        id=written.id,
        prompt=written.prompt,
        answers=(number,) if has_key else (),
        reference=written.reference,
        hints=(written.hint,) if written.hint.strip() else (),
    )
