"""Where learners' records belong, as a saved course's topics are renamed, merged and brought back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .course import Course

# One version's topic ids, each with the ids that it replaces.
TopicIds: TypeAlias = Mapping[str, Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Returns:
    """How to give their records back to topics that were replaced, and are now in the course again."""

    # The topics that hold those records.
    holders: list[str]
    # Where a record belongs: by the topic that it was made under, or else by its problem.
    by_first_topic: dict[str, str]
    by_problem: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Moves:
    """What saving a version does to the records."""

    # By the id of each topic that is gone, the topic that takes what `returns` leaves of its records.
    heirs: dict[str, str]
    returns: Returns | None


def moves_for(new: Course, earlier_versions: Iterable[TopicIds]) -> Moves:
    successors: dict[str, str] = {}
    for version in earlier_versions:
        successors = _after_saving(version, successors)
    returning = [topic for topic in new.topics if topic.id in successors]
    holders = [_holder(topic.id, successors) for topic in returning]

    successors = _after_saving({topic.id: topic.replaces for topic in new.topics}, successors)
    homes = {former: _holder(former, successors) for former in successors}
    heirs = {former: home for former, home in homes.items() if home in new.topics_by_id}
    if not returning:
        return Moves(heirs=heirs, returns=None)

    by_first_topic = {topic.id: topic.id for topic in returning}
    by_first_topic |= {former: home for former, home in heirs.items() if home in by_first_topic}
    # What was made under a holder may belong to any of the topics that it replaced, so its problem decides.
    by_first_topic = {former: home for former, home in by_first_topic.items() if former not in holders}
    by_problem = {problem.id: topic.id for topic in returning for problem in topic.problems}
    return Moves(heirs=heirs, returns=Returns(holders=holders, by_first_topic=by_first_topic, by_problem=by_problem))


def _after_saving(version: TopicIds, before: Mapping[str, str]) -> dict[str, str]:
    """By each former topic, the one that took over from it."""
    successors = {former: heir for former, heir in before.items() if former not in version}
    for topic_id in version:
        holder = _holder(topic_id, before)
        if holder not in version:
            successors.setdefault(holder, topic_id)
    for topic_id, replaced in version.items():
        successors |= dict.fromkeys(replaced, topic_id)
    return successors


def _holder(topic_id: str, successors: Mapping[str, str]) -> str:
    while topic_id in successors:
        topic_id = successors[topic_id]
    return topic_id
