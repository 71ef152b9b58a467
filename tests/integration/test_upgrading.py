"""`db migrate` on a database that is in use."""

import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from backend.db.migrate import migrate, migration_files
from tests.integration.test_migrations import ALL, OLD_TABLE, ledger, supabase_cli  # noqa: F401
from tests.support.helpers import refused, studymate
from tests.support.servers import Postgres, sql
from tests.support.upgrades import released_database

TOUCHING = """
    alter table chat_history add updated_at timestamptz default '2020-01-01';
    create function touch() returns trigger language plpgsql as $$ begin new.updated_at := now(); return new; end $$;
    create trigger usual before update on chat_history for each row execute function touch();
    create trigger "Always On" before update on chat_history for each row execute function touch();
    create trigger unused before update on chat_history for each row execute function touch();
    alter table chat_history enable always trigger "Always On", disable trigger unused;
"""
TRIGGERS = "select tgname, tgenabled::text from pg_trigger where tgfoid = 'touch'::regproc order by 1"


@pytest.fixture
def apps_table(database_url, empty_database):
    sql(empty_database, OLD_TABLE + TOUCHING)
    return empty_database


def test_the_apps_triggers_do_not_fire_and_are_left_as_they_were(apps_table):
    before = sql(apps_table, TRIGGERS)
    migrate(apps_table)
    assert sql(apps_table, "select count(*) from chat_history where updated_at <> '2020-01-01'") == [(0,)]
    assert sql(apps_table, TRIGGERS) == before


def test_nobody_queues_behind_a_migration_that_waits_for_a_reader(apps_table):
    lines = []
    with ThreadPoolExecutor(1) as thread, psycopg.connect(apps_table) as reader:
        reader.execute("select from chat_history")
        migrating = thread.submit(migrate, apps_table, progress=lines.append)
        while len(lines) < 3 and not migrating.done():
            sql(apps_table, "set lock_timeout = '5s'; insert into chat_history (session_id) values ('live')")
            time.sleep(0.02)
        assert str(reader.info.backend_pid) in lines[0]
        reader.rollback()
        assert migrating.result() == ALL
    assert lines[-1] == f"Applying {ALL[-1]} ({len(ALL)} of {len(ALL)})"


def test_it_gives_up_in_the_end_and_names_who_is_in_the_way(apps_table):
    before = sql(apps_table, TRIGGERS)
    with psycopg.connect(apps_table) as reader:
        reader.execute("select from chat_history")
        done = studymate("db", "migrate", "--wait", "0.5", env={"DATABASE_URL": apps_table}, check=False)
        assert (done.returncode, f"(process ids: {reader.info.backend_pid})" in done.stderr) == (1, True)
    assert sql(apps_table, "select to_regclass('chat_sessions')") == [(None,)]
    assert sql(apps_table, TRIGGERS) == before


def test_a_dry_run_changes_nothing_and_waits_for_nobody(postgres, apps_table):
    def dump():
        command = [postgres.binaries / "pg_dump", apps_table]
        lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
        return [line for line in lines if b"restrict " not in line]

    before = dump()
    with psycopg.connect(apps_table) as writer:
        writer.execute("update chat_history set content = 'x'")
        planned = json.loads(studymate("db", "migrate", "--dry-run", "--json", env={"DATABASE_URL": apps_table}).stdout)
        writer.rollback()
    assert (planned["migrations"], planned["rows_to_rewrite"]) == (ALL, 504)
    assert planned["pause_seconds"] > 0
    assert dump() == before


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_no_migration_since_a_release_reads_or_rewrites_the_messages(release, database_url, empty_database):
    """So that the pause does not grow with the table. Building an index on it would be reading it."""
    released_database(empty_database, release, rows=5000)
    rows = "select pg_relation_filenode('chat_history'), ctid::text, xmin::text from chat_history order by id"
    before = sql(empty_database, rows)
    with psycopg.connect(empty_database) as connection:
        for file in migration_files():
            if file.stem not in ledger(empty_database):
                connection.execute(file.read_bytes())
        [(read,)] = connection.execute(
            "select seq_tup_read + idx_tup_fetch from pg_stat_xact_user_tables where relname = 'chat_history'"
        )
    assert read < 1000
    assert sql(empty_database, rows) == before


def test_the_cli_pushes_into_a_project_that_has_a_later_migration(empty_database, supabase_cli, tmp_path):  # noqa: F811
    folder = tmp_path / "supabase" / "migrations"
    ours = shutil.move(folder, tmp_path / "ours")
    folder.mkdir()
    (folder / "29990101000000_the_apps.sql").write_text("select 1;")
    supabase_cli("db", "push", f"--remote={empty_database}", "--yes")
    shutil.copytree(ours, folder, dirs_exist_ok=True)
    with pytest.raises(AssertionError, match="include-all"):
        supabase_cli("db", "push", f"--remote={empty_database}", "--yes")
    supabase_cli("db", "push", f"--remote={empty_database}", "--include-all", "--yes")
    assert migrate(empty_database) == []


@pytest.mark.slow
def test_postgresql_14_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("STUDYMATE_TEST_POSTGRES", "14")
    with Postgres() as cluster, refused("DATABASE_ERROR", "PostgreSQL 14, and StudyMate needs 15"):
        migrate(cluster.url())
