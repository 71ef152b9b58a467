"""The `studymate` command, as a person or a script runs it."""

import json
from functools import partial
from textwrap import indent

import pytest

from backend import SessionMemory, connect
from tests.support.helpers import DATA, python, studymate
from tests.support.markdown import CODE, LESSON
from tests.support.model_server import Fault
from tests.support.programs import ROOT

COURSE = DATA / "course.yaml"


@pytest.fixture
def run(backend):
    return partial(studymate, env=backend.settings)


def test_the_demo_needs_no_settings_and_reaches_all_three_branches(home):
    settings = {"XDG_DATA_HOME": str(home.parent), "STUDYMATE_HOME": str(home)}
    shown = studymate("demo", env=settings, warm=False).stdout
    for action in ("REINFORCE", "SIMPLIFY", "ADVANCE"):
        assert f"\n{action} Understanding is" in shown
    for remembered in ("Back after 21 days away", 'mastered "Equivalent fractions"', "Flapjacks"):
        assert remembered in shown
    for suggestion in shown.splitlines()[-2:]:
        assert studymate(*suggestion.partition("studymate ")[2].split(), env=settings).stdout


def test_recall_and_index(run, store, learner):
    SessionMemory(store, f"course_{learner}").store_message("user", "My dog is \x1b[31mBiscuit")
    assert "My dog is \\x1b[31mBiscuit" in run("recall", learner, "dogs").stdout
    assert "Nothing" in run("recall", learner, "volcanoes").stdout
    assert [each["position"] for each in json.loads(run("recall", learner, "dog", "--json").stdout)] == [1]
    assert f"{learner}: indexed 1 message" in run("index", learner).stdout


def test_index_takes_every_learner_by_default(own_database):
    with connect(own_database) as store:
        for session in ("course_ana", "course_ben", "ownerless"):
            SessionMemory(store, session).store_turn("q", "a")
    for messages in (4, 0):
        done = json.loads(studymate("index", "--json", env={"DATABASE_URL": own_database}).stdout)
        assert done == {"learners": 2, "messages": messages, "embedded": 0}


def test_the_terminal_draws_markdown_and_takes_several_lines(run, learner, tmp_path):
    problem = {"id": "p", "prompt": "Is **this** $x^2$?", "answer": "yes"}
    topic = {"id": "t", "title": "Decorators", "explanation": LESSON, "problems": [problem]}
    course = tmp_path / "python.json"
    course.write_text(json.dumps({"id": "python", "title": "Python", "topics": [topic]}))
    answer = '  def f():\n      """\n\n      *a*\n      """'
    shown = run("tutor", course, "--learner", learner, stdin=f'"""\n{answer}\n"""\nhint\n"""\na\n b').stdout
    assert indent(CODE, "    ") in shown
    assert "...>       *a*" in shown
    history = json.loads(run("history", learner, "--json").stdout)
    assert [each["content"] for each in history if each["role"] == "user"] == [answer, "hint", "a\n b"]
    for output in (shown, run("decide", learner, "--course", course).stdout):
        assert "Is this x²?" in output


def test_a_learners_path_through_the_commands(run, learner):
    def result(*arguments):
        return json.loads(run(*arguments, "--json").stdout)

    first = run("tutor", COURSE, "--learner", learner, stdin="hint\n\n5\n/progress\n20\n").stdout
    for said in ("What comes after 4?", "Hint 1 of 2", "That's right.", "learning", "Not quite.", "0 of 3 topics"):
        assert said in first
    resumed = run("tutor", COURSE, "--learner", learner, "--json", stdin="30\n").stdout
    assert [json.loads(line)["correct"] for line in resumed.splitlines()] == [None, True]
    assert [m["content"] for m in result("history", learner) if m["role"] == "user"] == ["hint", "5", "20", "30"]
    assert result("decide", learner, "Counting", "--course", COURSE)["understanding"] == pytest.approx(55.6, abs=0.05)
    changed = result(
        "override", learner, "--course", COURSE, "--answer", "2", "--right", "--by", "t-1", "--why", "slip"
    )
    assert changed["status"] == "mastered"
    explained = " ".join(run("why", learner, "--course", COURSE).stdout.split())
    for said in (
        "teacher (key said wrong)",
        "t-1 graded answer 2 right: slip",
        "REINFORCE on answers 1–3",
        "would lead to",
    ):
        assert said in explained
    exported = result("export", learner, "--out", "learner.json")
    assert "add --yes" in run("erase", learner, check=False).stderr
    assert result("erase", learner, "--yes") == exported
    assert result("import", "learner", "learner.json")["chat_history"] == exported["chat_history"]
    assert "Nothing was changed" in run("prune", "--older-than", "0").stdout


