"""A course: topics, their prerequisites and their problems."""

import hashlib
import heapq
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from ..errors import StudyMateError
from .mastery import Mastery
from .validation import check_course


@dataclass(frozen=True, kw_only=True)
class Image:
    """A picture that is shown with a problem."""

    url: str
    # What it shows, for a learner who cannot see it.
    alt: str


@dataclass(frozen=True)
class Problem:
    """One question, with whatever can mark it."""

    id: str
    prompt: str
    # The answer key: each accepted answer.
    answers: tuple[str, ...] = ()
    # A good answer in words, for a model to grade against.
    reference: str = ""
    choices: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    # Each likely wrong answer, and the misconception that it shows.
    mistakes: Mapping[str, str] = field(default_factory=dict)
    # Kept back for a learner who finds the topic easy.
    challenge: bool = False
    # Stored bookmarks hold a digest of a problem's repr, so the fields from here on stay out of it.
    # How far a number may be from the key: "0.05" or "2%".
    tolerance: str = field(default="", repr=False)
    # "exact" or "any". Otherwise capital letters matter only in a symbol.
    case: str = field(default="", repr=False)
    # "all" if every answer must be chosen. Otherwise any one of them will do.
    select: str = field(default="", repr=False)
    image: Image | None = field(default=None, repr=False)


def problem_from_mapping(data: Mapping[str, Any]) -> Problem:
    """One problem as a course file has it, with or without an id. Raises `StudyMateError` if it is not valid."""
    from ._course_file import read_problem

    return read_problem(data)


def by_letter(choices: tuple[str, ...]) -> dict[str, str]:
    """Each choice under its label, in lower case."""
    return dict(zip(ascii_lowercase, choices, strict=False))


def pose(problem: Problem) -> str:
    """The problem as a learner sees it."""
    choices = [f"{letter.upper()}) {choice}" for letter, choice in by_letter(problem.choices).items()]
    return "\n".join([problem.prompt, *choices])


@dataclass(frozen=True)
class Topic:
    """One thing to master. `requires` are the ids of the topics to pass first."""

    id: str
    title: str
    requires: tuple[str, ...] = ()
    explanation: str = ""
    simpler: str = ""
    problems: tuple[Problem, ...] = ()
    # In place of the course's.
    mastery: Mastery | None = field(default=None, repr=False)
    # The ids of former topics, whose progress `save_course` carries over to this one.
    replaces: tuple[str, ...] = field(default=(), repr=False)


def everyday_problems(problems: tuple[Problem, ...]) -> tuple[Problem, ...]:
    """Challenges are kept back, unless there is nothing else."""
    return tuple(problem for problem in problems if not problem.challenge) or problems


def topic_size(topic: Topic) -> int | None:
    """How many different questions a learner can be expected to answer; None is no limit."""
    return len(everyday_problems(topic.problems)) or None


def named_mistakes(topic: Topic) -> list[str]:
    """The misconceptions that the course's author put into words."""
    return [wording for problem in topic.problems for wording in problem.mistakes.values()]


def no_such_topic(course_id: str, name: str, topic_ids: list[str]) -> StudyMateError:
    known = ", ".join(topic_ids[:8]) + (", …" if len(topic_ids) > 8 else "")
    return StudyMateError(f"Course {course_id!r} has no topic {name!r}. It has: {known}", "NOT_FOUND")


def find_problem(topic: Topic, problem_id: str | None) -> Problem | None:
    return next((problem for problem in topic.problems if problem.id == problem_id), None)


@dataclass(frozen=True)
class Course:
    """What is taught. Make one with `Course.load` or `Course.from_dict`. Every `Course` is valid.

    Attributes:
        id: What learners' records are kept under.
        title: Its name, as learners see it.
        credit: Who wrote it, and under what terms.
        topics: In the file's order.
        version: Which saved version it was loaded from; None unless it came from `load_course`.

    Raises:
        StudyMateError: If it is not valid, naming the part at fault.
    """

    id: str
    title: str
    credit: str = ""
    topics: tuple[Topic, ...] = ()
    # None is the default rule.
    mastery: Mastery | None = field(default=None, repr=False)
    # Not in the repr, which `digest` is made from.
    language: str = field(default="en", repr=False)
    version: int | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_course(self)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Course":
        """Read a YAML or JSON course file. Raises `StudyMateError`, naming the place of whatever is wrong in it."""
        from ._course_file import read_course

        return read_course(Path(path))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Course":
        """Make a course from what a course file would hold, or from what `json_schema` describes.

        Raises:
            StudyMateError: If it is not valid. The message starts with the path of the fault, such as
                `topics[2].problems[0].answer`, which is also `details["path"]`.
        """
        from ._course_file import read_dict

        return read_dict(data)

    def to_dict(self) -> dict[str, Any]:
        """The course as a file would hold it, answer keys included. Whatever is at its default is left out."""
        from .writing import course_as_dict

        return course_as_dict(self)

    @staticmethod
    def json_schema() -> dict[str, Any]:
        """A JSON Schema of what `from_dict` takes, for a model's structured output. It suits OpenAI's strict mode."""
        from ._json_schema import course_schema

        return course_schema()

    @cached_property
    def topics_by_id(self) -> dict[str, Topic]:
        return {topic.id: topic for topic in self.topics}

    @cached_property
    def heirs(self) -> dict[str, str]:
        """By the id of each former topic, the id of the one that replaces it."""
        return {old_id: topic.id for topic in self.topics for old_id in topic.replaces}

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()

    @cached_property
    def as_json(self) -> str:
        """As the store keeps it."""
        return json.dumps(self.to_dict(), ensure_ascii=False, separators=(",", ":"))

    @cached_property
    def content_digest(self) -> str:
        """Unlike `digest`, it changes with every field."""
        return hashlib.sha256(self.as_json.encode()).hexdigest()

    @cached_property
    def mastery_by_topic(self) -> Mapping[str, Mastery]:
        """Topics under the default rule are left out."""
        return {topic.id: setting for topic in self.topics if (setting := topic.mastery or self.mastery)}

    @cached_property
    def outline_digest(self) -> str:
        """Changes with anything that the store keeps of a course file."""
        return hashlib.sha256(f"{self.digest}{self.mastery_by_topic}".encode()).hexdigest()

    @cached_property
    def teaching_order(self) -> list[Topic]:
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

    def topic_named(self, name: str) -> Topic:
        """By its id, its exact title, or the id of a topic that it replaces."""
        if name in self.topics_by_id:
            return self.topics_by_id[name]
        titled = [topic for topic in self.topics if topic.title == name]
        if len(titled) > 1:
            raise StudyMateError(f"Several topics of course {self.id!r} are titled {name!r}. Use the id.")
        if not titled and name in self.heirs:
            return self.topics_by_id[self.heirs[name]]
        if not titled:
            raise no_such_topic(self.id, name, list(self.topics_by_id))
        return titled[0]

    def stored_topic(self, topic_id: str) -> Topic:
        """Records can outlive a topic that was taken out of its course."""
        return self.topics_by_id.get(topic_id) or Topic(topic_id, topic_id)

    def name_of(self, topic: Topic) -> str:
        """What a caller passes to mean this topic."""
        return topic.id

    def ready_topics(self, passed: Callable[[str], bool], after: Topic | None = None) -> Iterator[Topic]:
        """Topics still to pass whose prerequisites are passed, starting with those that follow `after`."""
        order = self.teaching_order
        start = [topic.id for topic in order].index(after.id) + 1 if after else 0
        for topic in order[start:] + order[:start]:
            if not passed(topic.id) and all(map(passed, topic.requires)):
                yield topic
