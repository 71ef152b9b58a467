"""Applying supabase/migrations, or saying what that would cost."""

import time
from dataclasses import dataclass

from . import _ledger
from ._altering import DEFAULT_WAIT, Connection, Progress, apps_triggers_off, connected, lock_all, patiently, silently
from ._ledger import migration_files
from .access import our_tables

__all__ = ["Plan", "migrate", "migration_files", "missing_migrations", "plan"]

# Sorting a large table in the default 4 MB goes through the disk.
_ALLOW_MEMORY = "set local work_mem = '64MB'; set local maintenance_work_mem = '128MB'"
_ENVELOPES_MIGRATION = "20261226001200_studymate_envelopes"
_SECONDS_A_MIGRATION = 0.05
_SAMPLE_ROWS = 20_000
# The same kind of work as the upgrade's, on a copy of some rows with the table's own indexes.
_REHEARSAL = """
    update rehearsal h set rehearsed_position = n.position
    from (select ctid as row_id, row_number() over (partition by session_id order by created_at, ctid) as position
          from rehearsal order by session_id, 2) n
    where h.ctid = n.row_id;
    create index on rehearsal (session_id, rehearsed_position)
"""
# The real table also pays for the write-ahead log, for a function call a row, and for outgrowing the cache.
_REAL_AGAINST_REHEARSED = 3


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What migrating would do."""

    migrations: list[str]
    # Of a `chat_history` that the app made, which is rewritten once.
    rows_to_rewrite: int
    # Roughly how long readers and writers would wait.
    pause_seconds: float


def migrate(url: str, *, wait: float = DEFAULT_WAIT, progress: Progress = silently) -> list[str]:
    """Apply what is missing, all or nothing, and return the names applied. `wait` is for tables that are in use."""
    with connected(url, "Migrating") as connection:
        applied = []
        if _ledger.missing(connection):
            applied = patiently(connection, lambda: _apply_missing(connection, progress), our_tables(), wait, progress)
        if _has_old_text_to_escape(connection):
            patiently(connection, lambda: _escape_old_text(connection, applied), our_tables(), wait, progress)
        return applied


def missing_migrations(url: str) -> list[str]:
    with connected(url, "Reading the ledger") as connection:
        return [file.stem for file in _ledger.missing(connection)]


def plan(url: str) -> Plan:
    """It changes nothing, and stops no reader or writer."""
    with connected(url, "Estimating") as connection, connection.transaction(force_rollback=True):
        connection.execute(f"set local statement_timeout = 0; {_ALLOW_MEMORY}")
        names = [file.stem for file in _ledger.missing(connection)]
        rows = _rows_to_rewrite(connection)
        seconds = _SECONDS_A_MIGRATION * len(names)
        if rows:
            seconds += rows * _seconds_a_row(connection, min(rows, _SAMPLE_ROWS))
        return Plan(migrations=names, rows_to_rewrite=rows, pause_seconds=round(seconds, 1))


def _apply_missing(connection: Connection, progress: Progress) -> list[str]:
    _ledger.create(connection)
    files = _ledger.missing(connection)
    if not files:  # Another migrator came first.
        return []
    connection.execute(_ALLOW_MEMORY)
    lock_all(connection, our_tables())
    with apps_triggers_off(connection, our_tables()):
        for number, file in enumerate(files, 1):
            progress(f"Applying {file.stem} ({number} of {len(files)})")
            _ledger.apply(connection, file)
    return [file.stem for file in files]


def _has_old_text_to_escape(connection: Connection) -> bool:
    """A migration leaves this procedure behind, since the work is too long to do with the tables locked."""
    query = """
        select from pg_proc where proname = 'escape_old_text' and pg_has_role(proowner, 'usage')
          and pronamespace = to_regnamespace('studymate_private')"""
    return connection.execute(query).rowcount > 0


def _escape_old_text(connection: Connection, applied: list[str]) -> None:
    if _has_old_text_to_escape(connection):  # Another migrator may have come first.
        connection.execute("call studymate_private.escape_old_text(%s)", [_ENVELOPES_MIGRATION in applied])
        connection.execute("drop procedure studymate_private.escape_old_text")


def _rows_to_rewrite(connection: Connection) -> int:
    is_the_apps = (
        "select to_regclass('public.chat_history') is not null and to_regclass('public.chat_sessions') is null"
    )
    if connection.execute(is_the_apps).fetchone() != (True,):
        return 0
    [(rows,)] = connection.execute("select count(*) from public.chat_history")
    return int(rows)


def _seconds_a_row(connection: Connection, sample: int) -> float:
    connection.execute("create temporary table rehearsal (like public.chat_history including indexes)")
    connection.execute("insert into rehearsal select * from public.chat_history limit %s", [sample])
    connection.execute("alter table rehearsal add column rehearsed_position bigint; analyze rehearsal")
    started = time.perf_counter()
    connection.execute(_REHEARSAL)
    return _REAL_AGAINST_REHEARSED * (time.perf_counter() - started) / sample