def test_stored_text_cannot_drive_the_terminal(postgres_store, database_url, learner):
    SessionMemory(postgres_store, learner).store_message("user", "[red]x[/] :smile: \x1b]0;title\x07 \x9b2J \u202e")
    shown = studymate("history", learner, env={"DATABASE_URL": database_url, "FORCE_COLOR": "1"}).stdout
    assert r"[red]x[/] :smile: \x1b]0;title\x07 \x9b2J \u202e" in shown


def test_doctor_says_what_is_in_use_and_what_to_type(empty_database, model):
    settings = {"DATABASE_URL": empty_database.replace("postgres@", "postgres:hunter2@"), **model.settings("gemini")}
    sick = studymate("doctor", env=settings, check=False)
    assert (sick.returncode, "Run `studymate db migrate`" in sick.stdout) == (1, True)
    studymate("db", "migrate", env=settings)
    well = studymate("doctor", "--json", env=settings).stdout
    found = {check["name"]: check["found"] for check in json.loads(well)["checks"]}
    assert found["store"].startswith("PostgreSQL at 127.0.0.1")
    assert "gemini" in found["selector model"]
    for secret in ("hunter2", "test-secret"):
        assert secret not in sick.stdout + well


@pytest.mark.parametrize("vendor", ["openai", "gemini"])
def test_doctor_asks_each_model_and_warns_of_geminis_age_limit(database_url, model, vendor):
    settings = {"DATABASE_URL": database_url, **model.settings(vendor)}
    model.script = '{"ready": true}'
    well = json.loads(studymate("doctor", "--json", env=settings).stdout)
    assert {check["name"]: check["found"] for check in well["checks"]}[vendor].endswith(" answers")
    model.script = Fault(404)
    sick = studymate("doctor", "--json", env=settings, check=False)
    assert (sick.returncode, len(model.seen)) == (1, 2)
    assert "HTTP 404" in sick.stdout
    assert f"{vendor.upper()}_MODEL" in sick.stdout
    assert ("under 18" in sick.stdout) == (vendor == "gemini")


def test_errors_are_one_line_or_json(write):
    broken = write("broken.yaml", "id: c\ntopics:\n- {id: a, requires: [b]}")
    done = studymate("course", "check", broken, "--json", check=False)
    assert done.returncode == 1
    assert json.loads(done.stdout)["error"]["details"] == {"line": 3, "path": "topics[0].requires"}
    assert done.stderr.count("\n") == 1
    assert "No gaps" in studymate("course", "check", ROOT / "examples" / "fractions.yaml").stdout


def test_the_fastapi_example(database_url, learner):
    script = f"""
from fastapi.testclient import TestClient
from examples.fastapi_app import app
def post(**said):
    return TestClient(app).post("/tutor", json=said, headers={{"X-User-Id": "{learner}"}})
assert post().json()["problem"]["id"] == "count-1"
assert post(text="5", key="k").json() == post(text="5", key="k").json()
print(post(text="19").json()["correct"], post(text="6", key="k").status_code)
"""
    assert (
        python("-c", script, env={"DATABASE_URL": database_url, "STUDYMATE_COURSE": str(COURSE)}).stdout == "True 409\n"
    )
