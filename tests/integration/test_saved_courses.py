"""Courses that live in the store."""

import asyncio
import json
import logging

import pytest

from backend import (
    Course,
    StudyMateError,
    Tutor,
    decide_next_lesson,
    load_course,
    preview_course,
    record_answer,
    save_course,
)
from backend.agents.course_generation.branching import generate_practice_problem, get_next_topic, simplify_explanation
from backend.courses.editing import with_key
from backend.courses.writing import write_course_file
from backend.reports import override, regrade, report, set_teacher, why
from backend.storage import saved_courses
from backend.storage.learner_record import LearnerRecord
from tests.support.helpers import refused, studymate, unique
from tests.support.mcp_servers import call, over_stdio
from tests.support.programs import ROOT

PICTURE = {"url": "https://example.com/line.png", "alt": "A number line"}


@pytest.fixture
def data(course):
    return course.to_dict() | {"id": unique("sums")}


async def save(data, store, **options):
    return await save_course(Course.from_dict(data), store=store, **options)


async def save_elsewhere(data, store):
    """As another process would: this one still remembers the version that it had."""
    before = dict(saved_courses._remembered)
    await save(data, store)
    saved_courses._remembered.update(before)


async def master_counting(data, learner, store):
    for item in ("count-1", "count-2", "count-3"):
        await record_answer(learner, "counting", item, True, course=data["id"], store=store)


def rename_counting(data, **more):
    data["topics"][0] |= {"id": "numbers", **more}
    data["topics"][1]["requires"] = ["numbers"]


async def test_every_version_is_kept_and_the_same_content_keeps_its_own(store, data):
    data["topics"][0]["problems"][0]["mistakes"] = {"30": "first", "4": "second"}
    assert [await save(data, store, expect_version=0), await save(data, store)] == [1, 1]
    assert await save(data | {"language": "es"}, store, expect_version=1) == 2
    assert await save(data, store) == 3
    second = await load_course(data["id"], 2, store)
    assert (second.version, second.to_dict()) == (2, data | {"language": "es"})
    assert list(second.topics[0].problems[0].mistakes) == ["30", "4"]
    assert (await load_course(data["id"], store=store)).version == 3
    with refused("NOT_FOUND", "version 4"):
        await load_course(data["id"], 4, store)


async def test_of_rival_updates_one_is_saved(store, data):
    await save(data, store)
    rivals = [save(data | {"title": f"Title {number}"}, store, expect_version=1) for number in range(4)]
    outcomes = await asyncio.gather(*rivals, return_exceptions=True)
    assert outcomes.count(2) == 1
    assert [each.code for each in outcomes if isinstance(each, StudyMateError)] == ["CONSTRAINT_VIOLATION"] * 3


async def test_what_cannot_be_saved(postgres_store, data):
    for course, message in [
        (data, "from_dict"),
        ("sums", "Course"),
        (Course.from_dict(data | {"id": "a.json"}), "file"),
    ]:
        with refused(match=message):
            await save_course(course, store=postgres_store)


async def test_a_worker_sees_a_new_version_at_its_next_turn_and_pays_nothing_until_then(store, data, learner, caplog):
    await save(data, store)
    await Tutor(data["id"], store=store).resume(learner)
    with caplog.at_level(logging.DEBUG, "backend.db.store"):
        turn = await Tutor(data["id"], store=store).submit(learner, "5")
    assert [record.args[0] for record in caplog.records if record.name == "backend.db.store"] == [
        "begin_turn",
        "commit",
    ]

    [problem] = [each for each in data["topics"][0]["problems"] if each["id"] == turn.problem.id]
    problem |= {"prompt": "What comes after 70?", "answer": "71"}
    await save_elsewhere(data, store)
    told = await Tutor(data["id"], store=store).resume(learner)
    assert "changed" in told.reply and told.problem.prompt == "What comes after 70?"
    assert (await Tutor(data["id"], store=store).submit(learner, "71")).correct is True
    assert (await Tutor(data["id"], store=store).progress(learner))["counting"].evidence == 2


async def test_a_worker_with_an_old_file_does_not_hide_a_new_version(store, data, learner):
    old = Course.from_dict(data)
    await save(data | {"title": "Newer"}, store)
    await Tutor(old, store=store).resume(learner)
    tutor = Tutor(data["id"], store=store)
    assert (await tutor.submit(learner, "5")).correct and tutor.course.title == "Newer"


