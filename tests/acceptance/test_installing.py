"""The package beside an app's own code. test_packaging.py does the same with a built wheel."""

import shutil
from importlib.metadata import version

import pytest

from backend import AsyncSessionMemory, SessionMemory
from tests.support import apps
from tests.support.helpers import python, studymate
from tests.support.programs import ROOT, require_or_skip

EVERY_MODULE = """
import importlib, pathlib, sys
first, second = map(importlib.import_module, sys.argv[1:3])
assert first.__all__ == second.__all__
assert all(getattr(first, name) is getattr(second, name) for name in first.__all__)
for file in pathlib.Path(sys.argv[3]).rglob("*.py"):
    path = ".".join(file.relative_to(sys.argv[3]).with_suffix("").parts).removesuffix(".__init__")
    if not path.endswith(("__init__", "__main__", "_checkout")):
        module = importlib.import_module(f"{second.__name__}.{path}")
        assert module is importlib.import_module(f"{first.__name__}.{path}")
        assert module.__name__ == module.__spec__.name == f"{first.__name__}.{path}"
        print(path)
"""
OWN_MESSAGE = """
from sqlmodel import Field, Relationship, Session, SQLModel, create_engine
{first}
class Thread(SQLModel, table=True):
    id: int | None = Field(default=None, primary_key=True)
    messages: list["Message"] = Relationship()

class Message(SQLModel, table=True):
    id: int | None = Field(default=None, primary_key=True)
    thread_id: int | None = Field(default=None, foreign_key="thread.id")
{last}
SQLModel.metadata.create_all(engine := create_engine("sqlite://"))
with Session(engine) as session:
    session.add(Thread(messages=[Message()]))
    print(len(session.get(Thread, 1).messages), sorted(SQLModel.metadata.tables))
"""


@pytest.mark.parametrize("names", [("backend", "studymate"), ("studymate", "backend")], ids=" then ".join)
def test_both_names_give_the_same_objects(names):
    assert "shared.memory" in python("-c", EVERY_MODULE, *names, ROOT / "backend").stdout.split()


def test_an_app_keeps_its_own_backend(tmp_path):
    apps.make_app(tmp_path)
    for program in apps.PROGRAMS:
        python("-c", program)


def test_an_app_can_take_the_folder_in_under_a_name_of_its_own(tmp_path):
    shutil.copytree(ROOT / "backend", tmp_path / "app" / "memory")
    script = "import backend; from app.memory import StudyMateError as error; print(error.__module__)"
    assert python("-c", script).stdout == "app.memory.errors\n"


def test_a_module_that_neither_has_is_missing_under_the_name_asked_for():
    failed = python("-c", "import studymate, backend.nothing", check=False)
    assert "No module named 'backend.nothing'" in failed.stderr


def test_the_version():
    assert studymate("--version").stdout == f"studymate {version('studymate-memory')}\n"


@pytest.mark.parametrize("kind", [SessionMemory, AsyncSessionMemory])
def test_a_memory_keeps_the_client_that_it_was_given(store, kind):
    assert kind(store, "session").supabase is store


@pytest.mark.parametrize("when", ["first", "last"])
def test_an_app_keeps_its_own_sqlmodel_message(when):
    imports = {"first": "", "last": "", when: "import backend.agents.context_memory_agent"}
    assert python("-c", OWN_MESSAGE.format(**imports)).stdout == "1 ['message', 'thread']\n"


def test_a_program_that_needs_root_to_install_is_skipped_by_name_but_never_in_ci(monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    with pytest.raises(pytest.skip.Exception, match="PgBouncer"):
        require_or_skip("PgBouncer", None)
    monkeypatch.setenv("CI", "true")
    with pytest.raises(AssertionError, match="PgBouncer"):
        require_or_skip("PgBouncer", None)
