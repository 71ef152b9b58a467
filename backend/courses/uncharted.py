"""Teaching with no list of topics: in a course that is known only by its id, or in no course at all."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from ..errors import StudyMateError
from .course import Course, no_such_topic
from .mastery import Mastery
from .topics import Topic


@dataclass(frozen=True)
class UnchartedCourse:
    """A course known only by its id. Nothing says which topic comes next."""

    id: str
    # Both by topic id, from the course's file, if that has ever been used with this store.
    known_titles: Mapping[str, str] = field(default_factory=dict)
    mastery_by_topic: Mapping[str, Mastery] = field(default_factory=dict)
    credit: str = ""
    language: str = "en"
    # As a `Course` has them.
    audience = None
    voice = goal = source = ""
    open = False
    owner = None

    @property
    def title(self) -> str:
        return self.id

    @property
    def teaching_order(self) -> list[Topic]:
        return []

    @property
    def digest(self) -> str:
        """Stored lessons carry this, so its recipe cannot change."""
        recipe = f"Course(id={self.id!r}, title={self.id!r}, credit='', topics=())"
        return hashlib.sha256(recipe.encode()).hexdigest()

    def topic_named(self, name: str) -> Topic:
        """By its id or title. Where the store knows none of the course's topics, any name is one."""
        name = name.strip()
        if name in self.known_titles:
            return self.stored_topic(name)
        meant = [
            topic_id
            for topic_id, title in self.known_titles.items()
            if name.casefold() in (topic_id.casefold(), title.casefold())
        ]
        if len(meant) > 1:
            raise StudyMateError(f"Several topics of course {self.id!r} are called {name!r}. Use the id.")
        if self.known_titles and not meant:
            raise no_such_topic(self.id, name, list(self.known_titles))
        return self.stored_topic(meant[0] if meant else name)

    def stored_topic(self, topic_id: str) -> Topic:
        return Topic(topic_id, self.known_titles.get(topic_id, topic_id))

    def name_of(self, topic: Topic) -> str:
        """What a caller passes to mean this topic."""
        return topic.id


class SavedId(UnchartedCourse):
    """An id that can only mean a saved course: never a file, nor a course that merely has learners."""


class _NoCourse(UnchartedCourse):
    """Here a topic is whatever an agent calls it, so its letter case does not count."""

    def topic_named(self, name: str) -> Topic:
        return Topic(name.strip().casefold(), name.strip())

    def name_of(self, topic: Topic) -> str:
        return topic.title


NO_COURSE = _NoCourse("")
AnyCourse: TypeAlias = Course | UnchartedCourse
