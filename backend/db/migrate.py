"""Applying supabase/migrations, with the ledger that the Supabase CLI keeps."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

from ..config import Settings
from ..errors import StudyMateError
from .urls import cannot_connect, connection_string

_LOCK = int.from_bytes(b"studymat")
_CREATE_LEDGER = """
    create schema if not exists supabase_migrations;
    create table if not exists supabase_migrations.schema_migrations (version text primary key);
    alter table supabase_migrations.schema_migrations
      add column if not exists statements text[], add column if not exists name text
"""


def migration_files() -> list[Path]:
    here = Path(__file__).resolve().parent
    for folder in (here / "migrations", here.parent.parent / "supabase" / "migrations"):
        # An app that took this package in may keep its own migrations in the same folder.
        if files := sorted(folder.glob("*_studymate_*.sql")):
            return files
    raise StudyMateError(f"The migration files are missing. Copy supabase/migrations to {here / 'migrations'}.")


def migrate(url: str) -> list[str]:
    """Apply what is missing, all or nothing, and return the names applied."""
    with _connected(url) as connection:
        if not _missing(connection):
            return []
        with connection.transaction():
            # Held by the transaction and not the session, so that it works through a pooler.
            connection.execute("set transaction isolation level read committed; set local statement_timeout = 0")
            connection.execute("select pg_advisory_xact_lock(%s)", [_LOCK])
            connection.execute(_CREATE_LEDGER)
            files = _missing(connection)
            for file in files:
                _apply(connection, file)
        return [file.stem for file in files]


def missing_migrations(url: str) -> list[str]:
    with _connected(url) as connection:
        return [file.stem for file in _missing(connection)]


@contextmanager
def _connected(url: str) -> Iterator[psycopg.Connection[Any]]:
    timeout = math.ceil(Settings.load().database_timeout)
    try:
        connection = psycopg.connect(
            connection_string(url), autocommit=True, prepare_threshold=None, connect_timeout=timeout
        )
    except psycopg.Error as error:
        raise cannot_connect(error) from None
    try:
        with connection:
            yield connection
    except psycopg.Error as error:
        reason = error.diag.message_primary or "the connection was lost"
        raise StudyMateError(f"Migrating failed and nothing was changed: {reason}", "DATABASE_ERROR") from None


def _missing(connection: psycopg.Connection[Any]) -> list[Path]:
    applied = set()
    if connection.execute("select to_regclass('supabase_migrations.schema_migrations')").fetchone() != (None,):
        applied = {row[0] for row in connection.execute("select version from supabase_migrations.schema_migrations")}
    return [file for file in migration_files() if file.stem.partition("_")[0] not in applied]


def _apply(connection: psycopg.Connection[Any], file: Path) -> None:
    version, _, name = file.stem.partition("_")
    script = file.read_text(encoding="utf-8")
    connection.execute(script.encode())
    connection.execute(
        "insert into supabase_migrations.schema_migrations (version, name, statements) values (%s, %s, %s)",
        [version, name, [script]],
    )
