"""Bringing one table's stored text to the first key, a batch at a time. No row is waited for."""

from collections import Counter
from dataclasses import dataclass, field

from ..db.steps import Steps, step
from ..db.store import Call
from ._cipher import Keys, Unreadable
from ._message_text import NOTE_DIGEST
from ._private_fields import Row, Table


@dataclass(kw_only=True)
class RenewalCounts:
    """Counts of rows."""

    renewed: int = 0
    # Another caller was changing them.
    missed: int = 0
    # By the id of the key that each names.
    unreadable: Counter[str] = field(default_factory=Counter)
    # The conversations, learners or rows that those belong to.
    unreadable_owners: set[str] = field(default_factory=set)


def renew(table: Table, keys: Keys, *, user_id: str | None = None) -> Steps[RenewalCounts]:
    """Every row, or one learner's."""
    tally, after = RenewalCounts(), None
    layout = {"table": table.name, "key": list(table.key), "columns": table.columns}
    while True:
        wanted = {"after": after, "done": keys.prefix, "user_id": user_id}
        page: Row = yield from step(Call("stored_text", layout | wanted, bulk=user_id is None))
        changes = _changes(table, page["rows"], tally)
        replaced = yield from _replace(layout | {"ids": list(keys.by_id)}, changes)
        tally.renewed += replaced
        tally.missed += len(changes) - replaced
        after = page["last"]
        if after is None:
            return tally


def _changes(table: Table, rows: list[Row], tally: RenewalCounts) -> list[Row]:
    changes = []
    for row in rows:
        try:
            renewed = table.convert("renewed", row)
        except Unreadable as failure:
            tally.unreadable[failure.details["key_id"]] += 1
            tally.unreadable_owners.add(str(row[table.owner]))
            continue
        changed = {column: renewed[column] for column in table.columns if renewed[column] != row[column]}
        if changed:
            changes.append({column: row[column] for column in (*table.key, table.owner, "xmin")} | changed)
    return changes


def _replace(layout: Row, changes: list[Row]) -> Steps[int]:
    if not changes:
        return 0
    reply: Row = yield from step(Call("replace_text", layout | {"rows": changes}, writes=True))
    if reply["replaced"] is not None:
        return int(reply["replaced"])
    # Processes with different keys have each stored the same note. Both are kept, one under a digest of its own.
    if len(changes) == 1:
        [note] = changes
        return (yield from _replace(layout, [note | {"digest": NOTE_DIGEST.encode(note["id"], note["user_id"])}]))
    replaced = 0
    for change in changes:
        replaced += yield from _replace(layout, [change])
    return replaced
