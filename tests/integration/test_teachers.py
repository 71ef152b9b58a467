"""`report`, `why` and `override`."""

import csv
import dataclasses
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import uuid4

import pytest

from backend import SessionMemory, Tutor, decide_next_lesson, record_answer
from backend.reports import override, report, set_teacher, why
from tests.support.helpers import refused, studymate, unique
from tests.support.learners import Clock, Student
from tests.support.servers import sql


@pytest.fixture
def sums(course):
    """The course under an id of its own, so that its class is only this test's learners."""
    return dataclasses.replace(course, id=unique("sums"))


@pytest.fixture
def enrol(store, sums):
    return lambda name: Student(Tutor(sums, store=store, llm=False, clock=Clock()), name)


async def test_the_report_says_who_needs_help_and_why(store, sums, enrol, tmp_path):
    await enrol("flying").answer("RRRR")
    await enrol("=stuck()").answer("W" * 10)
    slipping = enrol("slipping")
    await slipping.answer("RR")
    for text in ("32", "I think it's 74", "1"):
        await slipping.say(text)
    picture = await report(course=sums, store=store, out="report.csv")
    first, second = picture["needs_help"]
    assert (first["learner"], first["topic"], first["status"]) == ("=stuck()", "counting", "stuck")
    assert (second["learner"], second["topic"], second["chance"] < 0.5) == ("slipping", "addition", True)
    assert second["evidence"][1] == {"question": "What is 38 + 46?", "words": "I think it's 74", "chose": None}
    assert picture["misconceptions"] == [
        {"misconception": "forgets to carry", "topic": "addition", "learners": 1, "open_for": ["slipping"]}
    ]
    assert len(picture["reviews_due"]) == 3
    table = {
        (r["learner"], r["topic"]): r for r in csv.DictReader((tmp_path / "report.csv").open(encoding="utf-8-sig"))
    }
    assert (table["flying", "counting"]["status"], table["flying", "counting"]["understanding"]) == ("mastered", "81.5")
    assert (table["'=stuck()", "shapes"]["status"], table["'=stuck()", "shapes"]["understanding"]) == ("no answers", "")


async def test_a_class_past_the_row_cap_is_read_whole(backend, write):
    course = unique("large")
    log = write("log.csv", "learner,topic,correct\n" + "".join(f"s{n},t,{n % 2}\n" * 2 for n in range(1100)))
    studymate("import", "answers", log, "--course", course, env=backend.settings)
    picture = await report(course=course, store=backend.store)
    assert (len(picture["learners"]), picture["answers"]) == (1100, 2200)


async def test_a_corrected_grade_rebuilds_the_state_and_keeps_the_original(backend, sums, enrol, learner):
    student, here = enrol(learner), {"course": sums, "store": backend.store}
    await student.answer("RW")
    after = await override(learner, answer=2, correct=True, by="teacher-1", why="a typing slip", **here)
    assert (after["status"], round(after["understanding"], 1)) == ("mastered", 81.5)
    assert (await student.resume()).problem.id == "add-1"
    [story] = (await why(learner, topic="Counting", **here))["topics"]
    assert [(a["words"], a["correct"], a["graded_by"], a["original"]) for a in story["answers"]] == [
        ("5", True, "key", None),
        ("20", True, "teacher", {"correct": False, "graded_by": "key"}),
    ]
    assert [(o["change"], o["by"], o["why"]) for o in story["overrides"]] == [("right", "teacher-1", "a typing slip")]
    assert [(d["action"], d["last_answer"]) for d in story["decisions"]] == [("REINFORCE", 1), ("REINFORCE", 2)]
    assert story["decisions"][0]["would_change"].startswith("1 unhelped right answer would lead to ADVANCE")
    assert sql(
        backend.database_url, "select correct from studymate_answers where user_id = %s and number = 2", [learner]
    ) == [(False,)]


