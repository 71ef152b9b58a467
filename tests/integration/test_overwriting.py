"""No command replaces a file unasked, except an earlier report or export of the same kind."""

import json
from pathlib import Path

import pytest

from backend import Course, record_answer
from backend.cli import main
from backend.reports import export_learner, report
from tests.support.helpers import refused, unique

# Each ends with the file that it writes.
COMMANDS = {
    "course": "course import bank.gift --out out.json",
    "template": "course template --out out.csv",
    "page": "report --course {course} --out out.html",
    "table": "report --course {course} --out out.csv",
    "export": "export {learner} --out out.json",
    "predictions": "evaluate log.csv --predictions out.csv",
    "png": "evaluate log.csv --plot out.png",
    "svg": "evaluate log.csv --plot out.svg",
    "pdf": "evaluate log.csv --plot out.pdf",
}
MAY_BE_EDITED = ("course", "template")


@pytest.fixture
async def names(postgres_store):
    learner, course = unique("ana"), unique("sums")
    whole = Course.from_dict({"id": course, "topics": [{"id": "adding", "explanation": "Count on."}]})
    await record_answer(learner, "adding", "q1", True, course=whole, store=postgres_store)
    return {"learner": learner, "course": course}


@pytest.fixture
def run(names, write, database_url, monkeypatch, capsys):
    monkeypatch.setenv("DATABASE_URL", database_url)
    write("bank.gift", "Is it?{T}")
    write("log.csv", "learner,topic,correct\nana,t,1\nana,t,0\nbo,t,0\nbo,t,1\n")

    def run_command(kind, *more):
        with pytest.raises(SystemExit) as ended:
            main([*COMMANDS[kind].format(**names).split(), *more])
        return ended.value.code, capsys.readouterr().err

    return run_command


def file_of(kind):
    return Path(COMMANDS[kind].split()[-1])


@pytest.mark.parametrize("kind", COMMANDS)
def test_somebodys_file_is_replaced_only_when_asked(run, kind):
    out, own_work = file_of(kind), b"learner,name\ns1,Ana\n"
    out.write_bytes(own_work)
    status, said = run(kind)
    assert (status, out.read_bytes()) == (1, own_work)
    assert "exists already" in said
    assert "pass --overwrite" in said
    assert run(kind, "--overwrite")[0] == 0
    assert out.read_bytes() != own_work
    assert run(kind)[0] == (1 if kind in MAY_BE_EDITED else 0)


@pytest.mark.parametrize(
    ("first", "second"),
    [("course", "export"), ("export", "course"), ("table", "predictions"), ("predictions", "table")],
)
def test_one_kind_does_not_replace_another(run, first, second):
    assert (run(first)[0], run(second)[0]) == (0, 1)


async def test_the_functions_ask_too(names, postgres_store, write):
    roster, course = write("7b.csv", "id,name"), write("course.json", '{"id": "studymate-learner"}')
    with refused(match="7b.csv exists already.*pass overwrite=True"):
        await report(course=names["course"], out=roster, store=postgres_store)
    with refused(match="course.json exists already"):
        await export_learner(names["learner"], out=course, store=postgres_store)
    await export_learner(names["learner"], out=course, overwrite=True, store=postgres_store)
    assert json.loads(course.read_text())["learner"] == names["learner"]


async def test_an_empty_file_such_as_a_temporary_one_is_filled(names, postgres_store, write):
    out = write("made.json", "")
    await export_learner(names["learner"], out=out, store=postgres_store)
    assert json.loads(out.read_text())["learner"] == names["learner"]
