"""What learners keep, and how they are marked, while their course changes under them."""

import asyncio
from copy import deepcopy

import pytest

from backend import (
    Course,
    SessionMemory,
    Tutor,
    decide_next_lesson,
    load_course,
    preview_course,
    record_answer,
    save_course,
)
from backend.db.connect import as_store, connect
from backend.reports import override, why
from backend.school.keys import change_key
from backend.school.questions import find_question
from backend.storage.learner_record import LearnerRecord
from tests.support.gates import gate, until_held_at_the_gate, until_waiting
from tests.support.helpers import refused, unique


def doubling(course_id, start):
    """Each version asks for other numbers under the same ids."""
    problems = [{"id": f"p{n}", "prompt": f"Double {start + n}.", "answer": 2 * (start + n)} for n in range(12)]
    return Course.from_dict(
        {"id": course_id, "mastery": {"questions": 12}, "topics": [{"id": "t", "problems": problems}]}
    )


def doubled(prompt):
    return str(2 * int(prompt.split()[-1].rstrip(".")))


@pytest.fixture
def versions():
    course_id = unique("doubling")
    return doubling(course_id, 10), doubling(course_id, 50)


@pytest.fixture
def data(course):
    return course.to_dict() | {"id": unique("sums")}


@pytest.mark.parametrize("is_saved_too", [False, True])
async def test_workers_with_different_wordings_mark_what_was_shown(store, learner, versions, is_saved_too):
    if is_saved_too:
        await save_course(doubling(versions[0].id, 90), store=store)
    workers = [Tutor(version, store=store) for version in versions]
    turn = await workers[0].resume(learner)
    shown = []
    for number in range(1, 9):
        shown.append(turn.problem.prompt)
        turn = await workers[number % 2].submit(learner, doubled(turn.problem.prompt))
        assert turn.correct is True
    [topic] = (await why(learner, course=versions[0], store=store))["topics"]
    assert [answer["question"] for answer in topic["answers"]] == shown


@pytest.mark.parametrize("said", ["hint", "skip", "too easy", "3"])
async def test_another_worker_carries_on_with_the_question_that_was_shown(postgres_store, learner, versions, said):
    old, new = (Tutor(version, store=postgres_store) for version in versions)
    await old.resume(learner)
    turn = await new.submit(learner, said)
    assert "changed" not in turn.reply
    assert (await old.submit(learner, doubled(turn.problem.prompt))).correct is True


async def test_a_learner_who_arrives_gets_todays_wording(postgres_store, learner, versions):
    old, new = (Tutor(version, store=postgres_store) for version in versions)
    await old.resume(learner)
    turn = await new.resume(learner)
    assert ("changed" in turn.reply, turn.problem.prompt) == (True, "Double 50.")


@pytest.mark.parametrize("is_tagged", [False, True])
async def test_deciding_marks_what_was_shown(store, learner, versions, is_tagged):
    chat = SessionMemory(store, f"course_{learner}")
    chat.store_message("user", "hello")
    for number in range(5):
        lesson = await decide_next_lesson(learner, "t", course=versions[number % 2], store=store)
        chat.store_message("assistant", lesson.content, {"problem_id": f"p{number}"} if is_tagged else None)
        chat.store_message("user", doubled(lesson.content))
    [topic] = (await why(learner, course=versions[0], store=store))["topics"]
    assert [answer["correct"] for answer in topic["answers"]] == [True] * 4


async def accept_six(store, course_id):
    course = await load_course(course_id, store=store)
    question = await find_question(as_store(store), course, "count-1")
    return await change_key(as_store(store), question, ["6"], confirm_version=course.version)


