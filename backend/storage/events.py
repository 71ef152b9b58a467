"""Reading learners' answers and marks back, for one learner or a whole class."""

from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from ..db.store import Call, Store, arun
from ..errors import StudyMateError
from ..learning.predictor import Predictor
from ..learning.state import Answer, Mark

_ANSWERS_PER_PAGE = 20_000
_LEARNERS_PER_PAGE = 500


class Events(NamedTuple):
    user_id: str
    answers: list[Answer]
    marks: list[Mark]
    words: dict[int, str]
    decisions: list[dict[str, Any]]


async def load_events(store: Store, course_id: str, user_ids: list[str], *, detail: bool = False) -> list[Events]:
    """`detail` adds the learners' decisions, and their words by answer number."""
    call: Call[Any] = Call("events", {"course_id": course_id, "user_ids": user_ids, "detail": detail})
    return [
        Events(
            each["user_id"],
            [Answer(*row) for row in each["answers"]],
            [Mark(*row) for row in each["marks"]],
            dict(each["words"]),
            each["decisions"],
        )
        for each in await arun(store, call)
    ]


async def load_roster(store: Store, course_id: str, limit: int | None = None) -> dict[str, int]:
    """Each learner of the course, and how many answers they have."""
    return await arun(store, Call("roster", {"course_id": course_id, "limit": limit}, dict))


async def require_known_course(store: Store, course_id: str) -> None:
    if not await load_roster(store, course_id, 1):
        raise StudyMateError(
            f"{course_id!r} is neither a course file nor the id of a course with answers that you may see",
            "NOT_FOUND",
        )


async def class_events(store: Store, course_id: str) -> AsyncIterator[Events]:
    pages: list[list[str]] = []
    room = 0
    for user_id, answers in (await load_roster(store, course_id)).items():
        if not pages or answers > room or len(pages[-1]) == _LEARNERS_PER_PAGE:
            pages.append([])
            room = _ANSWERS_PER_PAGE
        pages[-1].append(user_id)
        room -= answers
    for page in pages:
        for events in await load_events(store, course_id, page):
            yield events


async def load_predictor(store: Store, course_id: str) -> Predictor:
    stored: dict[str, Any] = await arun(store, Call("predictor", {"course_id": course_id}))
    return Predictor(stored["version"], stored["weights"], stored["difficulties"] or {}) if stored else Predictor()
