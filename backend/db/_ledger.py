"""The migration files, and the ledger of them that the Supabase CLI keeps."""

from pathlib import Path

from ..errors import StudyMateError
from ._altering import Connection

_CREATE = """
    create schema if not exists supabase_migrations;
    create table if not exists supabase_migrations.schema_migrations (version text primary key);
    alter table supabase_migrations.schema_migrations
      add column if not exists statements text[], add column if not exists name text
"""
# An old ledger has no names.
_APPLIED = "select version, to_jsonb(applied) ->> 'name' from supabase_migrations.schema_migrations as applied"


def migration_files() -> list[Path]:
    here = Path(__file__).resolve().parent
    for folder in (here / "migrations", here.parent.parent / "supabase" / "migrations"):
        # An app that took this package in may keep its own migrations in the same folder.
        if files := sorted(folder.glob("*_studymate_*.sql")):
            return files
    raise StudyMateError(f"The migration files are missing. Copy supabase/migrations to {here / 'migrations'}.")


def missing(connection: Connection) -> list[Path]:
    applied = _applied(connection)
    return [file for file in migration_files() if _version(file) not in applied]


def is_of_a_later_release(connection: Connection) -> bool:
    newest = _version(migration_files()[-1])
    return any(version > newest and name.startswith("studymate_") for version, name in _applied(connection).items())


def create(connection: Connection) -> None:
    connection.execute(_CREATE)


def apply(connection: Connection, file: Path) -> None:
    version, _, name = file.stem.partition("_")
    script = file.read_text(encoding="utf-8")
    connection.execute(script.encode())
    connection.execute(
        "insert into supabase_migrations.schema_migrations (version, name, statements) values (%s, %s, %s)",
        [version, name, [script]],
    )


def _applied(connection: Connection) -> dict[str, str]:
    if connection.execute("select to_regclass('supabase_migrations.schema_migrations')").fetchone() == (None,):
        return {}
    return {version: name or "" for version, name in connection.execute(_APPLIED)}


def _version(file: Path) -> str:
    return file.stem.partition("_")[0]
