"""Both routes of docs/backups.md, with the real pg_dump, and what an app or its host adds to the database."""

import json
import subprocess

import pytest

from backend import SessionMemory, connect
from backend.db.access import audit, repair
from backend.db.migrate import migrate
from backend.reports import erase_learner, export_learner, import_learner, prune
from tests.integration.test_migrations import OLD_TABLE
from tests.support.full_record import fill_record
from tests.support.helpers import studymate
from tests.support.servers import Postgres, sql

OUR_SCHEMAS = "('public', 'studymate_private')"
DATA_ONLY = ("--data-only", "--exclude-schema=supabase_migrations")


@pytest.fixture
async def source(own_database, course, model):
    with connect(own_database) as store:
        await fill_record(store, "ana", 42, course, model)
    return own_database


def everything(url):
    """Each table's rows and each sequence's place, found in the catalogue."""
    tables = sql(url, f"select schemaname || '.' || tablename from pg_tables where schemaname in {OUR_SCHEMAS}")
    held = {table: sorted(sql(url, f"select t::text from {table} t")) for (table,) in tables}
    return held | dict(sql(url, "select sequencename, last_value from pg_sequences"))


def copy(postgres, source, target, *options, stop_on_error=True):
    dump = subprocess.run([postgres.binaries / "pg_dump", *options, source], capture_output=True, check=True).stdout
    strict = ("--single-transaction", "--set=ON_ERROR_STOP=1") if stop_on_error else ()
    done = subprocess.run([postgres.binaries / "psql", "-X", *strict, target], input=dump, capture_output=True)
    assert done.returncode == 0, done.stderr


def doctor_on_access(url):
    done = studymate("doctor", "--json", env={"DATABASE_URL": url}, check=False)
    [check] = [check for check in json.loads(done.stdout)["checks"] if check["name"] == "access"]
    assert done.returncode == (not check["ok"])
    return check


@pytest.mark.parametrize("form", [(), ("--column-inserts",)], ids=["copy", "inserts"])
def test_a_data_only_dump_goes_into_a_migrated_database_whole(postgres, source, form):
    target = postgres.url(postgres.create_database())
    copy(postgres, source, target, *DATA_ONLY, *form)
    assert everything(target) == everything(source)
    with connect(target) as store:
        assert SessionMemory(store, "notes-ana", user_id="ana").store_message("user", "new").position == 3


def test_a_row_that_an_app_copies_with_its_position_is_still_numbered(source):
    columns = "position, role, content"
    copies = f"select 'copy', {columns} from chat_history where role = 'user'"
    sql(source, f"insert into chat_history (session_id, {columns}) {copies}")
    assert sql(source, "select count(*) = max(position) from chat_history where session_id = 'copy'") == [(True,)]


def test_a_learner_cannot_pose_as_a_dump(source):
    script = """
        set role authenticated; set request.jwt.claims = '{"sub": "bo"}'; set row_security = off;
        insert into chat_history (session_id, position, role, content) values ('notes-ana', 99, 'user', 'x')"""
    with pytest.raises(Exception, match="row-level security"):
        sql(source, script)


def test_doctor_notices_conversations_that_lost_their_owners(source):
    sql(source, "update chat_sessions set user_id = null")
    assert "lost their owner" in doctor_on_access(source)["found"]


def test_a_full_dump_goes_into_a_new_cluster_and_migrate_gives_back_its_grants(postgres, source):
    with Postgres() as cluster:
        target = cluster.url()
        copy(postgres, source, target, stop_on_error=False)  # Each grant fails, for want of its role.
        assert "studymate db migrate" in doctor_on_access(target)["found"]
        planned = studymate("db", "migrate", "--dry-run", "--json", env={"DATABASE_URL": target})
        done = studymate("db", "migrate", "--json", env={"DATABASE_URL": target})
        assert json.loads(done.stdout)["repaired"] == json.loads(planned.stdout)["repairs"]
        assert doctor_on_access(target)["ok"]
        assert everything(target) == everything(source)
        signed_in = f"{target}&options=-c%20role%3Dauthenticated%20-c%20request.jwt.claim.sub%3D"
        for name, visible in (("ana", 2), ("bo", 0)):
            with connect(signed_in + name) as store:
                assert len(SessionMemory(store, "notes-ana").messages()) == visible


