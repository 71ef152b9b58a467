"""The package as users install it, far from the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import apps
from tests.support.programs import ROOT
from tests.support.workbooks import workbook

pytestmark = pytest.mark.packaging
UV = Path(sys.executable).with_name("uv")
ASK_FOR_PAGES = """
from starlette.testclient import TestClient
from studymate.integrations.http import create_app
client = TestClient(create_app())
print({client.get(path).status_code for path in ("/sign-in", "/static/report.css", "/static/learner.js")})
"""


def run(*command, cwd=None, **settings):
    settings = {**os.environ, "PYTHONPATH": "", **settings}
    done = subprocess.run(command, cwd=cwd, env=settings, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    return done.stdout + done.stderr if done.returncode == 0 else pytest.fail(done.stdout + done.stderr)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_runs_the_demo_and_writes_a_report(source, tmp_path, home):
    if source == "wheel":
        run(UV, "build", "--out-dir", "dist", ROOT)  # By way of the source archive.
    package = next(tmp_path.glob("dist/*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    run(UV, "venv", "--python", sys.executable, "elsewhere")
    run(UV, "pip", "install", "--python", "elsewhere", "-c", ROOT / "requirements.txt", package)
    marking = (
        "from studymate import check_answer as c; print(c({'prompt': '?', 'answer': '2 m'}, '200 centímetros', 'es'))"
    )
    assert "correct=True" in run(tmp_path / "elsewhere" / "bin" / "python", "-c", marking)
    studymate = tmp_path / "elsewhere" / "bin" / "studymate"
    shown = run(studymate, "demo", STUDYMATE_HOME=str(home))
    assert all(action in shown for action in ("ADVANCE", "REINFORCE", "SIMPLIFY"))
    run(studymate, "report", "--course", "fractions", "--out", "report.html", STUDYMATE_HOME=str(home))
    assert "<svg" in (tmp_path / "report.html").read_text()
    run(studymate, "course", "template", "--out", "questions.csv")
    assert "6 of 6 questions carried" in run(studymate, "course", "import", "questions.csv")
    (tmp_path / "bank.xlsx").write_bytes(workbook(Bank=[["question", "answer"], ["2 + 2?", 4]]))
    assert "1 of 1 question carried" in run(studymate, "course", "import", "bank.xlsx")
    listen = "from studymate.safety.concerns import find_concern; print(find_concern('mi papá me pega'))"
    assert run(studymate.with_name("python"), "-c", listen) == "harm_by_others\n"
    assert "studymate-memory[mcp]" in subprocess.run([studymate, "mcp"], capture_output=True, text=True).stderr
    assert "studymate-memory[web]" in subprocess.run([studymate, "serve"], capture_output=True, text=True).stderr
    if source == "wheel":
        run(UV, "pip", "install", "--python", "elsewhere", "-c", ROOT / "requirements.txt", f"{package}[web]")
        assert run(studymate.with_name("python"), "-c", ASK_FOR_PAGES, STUDYMATE_HOME=str(home)).startswith("{200}\n")
    check_beside_an_app(tmp_path / "elsewhere" / "bin", tmp_path, types=source == "wheel")


def check_beside_an_app(programs, folder, *, types):
    python = programs / "python"
    mypy = (sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "--cache-dir", folder / "cache")
    installed = "from importlib.metadata import files; print(*{file.parts[0] for file in files('studymate-memory')})"
    assert {name for name in run(python, "-c", installed).split() if name.isidentifier()} == {"studymate"}
    migrations = "from studymate.db.migrate import migration_files; print(len(migration_files()))"
    assert int(run(python, "-c", migrations)) == len(list(ROOT.glob("supabase/migrations/*.sql")))
    for with_init in (True, False):
        app = apps.make_app(folder / f"app-{with_init}", with_init=with_init)
        for program in apps.PROGRAMS:
            run(python, "-c", program, cwd=app)
        run(programs / "studymate", "--version", PYTHONPATH=str(app))
        if types:
            assert re.findall(r'type is "(?:builtins.)?(.*)"', run(*mypy, "-c", apps.TYPED, cwd=app)) == ["int", "str"]
