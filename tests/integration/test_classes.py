"""Classes: their rosters, their teachers, and what those may read in the database."""

import json

import pytest

from backend import LearnerMemory, SessionMemory, Tutor
from backend.reports import (
    erase_learner,
    export_learner,
    import_learner,
    list_classes,
    override,
    remove_class,
    report,
    set_roster,
    set_teacher,
    why,
)
from tests.integration.test_access import acting_as
from tests.support.helpers import refused, studymate, unique
from tests.support.learners import Student
from tests.support.school import IN_DANGER, open_school


@pytest.fixture
async def school(store, course):
    return await open_school(store, course)


def where(school):
    return {"course": school.course.id, "store": school.store}


async def rosters(school):
    return {each.name: each.learners for each in await list_classes(**where(school))}


async def test_a_roster_says_what_it_changes_and_a_learner_who_moves_keeps_their_progress(school):
    await school.student(school.cy).answer("RRR")
    before, listed = await rosters(school), {school.ana: "Ana L.", school.cy: None, "new": "Di"}
    preview = await set_roster("7A", listed, apply=False, **where(school))
    assert (preview.added, preview.moved, preview.removed) == (["new"], {school.cy: "7B"}, {school.bo: "Bo Li"})
    assert preview.unknown == [school.ana, "new"]
    assert await rosters(school) == before

    await set_roster("7A", listed, **where(school))
    assert await rosters(school) == {"7A": {school.ana: "Ana L.", school.cy: "Cy Young", "new": "Di"}, "7B": {}}
    moved = (await report(class_name="7A", **where(school)))["learners"][1]
    assert (moved["name"], moved["class_name"], moved["topics"]["counting"]["status"]) == ("Cy Young", "7A", "mastered")


async def test_a_report_takes_a_class_and_shows_those_who_have_not_started(school, tmp_path):
    for learner in (school.ana, school.cy, "in-no-class"):
        await school.student(learner).answer("W")
    picture = await report(class_name="7A", out="7a.html", **where(school))
    assert [each["name"] for each in picture["learners"]] == ["Ana López", "Bo Li"]
    assert picture["answers"] == picture["questions"][0]["learners"] == 1
    page = (tmp_path / "7a.html").read_text()
    assert "Ana López" in page and "Cy Young" not in page
    assert len((await report(**where(school)))["learners"]) == 4
    with refused("NOT_FOUND", "no class '7a'. It has: 7A, 7B"):
        await report(class_name="7a", **where(school))


async def test_the_report_does_not_take_pleas_for_silence(school, tmp_path):
    student = school.student(school.cy)
    await student.resume()
    for _ in range(15):
        await student.say("idk")
    await report(class_name="7B", out="7b.html", **where(school))
    page = (tmp_path / "7b.html").read_text()
    assert "skipped 15 times" in page and "No answers yet" not in page


async def test_removing_a_class_ends_its_teachers_rights_and_keeps_progress(school):
    await school.student(school.cy).answer("R")
    await remove_class("7B", **where(school))
    await set_roster("7B", {school.cy: None}, **where(school))
    assert [each.teachers for each in await list_classes(**where(school))] == [[school.tess], []]
    assert (await report(class_name="7B", **where(school)))["answers"] == 1


async def test_mistakes_are_named(school):
    with refused("NOT_FOUND", "no class '7C'"):
        await set_teacher("una", class_name="7C", **where(school))
    with refused("NOT_FOUND", "no class '7C'"):
        await remove_class("7C", **where(school))
    with refused("NOT_FOUND", "not the id of a course"):
        await set_roster("7A", {"di": None}, course=unique("typo"), store=school.store)
    with refused(match="learners must be a dict"):
        await set_roster("7A", ["di"], **where(school))
    with refused(match="class_name is required"):
        await set_roster(" ", {"di": None}, **where(school))


async def test_export_erase_and_restore_cover_the_roster(school):
    await school.student(school.ana).answer("R")
    document = await export_learner(school.ana, store=school.store)
    assert document["tables"]["studymate_people"][0]["name"] == "Ana López"
    await erase_learner(school.ana, store=school.store)
    assert (await rosters(school))["7A"] == {school.bo: "Bo Li"}
    await import_learner(document, store=school.store)
    assert (await rosters(school))["7A"][school.ana] == "Ana López"

    await erase_learner(school.ana, store=school.store)
    await set_roster("8A", {school.ana: "Ana"}, **where(school))
    await import_learner(document, store=school.store)
    assert (await report(class_name="8A", **where(school)))["answers"] == 1