def test_a_restore_without_grants_is_closed_again_where_the_host_opens_everything(postgres, source, empty_database):
    for kind in ("tables", "functions", "sequences"):
        sql(empty_database, f"alter default privileges grant all on {kind} to anon, authenticated, service_role")
    copy(postgres, source, empty_database, "--no-owner", "--no-privileges")
    may_erase = "select has_function_privilege('anon', 'studymate_erase'::regproc, 'execute')"
    assert sql(empty_database, may_erase) == [(True,)]
    assert repair(empty_database)
    assert sql(empty_database, may_erase) == [(False,)]
    assert audit(empty_database) == audit(source)


def test_every_policy_and_trigger_is_put_back_and_the_apps_own_are_left(own_database):
    policies = "select tablename, policyname, cmd, qual, with_check from pg_policies order by 1, 2"
    sql(own_database, "create policy staff on chat_history for select using (false); create table mine ()")
    sql(own_database, "grant all on mine to anon; grant select on chat_history to pg_monitor")
    before = sql(own_database, policies)
    for table, name, *_ in before:
        if name != "staff":
            sql(own_database, f"drop policy {name} on {table}; alter table {table} disable row level security")
    sql(own_database, "create policy own_or_taught on chat_sessions using (true)")
    sql(own_database, "alter table chat_history disable trigger user")
    repair(own_database)
    assert sql(own_database, policies) == before
    assert sql(own_database, "select tablename from pg_tables where schemaname = 'public' and not rowsecurity") == [
        ("mine",)
    ]
    switched_off = "select distinct tgfoid::regproc::text from pg_trigger where tgenabled = 'D'"
    assert sql(own_database, switched_off) == []
    for kept in (["anon", "mine"], ["pg_monitor", "chat_history"]):
        assert sql(own_database, "select has_table_privilege(%s::name, %s::text, 'select')", kept) == [(True,)]
    assert "staff on public.chat_history" in doctor_on_access(own_database)["advice"]


def test_an_adopted_table_with_varchar_columns_needs_no_repair(database_url, empty_database):
    sql(empty_database, OLD_TABLE.replace("session_id text", "session_id varchar(300)"))
    migrate(empty_database)
    assert repair(empty_database) == []


def test_a_later_releases_grants_are_left_alone(own_database):
    sql(
        own_database, "insert into supabase_migrations.schema_migrations values ('29990101000000', null, 'studymate_x')"
    )
    sql(own_database, "grant update on chat_history to authenticated")
    assert repair(own_database) == []


def test_doctor_names_a_function_that_is_gone(own_database):
    sql(own_database, "drop function studymate_erase")
    assert "studymate_erase" in doctor_on_access(own_database)["found"]


async def test_everything_works_under_a_publication_for_all_tables(source):
    sql(source, "create publication everything for all tables")
    for (table,) in sql(
        source, f"select schemaname || '.' || tablename from pg_tables where schemaname in {OUR_SCHEMAS}"
    ):
        sql(source, f"delete from {table} where false")
    with connect(source) as store:
        assert (await prune(0, apply=True, store=store))["messages"]
        assert (await erase_learner("ana", store=store))["chat_sessions"]


async def test_a_learner_is_imported_into_a_table_with_columns_of_the_apps(postgres, source, tmp_path):
    added = "add letters int generated always as (length(content)) stored, add n int generated always as identity"
    target = postgres.url(postgres.create_database())
    sql(source, f"alter table chat_history {added}")
    sql(target, f"alter table chat_history {added}, add school text not null default 'ours'")
    with connect(source) as old, connect(target) as new:
        (tmp_path / "ana.json").write_text(json.dumps(await export_learner("ana", store=old)))
        await import_learner(tmp_path / "ana.json", store=new)
    messages = "select id, content, letters from chat_history order by id"
    assert sql(target, messages) == sql(source, messages)