@pytest.mark.parametrize("by", ["the tutor", "deciding"])
async def test_a_key_that_is_corrected_during_a_turn_is_the_one_that_marks(store, data, learner, monkeypatch, by):
    await save_course(Course.from_dict(data), store=store)
    tutor, commit = Tutor(data["id"], store=store), LearnerRecord.commit
    await tutor.resume(learner)

    async def repair_first(record):
        monkeypatch.setattr(LearnerRecord, "commit", commit)
        await accept_six(store, data["id"])
        return await commit(record)

    monkeypatch.setattr(LearnerRecord, "commit", repair_first)
    if by == "the tutor":
        assert (await tutor.submit(learner, "6")).correct is True
    else:
        chat = SessionMemory(store, f"course_{learner}")
        chat.store_message("assistant", "What comes after 4?")
        chat.store_message("user", "6")
        await decide_next_lesson(learner, "counting", course=data["id"], store=store)
    standing = (await tutor.progress(learner))["counting"]
    assert (standing.evidence, standing.understanding) == (1, 60)


async def test_a_repair_waits_for_a_mark_that_is_being_stored(own_database, data, learner):
    with connect(own_database) as store:
        await save_course(Course.from_dict(data), store=store)
        tutor = Tutor(data["id"], store=store)
        await tutor.resume(learner)
        with gate(own_database, "insert on studymate_answers"):
            turn = asyncio.create_task(tutor.submit(learner, "6"))
            await until_held_at_the_gate(own_database)
            repair = asyncio.create_task(accept_six(store, data["id"]))
            await until_waiting(own_database, "wait_event = 'advisory'")
        await turn
        assert [mark.correct for mark in (await repair).marks] == [True]


async def test_a_bare_id_takes_only_the_topics_that_the_store_knows(store, data, learner):
    await record_answer(learner, "addition", "q", True, course=Course.from_dict(data), store=store)
    with refused("NOT_FOUND", "no topic 'addding'. It has: .*addition"):
        await record_answer(learner, "addding", "q", True, course=data["id"], store=store)
    with refused("NOT_FOUND", "no topic 'addding'"):
        await decide_next_lesson(learner, "addding", course=data["id"], store=store)
    assert (await decide_next_lesson(learner, "ADDITION", course=data["id"], store=store)).evidence == 1


def with_topics(data, **topics):
    """Each keyword is a topic's id, with those that it replaces. It has the problems of all of them."""
    problems = {topic["id"]: topic["problems"] for topic in data["topics"]}
    made = [
        {
            "id": name,
            "replaces": replaced,
            "problems": [p for each in (name, *replaced) for p in problems.get(each, [])],
        }
        for name, replaced in topics.items()
    ]
    return Course.from_dict(deepcopy(data) | {"topics": made})


async def standings(store, course_id, learner):
    progress = await Tutor(course_id, store=store).progress(learner)
    return {topic: (standing.status, standing.evidence) for topic, standing in progress.items()}


async def test_an_earlier_version_gets_a_renamed_topics_records_back(store, data, learner):
    first, second = with_topics(data, counting=[]), with_topics(data, numbers=["counting"])
    third = with_topics(data, figures=["numbers"])
    await save_course(first, store=store)
    for item in ("count-1", "their own id"):
        await record_answer(learner, "counting", item, True, course=data["id"], store=store)
    for version in (second, third, first, third, second, first):
        preview = await preview_course(version, store)
        assert (preview.lost, list(preview.carried.values())) == ({}, [1])
        await save_course(version, store=store)
        assert await standings(store, data["id"], learner) == {version.topics[0].id: ("mastered", 2)}


@pytest.mark.parametrize("merged", [{"both": ["counting", "addition"]}, {"counting": ["addition"]}])
async def test_an_earlier_version_parts_merged_topics_again(store, data, learner, merged):
    named, first = {"course": data["id"], "store": store}, with_topics(data, counting=[], addition=[])
    await save_course(first, store=store)
    await record_answer(learner, "counting", "count-1", False, **named)
    await record_answer(learner, "addition", "their own id", False, **named)
    await override(learner, topic="addition", mark="mastered", by="tess", why="Seen in class", **named)
    await save_course(with_topics(data, **merged), store=store)
    await record_answer(learner, next(iter(merged)), "add-2", True, **named)
    await save_course(first, store=store)
    assert await standings(store, data["id"], learner) == {"counting": ("learning", 1), "addition": ("mastered", 2)}
