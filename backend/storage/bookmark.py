"""Where the tutor is with a learner, between turns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from ..learning.work import Work


@dataclass(frozen=True, kw_only=True)
class Overtaken:
    """What was open when a message went ahead of older ones. They are marked against this."""

    # That message's position.
    by: int
    topic: str | None
    problem: str | None
    posed: int
    shown: str | None
    work: Work
    hints: int
    is_helped: bool


@dataclass(frozen=True, kw_only=True)
class Bookmark:
    """Stored as JSON, so a new field needs a default. Learners may read it: no answer key goes here."""

    topic: str | None = None
    # The topic that `decide_next_lesson` last left them on, unless the tutor has moved them since.
    decided_topic: str | None = None
    # The open problem.
    problem: str | None = None
    # Counts the problems posed, so that an answer is never graded against a later one.
    posed: int = 0
    # A digest of the problem as it was shown, to notice an edit to the course.
    shown: str | None = None
    # The open problem took the place of one that the learner skipped.
    swapped: bool = False
    # Hints and explanations given for the open problem, and wrong answers to it.
    hints: int = 0
    explained: int = 0
    misses: int = 0
    work: Work = field(default_factory=Work)
    # A wrong answer that was posed with the open problem, for the learner to put right.
    worked_mistake: str | None = None
    # Problems whose next answer counts as helped.
    helped: tuple[str, ...] = ()
    # When the tutor showed each problem's answer. For a while, typing it back counts as helped.
    answers_shown: Mapping[str, float] = field(default_factory=dict)
    # How often each topic has been simplified since it was last mastered.
    simplified: Mapping[str, int] = field(default_factory=dict)
    # Answers left in a visit to a prerequisite.
    detour_left: int = 0
    # The topic to return to after a detour or reviews.
    back_to: str | None = None
    reviewing: bool = False
    # The topics still to review at this sitting, and when it began.
    reviews: tuple[str, ...] = ()
    reviewed_at: float | None = None
    # Set when a problem was posed in a reply that the learner has not been handed: what they must be told first.
    unseen: str | None = None
    # Right answers left in a visit that the learner asked for, to a topic that they have mastered.
    practice_left: int = 0
    # The topic before this one, for "go back".
    previous: str | None = None
    # The topic of the latest answer that was marked wrong, for a learner who disputes it.
    missed: str | None = None
    # The last reply listed the topics, so a title alone chooses one.
    choosing: bool = False
    # A topic that a teacher has opened, and that the tutor has yet to move to.
    sent_to: str | None = None
    # The lesson has been stopped, until the learner turns back to it.
    paused: bool = False
    # The position of the message that stopped it. An earlier one that is dealt with later does not start it again.
    paused_by: int = 0
    # Set when such a message or a teacher's move posed another problem: what they are told first, once they go on.
    paused_news: str | None = None
    # The position of the latest message that was found to need a model which was down.
    held: int = 0
    overtaken: tuple[Overtaken, ...] = ()
    # When the learner last wrote, and whether they have been welcomed back since.
    active_at: float | None = None
    welcomed: bool = False
    # The day, counted from 1970, on which they were last told that their budget of tokens is spent.
    told_of_budget_on: int = 0

    def changed(self, **changes: Any) -> Self:
        """As `replace`, which would take ten times as long over this many fields, several times a turn."""
        if unknown := changes.keys() - vars(self).keys():
            raise TypeError(f"A bookmark has no {unknown.pop()}")
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy

    def staying(self) -> Self:
        """Without any review, detour or practice that would end their time on the topic."""
        return self.changed(reviewing=False, reviews=(), detour_left=0, practice_left=0)
