"""Everything held about one learner: taking it out, putting it back and removing it; and pruning old messages."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

from ..db.store import Call, Store, arun
from . import _message_text
from ._shapes import read
from .keys import change_key

# Rows by table name. This is the export's format, so its columns are whatever the tables have.
Tables: TypeAlias = dict[str, list[dict[str, Any]]]
RowCounts: TypeAlias = dict[str, int]
_TEXT_COLUMNS = {"chat_history": ("content", "item"), "studymate_notes": ("text",)}


@dataclass(frozen=True, kw_only=True)
class Pruned:
    # The cut-off, as an ISO time.
    before: str
    messages: int
    conversations: int
    # Misconceptions in a model's words, which may quote a message.
    wordings: int


@dataclass(frozen=True, kw_only=True)
class _PruneStep:
    totals: Pruned
    # Where the next step starts, which only the database reads. None after the last.
    place: dict[str, Any] | None


async def export_tables(store: Store, user_id: str) -> Tables:
    def decode(tables: Tables) -> Tables:
        return _with_message_text(tables, _message_text.decode)

    return await arun(store, Call("export", {"user_id": user_id}, decode, bulk=True))


async def restore_tables(store: Store, user_id: str, tables: Tables) -> RowCounts:
    arguments = {"user_id": user_id, "tables": _with_message_text(tables, _message_text.encode), "key": change_key()}
    return await arun(store, Call("restore", arguments, dict, writes=True, bulk=True))


async def erase_rows(store: Store, user_id: str) -> RowCounts:
    return await arun(store, Call("erase", {"user_id": user_id, "key": change_key()}, dict, writes=True, bulk=True))


async def known_learners(store: Store) -> list[str]:
    """Everyone of whom anything is held."""
    return await arun(store, Call("known_learners", {}, list, bulk=True))


async def prune_messages(store: Store, older_than_days: float, *, apply: bool) -> Pruned:
    arguments = {"days": older_than_days, "key": change_key()}
    if not apply:
        count = Call("prune", arguments | {"apply": False}, lambda reply: read(Pruned, reply), bulk=True)
        return await arun(store, count)
    place: dict[str, Any] | None = None
    while True:
        call = Call("prune_step", arguments | {"place": place}, lambda r: read(_PruneStep, r), writes=True, bulk=True)
        step = await arun(store, call)
        if step.place is None:
            return step.totals
        place = step.place


def _with_message_text(tables: Tables, convert: Callable[[str], str]) -> Tables:
    """A damaged export is left as it is, for the database to refuse."""
    converted = dict(tables)
    for table in tables.keys() & _TEXT_COLUMNS.keys():
        converted[table] = [dict(row) for row in tables[table]]
        for row, column in product(converted[table], _TEXT_COLUMNS[table]):
            if isinstance(row.get(column), str):
                row[column] = convert(row[column])
    return converted
