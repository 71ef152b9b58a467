"""Migrating: beside the Supabase CLI, at the same moment, and over existing data."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from backend import SessionMemory, connect
from backend.db.migrate import migrate, migration_files
from tests.support.helpers import refused, studymate, unique
from tests.support.programs import ROOT, require, tool_environment
from tests.support.servers import sql

ALL = [file.stem for file in migration_files()]
OLD_TABLE = """
    create table chat_history (
      id uuid primary key default gen_random_uuid(), session_id text, role text check (role <> 'tool'), content text,
      metadata jsonb, created_at timestamptz default now());
    create index idx_chat_history_session on chat_history (session_id, created_at desc);
    alter table chat_history enable row level security;
    create policy everyone on chat_history using (true);
    grant all on chat_history to anon, authenticated;
    insert into chat_history (session_id, role, content, metadata, created_at) values
      ('course_ana', 'assistant', 'second', '{"a": 1}', '2025-01-02'),
      ('course_ana', 'user', 'first', null, '2025-01-01'),
      ('42', 'tutor', repeat('x', 2000000), '[1]', '2025-01-01'), (null, null, null, null, null);
    insert into chat_history (session_id, role, content) select 'tied', 'user', n from generate_series(1, 500) n;
"""
APP_TRIGGER = """
    create table activity (session_id text);
    create function note_activity() returns trigger language plpgsql
      as $$ begin insert into activity values (new.session_id); return null; end $$;
    create trigger noted after insert on chat_history for each row execute function note_activity();
"""


@pytest.fixture
def supabase_cli(tmp_path):
    shutil.copytree(ROOT / "supabase", tmp_path / "supabase")

    def run(*arguments):
        done = subprocess.run([require("supabase"), *arguments], env=tool_environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def ledger(url):
    rows = sql(url, "select version, name from supabase_migrations.schema_migrations order by 1")
    return ["_".join(row) for row in rows]


def test_the_cli_pushes_to_a_fresh_database_and_its_advisors_find_nothing(empty_database, supabase_cli):
    supabase_cli("db", "push", f"--remote={empty_database}", "--yes")
    assert ledger(empty_database) == ALL
    assert migrate(empty_database) == []
    supabase_cli("db", "advisors", "--db-url", empty_database, "--level", "warn", "--fail-on", "warn")
    sql(empty_database, "create table unguarded (id int); grant select on unguarded to anon")
    with pytest.raises(AssertionError, match="unguarded"):
        supabase_cli("db", "advisors", "--db-url", empty_database, "--level", "warn", "--fail-on", "warn")


def test_the_cli_follows_our_migrator(empty_database, supabase_cli):
    done = studymate("db", "migrate", "--json", env={"DATABASE_URL": empty_database})
    assert json.loads(done.stdout) == {"applied": ALL}
    assert "up to date" in supabase_cli("db", "push", f"--remote={empty_database}", "--yes")


def test_migrators_at_once_apply_everything_once(empty_database):
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(migrate, [empty_database] * 4)) == [[], [], [], ALL]


def test_a_missing_schema_names_the_command_and_is_left_alone(empty_database):
    with connect(empty_database) as store, refused("DATABASE_ERROR", "studymate db migrate"):
        SessionMemory(store, "session").store_message("user", "x")
    assert sql(empty_database, "select 1 from pg_tables where schemaname = 'public'") == []


def test_a_failed_migration_changes_nothing(empty_database):
    sql(empty_database, "create table studymate_turns (ours int)")
    with refused("DATABASE_ERROR", "studymate_turns"):
        migrate(empty_database)
    assert sql(empty_database, "select to_regclass('chat_history')") == [(None,)]


def test_an_ordinary_database_owner_can_migrate_and_write(postgres):
    owner = unique("owner").replace("-", "_")
    sql(postgres.url(), f"create role {owner} login")
    sql(postgres.url(), f"create database {owner} owner {owner}")
    assert migrate(postgres.url(owner, user=owner)) == ALL
    with connect(postgres.url(owner, user=owner)) as store:
        memory = SessionMemory(store, "session")
        assert memory.store_turn("q", "a") == memory.messages()


def test_an_existing_table_that_requires_metadata_still_takes_messages_without(empty_database):
    columns = "id uuid primary key, session_id text, role text, content text, metadata jsonb not null default '{}'"
    sql(empty_database, f"create table chat_history ({columns}, created_at timestamptz)")
    migrate(empty_database)
    with connect(empty_database) as store:
        assert SessionMemory(store, "session").store_message("user", "x").position == 1


def test_an_existing_table_is_upgraded_whole_and_closed(database_url, empty_database):
    sql(empty_database, OLD_TABLE)
    whole = (
        "select id, session_id, role, content, metadata, created_at from chat_history where content > '' order by id"
    )
    before = sql(empty_database, whole)
    migrate(empty_database)
    assert sql(empty_database, whole) == before
    with connect(empty_database) as store:
        ana = SessionMemory(store, "course_ana", user_id="ana")
        ana.store_message("user", "third")
        assert [(m.position, m.content) for m in ana.messages()] == [(1, "first"), (2, "second"), (3, "third")]
        assert [m.content for m in SessionMemory(store, "tied").messages(500)] == [str(n) for n in range(1, 501)]
        assert len(SessionMemory(store, "unassigned").messages()) == 1
    assert sql(empty_database, "select id, conversation_id, role from studymate_numbered_messages") == [
        (1, 42, "tutor")
    ]
    assert sql(empty_database, "select has_table_privilege('anon', 'chat_history', 'select')") == [(False,)]
    assert sql(empty_database, "select 1 from pg_policy where polname = 'everyone'") == []
    assert sql(empty_database, "select 1 from pg_indexes where indexname = 'idx_chat_history_session'") == [(1,)]


def test_the_apps_own_trigger_and_upserts_keep_working(database_url, empty_database):
    sql(empty_database, OLD_TABLE + APP_TRIGGER)
    migrate(empty_database)
    upsert = """insert into chat_history (id, session_id, role, content, created_at)
        values ('00000000-0000-0000-0000-000000000001', 's', 'user', %s, now())
        on conflict (id) do update set content = excluded.content, created_at = excluded.created_at"""
    for content in ("draft", "final"):
        sql(empty_database, upsert, [content])
    with connect(empty_database) as store:
        memory = SessionMemory(store, "s")
        memory.store_message("user", "ours")
        assert [(m.position, m.content) for m in memory.messages()] == [(1, "final"), (2, "ours")]
        assert sql(empty_database, "select count(*) from activity") == [(2,)]
        sql(empty_database, "alter function note_activity reset search_path")
        with refused("DATABASE_ERROR", "trigger.*search path"):
            memory.store_message("user", "again")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("alter metadata type json", "metadata is of type json. Change it to jsonb"),
        ("alter created_at type timestamp", "created_at is of type timestamp without time zone"),
        ("drop metadata", "no column metadata"),
    ],
)
def test_a_table_of_another_shape_is_refused_by_name(database_url, empty_database, change, message):
    sql(empty_database, f"{OLD_TABLE} alter table chat_history {change}")
    with refused("DATABASE_ERROR", message):
        migrate(empty_database)
