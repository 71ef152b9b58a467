"""Grants and row level security, in SQL, on a database that @supabase/lite never touched."""

import asyncio
import json
from contextlib import contextmanager
from uuid import uuid4

import psycopg
import pytest

from backend import LearnerMemory, SessionMemory, Tutor, connect, record_answer
from backend.db.migrate import migrate
from backend.reports import override, set_roster, set_teacher
from tests.support.helpers import refused, unique
from tests.support.learners import Student
from tests.support.servers import sql

OPEN_BY_DEFAULT = "".join(
    f"alter default privileges in schema public grant all on {kind} to anon, authenticated, service_role;"
    for kind in ("tables", "functions", "sequences")
)
READABLE = {"chat_sessions", "chat_history", "studymate_teachers", "studymate_weights", "studymate_difficulties"}
READABLE |= {f"studymate_{name}" for name in ("enrolments", "progress", "answers", "marks", "decisions", "outlines")}
READABLE |= {"studymate_notes", "studymate_courses", "studymate_concerns", "studymate_grounds"}
READABLE |= {"studymate_class_members", "studymate_class_teachers", "studymate_own_courses"}
SAID = json.dumps([{"role": "user", "content": "x"}])
TAUGHT = json.dumps([{"role": "assistant", "content": "Correct!"}])


@pytest.fixture(scope="module", params=["explicit grants", "open by default"])
def school(request, postgres, database_url, course):
    """Both of Supabase's grant regimes. `database_url` has made the roles."""
    url = postgres.url(postgres.create_database(migrated=False))
    if request.param == "open by default":
        sql(url, OPEN_BY_DEFAULT)
    migrate(url)

    async def fill(store):
        for name in ("ana", "ben"):
            await Student(Tutor(course, store=store, llm=False), name).answer("RW")
            await override(name, course=course, store=store, answer=2, correct=True, by="tess", why="typo")
            await Tutor(course, store=store, llm=False).submit(name, "someone is hurting me")
            await record_answer(name, "elsewhere", "q", True, store=store)
            SessionMemory(store, f"course_{name}").store_turn("q", "a")
            SessionMemory(store, f"chat-{name}", user_id=name).store_turn("q", "a")
            LearnerMemory(store, name).remember("Likes chess")
        SessionMemory(store, "ownerless").store_turn("q", "a")
        await set_roster("7A", {"ana": "Ana", "ben": "Ben"}, course=course, store=store)
        await set_teacher("tess", course=course, store=store)
        await set_teacher("tom", course="another", store=store)

    with connect(url) as store:
        asyncio.run(fill(store))
    return url


@contextmanager
def acting_as(url, user, role="authenticated"):
    """Runs statements as the Data API would, giving their rows or the SQLSTATE that refused them."""
    with psycopg.connect(url) as connection:
        connection.execute(f"set local role {role}")
        connection.execute("select set_config('request.jwt.claims', %s, true)", [json.dumps({"sub": user})])

        def attempt(statement, *parameters):
            try:
                with connection.transaction():
                    cursor = connection.execute(statement, parameters or None)
                    return cursor.fetchall() if cursor.description else cursor.rowcount
            except psycopg.Error as error:
                return error.sqlstate

        yield attempt
        connection.rollback()


def tables(url):
    return [name for (name,) in sql(url, "select tablename from pg_tables where schemaname = 'public'")]


def tutor_session(url, user):
    return sql(url, "select id from chat_sessions where user_id = %s and course_id = 'sums'", [user])[0][0]


def test_every_table_has_row_level_security(school):
    assert sql(school, "select tablename from pg_tables where schemaname = 'public' and not rowsecurity") == []


def test_anon_has_no_right_to_anything(school):
    ours = "in ('public'::regnamespace, 'studymate_private'::regnamespace)"
    functions = (
        f"select proname from pg_proc where pronamespace {ours} and has_function_privilege('anon', oid, 'execute')"
    )
    rights = "select, insert, update, delete, truncate"
    relations = (
        f"select relname from pg_class where relnamespace {ours} and has_table_privilege('anon', oid, '{rights}')"
    )
    assert sql(school, functions) == sql(school, relations) == []
    assert sql(school, "select proname from pg_proc where pronamespace = 'public'::regnamespace and prosecdef") == []


