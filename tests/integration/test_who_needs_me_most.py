"""Today's list: a run of wrong answers, the worst first, and what to teach again."""

from dataclasses import replace

import pytest

from backend import record_answer
from backend.courses.topics import Problem, Topic
from backend.reports import report
from backend.service.caller import Caller
from backend.service.oversight import TeacherService
from tests.support.school import open_school


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


async def today(school):
    return await TeacherService(Caller.teacher(school.head), school.store, []).today(school.course.id)


async def in_trouble(school):
    needs = (await today(school)).needs
    return [(need.learner.name, need.reason, need.summary) for need in needs if need.reason != "not_started"]


async def record(school, learner, topic, marks):
    for number, mark in enumerate(marks):
        await record_answer(learner, topic, f"{topic}-q{number}", mark == "R", course=school.course, store=school.store)


async def test_a_run_of_wrong_answers_is_listed_whatever_its_topics(postgres_store, course):
    topics = tuple(Topic(f"t{n}", f"T{n}", problems=(Problem(f"p{n}", "1 + 1?", ("2",)),)) for n in range(5))
    school = await open_school(postgres_store, replace(course, topics=topics))
    await record(school, school.ana, "t0", "WW")
    assert await in_trouble(school) == []
    await record(school, school.ana, "t1", "W")
    assert await in_trouble(school) == [
        ("Ana López", "struggling", "0 of 1 answer right. They missed their last 3 questions.")
    ]
    await record(school, school.ana, "t2", "R")
    assert await in_trouble(school) == []


async def test_the_worst_off_come_first_however_long_ago_they_worked(school):
    patterns = {"None of ten": "W" * 10, "Two of ten": "WWRWWWRWWW", "Four of ten": "WRWWRWRWRW"}
    patterns |= {"None of nine": "W" * 9, "None of three": "WWW"}
    for name, marks in patterns.items():
        await record(school, (await school.enrol(name)).name, "counting", marks)
    assert [name for name, _, _ in await in_trouble(school)] == list(patterns)
    picture = await report(course=school.course, store=school.store)
    names = {each["id"]: each["name"] for each in picture["learners"]}
    assert [names[each["learner"]] for each in picture["needs_help"]] == list(patterns)


async def test_a_retry_is_no_further_answer_but_endless_misses_are_stuck(postgres_store, course):
    many = tuple(Problem(f"p{n}", f"What is {n} + 10?", (str(n + 10),)) for n in range(20))
    school = await open_school(postgres_store, replace(course, topics=(Topic("sums", "Sums", problems=many),)))
    ana = school.student(school.ana)
    turns = await ana.answer("WR" * 5)
    assert (turns[-1].lesson.evidence < 10, turns[-1].stuck) == (True, False)
    while (await ana.progress("sums")).evidence < 10:
        assert not ana.turn.stuck
        await ana.answer("WR")
    assert ana.turn.stuck

    school = await open_school(postgres_store, replace(course, topics=(Topic("one", "One", problems=many[:1]),)))
    bo = school.student(school.bo)
    await bo.answer("WWW")
    assert await in_trouble(school) == []
    assert [turn.stuck for turn in await bo.answer("W" * 7)] == [False] * 6 + [True]
    assert [reason for _, reason, _ in await in_trouble(school)] == ["stuck"]


async def test_a_shared_mistake_is_said_once_with_the_names(web, school):
    async def says(name, *texts):
        student = await school.enrol(name)
        await student.resume()
        for text in texts:
            await student.say(text)
        return student

    async def shared():
        found = (await today(school)).shared_mistakes
        return [(each.misconception or each.answer, [person.name for person in each.learners]) for each in found]

    for name in ("Di", "Ed", "Flo"):
        learner = (await school.enrol(name)).name
        for number in range(3):
            marked = {"misconception": "forgets to carry", "course": school.course, "store": school.store}
            await record_answer(learner, "addition", f"q{number}", False, **marked)
    for name, text in (("Gus", "3"), ("Hal", "I think it's 3"), ("Ivy", "3."), ("Kit", "7")):
        await says(name, text)
    jo = await says("Jo", "3")
    assert await shared() == [("3", ["Gus", "Hal", "Ivy", "Jo"]), ("forgets to carry", ["Di", "Ed", "Flo"])]
    assert web.client(school.head).get(f"/teach/{school.course.id}").text.count("forgets to carry") == 1

    while (await jo.progress("counting")).status != "mastered":
        await jo.answer("R")
    assert ("3", ["Gus", "Hal", "Ivy"]) in await shared()
