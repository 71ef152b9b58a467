"""Reading learners' answers and marks back, for one learner or a whole class."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from ..db.store import Call, Store, arun
from ..learning.state import Answer, Mark
from . import _message_text
from ._shapes import read

_ANSWERS_PER_PAGE = 20_000
_LEARNERS_PER_PAGE = 500


@dataclass(frozen=True, kw_only=True)
class Decision:
    """A row of `studymate_decisions`."""

    topic: str
    action: str
    next_topic: str | None
    understanding: float
    evidence: int
    # It rests on the topic's answers up to this number.
    last_answer: int
    reason: str
    would_change: str
    weights_version: int
    at: float


@dataclass(frozen=True, kw_only=True)
class Events:
    """All that has happened to one learner in one course."""

    user_id: str
    answers: list[Answer]
    marks: list[Mark]
    # The start of what they typed, by answer number.
    words: dict[int, str]
    decisions: list[Decision]


async def load_events(store: Store, course_id: str, user_ids: list[str], *, detail: bool = False) -> list[Events]:
    """`words` and `decisions` are empty without `detail`."""
    arguments = {"course_id": course_id, "user_ids": user_ids, "detail": detail}
    return await arun(store, Call("events", arguments, lambda learners: [_events(each) for each in learners]))


async def class_events(store: Store, course_id: str) -> AsyncIterator[Events]:
    answer_counts: dict[str, int] = await arun(store, Call("roster", {"course_id": course_id}, dict))
    pages: list[list[str]] = []
    room = 0
    for user_id, answers in answer_counts.items():
        if not pages or answers > room or len(pages[-1]) == _LEARNERS_PER_PAGE:
            pages.append([])
            room = _ANSWERS_PER_PAGE
        pages[-1].append(user_id)
        room -= answers
    for page in pages:
        for events in await load_events(store, course_id, page):
            yield events


def _events(learner: dict[str, Any]) -> Events:
    return Events(
        user_id=learner["user_id"],
        answers=[Answer(*row) for row in learner["answers"]],
        marks=[Mark(*row) for row in learner["marks"]],
        words={number: _message_text.decode(text) for number, text in learner["words"]},
        decisions=[read(Decision, row) for row in learner["decisions"]],
    )