def test_a_learner_reads_only_their_own_rows(school):
    grounds = "insert into studymate_grounds select user_id, course_id, number, '{}' from studymate_answers returning 1"
    assert sql(school, grounds)
    with acting_as(school, "ana") as ana:
        assert {table for table in tables(school) if ana(f"select 1 from {table}") != "42501"} == READABLE
        for table in READABLE - {
            "chat_history",
            "studymate_teachers",
            "studymate_class_teachers",
            "studymate_weights",
            "studymate_difficulties",
            "studymate_outlines",
            "studymate_concerns",
            "studymate_courses",
            "studymate_grounds",
            "studymate_own_courses",
        }:
            assert ana(f"select distinct user_id from {table}") == [("ana",)], table
        own = {"course_ana", "chat-ana", tutor_session(school, "ana")}
        assert {session for (session,) in ana("select session_id from chat_history")} == own
        assert ana("select 1 from studymate_teachers") == ana("select 1 from studymate_grounds") == []


@pytest.mark.parametrize("session", ["chat-ben", "course_ben", "ownerless"])
def test_anothers_conversation_cannot_be_read_written_claimed_or_cleared(school, session):
    with acting_as(school, "ana") as ana:
        assert ana("select studymate_history(%s), studymate_conversations(%s)", session, session) == [([], [])]
        assert ana("select studymate_messages(%s) ->> 'messages'", session) == [(None,)]
        assert ana("select studymate_recent(%s, 1000) -> 'messages'", session) == [([],)]
        assert ana("select studymate_history(%s, 'ben')", session) == "PT403"
        assert ana("select studymate_append(%s, %s, 'k')", session, SAID) == "PT403"
        assert ana("select studymate_private.append(%s, %s, 'k', 'ben', true, false)", session, SAID) == "PT403"
        assert ana("select studymate_create_conversation(%s, null, 'mine')", session) == "PT403"
        assert ana("select studymate_clear(%s, 'k')", session) == "PT403"
        assert ana("insert into chat_history (session_id, role, content) values (%s, 'user', 'x')", session) == "PT403"
        assert ana("delete from chat_history where session_id = %s", session) == 0
        assert ana("update chat_sessions set user_id = 'ana' where id = %s", session) == "42501"


def test_a_course_conversation_cannot_be_claimed_before_it_exists(school):
    with acting_as(school, "ana") as ana:
        assert ana("select studymate_append('course_cleo', %s, 'k')", SAID) == "PT403"
        assert ana("insert into chat_sessions (id, user_id) values ('course_cleo', 'ana')") == "42501"


def test_a_learner_cannot_forge_evidence(school):
    insert = "insert into chat_history (session_id, role, content, created_at) values (%s, %s, 'x', '2001-01-01')"
    with acting_as(school, "ana") as ana:
        ana("select set_config('studymate.numbered', 'on', true)")
        for session in ("course_ana", tutor_session(school, "ana")):
            assert ana(insert, session, "assistant") == ana(insert, session, "system") == "PT403"
            assert ana("select studymate_append(%s, %s, 'k')", session, TAUGHT) == "PT403"
            assert ana("select studymate_clear(%s, 'k')", session) == "PT403"
            assert ana("delete from chat_history where session_id = %s", session) == 0
            assert ana(insert, session, "user") == 1
        assert ana("select 1 from chat_history where created_at < '2020-01-01'") == []
        for table in tables(school):
            column = "content" if table == "chat_history" else sql(school, FIRST_COLUMN, [table])[0][0]
            assert ana(f"update {table} set {column} = {column}") == "42501", table
            if table != "chat_history":
                assert ana(f"delete from {table}") == ana(f"insert into {table} default values") == "42501", table
        callable_here = """select proname from pg_proc
            where pronamespace = 'public'::regnamespace and has_function_privilege(oid, 'execute')"""
        memory = {
            "history",
            "messages",
            "append",
            "clear",
            "conversations",
            "create_conversation",
            "recent",
            "list_notes",
            "recent_erasure",
            "members",
            "names",
        }
        reading = {"roster", "events", "predictor", "course", "saved_course", "course_versions", "open_concerns"}
        editing = {"transcript", "update_message", "delete_messages", "rename", "delete_conversation", "fork"}
        assert {name[10:] for (name,) in ana(callable_here)} == memory | editing | reading


