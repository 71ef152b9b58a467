"""The part of a conversation that has yet to be read for evidence on a topic."""

from dataclasses import dataclass, field
from typing import Literal

from ..kinds import ConcernKind
from ..learning.work import Work

# Answer keys and a model each keep their own place, so that a model can later read what the keys could not.
ReadBy = Literal["key", "model"]
# As in `studymate_private.screening`.
_SCREENED_AT_ONCE = 200


@dataclass(frozen=True, kw_only=True)
class TranscriptLine:
    """A message to read, or one shown for context."""

    id: str
    position: int
    role: str
    # Both ends of a tutor's long message. A learner's is cut only beyond what may be marked.
    content: str
    at: float
    to_read: bool = False
    # The problem that its metadata says it asks.
    problem_id: str | None = None
    # Where it is evidence already: the question that it answered, and how.
    item: str | None = None
    correct: bool | None = None


@dataclass(frozen=True, kw_only=True)
class UnscreenedMessage:
    id: str
    position: int
    # The whole of it.
    content: str
    # It is a concern already, as it now reads.
    is_raised: bool
    # The words of any concerns that it raised before an edit, or that its original raised if it is a fork's copy.
    raised_as: list[str]
    # It was raised as it was written, and nobody has yet stopped the lesson for it.
    unanswered_concern: ConcernKind | None
    # It is recent, and no model will read it for marking: it is a copy, an edit or evidence already, say.
    is_passed_over: bool

    @property
    def is_known(self) -> bool:
        return self.is_raised or self.content in self.raised_as


@dataclass(frozen=True, kw_only=True)
class StampedPositions:
    """Some of a conversation's positions, with a number that changes whenever a message among them does."""

    session_id: str
    first: int
    # The last.
    position: int
    stamp: int


@dataclass(frozen=True, kw_only=True)
class Screening:
    # The learner's next messages that the rules for concerns have yet to see, on any topic.
    messages: list[UnscreenedMessage]
    span: StampedPositions | None
    # The open concern that their newest message raised.
    latest_concern: ConcernKind | None

    @property
    def may_have_more(self) -> bool:
        return len(self.messages) == _SCREENED_AT_ONCE


@dataclass(frozen=True, kw_only=True)
class OpenWork:
    """The problem that the learner was last working on. Stored as JSON, so a new field needs a default."""

    # The position of the message that set it.
    asked_in: int
    # Its id, if it is one of the course's.
    problem: str | None = None
    work: Work = field(default_factory=Work)
    # The ids of the learner's latest messages on it, counted or not. They are loaded again with the next ones.
    shown: tuple[str, ...] = ()
    helped: bool = False
    # The position of the message that solved or skipped it.
    ended_in: int | None = None
    is_skipped: bool = False
    # Who graded its latest turn, and when that was written.
    graded_by: str = "key"
    model: str | None = None
    at: float | None = None


@dataclass(frozen=True, kw_only=True)
class Unread:
    screening: Screening
    # The next messages to read, each after a few for context.
    messages: list[TranscriptLine]
    # How far this reader has got, and how many of the learner's messages it has left.
    position: int
    left: int
    # The same for a model.
    model_position: int
    pending: int
    # Calls in a row in which the model did not finish its batch.
    failures: int
    last_position: int
    # How far the furthest of the two readers has got.
    seen_until: int
    open_work: OpenWork | None


@dataclass(frozen=True, kw_only=True)
class ReadingPlace:
    """How far one reader has read a conversation for a topic."""

    topic: str
    session_id: str
    read_by: ReadBy
    position: int
    failures: int
    open_work: OpenWork | None
    # The first message of this batch that may belong to another topic, whose first reading must go back that far.
    elsewhere: int | None
