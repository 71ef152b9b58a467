"""Nothing that began before an erasure writes after it."""

import asyncio
import json

import pytest

from backend import (
    AsyncLearnerMemory,
    AsyncSessionMemory,
    SessionMemory,
    Tutor,
    connect,
    decide_next_lesson,
    record_answer,
)
from backend.courses.course import Course
from backend.courses.topics import Problem, Topic
from backend.reports import erase_learner, export_learner, override, set_roster, set_teacher
from backend.storage.encryption import new_key
from tests.support.gates import gate, until_held_at_the_gate, until_waiting
from tests.support.helpers import refused, studymate, unique
from tests.support.learners import Student
from tests.support.model_server import Fault, noting, proposal, reads_as, sums_teacher
from tests.support.relay import Relay
from tests.support.servers import sql

ESSAY = Course(
    "essay", "Essay", topics=(Topic("t", "T", explanation="e", problems=(Problem("p", "Why?", reference="So"),)),)
)
THIN = Course("thin", "Thin", topics=(Topic("why", "Why"),))
GRADE = reads_as("right", feedback="Good.")
SECRET = "because my dog Biscuit said so"


def erase(url, learner):
    sql(url, "select studymate_erase(%s, %s)", [learner, unique("key")])


def tables_with(url, text):
    tables = [name for (name,) in sql(url, "select tablename from pg_tables where schemaname = 'public'")]
    searches = [f"select '{name}' from {name} t where strpos(t::text, %(text)s) > 0" for name in tables]
    return [name for (name,) in sql(url, " union ".join(searches), {"text": text})]


def erasing_first(url, learner, reply, then=lambda: None):
    """A script for a model during whose first reply the learner is erased."""
    erased = []

    def script(request):
        if not erased:
            erased.append(learner)
            erase(url, learner)
            then()
        return reply(request) if callable(reply) else reply

    return script


@pytest.mark.parametrize("reply", [GRADE, Fault(401)], ids=["graded", "held"])
async def test_a_turn_that_waits_for_a_model(backend, learner, model, reply):
    tutor = Tutor(ESSAY, store=backend.store, llm=model.client("openai"))
    conversation = (await tutor.resume(learner)).session_id
    model.script = erasing_first(backend.database_url, learner, reply)
    with refused("NOT_FOUND"):
        await tutor.submit(learner, f"{SECRET}, says {learner}")
    assert tables_with(backend.database_url, learner) == tables_with(backend.database_url, conversation) == []
    afresh = await tutor.submit(learner, "hello")
    assert "studymate_enrolments" in tables_with(backend.database_url, learner)
    assert [each.content for each in SessionMemory(backend.store, afresh.session_id).messages()] == [
        "hello",
        afresh.reply,
    ]


async def test_a_turn_does_not_write_into_the_record_that_was_begun_afresh(
    postgres_store, database_url, learner, model
):
    tutor = Tutor(ESSAY, store=postgres_store, llm=model.client("openai"))
    await tutor.resume(learner)
    # The new record is at the very version that the turn loaded.
    model.script = erasing_first(database_url, learner, GRADE, lambda: asyncio.run(tutor.resume(learner)))
    with refused("NOT_FOUND", "erased"):
        await tutor.submit(learner, SECRET)
    tables = (await export_learner(learner, store=postgres_store))["tables"]
    assert (len(tables["chat_history"]), tables["studymate_answers"]) == (1, [])


async def test_a_turn_that_loads_again_does_not_store_its_message_again(database_url, course, learner):
    requests = []

    def overtake_and_then_erase(request):
        requests.append(request)
        if b"studymate_commit" in request:
            sql(database_url, "update studymate_enrolments set version = version + 1 where user_id = %s", [learner])
        elif any(b"studymate_commit" in earlier for earlier in requests):
            erase(database_url, learner)

    with Relay(database_url) as relay, connect(relay.url) as store:
        tutor = Tutor(course, store=store, llm=False)
        await tutor.resume(learner)
        relay.on_request = overtake_and_then_erase
        with refused("NOT_FOUND", "erased"):
            await tutor.submit(learner, "5")
    assert tables_with(database_url, learner) == []


async def test_a_first_decision_that_waits_for_a_model(backend, learner, model):
    SessionMemory(backend.store, f"course_{learner}").store_message("assistant", "What is 2 + 2?")
    SessionMemory(backend.store, f"course_{learner}").store_message("user", "4")
    model.script = erasing_first(backend.database_url, learner, sums_teacher)
    with refused("NOT_FOUND", "erased"):
        await decide_next_lesson(learner, "addition", store=backend.store, llm=model.client("openai"))
    assert tables_with(backend.database_url, learner) == []


async def test_a_first_visit_that_waits_for_a_model(postgres_store, database_url, learner, model):
    model.script = erasing_first(database_url, learner, Fault(401))
    with refused("NOT_FOUND", "erased"):
        await Tutor(THIN, store=postgres_store, llm=model.client("openai")).resume(learner)
    assert tables_with(database_url, learner) == []


async def test_reflecting(postgres_store, database_url, learner, model):
    SessionMemory(postgres_store, unique("chat"), user_id=learner).store_message("user", "I want to learn to add")
    model.script = erasing_first(database_url, learner, noting(proposal("Wants to learn to add", 1)))
    assert await AsyncLearnerMemory(postgres_store, learner).reflect(model.client("openai")) == []
    assert tables_with(database_url, learner) == []


