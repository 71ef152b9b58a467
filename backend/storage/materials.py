"""What a model wrote for one learner, to fill the gaps of one topic. It holds answer keys."""

from collections.abc import Collection
from dataclasses import dataclass

from ..courses.topics import Topic
from ..db.store import Call
from ._private_fields import MATERIALS, Row
from ._shapes import read

# No topic has this id. Material under it says that an open course has met its goal.
GOAL_MET = ""


@dataclass(frozen=True, kw_only=True)
class WrittenProblem:
    id: str
    prompt: str
    choices: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    reference: str = ""
    hint: str = ""
    match: str = ""
    ordered: bool = False
    # The key as releases up to 0.2.0 stored it: only where the whole answer is one exact number.
    number: str = ""


@dataclass(frozen=True, kw_only=True)
class Material:
    """Stored as JSON, so a new field needs a default."""

    explanation: str = ""
    simpler: str = ""
    # The latest of the explanations that were given after the first, oldest first.
    explained_again: tuple[str, ...] = ()
    problems: tuple[WrittenProblem, ...] = ()
    # When the first of those was written. Pruning removes them, and leaves the count, so that no id is used twice.
    written_at: float | None = None
    problems_written: int = 0
    # Those that failed their checks.
    problems_dropped: int = 0
    # Set where the topic itself was added to an open course.
    added_at: float | None = None
    title: str = ""
    aim: str = ""

    def as_topic(self, topic_id: str) -> Topic:
        """For a topic that was added."""
        return Topic(topic_id, self.title, aim=self.aim)


def added_topics(user_id: str, course_id: str) -> Call[list[Topic]]:
    """The topics that an open course has gained for this learner, oldest first."""
    return Call("added_topics", {"user_id": user_id, "course_id": course_id}, lambda rows: decode_added(rows, user_id))


def materials_of(course_id: str, user_ids: Collection[str]) -> Call[list[tuple[str, str, Material]]]:
    """Each learner's id, a topic's id and its material, where that has problems. Explanations are left out."""

    def decode(rows: list[Row]) -> list[tuple[str, str, Material]]:
        decoded = (MATERIALS.convert("decode", row, row["user_id"]) for row in rows)
        return [(row["user_id"], row["topic"], read(Material, row["material"])) for row in decoded]

    return Call("written", {"course_id": course_id, "user_ids": list(user_ids)}, decode, bulk=True)


def decode_added(rows: list[Row], user_id: str) -> list[Topic]:
    decoded = (MATERIALS.convert("decode", row, user_id) for row in rows)
    return [read(Material, row["material"]).as_topic(row["topic"]) for row in decoded]