def test_only_the_courses_teachers_read_its_concerns(school):
    for user, expected in {"tess": 2, "tom": 0, "ana": 0}.items():
        with acting_as(school, user) as acting:
            [(listed,)] = acting("select studymate_open_concerns()")
            assert [each["text"] for each in listed] == ["someone is hurting me"] * expected
            assert acting("update studymate_concerns set resolved_at = now()") == "42501"


FIRST_COLUMN = "select attname from pg_attribute where attrelid = %s::regclass and attnum = 1"


def test_a_learner_has_the_run_of_their_other_conversations(school):
    with acting_as(school, "ana") as ana:
        new = str(uuid4())
        assert ana("insert into chat_history (session_id, role, content) values (%s, 'assistant', 'x')", new) == 1
        assert ana("select user_id from chat_sessions where id = %s", new) == [("ana",)]
        assert ana("delete from chat_history where session_id = 'chat-ana'") == 2


def test_a_teacher_reads_their_course_and_nothing_else(school):
    lessons = {tutor_session(school, name) for name in ("ana", "ben")}
    with acting_as(school, "tess") as tess:
        for table in ("enrolments", "progress", "answers", "marks", "decisions"):
            assert set(tess(f"select user_id, course_id from studymate_{table}")) == {("ana", "sums"), ("ben", "sums")}
        assert {session for (session,) in tess("select session_id from chat_history")} == lessons
        assert tess("select studymate_history('course_ana'), studymate_roster('')") == [([], [])]
        assert tess("""select studymate_events('', '["ana"]', true) -> 0 -> 'answers'""") == [([],)]
        for session in lessons:
            assert len(tess("select studymate_history(%s)", session)[0][0]) == 7
            assert tess("select studymate_append(%s, %s, 'k')", session, SAID) == "PT403"
            assert tess("delete from chat_history where session_id = %s", session) == 0
        assert tess("select studymate_set_teacher('tess', 'another', true)") == "42501"
    with acting_as(school, "tom") as tom:
        assert [table for table in READABLE if tom(f"select 1 from {table}")] == ["studymate_teachers"]


def test_the_secret_key_sees_everything_but_keeps_the_invariants(school):
    insert = (
        "insert into chat_history (session_id, role, content, metadata, position) values ('ownerless', %s, %s, %s, 99)"
    )
    with acting_as(school, None, "service_role") as server:
        assert len(server("select 1 from chat_sessions")) == 7
        assert server(insert + " returning position", "user", "x", None) == [(3,)]
        too_deep, too_large = '{"a":' * 33 + "1" + "}" * 33, json.dumps({"a": "x" * 65536})
        for row in [
            ("tool", "x", None),
            ("user", "x" * (2**20 + 1), None),
            ("user", "", too_deep),
            ("user", "", too_large),
        ]:
            assert server(insert, *row) == "PT400"
        assert server("update chat_history set position = position + 100") == "PT409"
        assert server("update chat_history set role = 'robot'") == "PT400"
        assert server("update chat_sessions set id = 'other' where id = 'ownerless'") == "PT409"
        assert server("delete from chat_sessions") == 7
        assert server("select 1 from chat_history union all select 1 from studymate_receipts") == []


def test_a_token_with_no_user_gets_nothing(school):
    with acting_as(school, None) as nobody:
        assert nobody("select studymate_history('ownerless')") == nobody("select 1 from chat_history") == "42501"
        assert nobody("select studymate_append('ownerless', %s, 'k')", SAID) == "42501"


