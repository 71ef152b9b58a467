"""The mistakes that several learners share."""

from collections import defaultdict
from dataclasses import dataclass

from ..learning.misconceptions import merged, was_pruned
from ..school.people import Group, Person
from ._history import LearnerHistory
from .questions import QuestionResult

FEWEST_TO_SHARE = 3


@dataclass(frozen=True, kw_only=True)
class HeldMisconception:
    topic: str
    wording: str
    # Of everyone who has shown it, by id: whether it is still open.
    holders: dict[str, bool]

    @property
    def open_for(self) -> list[str]:
        return [learner for learner, is_open in self.holders.items() if is_open]


@dataclass(frozen=True, kw_only=True)
class SharedMistake:
    """Something to teach again: one misconception, or else one wrong answer to one question."""

    # Its title, and its id.
    topic: str
    topic_id: str
    # Those who have yet to get past it, in order of name.
    learners: list[Person]
    misconception: str | None = None
    question: str | None = None
    question_id: str | None = None
    answer: str | None = None


def held_misconceptions(pupils: list[LearnerHistory]) -> list[HeldMisconception]:
    """Different wordings of one idea are counted together."""
    by_topic: dict[str, dict[str, dict[str, bool]]] = defaultdict(dict)
    for pupil in pupils:
        for topic, wording in dict.fromkeys((a.topic, a.misconception) for a in pupil.answers if not a.correct):
            if wording and not was_pruned(wording):
                holders = by_topic[topic].setdefault(merged(wording, by_topic[topic]) or wording, {})
                is_open = wording in pupil.learner.topics[topic].open_misconceptions
                holders[pupil.id] = holders.get(pupil.id, False) or is_open
    return [
        HeldMisconception(topic=topic, wording=wording, holders=holders)
        for topic, wordings in by_topic.items()
        for wording, holders in wordings.items()
    ]


def shared_mistakes(group: Group, pupils: list[LearnerHistory], missed: list[QuestionResult]) -> list[SharedMistake]:
    """List them, the commonest first. `missed` is from `troubling_questions`."""

    def named(ids: list[str]) -> list[Person]:
        wanted = set(ids)
        return [person for person in group.people.values() if person.id in wanted]

    shared = [
        SharedMistake(
            topic=group.course.stored_topic(held.topic).title,
            topic_id=held.topic,
            learners=named(held.open_for),
            misconception=held.wording,
        )
        for held in held_misconceptions(pupils)
        if len(held.open_for) >= FEWEST_TO_SHARE
    ]
    shared += [
        SharedMistake(
            topic=result.topic_title,
            topic_id=result.topic,
            learners=named(wrong.learners),
            question=result.prompt,
            question_id=result.id,
            answer=wrong.answer,
        )
        for result in missed
        for wrong in result.unaccepted
        if len(wrong.learners) >= FEWEST_TO_SHARE
    ]
    return sorted(shared, key=lambda each: -len(each.learners))
