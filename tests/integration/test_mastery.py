"""The `mastery` setting, and ways of getting through a topic that must not count as mastering it."""

import json
from dataclasses import replace
from functools import partial

import pytest

from backend import Course, Tutor, decide_next_lesson, record_answer
from backend.courses.mastery import Mastery
from backend.courses.topics import Problem, Topic
from backend.db.connect import as_store
from backend.learning.predictor import DEFAULT_WEIGHTS, Predictor
from backend.reports import override, report, why
from backend.storage.predictors import adopt_predictor
from tests.support.helpers import refused, studymate, unique
from tests.support.learners import Clock, Student, retype_what_is_shown, skip_all_but_every_fifth

SETTINGS = [None, Mastery(questions=1), Mastery(questions=4), Mastery(chance=0.5), Mastery(chance=0.8)]


def doubling(mastery=None, size=12):
    problems = tuple(
        Problem(f"d{n}", f"Double {n}", (str(2 * n),), hints=("Add it to itself.", f"That makes {2 * n}."))
        for n in range(50, 50 + size)
    )
    return Course(
        unique("course"), "Doubling", topics=(Topic("doubles", "Doubles", problems=problems),), mastery=mastery
    )


@pytest.fixture
def study(postgres_store, learner):
    return lambda course, **options: Student(Tutor(course, store=postgres_store, llm=False, **options), learner)


async def rights_until_advance(student):
    for count in range(1, 30):
        [turn] = await student.answer("R")
        assert not turn.stuck
        if turn.lesson.action == "ADVANCE":
            return count


@pytest.mark.parametrize(
    ("mastery", "size", "needed"),
    [
        (None, 12, 2),
        (Mastery(questions=4), 12, 4),
        (Mastery(questions=4), 3, 3),
        (Mastery(questions=12), 12, 12),
        (Mastery(chance=0.5), 12, 2),
        (Mastery(chance=0.8), 12, 4),
        (Mastery(chance=0.999), 12, 10),
    ],
)
async def test_how_many_right_answers_each_setting_takes(study, mastery, size, needed):
    assert await rights_until_advance(study(doubling(mastery, size))) == needed


async def test_a_topics_setting_comes_before_the_courses_and_the_reason_says_what_is_missing(study, write):
    problems = ", ".join(f"{{id: p{n}, prompt: Double {n}, answer: {2 * n}}}" for n in range(9))
    topic = f"{{id: t, mastery: {{questions: 5}}, problems: [{problems}]}}"
    text = f"id: {unique('c')}\nmastery: {{chance: 80%}}\ntopics: [{topic}]"
    course = Course.load(write("course.yaml", text))
    assert (course.mastery, course.mastery_by_topic) == (Mastery(chance=0.8), {"t": Mastery(questions=5)})
    turns = await study(course).answer("RRR")
    assert "3 of the 5 different questions" in turns[-1].lesson.reason


@pytest.mark.parametrize(
    "setting",
    [
        "4",
        "{questions: 0}",
        "{questions: 2.5}",
        "{chance: 80}",
        "{chance: nan}",
        "{chance: 0.8, questions: 3}",
        "{streak: 3}",
    ],
)
def test_a_bad_setting_is_refused_with_its_line(write, setting):
    with refused(match="line 2: the course: mastery"):
        Course.load(write("course.yaml", f"id: c\nmastery: {setting}\ntopics: [{{id: t}}]"))


async def test_a_stricter_setting_takes_no_mastery_away(study, postgres_store, learner):
    course = doubling()
    await study(course).answer("RR")
    stricter = replace(course, mastery=Mastery(questions=6))
    options = {"course": stricter, "store": postgres_store}
    await override(learner, answer=1, correct=True, by="teacher-7", why="To rebuild the state", **options)
    assert (await study(stricter).progress("doubles")).status == "mastered"
    assert (await report(**options))["learners"][0]["topics"]["doubles"]["status"] == "mastered"


