"""Repairing the marks that a wrong key made, and finding the wrong key."""

import json

import pytest

from backend import Course, Tutor, connect
from backend.courses.topics import Problem, Topic
from backend.reports import override, prune, regrade, report, why
from tests.support.helpers import refused, studymate, unique
from tests.support.learners import Student
from tests.support.servers import sql


def doubling(course_id, first_key="2", first_prompt="Double 1"):
    later = tuple(Problem(f"d{n}", f"Double {n}", (str(2 * n),)) for n in range(2, 9))
    problems = (Problem("d1", first_prompt, (first_key,), mistakes={"1": "leaves it alone"}), *later)
    return Course(course_id, "Doubling", topics=(Topic("doubles", "Doubles", problems=problems),))


class School:
    """Its course says that double 1 is 3, until it is `fixed`."""

    def __init__(self, store):
        self.store, self.fixed = store, doubling(unique("course"))
        self.tutor = Tutor(doubling(self.fixed.id, "3"), store=store, llm=False)

    async def learner(self, *messages):
        student = Student(self.tutor, unique("learner"))
        await student.resume()
        for message in messages:
            await student.say(message)
        return student

    async def regrade(self, **options):
        return await regrade(**{"course": self.fixed, "store": self.store} | options)

    async def story(self, student, course=None):
        return (await why(student.name, course=course or self.fixed, store=self.store))["topics"][0]


@pytest.fixture
def school(store):
    return School(store)


def marks(story):
    return [(answer["words"], answer["correct"], answer["set_aside"]) for answer in story["answers"]]


async def test_a_corrected_key_repairs_marks_and_forced_retries_stop_counting(school):
    insistent, misled = await school.learner("2", "it is 2", "4"), await school.learner("2", "1", "4")
    lucky = await school.learner("3")
    before = await school.story(misled)
    preview = await school.regrade()
    assert (preview["changed"], preview["set_aside"], preview["learners"]) == (4, 2, 3)
    assert [(each["id"], each["now_right"], each["now_wrong"]) for each in preview["questions"]] == [("d1", 3, 1)]
    assert await school.story(misled) == before

    assert await school.regrade(apply=True) == preview | {"applied": True}
    for student, retry in ((insistent, ("it is 2", True, True)), (misled, ("1", False, True))):
        story = await school.story(student)
        assert marks(story) == [("2", True, False), retry, ("4", True, False)]
        assert story["answers"][0]["original"] == {"correct": False, "graded_by": "key"}
        assert (story["status"], story["misconceptions"], story["overrides"]) == ("mastered", [], [])
        assert (await student.progress("doubles")).status == "mastered"
    assert marks(await school.story(lucky)) == [("3", False, False)]
    assert (await school.regrade(apply=True))["questions"] == []


async def test_a_regrade_can_be_undone_by_another(school):
    student = await school.learner("2", "1", "4")
    before = await student.progress("doubles")
    await school.regrade(apply=True)
    await school.regrade(apply=True, course=school.tutor.course)
    assert await student.progress("doubles") == before


async def test_a_teachers_override_stays(school):
    student = await school.learner("2")
    signed = {"course": school.fixed, "store": school.store, "by": "teacher-7", "why": "Copied"}
    await override(student.name, answer=1, correct=False, **signed)
    assert (await school.regrade(apply=True))["changed"] == 0
    assert (await school.story(student))["answers"][0]["graded_by"] == "teacher"


async def test_a_retry_that_is_still_awaited_no_longer_counts_as_helped(school):
    student = await school.learner("2")
    await school.regrade(apply=True)
    await Tutor(school.fixed, store=school.store, llm=False).submit(student.name, "two")
    assert [answer["helped"] for answer in (await school.story(student))["answers"]] == [False, False]


@pytest.mark.parametrize("stored_by", ["this release", "0.1.0"])
async def test_only_an_unchanged_question_is_marked_again_and_why_shows_it_as_asked(school, backend, stored_by):
    student = await school.learner("2")
    if stored_by == "0.1.0":
        sql(backend.database_url, "update studymate_answers set asked = null where user_id = %s", [student.name])
    reworded = doubling(school.fixed.id, "2", "Double")
    result = await school.regrade(course=reworded)
    assert (result["changed"], result["left"]["question_changed"]) == (0, 1)
    assert (await school.story(student, reworded))["answers"][0]["question"] == "Double 1"
    assert (await school.regrade())["changed"] == 1


async def test_pruned_words_cannot_be_marked_again(own_database):
    with connect(own_database) as store:
        school = School(store)
        await school.learner("2")
        await prune(0, apply=True, store=store)
        result = await school.regrade()
    assert (result["changed"], result["left"]["words_removed"]) == (0, 1)


async def test_regrading_needs_the_keys(school):
    with refused("NOT_FOUND", match="no saved course .* or pass its file"):
        await school.regrade(course=school.fixed.id)


async def test_the_report_warns_when_strong_learners_agree_on_another_answer(school, tmp_path):
    for first in ("2", "2", "I think it's 2", "2."):
        await (await school.learner(first, first)).answer("RRR")
    weak = await school.learner("7", "8")
    await weak.answer("WW")
    options = {"course": school.tutor.course, "store": school.store}
    suspect, *others = (await report(out=tmp_path / "report.html", **options))["questions"]
    assert (suspect["id"], suspect["share_right"], suspect["learners"]) == ("d1", 0, 5)
    assert suspect["unaccepted"][0] == {"answer": "2", "learners": 4}
    assert suspect["warning"] == "4 of 4 strong learners answered “2”. Check the key."
    assert [question["warning"] for question in others] == [None] * 3
    assert suspect["warning"] in (tmp_path / "report.html").read_text()
    await school.regrade(apply=True)
    assert not any(question["warning"] for question in (await report(**options))["questions"])


async def test_the_command_previews_until_told_yes(postgres_store, database_url, write):
    school = School(postgres_store)
    await school.learner("2")
    problem = {"id": "d1", "prompt": "Double 1", "answer": "2"}
    file = write(
        "fixed.json", json.dumps({"id": school.fixed.id, "topics": [{"id": "doubles", "problems": [problem]}]})
    )

    def run(*options):
        return studymate("regrade", "--course", file, "--keys", *options, env={"DATABASE_URL": database_url}).stdout

    assert "Would change 1 mark of 1 learner" in run()
    assert json.loads(run("--yes", "--json"))["changed"] == 1
    assert "No mark would change" in run()
