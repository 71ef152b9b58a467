"""The shape of `studymate_load`'s reply."""

from dataclasses import dataclass

from ..learning.predictor import Difficulty
from ..learning.state import Overall, Status, TopicState
from .bookmark import Bookmark
from .materials import Material
from .turns import WaitingMessage
from .unread import Unread


@dataclass(frozen=True, kw_only=True)
class ShownContent:
    """What the latest decision on a topic gave the learner."""

    # Of what it was chosen from. None for the tutor's decisions, and once pruned.
    fingerprint: str | None = None
    next_topic: str | None = None
    content: str | None = None


@dataclass(frozen=True, kw_only=True)
class KeyedAnswer:
    """The answer that was stored under an idempotency key."""

    topic: str
    item: str | None
    correct: bool
    helped: bool


@dataclass(frozen=True, kw_only=True)
class TopicRow:
    topic: str
    state: TopicState | None
    material: Material | None
    difficulty: Difficulty | None
    decision: ShownContent | None


@dataclass(frozen=True, kw_only=True)
class RecordRow:
    now: float
    # Names the enrolment, if there is one: see `erasure.Tie`.
    enrolled: str | None
    # 0 until something has been committed.
    version: int
    # The states must be rebuilt from answers and marks before use.
    stale: bool
    overall: Overall | None
    place: Bookmark | None
    session_id: str | None
    weights_version: int
    weights: dict[str, float] | None
    # Each topic with its status, understanding and next review.
    standings: list[tuple[str, Status, float, float | None]]
    # The topics that have material.
    materials: list[str]
    topics: list[TopicRow]
    unread: Unread | None
    has_untold_concerns: bool
    keyed: KeyedAnswer | None
    pending: WaitingMessage | None
    # The digest of the course whose titles the catalogue holds; for a saved course, its latest edition's name.
    outline: str | None
