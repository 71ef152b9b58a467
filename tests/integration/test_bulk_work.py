"""Importing and pruning go in steps, so that lessons go on. benchmarks/stalls.py has the times."""

import asyncio

import pytest

from backend import SessionMemory, Tutor, connect
from backend.analytics import importing
from backend.reports import erase_learner, prune
from tests.support.gates import gate, slow_down, until_held_at_the_gate
from tests.support.helpers import refused
from tests.support.learners import Student
from tests.support.relay import Relay
from tests.support.servers import sql

LEARNERS = ("ana", "bo", "cy")
ANSWERS = "select user_id, number, item, correct, key from studymate_answers order by 1, 2"
OLD_MESSAGES = """
    set studymate.numbered = on;
    insert into chat_history (session_id, position, role, content, created_at)
    select id, last_position + n, 'user', 'old words', now() - interval '100 days'
    from chat_sessions, generate_series(1, 700) n;
    update chat_sessions set last_position = last_position + 700, title = 'old words';
"""
OLD_WORDINGS = "update studymate_answers set misconception = 'old words', at = at - interval '100 days'"


@pytest.fixture
def store(own_database, configure):
    configure(STUDYMATE_DB_TIMEOUT=5)
    with connect(own_database) as opened:
        yield opened


@pytest.fixture
def bring_in(write, course):
    rows = [f"{name},counting,q{number},{number % 2}" for name in LEARNERS for number in range(4)]
    file = write("log.csv", "\n".join(["learner,topic,item,correct", *rows]))

    async def run(store, uploaded=None):
        return await importing.import_answers(await importing.plan_import(file, course, store), store, uploaded)

    return run


async def lessons(store, course):
    students = {name: Student(Tutor(course, store=store, llm=False), name) for name in LEARNERS}
    for student in students.values():
        await student.answer("W")
    return students


def imported_learners(url):
    return [name for (name,) in sql(url, "select distinct user_id from studymate_answers where key > '' order by 1")]


async def test_turns_go_on_during_an_import(own_database, store, course, bring_in):
    students = await lessons(store, course)
    slow_down(own_database, "insert on studymate_answers")
    with gate(own_database, "insert on studymate_answers", "new.user_id = 'bo'"):
        work = asyncio.ensure_future(bring_in(store))
        await until_held_at_the_gate(own_database)
        evidence = [(await students[name].answer("W"))[0].lesson.evidence for name in ("ana", "cy")]
    assert evidence == [5, 1]
    assert (await work).added == 12
    assert (await students["cy"].answer("W"))[0].lesson.evidence == 6


async def test_an_import_that_stops_says_so_and_resumes_exactly(own_database, postgres, store, bring_in):
    slow_down(own_database, "insert on studymate_answers")
    sql(own_database, "alter table studymate_answers add constraint fails check (user_id <> 'cy')")
    with refused("CONSTRAINT_VIOLATION", "stopped after 8 of 12 answers. Run it again"):
        await bring_in(store)
    assert sql(own_database, "select 1 from studymate_uploads") == []
    sql(own_database, "alter table studymate_answers drop constraint fails")
    assert await bring_in(store) == importing.Imported(added=4, already_there=8)
    unbroken = postgres.url(postgres.create_database())
    with connect(unbroken) as elsewhere:
        await bring_in(elsewhere)
    assert sql(own_database, ANSWERS) == sql(unbroken, ANSWERS)


@pytest.mark.parametrize("erased", ["ana", "cy"], ids=["sent already", "yet to be sent"])
async def test_an_erasure_during_the_upload_stops_the_import(own_database, store, bring_in, monkeypatch, erased):
    monkeypatch.setattr(importing, "_ROWS_PER_PIECE", 4)
    with refused("CONSTRAINT_VIOLATION", "nothing was imported"):
        await bring_in(store, lambda rows: sql(own_database, "select studymate_erase(%s, 'once')", [erased]))
    assert sql(own_database, "select 1 from studymate_uploads union all select 1 from studymate_enrolments") == []


async def test_a_learner_who_is_erased_during_publishing_is_left_out(own_database, store, bring_in):
    with gate(own_database, "insert on studymate_answers", "new.user_id = 'bo'"):
        work = asyncio.ensure_future(bring_in(store))
        await until_held_at_the_gate(own_database)
        await erase_learner("cy", store=store)
    with refused("CONSTRAINT_VIOLATION", "4 answers were left out"):
        await work
    assert imported_learners(own_database) == ["ana", "bo"]


async def test_turns_go_on_during_a_prune(own_database, store, course):
    students = await lessons(store, course)
    sql(own_database, OLD_MESSAGES + OLD_WORDINGS)
    slow_down(own_database, "delete on chat_history")
    [(first,), _, (last,)] = sql(own_database, "select user_id from chat_sessions order by id")
    preview = await prune(90, store=store)
    with gate(own_database, "delete on chat_history", f"old.session_id = '{students[last].turn.session_id}'"):
        work = asyncio.ensure_future(prune(90, apply=True, store=store))
        await until_held_at_the_gate(own_database)
        [turn] = await students[first].answer("W")
    assert turn.lesson.misconceptions == ["wording removed (answer 1)"]
    for counts in (preview, await work):
        assert (counts["messages"], counts["conversations"], counts["wordings"]) == (2100, 3, 3)
    assert sql(own_database, "select 1 from chat_history where content = 'old words'") == []
    assert sql(own_database, "select 1 from chat_sessions where title is not null") == []


async def test_the_totals_stay_right_when_a_steps_reply_is_lost(own_database, store, bring_in):
    SessionMemory(store, "chat").store_message("user", "recent")
    sql(own_database, OLD_MESSAGES)
    slow_down(own_database, "insert on studymate_answers")
    with Relay(own_database) as relay, connect(relay.url) as far:
        cuts = relay.cut_next_reply_to("studymate_publish_step")
        assert (await bring_in(far)).added == 12
        assert cuts
        cuts = relay.cut_next_reply_to("studymate_prune_step")
        assert (await prune(90, apply=True, store=far))["messages"] == 700
        assert cuts
