"""`evaluate`, `import answers` and `fit`, on a simulated school."""

import csv
import json
import math
import random
from functools import partial

import pytest
from sklearn.metrics import log_loss, roc_auc_score

from backend import SessionMemory, Tutor, connect, decide_next_lesson, record_answer
from backend.analytics import importing
from backend.analytics.evaluation import PREDICTOR, Evaluation
from backend.analytics.fit import fit_course
from backend.analytics.log_file import read_log
from backend.courses.course import Course
from backend.courses.topics import Problem, Topic
from tests.support.helpers import refused, studymate, unique
from tests.support.servers import sql

HARDNESS = {"easy": -3, "fair": -0.9, "hard": 1.5, "other": 0, "miskeyed": 0, "filler": 0, "more": 0}


def school_rows(learners=120):
    dice = random.Random(1)
    for learner in range(learners):
        ability = dice.gauss(0, 1.5)
        for n, item in enumerate(dice.sample(list(HARDNESS), len(HARDNESS))):
            odds = -2 * ability if item == "miskeyed" else ability - HARDNESS[item]
            yield f"s{learner},sums,{int(dice.random() < 1 / (1 + math.exp(-odds)))},{item},{1_700_000_000 + 60 * n}"


@pytest.fixture
def log(write):
    def make(rows, name="log.csv"):
        return write(name, "learner,topic,correct,item,timestamp\n" + "\n".join(rows))

    return make


async def bring_in(path, course, store, uploaded=lambda rows: None):
    plan = await importing.plan_import(path, course, store)
    done = await importing.import_answers(plan, store, uploaded)
    read = plan.preview
    return {"rows": read.rows, "learners": read.learners, "added": done.added, "already_there": done.already_there}


def test_evaluate_needs_no_database_and_its_figures_are_right(log, tmp_path):
    rows = list(school_rows())
    random.Random(2).shuffle(rows)
    file, unreachable = log(rows), {"SUPABASE_URL": "half of a pair"}
    done = studymate(
        "evaluate", file, "--train", file, "--predictions", "p.csv", "--plot", "p.png", "--json", env=unreachable
    )
    summary, predicted = json.loads(done.stdout), list(csv.DictReader((tmp_path / "p.csv").open()))
    assert [",".join((r["learner"], r["topic"], r["correct"], r["item"])) for r in predicted] == [r[:-11] for r in rows]
    outcomes, chances = [int(r["correct"]) for r in predicted], [float(r["p"]) for r in predicted]
    assert summary["auc"] == pytest.approx(roc_auc_score(outcomes, chances))
    assert summary["log_loss"] == pytest.approx(log_loss(outcomes, chances))
    assert summary["auc"] > max(baseline["auc"] for baseline in summary["baselines"].values())
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    assert "three right in a row" in studymate("evaluate", log(rows[:1])).stdout


def test_a_prediction_uses_only_that_learners_earlier_answers(log):
    def chances(*rows):
        return Evaluation(read_log(log(rows))).chances[PREDICTOR]

    base = chances("a,t,1,q,10", "a,t,1,r,20", "a,t,1,s,30")
    changed = chances("a,t,0,s,30", "b,t,0,q,5", "a,t,0,r,20", "a,t,1,q,10")
    assert (changed[3], changed[2]) == (base[0], base[1])
    assert changed[0] < base[2]


async def test_an_import_is_harmless_to_repeat_and_decides_like_live_answers(store, log, learner):
    course, database = unique("course"), connect(store)
    rows = [f"{learner},Sums,1,q3,30", f"{learner},Sums,0,q1,10", f"{learner},Sums,1,q2,20"]
    decide = partial(decide_next_lesson, learner, "Sums", course=course, store=store, llm=False)
    assert await bring_in(log(rows), course, database) == {"rows": 3, "learners": 1, "added": 3, "already_there": 0}
    assert round((await decide()).understanding, 1) == 69.0
    assert (await bring_in(log(rows[::-1]), course, database))["added"] == 0
    assert (await bring_in(log([*rows, f"{learner},Sums,1,q4,40"]), course, database))["added"] == 1
    await record_answer(learner, "Sums", "q5", True, course=course, store=store)
    assert ((await decide()).action, (await decide()).evidence) == ("ADVANCE", 5)


