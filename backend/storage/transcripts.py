"""Learners' conversations with the tutor, as a teacher reads them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from ..db.store import Call, Store, arun
from ._message_text import CONTENT
from .messages import parse_time


@dataclass(frozen=True, kw_only=True)
class Line:
    """One message."""

    position: int
    role: str
    text: str
    at: datetime
    # The number of the graded answer that it became.
    answer: int | None


@dataclass(frozen=True, kw_only=True)
class Transcript:
    # None for a learner who is known only from imports, or from an app's own conversations.
    session_id: str | None = None
    # The topic that the tutor has them on, or that a teacher has sent them to.
    topic: str | None = None
    # Oldest first.
    lines: tuple[Line, ...] = ()

    @property
    def has_met_tutor(self) -> bool:
        return self.session_id is not None


async def load_transcripts(
    store: Store,
    course_id: str,
    user_ids: list[str],
    limit: int,
    *,
    role: Literal["user"] | None = None,
    before: int | None = None,
) -> dict[str, Transcript]:
    """By learner: their last `limit` messages before that position."""

    def decode(rows: list[dict[str, Any]]) -> dict[str, Transcript]:
        return dict.fromkeys(user_ids, Transcript()) | {row["user_id"]: _transcript(row) for row in rows}

    arguments = {"course_id": course_id, "user_ids": user_ids, "limit": limit, "role": role, "before": before}
    return await arun(store, Call("transcripts", arguments, decode, bulk=len(user_ids) > 1))


def _transcript(row: dict[str, Any]) -> Transcript:
    lines: list[Line] = []
    said_at = None
    for stored in row["messages"]:
        role, text = stored["role"], CONTENT.shown(stored["content"], row["session_id"])
        # A turn has the time of the tutor's own clock, as its answer does. A reply takes that of its turn.
        if role == "user":
            said_at = stored["said_at"] and datetime.fromtimestamp(stored["said_at"], UTC)
        at = said_at or parse_time(stored["created_at"])
        lines.append(Line(position=stored["position"], role=role, text=text, at=at, answer=stored["answer"]))
    return Transcript(session_id=row["session_id"], topic=row["topic"], lines=tuple(lines))
