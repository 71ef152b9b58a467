"""Graded answers and marks, and the state that they add up to. Times are seconds since the epoch."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..kinds import MarkOutcome

Status = Literal["new", "learning", "stuck", "mastered", "read"]
MarkKind = Literal["right", "partly", "wrong", "close", "mastered", "open", "undo", "read", "hint", "skip", "dispute"]


@dataclass(frozen=True, kw_only=True)
class MasteryRule:
    """A `mastery` setting as it stood when an answer was given, so that a later change takes nothing away."""

    questions: int | None = None
    chance: float | None = None
    # The version of the predictor that gives the chance.
    weights: int = 0


@dataclass(frozen=True, kw_only=True)
class Grounds:
    """What a mark rests on, where that is more than one message and a key."""

    # The ids of the learner's messages, oldest first.
    turns: tuple[str, ...]
    # The model that read the last of them, and why it judged as it did.
    model: str | None = None
    reasoning: str | None = None


class Answer(NamedTuple):
    """One graded answer. These are tuples because a class's report replays many thousands."""

    topic: str
    # The question's id. None counts as a question not seen before.
    item: str | None
    correct: bool
    at: float
    helped: bool = False
    multiple_choice: bool = False
    # How many questions the topic had then, where known.
    topic_size: int | None = None
    misconception: str | None = None
    graded_by: str = "app"
    # Counts a learner's answers in a course from 1; 0 until it is stored.
    number: int = 0
    # None is the default rule.
    mastery: MasteryRule | None = None
    # It is not `correct`, and not wrong either.
    partly: bool | None = None
    # It is wrong because no answer came.
    gave_up: bool | None = None
    # Its problem had just given a piece of evidence, so this is no further one.
    retry: bool | None = None
    message_id: str | None = None
    # The idempotency key.
    key: str | None = None
    # The misconception is in the course author's words, so it cannot quote the learner.
    course_wording: bool = False
    # A problem of the course, as it was worded then.
    asked: str | None = None
    grounds: Grounds | None = None

    @property
    def outcome(self) -> MarkOutcome:
        if self.correct:
            return "right"
        return "partly" if self.partly else "wrong"

    @property
    def is_mistake(self) -> bool:
        """Whether they gave an answer, and it was wrong."""
        return self.outcome == "wrong" and not self.gave_up

    @property
    def is_scored(self) -> bool:
        """Whether it moves understanding."""
        return not (self.retry or self.partly or (self.correct and self.helped))


class Mark(NamedTuple):
    """What happened that is no answer: a correction, a teacher's override, a plea, a dispute, or a topic read."""

    topic: str
    kind: MarkKind
    # With `after_answer`, its place among the answers.
    at: float
    created_at: float
    # The number of the answer that it corrects.
    answer: int | None = None
    # The misconception that it closes, or that the corrected answer shows.
    misconception: str | None = None
    # None unless a teacher made it.
    made_by: str | None = None
    why: str | None = None
    key: str | None = None
    after_answer: int = 0
    number: int = 0


class OpenMisconception(NamedTuple):
    wording: str
    # Unhelped right answers still needed to close it.
    rights_needed: int


class ReviewCard(NamedTuple):
    """What FSRS knows of a topic."""

    stability: float
    difficulty: float
    reviewed_at: float
    due: float


class QuestionTally(NamedTuple):
    """A learner's past with one question."""

    s: float
    f: float
    # How many answers the learner had given in the course when it was last seen.
    seen_after: int
    # Its latest answer was right, without help.
    solved: bool


@dataclass
class TopicState:
    """Stored as JSON, so a new field needs a default. Its size is bounded, however many answers it sums up."""

    # The decayed counts of unhelped right answers and of wrong ones, named as in docs/decisions.md.
    s: float = 0.0
    f: float = 0.0
    # Pieces of evidence. A retry is none.
    answers: int = 0
    latest: Literal["right", "helped", "partly", "wrong"] | None = None
    # Tries in a row that were wrong or given up.
    wrong_run: int = 0
    # Whether a problem was given up in the latest such run.
    gave_up: bool = False
    # Unhelped right answers; the first few questions that they were to; and whether any was not multiple choice.
    rights: int = 0
    right_items: list[str | None] = field(default_factory=list)
    typed_right: bool = False
    # How many questions the topic has, where known.
    size: int | None = None
    misconceptions: list[OpenMisconception] = field(default_factory=list)
    mastered: bool = False
    # Pieces of evidence since it was last mastered or opened.
    tries: int = 0
    # Tries in a row since then that were not right, retries included.
    miss_run: int = 0
    teacher_says: Literal["mastered", "open"] | None = None
    read: bool = False
    card: ReviewCard | None = None
    questions: dict[str, QuestionTally] = field(default_factory=dict)
    # The time of its latest answer, and how many answers the learner had then given in the course.
    seen_at: float = 0.0
    seen_after: int = 0
    # The time of its latest answer or mark.
    last_at: float = 0.0
    # The rule at its latest answer; and the predicted chance then, where the rule asks for one.
    rule: MasteryRule | None = None
    chance: float | None = None
    # Unhelped right answers in a row.
    right_run: int = 0
    # Hints and skips since its latest answer.
    pleas: int = 0
    # Skips since it was last mastered, and the unhelped right answers still needed to make up for them.
    skips: int = 0
    rights_owed: int = 0
    # Skips since its latest answer.
    skip_run: int = 0

    @property
    def open_misconceptions(self) -> list[str]:
        return [held.wording for held in self.misconceptions]

    @property
    def next_review(self) -> float | None:
        return self.card.due if self.mastered and self.card else None


@dataclass
class Overall:
    """The learner across all of a course's topics."""

    s: float = 0.0
    f: float = 0.0
    answers: int = 0
    last_at: float | None = None