def test_a_login_that_policies_would_blind_gets_an_error_and_not_an_empty_history(school):
    sql(school, "drop role if exists worker; create role worker login in role service_role")
    with connect(school.replace("postgres@", "worker@")) as store:
        ana = LearnerMemory(store, "ana")
        for read in (SessionMemory(store, "ownerless").retrieve_history, ana.notes, lambda: ana.recall("q")):
            with refused("CONSTRAINT_VIOLATION", "BYPASSRLS"):
                read()


@pytest.mark.parametrize("user", [None, "ana"])
@pytest.mark.parametrize("way_in", ["login", "set role"])
def test_a_role_is_not_trusted_for_lacking_a_user(school, way_in, user):
    role = unique("app").replace("-", "_")
    sql(school, f"create role {role} login in role authenticated")
    url, taken = (school.replace("postgres@", f"{role}@"), "none") if way_in == "login" else (school, role)
    refusal = "PT403" if user else "42501"
    with acting_as(url, user, taken) as caller:
        for session in ("course_ben", tutor_session(school, "ben"), "ownerless"):
            assert caller("select studymate_clear(%s, 'k')", session) == refusal
            assert caller("select studymate_append(%s, %s, 'k')", session, TAUGHT) == refusal
            assert caller("select studymate_private.append(%s, %s, 'k', null, true, false)", session, TAUGHT) == refusal
            assert caller("select studymate_create_conversation(%s, null, 'title')", session) == refusal
            assert (
                caller("insert into chat_history (session_id, role, content) values (%s, 'user', '')", session)
                == refusal
            )
        assert caller("select studymate_append('course_ana', %s, 'k')", TAUGHT) == refusal
        assert caller("select studymate_recent_erasure('ben')") == refusal


@pytest.mark.parametrize("shown_by", ["bypassrls in role service_role", "in role postgres"])
def test_a_role_that_shows_its_trust_may_write_for_anyone(school, shown_by):
    role = unique("server").replace("-", "_")
    sql(school, f"create role {role} login {shown_by}")
    for url, taken in [(school.replace("postgres@", f"{role}@"), "none"), (school, role)]:
        with acting_as(url, None, taken) as server:
            assert server("select studymate_append('course_ben', %s, 'k') -> 0 -> 1", TAUGHT) == [(3,)]


A_UUID = "0b0e6f3c-5a52-4c7e-9d1b-7f6a2c8e4d10"
WAYS_TO_BEGIN = {
    "append": f"select studymate_append(%s, '{SAID}', 'k')",
    "title": "select studymate_create_conversation(%s, null, 'A title')",
    "insert": "insert into chat_history (session_id, role, content) values (%s, 'user', 'x')",
    "fork": "select studymate_fork('chat-ana', %s, 0, '[]')",
}


@pytest.mark.parametrize("way", WAYS_TO_BEGIN)
def test_a_signed_in_user_begins_only_an_id_that_nobody_could_guess(school, way):
    guessable = ["lesson_bo", "7", "course_", "course_cleo", "Course_ana", "course_ana2"]
    nearly_uuids = [f"lesson_{A_UUID}", f"{A_UUID}-2", f"{A_UUID}\n", A_UUID.replace("-", ""), A_UUID.replace("b", "g")]
    with acting_as(school, "ana") as ana:
        for session in guessable + nearly_uuids:
            assert ana(WAYS_TO_BEGIN[way], session) == "PT403", session
        for session in (A_UUID, A_UUID.upper()):
            ana(WAYS_TO_BEGIN[way], session)
            assert ana("select user_id from chat_sessions where id = %s", session) == [("ana",)]


def test_a_learner_begins_their_course_conversation_and_keeps_those_that_they_have(school):
    with acting_as(school, "cleo") as cleo:
        assert cleo(WAYS_TO_BEGIN["insert"], "course_cleo") == 1
    with acting_as(school, "ana") as ana:
        assert ana(WAYS_TO_BEGIN["insert"], "chat-ana") == 1


def test_a_signed_in_user_cannot_begin_a_numbered_conversation(school):
    with acting_as(school, "ana") as ana:
        insert = "insert into studymate_numbered_messages (conversation_id, role, content) values (7, 'user', 'x')"
        assert ana(insert) == "PT403"
