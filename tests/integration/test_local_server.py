"""The private local PostgreSQL."""

import json
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from backend import SessionMemory, connect
from backend.db import _binaries
from backend.db.local import LocalServer
from tests.support.helpers import ROOT, python, refused, studymate
from tests.support.servers import kill_postgres, sql

WRITE = "from backend import SessionMemory, connect; SessionMemory(connect('local'), 's').store_message('user', 'É')"


def test_two_processes_set_it_up_at_once_privately_and_durably(home, configure):
    configure(STUDYMATE_HOME=home)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda _: python("-c", WRITE), range(2)))
    assert len(SessionMemory(None, "s").search("é")) == 2
    settings = (
        "select current_setting('fsync'), current_setting('synchronous_commit'), current_setting('listen_addresses')"
    )
    assert sql(LocalServer(home).url, settings) == [("on", "on", "")]
    for folder in (home.parent, home, LocalServer(home).socket_folder):
        assert folder.stat().st_mode & 0o077 == 0


def test_it_comes_back_after_kill_9(home, configure):
    configure(STUDYMATE_HOME=home)
    with connect() as store:
        memory = SessionMemory(store, "s")
        memory.store_message("user", "before")
        kill_postgres(home / "data")
        memory.store_message("user", "same process")
    kill_postgres(home / "data")
    python("-c", WRITE)
    assert [m.content for m in SessionMemory(None, "s").messages()] == ["before", "same process", "É"]


def test_a_socket_that_was_cleaned_away_is_named_with_its_cure(home):
    server = LocalServer(home)
    server.start()
    shutil.rmtree(server.socket_folder)
    with refused("DATABASE_ERROR", "studymate db stop"):
        server.start()
    assert server.stop()
    assert sql(server.start(), "select 1") == [(1,)]


def test_start_status_and_stop(home):
    def db(command):
        return json.loads(studymate("db", command, "--json", env={"STUDYMATE_HOME": str(home)}).stdout)["running"]

    commands = ("status", "stop", "start", "start", "status", "stop", "status")
    assert [db(command) for command in commands] == [False, False, True, True, True, False, False]


def test_with_no_binaries_it_installs_them_and_keeps_to_that_major_version(home, monkeypatch):
    with monkeypatch.context() as bare_machine:
        bare_machine.setattr(_binaries, "_USUAL_PLACES", ())
        bare_machine.setattr(shutil, "which", lambda name: None)
        LocalServer(home).start()
    assert LocalServer(home).stop()
    assert sql(LocalServer(home).start(), "show server_version")[0][0].startswith("17.")


@pytest.mark.slow
def test_it_works_for_an_ordinary_user():
    account = _binaries.server_account()
    become = f"os.setgroups([]); os.setgid({account[1]}); os.setuid({account[0]})" if account else ""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if account:
            os.chown(folder, *account)
        # The checkout may be out of that user's reach, so the package runs from a copy.
        shutil.copytree(ROOT / "backend", Path(folder, "backend"))
        shutil.copytree(ROOT / "supabase" / "migrations", Path(folder, "backend", "db", "migrations"))
        # So may root's Python, so the libraries are loaded before the switch.
        script = f"""
import os, encodings.idna, backend.db._postgres, backend.db.local as local, pathlib
import pytest

from backend import SessionMemory, connect
os.environ["PATH"] = {str(_binaries.find_binaries(None))!r}
{become}
with connect("local") as store:
    print(os.geteuid() != 0, SessionMemory(store, "s").store_message("user", "x").position)
local.LocalServer(pathlib.Path(os.environ["STUDYMATE_HOME"])).stop()
"""
        assert python("-c", script, env={"STUDYMATE_HOME": f"{folder}/home"}, cwd=folder).stdout == "True 1\n"


def test_a_home_that_cannot_be_used_is_named(write, configure):
    configure(STUDYMATE_HOME=Path(write("a file", ""), "home"))
    with refused("DATABASE_ERROR", "STUDYMATE_HOME"):
        connect()
