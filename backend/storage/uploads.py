"""A log of answers on its way into the store: sent in pieces, then published in one transaction."""

from typing import NamedTuple

from ..courses.uncharted import AnyCourse
from ..db.store import Call, Store, arun
from ._shapes import as_json
from .keys import change_key


class UploadedAnswer(NamedTuple):
    """Sent as an array, in this order: names would double the size of a large import."""

    topic: str
    item: str | None
    correct: bool
    # None counts as the time of the import.
    at: float | None
    # An answer that is stored under this key, or under `other_key`, is not added again.
    key: str
    multiple_choice: bool
    topic_size: int | None
    other_key: str | None
    helped: bool


class Upload:
    def __init__(self, store: Store) -> None:
        self._store, self._id = store, change_key()
        self._pieces = 0

    async def send(self, answers_by_learner: dict[str, list[UploadedAnswer]]) -> None:
        piece = {"import_id": self._id, "piece": self._pieces, "learners": answers_by_learner}
        await arun(self._store, Call("upload", piece, writes=True, bulk=True))
        self._pieces += 1

    async def publish(self, course: AnyCourse, rows: int) -> int:
        """Returns how many answers were new. Refused unless all `rows` have arrived."""
        mastery = {topic_id: as_json(setting) for topic_id, setting in course.mastery_by_topic.items()}
        arguments = {"import_id": self._id, "course_id": course.id, "rows": rows, "mastery": mastery}
        call = Call("publish_upload", arguments, lambda reply: int(reply["added"]), writes=True, bulk=True)
        return await arun(self._store, call)

    async def discard(self) -> None:
        await arun(self._store, Call("discard_upload", {"import_id": self._id}, writes=True))
