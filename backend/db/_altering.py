"""Changing the schema while lessons go on: a connection of its own, and locks that nobody queues behind for long."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.errors import DeadlockDetected, LockNotAvailable

from ..config import Settings
from ..errors import Remedy, StudyMateError
from .urls import cannot_connect, connection_string

T = TypeVar("T")
Connection = psycopg.Connection[Any]
# Is given a line about what is happening.
Progress = Callable[[str], None]

DEFAULT_WAIT = 60.0
_OLDEST_MAJOR = 15
_MIGRATORS_LOCK = int.from_bytes(b"studymat")
# Everyone queues behind a waiting exclusive lock, so this is how long a lesson is held up by an attempt.
_LOCK_TIMEOUT = "250ms"
# Longer than deadlock_timeout, after which autovacuum gives way.
_VACUUM_TIMEOUT = "3s"
_LONGEST_PAUSE = 2.0
_HOLDERS = """
    select distinct pid from pg_locks
    where granted and relation in (select to_regclass(name) from unnest(%s::text[]) as name)
      and database = (select oid from pg_database where datname = current_database())
    order by 1
"""
_APPS_TRIGGERS = """
    select format('alter table %%s disable trigger %%I', tgrelid::regclass, tgname),
           format('alter table %%s enable %%s trigger %%I', tgrelid::regclass,
                  case tgenabled when 'A' then 'always' when 'R' then 'replica' end, tgname)
    from pg_trigger join pg_proc on pg_proc.oid = tgfoid
    where tgrelid in (select to_regclass(name) from unnest(%s::text[]) as name)
      and not tgisinternal and tgenabled <> 'D' and pronamespace is distinct from to_regnamespace('studymate_private')
"""


def silently(_: str) -> None:
    pass


@contextmanager
def connected(url: str, doing: str) -> Iterator[Connection]:
    """A failure is reported as that of `doing`."""
    timeout = math.ceil(Settings.load().database_timeout)
    try:
        connection = psycopg.connect(
            connection_string(url), autocommit=True, prepare_threshold=None, connect_timeout=timeout
        )
    except psycopg.Error as error:
        raise cannot_connect(error) from None
    try:
        with connection:
            major = connection.info.server_version // 10_000
            if major < _OLDEST_MAJOR:
                raise StudyMateError(
                    f"This server is PostgreSQL {major}, and StudyMate needs {_OLDEST_MAJOR} or later.",
                    "DATABASE_ERROR",
                )
            yield connection
    except psycopg.Error as error:
        reason = error.diag.message_primary or "the connection was lost"
        raise StudyMateError(f"{doing} failed and nothing was changed: {reason}", "DATABASE_ERROR") from None


def patiently(connection: Connection, work: Callable[[], T], tables: list[str], wait: float, progress: Progress) -> T:
    """Do the work in one transaction, and begin again, for `wait` seconds, whenever a lock is not to be had at once."""
    deadline, pause = time.monotonic() + wait, 0.1
    while True:
        try:
            with connection.transaction():
                connection.execute(
                    "set transaction isolation level read committed;"
                    "set local statement_timeout = 0; set local lock_timeout = 0"
                )
                # Held by the transaction and not the session, so that it works through a pooler.
                connection.execute("select pg_advisory_xact_lock(%s)", [_MIGRATORS_LOCK])
                _set_lock_timeout(connection, _LOCK_TIMEOUT)
                return work()
        except (LockNotAvailable, DeadlockDetected):
            holders = ", ".join(str(pid) for (pid,) in connection.execute(_HOLDERS, [tables])) or "none now"
        if time.monotonic() + pause > deadline:
            raise StudyMateError(
                f"The tables were in use for all of {wait:g} s, and nothing was changed (process ids: {holders}). "
                "Look those up in pg_stat_activity and let them finish.",
                "DATABASE_ERROR",
                remedy=Remedy.WAIT_LONGER,
            )
        progress(f"The tables are in use (process ids: {holders}). Trying again.")
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


def lock_all(connection: Connection, tables: list[str]) -> None:
    """Take every lock before any work, so that giving up costs nothing. Tables that are not there yet are skipped."""
    found = connection.execute("select name from unnest(%s::text[]) as name where to_regclass(name) <> 0", [tables])
    names = ", ".join(name for (name,) in found)
    if not names:
        return
    # The first lock stops no reader or writer, so it can wait for a vacuum to give way.
    _set_lock_timeout(connection, _VACUUM_TIMEOUT)
    connection.execute(f"lock table {names} in share update exclusive mode".encode())
    _set_lock_timeout(connection, _LOCK_TIMEOUT)
    connection.execute(f"lock table {names} in access exclusive mode".encode())


@contextmanager
def apps_triggers_off(connection: Connection, tables: list[str]) -> Iterator[None]:
    """To an app's trigger, numbering old rows would look like an edit of each. A rollback also switches them on."""
    switches = connection.execute(_APPS_TRIGGERS, [tables]).fetchall()
    for off, _ in switches:
        connection.execute(off)
    yield
    for _, on in switches:
        connection.execute(on)


def _set_lock_timeout(connection: Connection, timeout: str) -> None:
    connection.execute("select set_config('lock_timeout', %s, true)", [timeout])
