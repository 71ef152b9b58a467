"""A log of answers on its way into the store: sent in pieces, then published in short steps.

Answers have keys, so an import that stopped among those steps is finished by running it again.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..courses.uncharted import AnyCourse
from ..db.store import Call, Store, arun
from ..errors import StudyMateError
from ._message_text import QUESTION_ID
from ._shapes import as_json, read
from .keys import change_key

# The number of the piece that holds it.
_LIST_OF_LEARNERS = -1


class UploadedAnswer(NamedTuple):
    """Sent as an array, in this order: names would double the size of a large import."""

    topic: str
    item: str | None
    correct: bool
    # None counts as the time of the import.
    at: float | None
    # An answer that is stored under this key is not added again.
    key: str
    multiple_choice: bool
    topic_size: int | None
    # It alters the answer that has its key. With no time, that keeps its own.
    is_change: bool
    helped: bool


@dataclass(frozen=True, kw_only=True)
class _Totals:
    """Of the steps so far."""

    seen: int
    added: int
    is_done: bool


class Upload:
    def __init__(self, store: Store) -> None:
        self._store, self._id = store, change_key()
        self._pieces = 0
        self._is_listed = False

    async def list_learners(self, learners: Iterable[str]) -> None:
        """Call it first, so that erasing one of them stops their answers, even those that are yet to be sent."""
        await self._send(_LIST_OF_LEARNERS, {learner: [] for learner in learners})
        self._is_listed = True

    async def send(self, answers_by_learner: dict[str, list[UploadedAnswer]]) -> None:
        stored = {learner: [_encoded(each, learner) for each in own] for learner, own in answers_by_learner.items()}
        await self._send(self._pieces, stored)
        self._pieces += 1

    async def _send(self, piece: int, learners: dict[str, list[UploadedAnswer]]) -> None:
        arguments = {"import_id": self._id, "piece": piece, "learners": learners, "listed": self._is_listed}
        await arun(self._store, Call("upload", arguments, writes=True, bulk=True))

    async def publish(self, course: AnyCourse, rows: int, named: dict[str, str] | None = None) -> int:
        """Returns how many answers were new. Refused unless all `rows` have arrived. `named` has an id and a name."""
        mastery = {topic_id: as_json(setting) for topic_id, setting in course.mastery_by_topic.items()}
        arguments = {"import_id": self._id, "course_id": course.id, "rows": rows, "mastery": mastery, "import": named}
        step = Call("publish_step", arguments, lambda reply: read(_Totals, reply), writes=True, bulk=True)
        totals = await arun(self._store, step)
        while not totals.is_done:
            try:
                totals = await arun(self._store, step)
            except StudyMateError as error:
                advice = f"The import stopped after {totals.seen:,} of {rows:,} answers. Run it again to add the rest."
                raise StudyMateError(f"{advice} {error}", error.code) from None
        await self.discard()
        if totals.seen < rows:
            raise StudyMateError(
                f"A learner in the file was erased meanwhile, so {rows - totals.seen:,} answers were left out. "
                "Everyone else's were imported.",
                "CONSTRAINT_VIOLATION",
            )
        return totals.added

    async def discard(self) -> None:
        await arun(self._store, Call("discard_upload", {"import_id": self._id}, writes=True))


def _encoded(answer: UploadedAnswer, user_id: str) -> UploadedAnswer:
    # A log has so many answers that only those with something to encode are made again.
    if answer.item is None or QUESTION_ID.is_stored_as_it_is(answer.item):
        return answer
    return answer._replace(item=QUESTION_ID.encode(answer.item, user_id))
