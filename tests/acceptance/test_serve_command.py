"""`studymate serve`, in a process of its own."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from typing import get_args

import httpx
import pytest

from backend.db.local import LocalServer
from backend.reports.attention import Reason
from tests.support.helpers import DATA, studymate
from tests.support.model_server import answering_a_question
from tests.support.programs import ROOT
from tests.support.servers import free_port, is_listening, sql, wait_until
from tests.support.web import JWT_SECRET, token_for


@contextmanager
def served(*arguments, **settings):
    """Yields what it printed up to its address, and that address. It must stop cleanly, having logged nothing."""
    command = [sys.executable, "-m", "backend.cli", "serve", "--port", str(free_port()), *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "COLUMNS": "40", **settings}
    with subprocess.Popen(
        command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            printed = ""
            while "http://" not in printed:
                line = process.stdout.readline()
                assert line, process.stderr.read()
                printed += line
            yield printed, re.search(r"http://\S+", printed)[0]
        finally:
            process.terminate()
        assert (process.wait(30), process.stderr.read()) == (0, "")
        assert "HTTP/1.1" not in process.stdout.read()


def test_the_demo_needs_nothing_and_touches_no_real_records(home, own_database, model):
    settings = {"DATABASE_URL": own_database, "SUPABASE_JWT_SECRET": JWT_SECRET, **model.settings("openai")}
    with served("--demo", STUDYMATE_HOME=str(home), **settings) as (printed, link):
        assert "simulated" in printed
        browser = httpx.Client(base_url=link.partition("/enter")[0], follow_redirects=True, timeout=60)
        assert browser.get("/v1/courses").status_code == 401
        assert "simulated" in browser.get(link).text
        today = browser.get("/v1/courses/fractions/today").json()
        assert today["learners"] == 30
        assert {need["reason"] for need in today["needs"]} == set(get_args(Reason)) - {"review"}
        assert "Check the key" in browser.get("/v1/courses/fractions/questions").json()[0]["warning"]
        assert "<mfrac>" in browser.get("/learn/fractions").text
    assert model.seen == []
    assert sql(own_database, "select count(*) from chat_history") == [(0,)]
    assert sql(LocalServer(home).url, "select datname from pg_database where datname like 'demo%'") == []


def test_with_tokens_it_prints_no_link_and_migrates(empty_database):
    settings = {"DATABASE_URL": empty_database, "SUPABASE_JWT_SECRET": JWT_SECRET}
    with served("--course", DATA / "course.yaml", **settings) as (_, address):
        assert re.fullmatch(r"http://127.0.0.1:\d+", address)
        headers = {"Authorization": f"Bearer {token_for('ana')}"}
        assert httpx.post(f"{address}/v1/courses/sums/resume", headers=headers, timeout=60).json()["problem"]


def test_it_finishes_a_turn_when_told_to_stop_though_the_learner_has_gone(database_url, model, learner, write):
    go_on = threading.Event()
    model.script = answering_a_question(go_on, 0.5, "We have ten fingers.")
    write(".env", "FORWARDED_ALLOW_IPS=192.0.2.1")
    settings = {"DATABASE_URL": database_url, "SUPABASE_JWT_SECRET": JWT_SECRET, **model.settings("openai")}

    def reply_once_it_has_stopped_listening(port):
        wait_until(lambda: not is_listening(port))
        go_on.set()

    with (
        served("--course", DATA / "course.yaml", **settings) as (_, address),
        httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token_for(learner)}"}, timeout=60) as client,
    ):
        session_id = client.post("/v1/courses/sums/resume").json()["session_id"]
        # The file names another proxy, so this machine's forwarded headers are no longer believed.
        assert client.get("/health/", headers={"X-Forwarded-Proto": "https"}).headers["location"].startswith("http:")
        sent = {"json": {"text": "why count in tens?"}, "headers": {"Accept": "text/event-stream"}}
        with client.stream("POST", "/v1/courses/sums/turns", **sent) as reply:
            assert reply.status_code == 200
        threading.Thread(target=reply_once_it_has_stopped_listening, args=(client.base_url.port,)).start()
    latest = "select content from chat_history where session_id = %s order by position desc limit 1"
    assert sql(database_url, latest, [session_id])[0][0].startswith("We have ten fingers.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "127.0.0.2"], "needs Supabase access tokens"),
        (["--demo", "--host", "127.0.0.2"], "this machine only"),
        (["--demo", "--auth"], "needs no account"),
        (["--allow-origin", "example.com"], "must start https://"),
        ([], "Address already in use"),
    ],
)
def test_it_says_why_it_cannot_start(database_url, arguments, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = free_port() if arguments else taken.getsockname()[1]
        done = studymate("serve", "--port", port, *arguments, env={"DATABASE_URL": database_url}, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in " ".join(done.stderr.split())
