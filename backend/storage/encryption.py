"""Turning encryption on for a whole store, and changing its key."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from ..db.steps import run_steps
from ..db.store import Call, Store, run
from ..errors import StudyMateError
from ._cipher import SETTING, Keys, current_keys
from ._cipher import Suspect as Suspect
from ._cipher import new_key as new_key
from ._private_fields import TABLES
from ._renewing import RenewalCounts, renew
from ._shapes import read

_MOST_PASSES = 6
_MOST_OWNERS_NAMED = 20
_PAUSE_SECONDS = 0.2


@dataclass(frozen=True, kw_only=True)
class EncryptionRun:
    """What one run of `db encrypt` did. Keys are named by their ids."""

    key: str
    rows: int
    # Rows that stayed in use, and rows that no key at hand opens.
    busy: int
    unreadable: dict[str, int]
    # The first few of the conversations and learners that have such a row.
    unreadable_in: list[str]
    done: bool
    # Those of the setting that nothing stored needs any more.
    keys_to_drop: list[str]


@dataclass(frozen=True, kw_only=True)
class StoreKey:
    """The key that every writer must hold."""

    # None in a plain store.
    id: str | None
    # `db encrypt` has brought every row to it.
    covers_all: bool


def key_ids() -> list[str]:
    """Of the keys in settings, the one that encrypts first."""
    keys = current_keys()
    return list(keys.by_id) if keys else []


def store_key() -> Call[StoreKey]:
    return Call("current_key", {}, lambda reply: read(StoreKey, reply))


def encrypt_store(store: Store, on_table: Callable[[str, int], None] = lambda name, rows: None) -> EncryptionRun:
    """Bring every row to the first key. Each batch commits by itself, so a run that is stopped loses nothing."""
    keys = current_keys()
    if keys is None:
        raise StudyMateError(f"{SETTING} is not set. Make a key with `studymate db keygen`, and keep a copy of it.")
    first, *others = keys.by_id
    run(store, Call("adopt_key", {"ids": [first, *others]}, writes=True))
    rows = _one_pass(store, keys, on_table).renewed
    # From here on no process can write with an old key, so a pass that finds nothing is the last that is needed.
    run(store, Call("retire_keys", {"ids": [first, *others]}, writes=True))
    for number in range(_MOST_PASSES):
        time.sleep(_PAUSE_SECONDS * number)
        latest = _one_pass(store, keys, on_table)
        rows += latest.renewed
        if not latest.missed:
            break
    done = not latest.missed and not latest.unreadable
    if done:
        run(store, Call("retire_keys", {"ids": [first, *others], "covers_all": True}, writes=True))
    return EncryptionRun(
        key=first,
        rows=rows,
        busy=latest.missed,
        unreadable=dict(latest.unreadable),
        unreadable_in=sorted(latest.unreadable_owners)[:_MOST_OWNERS_NAMED],
        done=done,
        keys_to_drop=others if done else [],
    )


def _one_pass(store: Store, keys: Keys, on_table: Callable[[str, int], None]) -> RenewalCounts:
    total = RenewalCounts()
    for table in TABLES:
        tally = run_steps(store, renew(table, keys))
        on_table(table.name, tally.renewed)
        total.renewed += tally.renewed
        total.missed += tally.missed
        total.unreadable += tally.unreadable
        total.unreadable_owners |= tally.unreadable_owners
    return total
