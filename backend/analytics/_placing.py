"""Finding a question's topic where the file gives none: from the course, or else from the caller."""

import re
from collections import defaultdict
from typing import NamedTuple

from ..courses.uncharted import AnyCourse
from ..files.tables import as_seen


class Placed(NamedTuple):
    topic: str
    # The course's own id for the question, if it has it.
    problem: str | None


class Placing:
    def __init__(self, course: AnyCourse | None, topic: str | None) -> None:
        if topic is not None and course is not None:
            topic = course.topic_named(topic).id
        self._topic = topic
        self._given = Placed(topic, None) if topic else None
        self._problems: dict[tuple[str, str], list[Placed]] = defaultdict(list)
        self._found: dict[tuple[str | None, str | None], Placed | None] = {}
        for each in course.teaching_order if course else ():
            for problem in each.problems:
                for spelling in _spellings(problem.id, problem.prompt):
                    self._problems[spelling].append(Placed(each.id, problem.id))

    def place(self, item: str | None, prompt: str | None, *, is_position: bool = False) -> Placed | None:
        """A place in some quiz, such as Q1, is never taken for a question of the course."""
        if is_position:
            return self._given
        if (item, prompt) not in self._found:
            self._found[item, prompt] = self._find(item or "", prompt or item or "")
        return self._found[item, prompt]

    def topics(self) -> frozenset[str]:
        return frozenset(placed.topic for placed in (self._given, *self._found.values()) if placed)

    def unplaced(self) -> list[str]:
        missed = [prompt or item for (item, prompt), placed in self._found.items() if placed is None]
        return [repr(question[:40]) for question in missed if question]

    def _find(self, item: str, prompt: str) -> Placed | None:
        for spelling in _spellings(item, prompt):
            matches = self._problems.get(spelling, [])
            if self._topic and len(matches) > 1:
                matches = [match for match in matches if match.topic == self._topic]
            if len(matches) == 1:
                return matches[0]
        return self._given


def _spellings(item: str, prompt: str) -> list[tuple[str, str]]:
    """The surest first. Signs are kept, since "2 + 3" is not "2 - 3"."""
    return [
        ("id", item),
        ("prompt", as_seen(prompt)),
        ("loose prompt", re.sub(r"\s", "", as_seen(prompt).casefold()).rstrip("?.:")),
        ("loose id", re.sub(r"(?<=[a-z])[\s._-]+", "", item.casefold())),
    ]