async def test_misconceptions_are_closed_and_topics_marked(store, sums, enrol, learner):
    student, change = (
        enrol(learner),
        partial(override, learner, by="teacher-1", why="seen in class", course=sums, store=store),
    )
    await student.resume()
    await change(topic="counting", mark="mastered")
    lesson = await decide_next_lesson(learner, "counting", course=sums, store=store)
    assert (lesson.action, lesson.evidence, lesson.reason[:16]) == ("ADVANCE", 0, "A teacher marked")
    await student.resume()
    await student.say("32")
    assert (await change(topic="addition", close="forgets to carry"))["misconceptions"] == []
    await student.answer("RRR")
    assert (await change(topic="addition", mark="open"))["action"] == "REINFORCE"
    [in_hand] = await student.answer("R")
    assert (in_hand.correct, in_hand.lesson.topic) == (True, "addition")
    assert (await student.answer("R"))[0].lesson.topic == "shapes"
    live = await student.tutor.progress(learner)
    await change(answer=1, correct=False)  # Changes nothing, but makes it rebuild.
    assert await student.tutor.progress(learner) == live


async def test_a_bad_override_names_its_cause(postgres_store, sums, learner):
    await Student(Tutor(sums, store=postgres_store), learner).answer("W")
    change = partial(override, by="t", why="w", course=sums, store=postgres_store)
    for code, message, arguments in [
        ("NOT_FOUND", "no answer 9", {"answer": 9, "correct": True}),
        ("NOT_FOUND", "misconception", {"topic": "counting", "close": "anything"}),
        ("VALIDATION_ERROR", "exactly one", {"answer": 1}),
        ("VALIDATION_ERROR", "topic is required", {"mark": "open"}),
        ("VALIDATION_ERROR", "why is required", {"topic": "counting", "mark": "open", "why": " "}),
    ]:
        with refused(code, message):
            await change(learner, **arguments)
    with refused("NOT_FOUND", "no record"):
        await change("a typo", topic="counting", mark="open")


async def test_a_signed_in_teacher_gets_the_report_only_while_granted(supabase, sums, learner):
    client, teacher = supabase.sign_up()
    here = {"course": sums, "store": supabase.trusted()}
    [turn] = await Student(Tutor(sums, store=here["store"]), learner).answer("W")
    SessionMemory(here["store"], f"course_{learner}").store_message("user", "another course")
    assert (await report(course=sums, store=client))["learners"] == []
    with refused("CONSTRAINT_VIOLATION"):
        await set_teacher(teacher, course=sums, store=client)
    assert await set_teacher(teacher, **here) == [teacher]
    assert (await report(course=sums, store=client))["answers"] == 1
    assert (await why(learner, course=sums, store=client))["topics"][0]["answers"][0]["words"] == "6"
    assert len(SessionMemory(client, turn.session_id).messages()) == 3
    assert SessionMemory(client, f"course_{learner}").messages() == []
    assert await set_teacher(teacher, teaches=False, **here) == []
    assert SessionMemory(client, turn.session_id).messages() == []


async def test_a_mark_outlasts_evidence_from_before_it_that_arrives_after(store, sums, enrol, learner):
    here = {"course": sums, "store": store}
    await enrol(learner).answer("W")
    await override(learner, topic="counting", mark="mastered", by="t", why="shown in class", **here)
    await record_answer(learner, "counting", "count-2", False, at=datetime.now(UTC) - timedelta(days=1), **here)
    assert (await decide_next_lesson(learner, "counting", **here)).action == "ADVANCE"
    await record_answer(learner, "counting", "count-3", False, **here)
    assert (await decide_next_lesson(learner, "counting", **here)).action == "SIMPLIFY"
    with refused(match="does not hold answer 1"):
        await override(learner, answer=1, correct=True, topic="addition", by="t", why="slip", **here)


async def test_a_teacher_is_named_as_access_tokens_name_them(postgres_store, sums):
    grant, user = partial(set_teacher, course=sums, store=postgres_store), str(uuid4())
    assert await grant(user.upper()) == [user]
    with refused(match="is not an email address"):
        await grant("teacher@school")
