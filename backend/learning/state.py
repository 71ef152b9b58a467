"""Graded answers and marks, and the state that they add up to. Times are seconds since the epoch."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Status = Literal["new", "learning", "stuck", "mastered", "read"]
MarkKind = Literal["right", "wrong", "close", "mastered", "open", "read"]


class Answer(NamedTuple):
    topic: str
    item: str | None
    correct: bool
    at: float
    helped: bool = False
    multiple_choice: bool = False
    topic_size: int | None = None
    misconception: str | None = None
    graded_by: str = "app"
    number: int = 0
    message_id: str | None = None
    key: str | None = None
    course_wording: bool = False


class Mark(NamedTuple):
    topic: str
    kind: MarkKind
    at: float
    created_at: float
    answer: int | None = None
    misconception: str | None = None
    made_by: str | None = None
    why: str | None = None
    key: str | None = None
    after_answer: int = 0
    number: int = 0


@dataclass
class TopicState:
    """Stored as JSON, so a new field needs a default. Its size is bounded, however many answers it sums up."""

    s: float = 0.0
    f: float = 0.0
    answers: int = 0
    latest: Literal["right", "helped", "wrong"] | None = None
    wrong_run: int = 0
    rights: int = 0
    right_items: list[str | None] = field(default_factory=list)
    typed_right: bool = False
    size: int | None = None
    # [wording, unhelped right answers still needed to close it]
    misconceptions: list[list[Any]] = field(default_factory=list)
    mastered: bool = False
    tries: int = 0
    teacher_says: Literal["mastered", "open"] | None = None
    read: bool = False
    # [stability, difficulty, last review, due]
    card: list[float] | None = None
    # item: [s, f, the learner's answer count when it was last seen, whether that was an unhelped right]
    questions: dict[str, list[float]] = field(default_factory=dict)
    seen_at: float = 0.0
    seen_after: int = 0
    # Of its latest answer or mark.
    last_at: float = 0.0

    @property
    def open_misconceptions(self) -> list[str]:
        return [wording for wording, _ in self.misconceptions]

    @property
    def next_review(self) -> float | None:
        return self.card[3] if self.mastered and self.card else None


@dataclass
class Overall:
    """The learner across all of a course's topics."""

    s: float = 0.0
    f: float = 0.0
    answers: int = 0
    last_at: float | None = None
