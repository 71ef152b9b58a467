"""The part of a conversation that has yet to be read for evidence on a topic."""

from dataclasses import dataclass
from typing import Literal

from ..kinds import ConcernKind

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
    # Both ends of it, if it is long.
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
    # It is a concern already.
    is_raised: bool | None


@dataclass(frozen=True, kw_only=True)
class Screening:
    # The learner's next messages that the rules for concerns have yet to see, on any topic.
    messages: list[UnscreenedMessage]
    # The open concern that their newest message raised.
    latest_concern: ConcernKind | None

    @property
    def may_have_more(self) -> bool:
        return len(self.messages) == _SCREENED_AT_ONCE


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


@dataclass(frozen=True, kw_only=True)
class ReadingPlace:
    """How far one reader has read a conversation for a topic."""

    topic: str
    session_id: str
    read_by: ReadBy
    position: int
    failures: int