async def test_a_topic_that_only_the_new_version_has_is_found(store, data, learner):
    await save(data, store)
    await master_counting(data, learner, store)
    data["topics"].append({"id": "halves"})
    await save_elsewhere(data, store)
    await record_answer(learner, "halves", "h", True, course=data["id"], store=store)
    assert (await decide_next_lesson(learner, "halves", course=data["id"], store=store)).evidence == 1
    with refused("NOT_FOUND", "no topic 'thirds'"):
        await decide_next_lesson(learner, "thirds", course=data["id"], store=store)


async def test_the_id_brings_the_whole_course_to_every_call(backend, data, learner, configure):
    store, named = backend.store, {"course": data["id"], "store": backend.store}
    await save(data, store)
    assert (await report(**named))["title"] == "Sums"
    await master_counting(data, learner, store)
    assert (await decide_next_lesson(learner, "Counting", **named)).topic == "addition"
    assert (await why(learner, **named))["topics"][0]["title"] == "Counting"
    assert "Adding puts" in await get_next_topic("counting", **named)
    assert "17 + 25" in await generate_practice_problem("addition", ["forgets to carry"], **named)
    configure(**backend.settings)
    assert "fingers" in await simplify_explanation("counting", course=data["id"])
    configure(STUDYMATE_COURSE=data["id"])
    assert (await Tutor(None).resume(learner)).problem.id.startswith("add-")


async def test_vanishing_progress_is_named_and_replaces_carries_it_over(store, data, learner, caplog):
    await save(data, store)
    await master_counting(data, learner, store)
    rename_counting(data)
    await save(data, store)
    assert "Topic 'counting' is gone, and with it the progress of 1 learner" in caplog.text
    tutor = Tutor(data["id"], store=store)
    assert (await tutor.progress(learner))["numbers"].status == "new"

    rename_counting(data, replaces=["counting"])
    preview = await preview_course(Course.from_dict(data), store)
    assert (preview.carried, preview.warnings, preview.latest_version) == ({"counting": 1}, [], 2)
    await save(data, store)
    standing = (await tutor.progress(learner))["numbers"]
    assert (standing.status, standing.evidence) == ("mastered", 3)
    assert (await decide_next_lesson(learner, "counting", course=data["id"], store=store)).action == "ADVANCE"


async def test_a_learner_carries_on_where_topics_are_merged(store, data, learner):
    named, tutor = {"course": data["id"], "store": store}, Tutor(data["id"], store=store)
    await save(data, store)
    await tutor.resume(learner)
    open_problem = (await tutor.submit(learner, "5")).problem.id
    await record_answer(learner, "shapes", "shape-1", True, **named)
    await decide_next_lesson(learner, "shapes", **named)
    await override(learner, answer=2, correct=False, by="tess", why="A guess", **named)
    del data["topics"][2]
    rename_counting(data, replaces=["counting", "shapes"])
    await save(data, store)
    [answer] = [each["answer"] for each in data["topics"][0]["problems"] if each["id"] == open_problem]
    turn = await tutor.submit(learner, answer)
    assert (turn.correct, turn.lesson.evidence) == (True, 3)
    assert [topic["topic"] for topic in (await why(learner, **named))["topics"]] == ["numbers"]


async def test_a_turn_that_is_under_way_lands_on_the_replacing_topic(store, data, learner, monkeypatch):
    await save(data, store)
    tutor, commit = Tutor(data["id"], store=store), LearnerRecord.commit
    await tutor.resume(learner)

    async def save_first(record):
        monkeypatch.setattr(LearnerRecord, "commit", commit)
        rename_counting(data, replaces=["counting"])
        await save_elsewhere(data, store)
        return await commit(record)

    monkeypatch.setattr(LearnerRecord, "commit", save_first)
    assert (await tutor.submit(learner, "5")).correct is True
    assert (await tutor.progress(learner))["numbers"].evidence == 1


async def test_a_mastered_topic_whose_problems_are_all_new_is_named(store, data, learner):
    await save(data, store)
    await master_counting(data, learner, store)
    await record_answer(unique("beginner"), "counting", "count-1", False, course=data["id"], store=store)
    first, *rest = data["topics"][0]["problems"]
    for problem in rest:
        problem["prompt"] += " Think."
    assert (await preview_course(Course.from_dict(data), store)).warnings == []
    first |= {"prompt": "What comes before 4?", "answer": 3}
    preview = await preview_course(Course.from_dict(data), store)
    assert (preview.rewritten, preview.changed_keys) == ({"counting": 1}, {})


async def test_a_first_save_knows_the_learners_of_the_file(store, data, learner):
    await record_answer(learner, "counting", "count-1", True, course=Course.from_dict(data), store=store)
    rename_counting(data)
    assert (await preview_course(Course.from_dict(data), store)).lost == {"counting": 1}