async def test_row_level_security_shows_a_teacher_only_their_class(postgres_store, database_url, course):
    school = await open_school(postgres_store, course)
    elsewhere = await open_school(postgres_store, course, ana=school.cy, cy=school.ana)
    for learner in (school.ana, school.cy, unique("in-no-class")):
        for each in (school, elsewhere):
            await each.student(learner).answer("RW")
            await each.student(learner).say(IN_DANGER)
            await override(learner, answer=2, correct=True, by="head", why="A slip", **where(each))
        SessionMemory(postgres_store, f"course_{learner}").store_turn("q", "a")
        LearnerMemory(postgres_store, learner).remember("Likes chess")
    tables = ["chat_sessions", *(f"studymate_{t}" for t in ("enrolments", "progress", "answers", "marks", "decisions"))]

    def named_to(caller):
        everyone = json.dumps([school.ana, school.bo, school.cy])
        [(names,)] = caller("select studymate_names(%s, %s)", school.course.id, everyone)
        return {learner for learner, name in names.items() if name}

    def learners_seen(teacher):
        seen = {frozenset(teacher(f"select user_id, course_id from {table}")) for table in tables}
        assert len(seen) == 1
        return seen.pop()

    with acting_as(database_url, school.tess) as tess:
        assert learners_seen(tess) == {(school.ana, school.course.id)}
        assert len(tess("select distinct session_id from chat_history")) == 1
        assert named_to(tess) == {school.ana, school.bo}
        assert tess("select course_id from studymate_courses") == [(school.course.id,)]
        assert tess("select user_id, course_id from studymate_concerns") == [(school.ana, school.course.id)]
        assert tess("select 1 from studymate_notes") == []
        assert tess("select studymate_set_members(%s, '7A', '[]', true, 3)", school.course.id) == "42501"
        assert tess("update studymate_class_members set class_name = '7A'") == "42501"
    with acting_as(database_url, school.head) as head:
        assert len(learners_seen(head)) == len(head("select 1 from studymate_class_members")) == 3
    with acting_as(database_url, school.ana) as ana:
        assert ana("select 1 from studymate_concerns") == []
    with acting_as(database_url, school.bo) as classmate:
        assert learners_seen(classmate) == set()
        assert classmate("select user_id from studymate_class_members") == [(school.bo,)]
        assert named_to(classmate) == {school.bo}
        assert classmate("select 1 from studymate_courses union all select 1 from studymate_class_teachers") == []

    await set_roster("7B", {school.ana: None}, replace=False, **where(school))
    with acting_as(database_url, school.tess) as tess:
        assert learners_seen(tess) == set()


async def test_a_class_teachers_own_client_reports_on_their_class(supabase, course):
    client, teacher = supabase.sign_up()
    school = await open_school(supabase.trusted(), course, tess=teacher)
    for learner in (school.ana, school.cy):
        await Student(Tutor(school.course, store=school.store, llm=False), learner).answer("W")
    picture = await report(course=school.course.id, store=client)
    assert [each["name"] for each in picture["learners"]] == ["Ana López", "Bo Li"]
    assert (await why(school.ana, course=school.course.id, store=client))["topics"][0]["answers"][0]["words"] == "6"
    for hidden in (
        why(school.cy, course=school.course.id, store=client),
        report(course=school.course.id, class_name="7B", store=client),
    ):
        with refused("NOT_FOUND"):
            await hidden


def test_the_commands(database_url, write):
    course = write("c.yaml", f"id: {unique('c')}\ntitle: C\ntopics: [{{id: t}}]")

    def run(*arguments, **options):
        return studymate(*arguments, "--course", course, env={"DATABASE_URL": database_url}, **options).stdout

    assert "Put 2 learners in 7A" in run("class", "roster", "7A", write("7a.csv", "Name,ID\nAna,s1\nBo,s2\n"))
    assert "From another class: Bo (7A)" in run("class", "roster", "7B", "-", stdin="s2, Bo\n")
    assert "Teachers of this class: tom" in run("teacher", "tom", "--class", "7B", "--may-erase")
    assert [each["name"] for each in json.loads(run("report", "--class", "7B", "--json"))["learners"]] == ["Bo"]
    run("class", "remove", "7A")
    assert json.loads(run("class", "list", "--json")) == [{"name": "7B", "learners": {"s2": "Bo"}, "teachers": ["tom"]}]