async def test_identical_rows_without_times_are_separate_answers(postgres_store, write):
    course, header = unique("course"), "learner,topic,correct\n"
    for rows, added in [(2, 2), (2, 0), (3, 1)]:
        assert (await bring_in(write("l.csv", header + "a,t,1\n" * rows), course, postgres_store))["added"] == added
    assert (await decide_next_lesson("a", "t", course=course, store=postgres_store)).action == "ADVANCE"


async def test_with_no_course_file_the_log_says_that_a_topic_has_one_question(postgres_store, log):
    course = unique("course")
    await bring_in(log(["a,perro,1,perro,1", "a,perro,1,perro,2"]), course, postgres_store)
    await record_answer("a", "perro", "perro", True, course=course, store=postgres_store)
    assert (await decide_next_lesson("a", "perro", course=course, store=postgres_store)).action == "ADVANCE"


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (1, 2), (2, 1), (0, 2)])
async def test_an_answer_is_the_same_under_a_topics_id_or_title(postgres_store, log, order):
    course = Course(unique("course"), "", topics=(Topic("add", "Adding"),))
    ways = [("Adding", course.id), ("Adding", course), ("add", course)]
    first, second = (ways[n] for n in order)
    await bring_in(log([f"a,{first[0]},1,q,1"]), first[1], postgres_store)
    again = await bring_in(log([f"a,{second[0]},1,q,1"]), second[1], postgres_store)
    assert again["added"] == 0


def test_an_import_with_no_times_says_so_and_names_the_columns_it_left(database_url, write):
    file = write("log.csv", "student,skill,correct,Finished\na,t,1,2025-09-01")
    done = studymate("import", "answers", file, "--course", unique("course"), env={"DATABASE_URL": database_url})
    assert "no times" in done.stderr
    assert "Finished" in done.stderr


async def test_an_import_is_all_or_nothing(own_database, log, course, monkeypatch):
    def interrupt(rows):
        raise KeyboardInterrupt

    monkeypatch.setattr(importing, "_ROWS_PER_PIECE", 5)
    file = log(school_rows(4))
    with connect(own_database) as store:
        with pytest.raises(KeyboardInterrupt):
            await bring_in(file, "c", store, interrupt)
        with refused("CONSTRAINT_VIOLATION", "nothing was imported"):
            await bring_in(
                file, "c", store, lambda rows: sql(own_database, "delete from studymate_uploads where piece = 1")
            )
        with refused("NOT_FOUND", "line 2: .*no topic 'sums'"):
            await bring_in(file, course, store)
        for table in ("answers", "uploads", "enrolments"):
            assert sql(own_database, f"select 1 from studymate_{table}") == []
        await bring_in(file, "c", store)
    stored = sql(own_database, "select user_id, item from studymate_answers order by user_id, number")
    assert stored == [(row.learner, row.item) for row in read_log(file).rows]


async def test_fitting_is_adopted_once_picks_problems_and_leaves_understanding_alone(backend, log, learner):
    problems = tuple(Problem(name, f"The {name} one", ("1",)) for name in ("easy", "hard", "fair"))
    course = Course(unique("course"), "Sums", topics=(Topic("sums", "Sums", problems=problems),))
    decide = partial(decide_next_lesson, current_topic="sums", course=course, store=backend.store, llm=False)
    studymate("import", "answers", log(school_rows()), "--course", course.id, env=backend.settings)
    before = await decide("s1")
    for newcomer in (learner, f"early-{learner}"):
        SessionMemory(backend.store, f"course_{newcomer}").store_message("user", "hello")
    assert (await decide(f"early-{learner}")).content == "The easy one"
    fitted = json.loads(studymate("fit", "--course", course.id, "--json", env=backend.settings).stdout)
    assert (fitted["adopted"], fitted["version"], fitted["held_out"]) == (True, 1, 24)
    assert fitted["fitted"]["log_loss"] < fitted["current"]["log_loss"]
    assert [question["item"] for question in fitted["broken_questions"]] == ["miskeyed"]
    assert "Not adopted" in studymate("fit", "--course", course.id, env=backend.settings).stdout
    assert await decide("s1") == before
    assert (await decide(learner)).content == "The fair one"
    assert (await Tutor(course, store=backend.store).resume(learner)).problem.id == "fair"
    versions = "select user_id, weights_version from studymate_decisions where course_id = %s"
    assert dict(sql(backend.database_url, versions, [course.id])) == {"s1": 0, f"early-{learner}": 0, learner: 1}


async def test_too_few_learners_to_fit(postgres_store):
    with refused(match="5 learners or more"):
        await fit_course("unknown", postgres_store)