async def test_a_changed_key_names_the_regrade_that_repairs_it(backend, data, learner):
    store, tutor = backend.store, Tutor(data["id"], store=backend.store)
    await save(data, store)
    await tutor.resume(learner)
    await tutor.submit(learner, "6")
    corrected = with_key(with_key(await load_course(data["id"], store=store), "count-1", ["6"]), "add-1", ["1"])
    preview = await preview_course(corrected, store)
    assert preview.changed_keys == {"count-1": 1}
    await save_course(corrected, preview.latest_version, store)
    assert (await regrade(course=data["id"], store=store))["changed"] == 1
    command = preview.warnings[0].partition("run: studymate ")[2].split()
    assert "Changed 1 mark" in studymate(*command, "--yes", env=backend.settings).stdout


async def test_only_its_teachers_can_read_a_saved_course(supabase, data):
    (pupil, pupil_id), (teacher, teacher_id), store = supabase.sign_up(), supabase.sign_up(), supabase.trusted()
    await save(data, store)
    await master_counting(data, pupil_id, store)
    await set_teacher(teacher_id, course=data["id"], store=store)
    assert (await load_course(data["id"], store=teacher)).to_dict() == data
    with refused("NOT_FOUND"):
        await load_course(data["id"], store=pupil)
    assert pupil.table("studymate_courses").select("*").execute().data == []
    assert (await why(pupil_id, course=data["id"], store=pupil))["topics"][0]["title"] == "Counting"
    for client in (pupil, teacher):
        with refused("CONSTRAINT_VIOLATION"):
            await save(data | {"title": "Mine"}, client)


async def test_an_image_reaches_the_turn_and_a_new_one_is_a_new_question(store, data, learner):
    for problem in data["topics"][0]["problems"]:
        problem["image"] = dict(PICTURE)
    await save(data, store)
    tutor = Tutor(data["id"], store=store)
    await tutor.resume(learner)
    turn = await tutor.submit(learner, "5", key="k")
    assert vars(turn.problem.image) == PICTURE and await tutor.submit(learner, "5", key="k") == turn
    for problem in data["topics"][0]["problems"]:
        problem["image"]["url"] += "?2"
    await save(data, store)
    assert "changed" in (await tutor.resume(learner)).reply


def test_the_commands(own_database, data, tmp_path, write):
    def run(*arguments, **options):
        done = studymate(*arguments, env={"DATABASE_URL": own_database}, **options)
        return done.stdout + done.stderr

    file, course_id = tmp_path / "c.yaml", data["id"]
    data["topics"][0]["problems"][0]["image"] = PICTURE
    write_course_file(data, file)
    assert "Would save" in run("course", "save", file, "--dry-run")
    assert "as version 1" in run("course", "save", file, "--expect-version", 0)
    chat = run("tutor", course_id, "--learner", "ana", stdin="5\n")
    assert "Picture: A number line" in chat and PICTURE["url"] in chat
    assert "unchanged" in run("course", "save", write("shown.yaml", run("course", "show", course_id)))
    run("import", "answers", write("log.csv", "learner,topic,correct\nben,Counting,1\n"), "--course", course_id)
    assert run("course", "check", course_id) == run("course", "check", file)
    untagged = write("untagged.csv", "learner,item,correct\nben,count-1,1\nben,unknown,1\n")
    assert "answers with no topic: 1" in run("evaluate", untagged, "--course", course_id)
    rename_counting(data)
    write_course_file(data, file, overwrite=True)
    for options in ([], ["--dry-run"]):
        assert "has changed" in run("course", "save", file, "--expect-version", 0, *options, check=False)
    assert json.loads(run("course", "save", file, "--json"))["lost"] == {"counting": 2}
    assert [each["version"] for each in json.loads(run("course", "list", "--json"))] == [2]
    assert run("course", "list", course_id).count("Sums") == 2


@pytest.mark.parametrize("is_given", [True, False])
async def test_mcp_tools_take_a_saved_id(database_url, postgres_store, data, learner, is_given):
    arguments, named = (["--course", data["id"]], {}) if is_given else ([], {"course": data["id"]})
    async with over_stdio("--user", learner, *arguments, settings={"DATABASE_URL": database_url}) as client:
        assert "no saved course" in await call(client, "tutor_resume", **named)
        data["topics"][0]["problems"][0]["image"] = PICTURE
        await save(data, postgres_store)
        assert (await call(client, "tutor_resume", **named))["problem"]["image"] == PICTURE
        assert (await call(client, "tutor_submit", text="5", **named))["correct"] is True
        assert (await call(client, "decide_next_lesson", current_topic="Counting", **named))["evidence"] == 1
        assert "no saved course" in await call(client, "tutor_resume", course=str(ROOT / "README.md"))
