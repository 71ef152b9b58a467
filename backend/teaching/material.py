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
        problems=topic.problems or tuple(map(as_problem, material.problems)),
    )


def as_problem(written: WrittenProblem) -> Problem:
    number = written.number.strip()
    is_a_number = re.fullmatch(r"[-\d./ ]+", number) and is_maths(number)
    return Problem(
        id=written.id,
        prompt=written.prompt,
        choices=written.choices,
        answers=(number,) if is_a_number else written.answers,
        reference=written.reference,
        hints=(written.hint,) if written.hint.strip() else (),
        match=written.match,
        ordered=written.ordered,
    )
