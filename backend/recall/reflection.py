"""A model reads a learner's new messages, for notes and for summaries. It proposes; the code and the store decide."""

import logging
from collections.abc import Sequence
from datetime import tzinfo
from itertools import count, islice
from typing import Protocol, TypeVar

from ..db.steps import Steps, arun_steps
from ..db.store import Call, Store, arun
from ..llm.models import Model, ModelFailed
from ..storage.notes import Note, Notebook
from ._noting import Noting
from ._summarising import Summarising

log = logging.getLogger(__name__)

_MOST_CONFLICTS = 5


class _Batch(Protocol):
    @property
    def messages(self) -> Sequence[object]: ...


B = TypeVar("B", bound=_Batch)


class _Reader(Protocol[B]):
    """`read` and `pass_over` give the steps that save. Those give None if the batch has changed meanwhile."""

    @property
    def batch_size(self) -> int: ...

    def unread(self, limit: int) -> Call[B]: ...

    async def read(self, batch: B, model: Model) -> Steps[list[Note] | None]: ...

    def pass_over(self, batch: B) -> Steps[list[Note] | None]: ...


async def reflect(
    store: Store, user_id: str, model: Model, zone: tzinfo, *, most_batches: int | None = None
) -> list[Note]:
    """The notes that were written and still stand. If the model fails, the rest stays unread for the next call.

    `most_batches` is for notes, and again for summaries.
    """
    notebook = Notebook(user_id)
    written = await _read_all(store, Noting(notebook, zone), model, most_batches)
    if not model.was_down:
        written |= await _read_all(store, Summarising(notebook, zone), model, most_batches)
    if not written:
        return []
    return [note for note in await arun(store, notebook.notes(with_summaries=True)) if note.id in written]


async def _read_all(store: Store, reader: _Reader[B], model: Model, most_batches: int | None) -> set[str]:
    """The ids of the notes that were written."""
    written: set[str] = set()
    size, conflicts = reader.batch_size, 0
    for _ in islice(count(), most_batches):
        batch = await arun(store, reader.unread(size))
        if not batch.messages or conflicts == _MOST_CONFLICTS:
            break
        try:
            saving = await reader.read(batch, model)
        except ModelFailed as failure:
            if failure.kind != "refused":
                break
            # One message that a provider's filter blocks must not hold up the rest for ever.
            if len(batch.messages) > 1:
                size = len(batch.messages) // 2
                continue
            log.warning("A message that the model refuses to read is passed over")
            saving = reader.pass_over(batch)
        saved = await arun_steps(store, saving)
        conflicts += saved is None
        written.update(note.id for note in saved or ())
        size = reader.batch_size
    return written
