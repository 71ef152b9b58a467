"""Everything held about one learner: taking it out, putting it back and removing it; and pruning old messages."""

import time
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..db.steps import arun_steps
from ..db.store import Call, Store, arun
from ._message_text import is_encrypting
from ._private_fields import BLOCKS, SESSIONS, TABLES, Direction
from ._sealed_pruning import prepare_to_prune
from ._shapes import read
from .keys import change_key

# Rows by table name. This is the export's format, so its columns are whatever the tables have.
Tables: TypeAlias = dict[str, list[dict[str, Any]]]
RowCounts: TypeAlias = dict[str, int]
_SECONDS_A_DAY = 86_400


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
        return converted(tables, "decode")

    return await arun(store, Call("export", {"user_id": user_id}, decode, bulk=True))


async def restore_tables(store: Store, user_id: str, tables: Tables) -> RowCounts:
    arguments = {"user_id": user_id, "tables": converted(tables, "encode"), "key": change_key()}
    return await arun(store, Call("restore", arguments, dict, writes=True, bulk=True))


async def erase_rows(store: Store, user_id: str) -> RowCounts:
    return await arun(store, Call("erase", {"user_id": user_id, "key": change_key()}, dict, writes=True, bulk=True))


async def known_learners(store: Store) -> list[str]:
    """Everyone of whom anything is held."""
    return await arun(store, Call("known_learners", {}, list, bulk=True))


async def prune_messages(store: Store, older_than_days: float, *, apply: bool) -> Pruned:
    if not apply:
        count = Call("count_prunable", {"days": older_than_days}, lambda reply: read(Pruned, reply), bulk=True)
        return await arun(store, count)
    started = time.monotonic()
    await arun_steps(store, prepare_to_prune(older_than_days))
    # A message that has come of age meanwhile was not compared with its title, so it waits for the next time.
    days = older_than_days + (time.monotonic() - started) / _SECONDS_A_DAY
    arguments = {"days": days, "key": change_key()}
    place: dict[str, Any] | None = None
    while True:
        call = Call("prune_step", arguments | {"place": place}, lambda r: read(_PruneStep, r), writes=True, bulk=True)
        step = await arun(store, call)
        if step.place is None:
            return step.totals
        place = step.place


def converted(tables: Tables, direction: Direction) -> Tables:
    """A damaged export is left as it is, for the database to refuse."""
    result = dict(tables)
    for table in TABLES:
        if table.name in tables and table is not BLOCKS:
            result[table.name] = [table.convert(direction, row) for row in tables[table.name]]
    # Whether a conversation is encrypted is a fact about a store, and no part of the file.
    if SESSIONS.name in tables:
        result[SESSIONS.name] = sessions = [dict(row) for row in result[SESSIONS.name]]
        for row in sessions:
            row.pop("is_encrypted", None)
            if direction == "encode" and is_encrypting():
                row["is_encrypted"] = True
    return result
