"""A course: topics, their prerequisites and their problems."""

import hashlib
import heapq
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from ..errors import StudyMateError
from ..kinds import Audience
from ._json_schema import course_schema
from .mastery import Mastery
from .naming import name_key
from .reading import read_course, read_dict
from .topics import Topic
from .validation import check_heading, check_manner, check_topics
from .writing import mastery_as_dict, topic_as_dict, without_blanks


def no_such_topic(course_id: str, name: str, topic_ids: list[str]) -> StudyMateError:
    known = ", ".join(topic_ids[:8]) + (", …" if len(topic_ids) > 8 else "")
    return StudyMateError(f"Course {course_id!r} has no topic {name!r}. It has: {known}", "NOT_FOUND")


@dataclass(frozen=True)
class Course:
    """What is taught. Make one with `Course.load` or `Course.from_dict`. Every `Course` is valid.

    Attributes:
        id: What learners' records are kept under.
        title: Its name, as learners see it.
        credit: Who wrote it, and under what terms.
        topics: In the file's order.
        audience: `child` or `adult`; None leaves it to `STUDYMATE_AUDIENCE`.
        voice: How a model should speak.
        feedback: By misconception, what a learner is told in place of its name.
        open: Whether topics may be added as a learner goes.
        goal: What it sets out to teach.
        source: The material that a model keeps to, when it writes for this course.
        owner: The learner that it was generated for, who alone can take it; or None.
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
    audience: Audience | None = field(default=None, repr=False, kw_only=True)
    voice: str = field(default="", repr=False, kw_only=True)
    feedback: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False, kw_only=True)
    open: bool = field(default=False, repr=False, kw_only=True)
    goal: str = field(default="", repr=False, kw_only=True)
    source: str = field(default="", repr=False, kw_only=True)
    owner: str | None = field(default=None, repr=False, compare=False, kw_only=True)
    version: int | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_heading(self.id, self.title, self.credit, self.language)
        check_manner(self.audience, self.voice, self.goal, self.source, self.feedback)
        check_topics(self.topics)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Course":
        """Read a YAML or JSON course file. Raises `StudyMateError`, naming the place of whatever is wrong in it."""
        return read_course(Path(path), cls)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Course":
        """Make a course from what a course file would hold, or from what `json_schema` describes.

        Raises:
            StudyMateError: If it is not valid. The message starts with the path of the fault, such as
                `topics[2].problems[0].answer`, which is also `details["path"]`.
        """
        return read_dict(data, cls)

    def to_dict(self) -> dict[str, Any]:
        """The course as a file would hold it, answer keys included. Whatever is at its default is left out."""
        return without_blanks(
            id=self.id,
            title=self.title,
            credit=self.credit,
            language="" if self.language == "en" else self.language,
            audience=self.audience,
            voice=self.voice,
            feedback=dict(self.feedback),
            open=self.open,
            goal=self.goal,
            source=self.source,
            mastery=mastery_as_dict(self.mastery),
            topics=[topic_as_dict(topic) for topic in self.topics],
        )

    @staticmethod
    def json_schema() -> dict[str, Any]:
        """A JSON Schema of what `from_dict` takes, for a model's structured output. It suits OpenAI's strict mode."""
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
        """By its id, its exact title, or the id of a topic that it replaces. An open course takes any name."""
        if name in self.topics_by_id:
            return self.topics_by_id[name]
        titled = [topic for topic in self.topics if topic.title == name]
        if len(titled) > 1:
            raise StudyMateError(f"Several topics of course {self.id!r} are titled {name!r}. Use the id.")
        if not titled and name in self.heirs:
            return self.topics_by_id[self.heirs[name]]
        if not titled and self.open:
            return self._topic_like(name)
        if not titled:
            raise no_such_topic(self.id, name, list(self.topics_by_id))
        return titled[0]

    def _topic_like(self, name: str) -> Topic:
        """The topic that a name means, give or take its wording; or else a new one, which is not yet in the course."""
        key = name_key(name, self.language)
        for topic in self.topics:
            if key in (name_key(topic.title, self.language), name_key(topic.id, self.language)):
                return topic
        # Ids are not encrypted, and what a learner has asked to learn is theirs.
        private_id = "topic-" + hashlib.sha256(f"{self.goal}{key}".encode()).hexdigest()[:8]
        return Topic(private_id if self.owner else key, " ".join(name.split()))

    def with_added(self, topics: Iterable[Topic]) -> "Course":
        """The course as it has grown for one learner."""
        new = tuple(topic for topic in topics if topic.id not in self.topics_by_id and topic.id not in self.heirs)
        return replace(self, topics=self.topics + new) if new else self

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