async def test_erasing_someone_else_stops_nothing(postgres_store, database_url, learner, model):
    model.script = erasing_first(database_url, unique("another"), Fault(401))
    assert (await Tutor(THIN, store=postgres_store, llm=model.client("openai")).resume(learner)).session_id


@pytest.mark.parametrize("change", ["first answer", "override"])
async def test_a_change_between_its_load_and_its_commit(database_url, postgres_store, course, learner, change):
    if change == "override":
        await Student(Tutor(course, store=postgres_store, llm=False), learner).answer("W")
    with Relay(database_url) as relay, connect(relay.url) as store, refused("NOT_FOUND", "erased"):
        relay.on_request = lambda request: b"studymate_commit" in request and erase(database_url, learner)
        if change == "override":
            await override(learner, course=course, store=store, answer=1, correct=True, by="tess", why="a slip")
        else:
            await record_answer(learner, "counting", "q", True, course=course, store=store)
    assert tables_with(database_url, learner) == []


WRITES = {
    "append": lambda store, name: AsyncSessionMemory(store, f"chat-{name}", user_id=name).store_message("user", SECRET),
    "append to a course": lambda store, name: AsyncSessionMemory(store, f"course_{name}").store_message("user", SECRET),
    "remember": lambda store, name: AsyncLearnerMemory(store, name).remember(SECRET),
    "begin_turn": lambda store, name: Tutor(ESSAY, store=store, llm=False).submit(name, SECRET),
    "say": lambda store, name: Tutor(ESSAY, store=store, llm=False).say(name, SECRET),
    "enrol": lambda store, name: record_answer(name, "t", "p", True, course=ESSAY, store=store),
}


def erase_and_cut_the_reply(relay, function, url, learner):
    def cut(request):
        if f"studymate_{function}".encode() in request:
            relay.on_reply = lambda request: False
            erase(url, learner)
            return True

    relay.on_reply = cut


@pytest.mark.parametrize("write", WRITES)
async def test_a_write_whose_reply_was_lost_is_not_repeated(database_url, learner, write):
    with Relay(database_url) as relay, connect(relay.url) as store:
        erase_and_cut_the_reply(relay, write.split()[0], database_url, learner)
        with refused("DATABASE_ERROR", "erased meanwhile"):
            await WRITES[write](store, learner)
    assert tables_with(database_url, learner) == []


def test_anothers_erasure_does_not_stop_a_repeat(database_url, learner):
    with Relay(database_url) as relay, connect(relay.url) as store:
        memory = SessionMemory(store, unique("chat"), user_id=learner)
        memory.store_message("user", "one")
        erase_and_cut_the_reply(relay, "append", database_url, unique("another"))
        memory.store_message("user", "two")
        assert [each.content for each in memory.messages()] == ["one", "two"]


@pytest.mark.parametrize(
    ("write", "table"), [("append", "chat_history"), ("remember", "studymate_notes"), ("say", "chat_history")]
)
async def test_a_first_write_that_is_under_way_is_erased_too(own_database, write, table):
    with connect(own_database) as store:
        with gate(own_database, f"insert on {table}"):
            writing = asyncio.ensure_future(WRITES[write](store, "lily-ann"))
            await until_held_at_the_gate(own_database)
            erasing = asyncio.ensure_future(erase_learner("lily-ann", store=store))
            await until_waiting(own_database, "wait_event_type = 'Lock'")
        await writing
        assert (await erasing)[table] == 1
    assert tables_with(own_database, "lily-ann") == []


async def test_a_roster_that_is_being_saved_is_erased_from_too(own_database):
    with connect(own_database) as store:
        with gate(own_database, "insert on studymate_class_members"):
            saving = asyncio.ensure_future(set_roster("7B", {"lily-ann": "Lily"}, course=ESSAY, store=store))
            await until_held_at_the_gate(own_database)
            erasing = asyncio.ensure_future(erase_learner("lily-ann", store=store))
            await until_waiting(own_database, "wait_event_type = 'Lock'")
        await saving
        assert (await erasing)["studymate_class_members"] == 1
    assert tables_with(own_database, "lily-ann") == []


async def test_erase_and_export_name_a_near_match(own_database):
    def erase_command(learner, *options):
        return studymate("erase", learner, "--yes", *options, env={"DATABASE_URL": own_database}, check=False)

    with connect(own_database) as store:
        SessionMemory(store, "chat", user_id="Lily").store_message("user", "x")
        await AsyncLearnerMemory(store, "Zoë").remember("Likes chess")
        await set_teacher("pupil-18", course="c", store=store)
        for slip, meant in {"lily ": "Lily", "ZOE": "Zoë", "Lilly": "Lily", "pupil 18": "pupil-18"}.items():
            with refused("NOT_FOUND", f"Did you mean '{meant}'"):
                await export_learner(slip, store=store)
        with refused("NOT_FOUND", r"about 'bo'\.$"):
            await export_learner("bo", store=store)
        other_case = erase_command("lily", "--json")
        assert (other_case.returncode, json.loads(other_case.stdout)["error"]["details"]) == (1, {"near": ["Lily"]})
        assert "nothing was erased. Did you mean 'Lily'?" in other_case.stderr
        alike = erase_command("pupil-17")
        assert (alike.returncode, "Did you mean 'pupil-18'?" in alike.stdout) == (0, True)
        assert len(SessionMemory(store, "chat").messages()) == 1


async def test_a_first_visit_with_a_key_begins_no_conversation(own_database, learner, model, configure):
    configure(STUDYMATE_ENCRYPTION_KEY=new_key())
    with connect(own_database) as store:
        await test_a_first_visit_that_waits_for_a_model(store, own_database, learner, model)
