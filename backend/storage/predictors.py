"""The predictor that has been fitted for a course."""

from typing import Any

from ..db.store import Call, Store, arun
from ..learning.predictor import Predictor


async def load_predictor(store: Store, course_id: str, version: int | None = None) -> Predictor:
    """That version, or the latest; and the default where there is no such one."""
    return await arun(store, predictor_call(course_id, version))


def predictor_call(course_id: str, version: int | None) -> Call[Predictor]:
    return Call("predictor", {"course_id": course_id, "version": version}, _predictor)


async def adopt_predictor(store: Store, course_id: str, predictor: Predictor) -> None:
    """Refused if other weights have been adopted under its version."""
    arguments = {
        "course_id": course_id,
        "version": predictor.version,
        "weights": predictor.weights,
        "difficulties": predictor.difficulties,
    }
    await arun(store, Call("adopt_weights", arguments, writes=True, bulk=True))


def _predictor(stored: dict[str, Any]) -> Predictor:
    if not stored:
        return Predictor()
    return Predictor(stored["version"], stored["weights"], stored["difficulties"] or {})
