"""A course: topics, their prerequisites and their problems."""

import hashlib
import heapq
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from string import ascii_lowercase

from ..errors import StudyMateError


@dataclass(frozen=True)
class Problem:
    id: str
    prompt: str
    answers: tuple[str, ...] = ()
    reference: str = ""
    choices: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    mistakes: Mapping[str, str] = field(default_factory=dict)
    challenge: bool = False


MOST_CHOICES = len(ascii_lowercase)


def by_letter(choices: tuple[str, ...]) -> dict[str, str]:
    """Each choice under its label, in lower case."""
    return dict(zip(ascii_lowercase, choices, strict=False))


def pose(problem: Problem) -> str:
    """The problem as a learner sees it."""
    choices = [f"{letter.upper()}) {choice}" for letter, choice in by_letter(problem.choices).items()]
    return "\n".join([problem.prompt, *choices])


@dataclass(frozen=True)
class Topic:
    id: str
    title: str
    requires: tuple[str, ...] = ()
    explanation: str = ""
    simpler: str = ""
    problems: tuple[Problem, ...] = ()


def everyday_problems(problems: tuple[Problem, ...]) -> tuple[Problem, ...]:
    """Challenges are kept back, unless there is nothing else."""
    return tuple(problem for problem in problems if not problem.challenge) or problems


def topic_size(topic: Topic) -> int | None:
    """How many different questions a learner can be expected to answer; None is no limit."""
    return len(everyday_problems(topic.problems)) or None


def named_mistakes(topic: Topic) -> list[str]:
    """The misconceptions that the course's author put into words."""
    return [wording for problem in topic.problems for wording in problem.mistakes.values()]


def find_problem(topic: Topic, problem_id: str | None) -> Problem | None:
    return next((problem for problem in topic.problems if problem.id == problem_id), None)


@dataclass(frozen=True)
class Course:
    """Make one with `Course.load`."""

    id: str
    title: str
    credit: str = ""
    topics: tuple[Topic, ...] = ()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Course":
        """Read a YAML or JSON course file. Whatever is wrong in it is named with its place."""
        from ._course_file import read_course

        return read_course(Path(path))

    @cached_property
    def _by_id(self) -> dict[str, Topic]:
        return {topic.id: topic for topic in self.topics}

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()

    @cached_property
    def _teaching_order(self) -> list[Topic]:
        """The file's order, except that no topic comes before a prerequisite."""
        places = {topic.id: place for place, topic in enumerate(self.topics)}
        sorter = TopologicalSorter({topic.id: topic.requires for topic in self.topics})
        sorter.prepare()
        ready: list[int] = []
        order = []
        while sorter.is_active():
            for topic_id in sorter.get_ready():
                heapq.heappush(ready, places[topic_id])
            order.append(self.topics[heapq.heappop(ready)])
            sorter.done(order[-1].id)
        return order

    def _find(self, name: str) -> Topic:
        if name in self._by_id:
            return self._by_id[name]
        titled = [topic for topic in self.topics if topic.title == name]
        if len(titled) > 1:
            raise StudyMateError(f"Several topics of course {self.id!r} are titled {name!r}. Use the id.")
        if not titled:
            known = ", ".join(topic.id for topic in self.topics[:8]) + (", …" if len(self.topics) > 8 else "")
            raise StudyMateError(f"Course {self.id!r} has no topic {name!r}. It has: {known}", "NOT_FOUND")
        return titled[0]

    def _ready(self, passed: Callable[[str], bool], after: Topic | None = None) -> Iterator[Topic]:
        """Topics still to pass whose prerequisites are passed, starting with those that follow `after`."""
        order = self._teaching_order
        start = next(place + 1 for place, topic in enumerate(order) if topic.id == after.id) if after else 0
        return (t for t in order[start:] + order[:start] if not passed(t.id) and all(map(passed, t.requires)))
