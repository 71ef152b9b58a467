"""An answer or a message that is dated years ahead drags no later one with it."""

from datetime import UTC, datetime, timedelta

import pytest

from backend import SessionMemory, Tutor, connect, decide_next_lesson, record_answer
from backend.db.migrate import migrate
from backend.reports import erase_learner, export_learner, import_learner, override
from tests.support.helpers import unique
from tests.support.learners import Clock, Student
from tests.support.relay import Relay
from tests.support.servers import sql
from tests.support.upgrades import released_database

SOMEDAY = datetime(2099, 1, 1, tzinfo=UTC)
INSERT = "insert into chat_history (session_id, role, content, created_at) values (%s, 'user', 'x', %s)"


def is_now(time):
    return abs(time - datetime.now(UTC)) < timedelta(minutes=1)


@pytest.mark.parametrize("topic", ["counting", "shapes"], ids=["this topic", "another topic"])
async def test_an_answer_is_brought_back_and_the_past_is_replayed_once(database_url, course, learner, topic):
    with Relay(database_url) as relay, connect(relay.url) as store:
        student, requests = Student(Tutor(course, store=store, llm=False), learner), []
        await student.answer("W")
        await record_answer(learner, topic, "q", False, course=course, store=store, at=SOMEDAY)
        relay.on_request = requests.append
        await student.answer("RRRRRR")
        assert sum(b"studymate_events" in request for request in requests) == 1
        live = await student.tutor.progress(learner)
        assert live["counting"].next_review < datetime.now(UTC) + timedelta(days=60)
        sql(database_url, "update studymate_enrolments set stale = true where user_id = %s", [learner])
        rebuilt = await student.tutor.progress(learner)
    assert [(each.status, each.understanding) for each in rebuilt.values()] == [
        (each.status, each.understanding) for each in live.values()
    ]
    stored = sql(
        database_url, "select at, misdated_as from studymate_answers where user_id = %s order by number", [learner]
    )
    assert [at for at, _ in stored] == sorted(at for at, _ in stored if is_now(at))
    assert [given for _, given in stored if given] == [SOMEDAY]


async def test_a_visit_under_a_wrong_clock_is_brought_back(postgres_store, database_url, course, learner):
    wrong = Student(Tutor(course, store=postgres_store, llm=False, clock=Clock(SOMEDAY)), learner)
    await wrong.answer("W")
    await wrong.say("hint")
    await override(learner, course=course, store=postgres_store, topic="counting", mark="mastered", by="t", why="seen")
    times = """select at from studymate_answers where user_id = %(name)s
        union all select unnest(array[at, created_at]) from studymate_marks where user_id = %(name)s"""
    assert [is_now(at) for (at,) in sql(database_url, times, {"name": learner})] == [True] * 5


async def test_a_clock_that_runs_ahead_or_behind_throughout_changes_no_date(postgres_store, database_url, course):
    for now in (SOMEDAY, datetime(2001, 1, 1, tzinfo=UTC)):
        student = Student(Tutor(course, store=postgres_store, llm=False, clock=Clock(now)), unique("learner"))
        await record_answer(student.name, "shapes", "q", True, course=course, store=postgres_store)
        await student.answer("RW")
        stored = sql(
            database_url, "select at from studymate_answers where user_id = %s order by number", [student.name]
        )
        assert is_now(stored[0][0])
        assert stored[1:] == [(now,), (now,)]


async def test_later_answers_in_a_conversation_are_still_read_and_come_after(postgres_store, course, learner):
    chat = SessionMemory(postgres_store, f"course_{learner}")
    await record_answer(learner, "counting", "q", False, course=course, store=postgres_store, at=SOMEDAY)
    chat.store_message("assistant", "What comes after 4?")
    chat.store_message("user", "5")
    lesson = await decide_next_lesson(learner, "counting", course=course, store=postgres_store, llm=False)
    assert lesson.evidence == 2
    answers = (await export_learner(learner, store=postgres_store))["tables"]["studymate_answers"]
    assert [is_now(datetime.fromisoformat(answer["at"])) for answer in answers] == [True, True]


def test_a_message_that_is_inserted_directly(postgres_store, database_url):
    memory = SessionMemory(postgres_store, unique("chat"))
    sql(database_url, INSERT, [memory.session_id, SOMEDAY])
    sql(database_url, INSERT, [memory.session_id, datetime.now(UTC)])
    memory.store_message("user", "x")
    misdated, *later = [message.created_at for message in memory.messages()]
    assert (misdated, [is_now(time) for time in later]) == (SOMEDAY, [True, True])


async def test_a_conversation_that_was_exported_with_one(postgres_store, learner):
    memory = SessionMemory(postgres_store, unique("chat"), user_id=learner)
    memory.store_message("user", "x", at=SOMEDAY)
    document = await export_learner(learner, store=postgres_store)
    document["tables"]["chat_sessions"][0]["last_message_at"] = SOMEDAY.isoformat()  # As release 0.1.0 has it.
    await erase_learner(learner, store=postgres_store)
    await import_learner(document, store=postgres_store)
    assert is_now(memory.store_message("user", "x").created_at)


@pytest.mark.usefixtures("database_url")
def test_a_conversation_that_had_one_before_the_upgrade(empty_database):
    released_database(empty_database, "0.1.0", rows=1)
    sql(empty_database, INSERT, ["chat", SOMEDAY])
    migrate(empty_database)
    with connect(empty_database) as store:
        assert is_now(SessionMemory(store, "chat").store_message("user", "x").created_at)
