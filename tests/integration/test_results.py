"""Importing tools' exports, and adopting a fit only on evidence."""

import json
import random

import pytest

from backend import decide_next_lesson
from backend.analytics.fit import fit_course
from backend.analytics.importing import import_answers, plan_import
from backend.analytics.log_file import ReadOptions, read_log
from backend.courses.course import Course
from backend.courses.topics import Topic
from backend.courses.uncharted import UnchartedCourse
from backend.learning.fitting import fit_predictor, samples
from backend.learning.learner import rebuild
from backend.learning.predictor import Predictor, features
from backend.learning.state import Answer
from backend.storage.uploads import Upload, UploadedAnswer
from tests.support.helpers import DATA, studymate, unique
from tests.support.servers import sql

FILES = DATA / "results"
# The keys that release 0.1.0 gave each file's answers, by learner.
RELEASED_KEYS = json.loads((DATA / "releases" / "0.1.0.import-keys.json").read_text())


async def added(path, course, store, **options):
    return (await import_answers(await plan_import(path, course, store, ReadOptions(**options)), store)).added


@pytest.mark.parametrize(
    ("name", "learner", "action", "understanding"),
    [
        ("log_score_out_of.csv", "ana", "SIMPLIFY", 18.5),
        ("log_order_id.csv", "u1", "REINFORCE", 41.7),
        ("export_datashop.tsv", "s1", "REINFORCE", 60),
    ],
)
async def test_decisions_follow_from_the_right_reading(postgres_store, name, learner, action, understanding):
    course = unique("course")
    await added(FILES / name, course, postgres_store)
    lesson = await decide_next_lesson(learner, "area", course=course, store=postgres_store, llm=False)
    assert (lesson.action, round(lesson.understanding, 1)) == (action, understanding)


@pytest.mark.parametrize("path", sorted(FILES.iterdir()), ids=lambda path: path.name)
async def test_the_same_file_adds_nothing_even_with_another_pass_mark_or_zone(postgres_store, path):
    course = unique("course")
    assert await added(path, course, postgres_store, topic="t")
    assert await added(path, course, postgres_store, topic="t", pass_mark=0.9, zone="Asia/Tokyo") == 0


@pytest.mark.parametrize("name", RELEASED_KEYS)
async def test_a_file_that_the_first_release_imported_adds_nothing(postgres_store, name):
    course, upload = UnchartedCourse(unique("course")), Upload(postgres_store)
    stored = {
        learner: [UploadedAnswer("t", None, True, None, key, False, None, False, False) for key in keys]
        for learner, keys in RELEASED_KEYS[name].items()
    }
    await upload.send(stored)
    await upload.publish(course, sum(map(len, stored.values())))
    assert await added(FILES / name, course, postgres_store) == 0


async def test_a_topic_in_other_case_is_the_courses_own(postgres_store):
    course = Course(unique("course"), "C", topics=(Topic("area", "Areas"),))
    assert (await plan_import(FILES / "log_topic_case.csv", course, postgres_store)).preview.topics == 1


def test_a_dry_run_shows_the_reading_and_stores_nothing(database_url):
    course, settings = unique("course"), {"DATABASE_URL": database_url}
    command = ("import", "answers", FILES / "export_moodle.csv", "--course", course, "--topic", "area")
    shown = studymate(*command, "--dry-run", env=settings).stdout
    for part in ("Moodle grades report", "learner = Email address", "unfinished attempts: 1", "nothing was stored"):
        assert part in shown
    assert sql(database_url, "select 1 from studymate_enrolments where course_id = %s", [course]) == []
    done = json.loads(studymate(*command, "--json", env=settings).stdout)
    assert [done[key] for key in ("rows", "learners", "added", "already_there", "skipped")] == [2, 1, 2, 0, 2]


async def test_retries_are_stored_as_helped_and_call_for_simplifying(postgres_store, database_url):
    course = unique("course")
    await added(FILES / "log_retries.tsv", course, postgres_store)
    stored = sql(
        database_url, "select correct, helped from studymate_answers where course_id = %s order by number", [course]
    )
    assert stored == [(False, False), (True, True)] * 3
    assert (await decide_next_lesson("s1", "area", course=course, store=postgres_store, llm=False)).action == "SIMPLIFY"


def quiz(write, learners, chance):
    """Eight questions each; `chance` takes the learner's number and the question's."""
    dice = random.Random(3)
    rows = [f"s{s},sums,q{q},{dice.random() < chance(s, q):d}" for s in range(learners) for q in range(8)]
    return write("quiz.csv", "learner,topic,item,correct\n" + "\n".join(rows))


def getting_easier(_, question):
    return 0.2 + 0.09 * question


@pytest.mark.parametrize(
    ("learners", "chance", "adopted", "why"),
    [
        (27, getting_easier, False, "too few"),
        (150, getting_easier, True, "more than luck"),
        (55, lambda learner, _: 0.1 + 0.08 * (learner % 11), False, "luck|no lower"),
    ],
)
async def test_weights_are_adopted_only_on_evidence(postgres_store, write, learners, chance, adopted, why):
    course = unique("course")
    await added(quiz(write, learners, chance), course, postgres_store)
    outcome = await fit_course(course, postgres_store)
    assert (outcome["adopted"], outcome["version"]) == (adopted, int(adopted))
    assert any(words in outcome["why"] for words in why.split("|"))


def chance_after(predictor, *outcomes):
    learner = rebuild([Answer("new", f"q{n}", correct, 0) for n, correct in enumerate(outcomes)])
    return predictor.chance(features(learner.overall, learner.topics["new"], None, 0), "new", None)


def test_one_class_does_not_make_four_wrong_answers_look_hopeful(write):
    fitted = fit_predictor(samples(read_log(quiz(write, 22, getting_easier)).answers()))
    assert chance_after(Predictor(), *[False] * 4) < chance_after(fitted, *[False] * 4) < 0.45


def test_a_right_answer_never_lowers_the_chance(write):
    alternating = quiz(write, 200, lambda learner, question: (learner + question) % 2)
    fitted = fit_predictor(samples(read_log(alternating).answers()))
    assert chance_after(fitted, True) >= chance_after(fitted, False)