async def test_a_chance_is_judged_by_the_weights_of_its_day(store, learner):
    course = doubling(Mastery(chance=0.8))
    options = {"course": course, "store": store}

    async def adopt(version, difficulty):
        fitted = Predictor(version, DEFAULT_WEIGHTS, {"doubles": {"topic": difficulty, "questions": {}}})
        await adopt_predictor(as_store(store), course.id, fitted)

    await adopt(1, -2.0)
    for item in ("d50", "d51"):
        await record_answer(learner, "doubles", item, True, **options)
    await adopt(2, 2.0)
    for item in ("d50", "d51"):
        await record_answer(f"later-{learner}", "doubles", item, True, course=course.id, store=store)
    await override(learner, answer=1, correct=True, by="teacher-7", why="To rebuild the state", **options)
    decide = partial(decide_next_lesson, current_topic="doubles", llm=False, **options)
    assert (await decide(learner)).action == (await why(learner, **options))["topics"][0]["action"] == "ADVANCE"
    assert "short of the 80% needed" in (await decide(f"later-{learner}")).reason


async def test_imported_answers_and_evaluate_take_the_setting(backend, write):
    course_id = unique("course")
    file = write("course.yaml", f"id: {course_id}\nmastery: {{questions: 3}}\ntopics: [{{id: t}}]")
    rows = [f"{name},t,q{n},1" for name, count in (("two", 2), ("five", 5)) for n in range(count)]
    log = write("log.csv", "\n".join(["learner,topic,item,correct", *rows]))
    studymate("import", "answers", log, "--course", file, env=backend.settings)
    learners = (await report(course=course_id, store=backend.store))["learners"]
    assert {each["id"]: each["topics"]["t"]["status"] for each in learners} == {"two": "learning", "five": "mastered"}
    for setting in ("questions=3", "{questions: 3}"):
        summary = json.loads(studymate("evaluate", log, "--mastery", setting, "--json").stdout)
        assert summary["rules"]["ADVANCE"]["questions"] == 3


@pytest.mark.parametrize("mastery", SETTINGS, ids=repr)
@pytest.mark.parametrize(
    "shortcut", [retype_what_is_shown, partial(retype_what_is_shown, asks=True), skip_all_but_every_fifth]
)
async def test_shortcuts_master_nothing(study, shortcut, mastery):
    student = study(doubling(mastery))
    turns = await shortcut(student, 60)
    assert any(turn.correct for turn in turns)
    assert (await student.progress("doubles")).status != "mastered"


async def test_an_answer_that_was_shown_counts_again_the_next_day(study):
    clock = Clock()
    student = study(doubling(), clock=clock)
    await retype_what_is_shown(student, 40, asks=True)
    clock.advance(days=1)
    assert (await student.answer("RR"))[-1].complete


async def test_one_skip_costs_nothing_and_more_ask_for_more_right_answers(study):
    for skips, needed in ((1, 2), (3, 4), (8, 5)):
        student = study(doubling())
        await student.resume()
        for _ in range(skips):
            await student.say("skip")
        assert await rights_until_advance(student) == needed


@pytest.mark.parametrize("plea", ["hint", "skip", "idk"])
async def test_a_learner_who_only_asks_for_help_becomes_stuck(study, postgres_store, plea, tmp_path):
    student = study(doubling())
    await student.resume()
    turns = [await student.say(plea) for _ in range(11)]
    assert [turn.stuck for turn in turns] == [False] * 9 + [True] * 2
    assert "asking your teacher" in turns[9].reply
    picture = await report(course=student.tutor.course, store=postgres_store, out=tmp_path / "report.html")
    assert [(each["status"], each["pleas"]) for each in picture["needs_help"]] == [("stuck", 11)]
    assert "Asked for help or skipped 11 times" in (tmp_path / "report.html").read_text()


async def test_a_reading_topic_is_passed_only_by_saying_so(study):
    student = study(Course(unique("course"), "Reading", topics=(Topic("a", "A", explanation="Read me."),)))
    await student.resume()
    assert not (await student.say("asdf")).complete
    assert (await student.progress("a")).status == "new"
    assert (await student.say("next")).complete
    assert (await student.progress("a")).status == "read"
