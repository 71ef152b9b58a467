"""Release 0.1.0's database, and its own code at work on one."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from .helpers import DATA
from .programs import ROOT
from .servers import sql

FIRST_RELEASE = "13fc9bb"
_FILL = """
    set studymate.numbered = on;
    insert into chat_sessions (id, last_position) select 'old-' || n, 100 from generate_series(0, {rows} / 100) n;
    insert into chat_history (session_id, position, role, content)
    select 'old-' || n / 100, n % 100 + 1, 'user', repeat('An ordinary message. ', 10)
    from generate_series(1, {rows}) n;
"""
# It works from "ready" until its input closes, and then for twenty turns more.
_WORKER = """
import json, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import backend
assert not hasattr(backend, "__version__"), backend.__file__
store, told, errors, waits = backend.connect(sys.argv[1]), threading.Event(), [], []

def converse(name):
    memory, turns_left = backend.SessionMemory(store, f"rolling-{name}", user_id=name), 20
    while turns_left:
        turns_left -= told.is_set()
        started = time.monotonic()
        try:
            stored = memory.store_turn("q", str(started))
            assert memory.messages(2) == stored and memory.retrieve_history(1)[0]["content"] == str(started)
        except Exception as error:
            errors.append(repr(error))
        waits.append(time.monotonic() - started)

with ThreadPoolExecutor(3) as threads:
    threads.map(converse, "abc")
    while len(waits) < 30:
        time.sleep(0.01)
    print("ready", flush=True)
    sys.stdin.read()
    told.set()
print(json.dumps({"errors": errors, "turns": len(waits), "longest": max(waits)}))
"""


def first_release(url, rows):
    """The cluster must have the API's roles already."""
    sql(url, (DATA / "releases" / "0.1.0.dump").read_bytes())
    sql(url, _FILL.format(rows=rows))


@contextmanager
def released_worker(url, folder):
    """Yields a dict, which at the end holds its errors, how many turns it stored, and the longest that one took."""
    archive = subprocess.run(["git", "archive", FIRST_RELEASE, "backend"], cwd=ROOT, capture_output=True)
    assert archive.returncode == 0, f"needs the commit {FIRST_RELEASE}: run `git fetch --unshallow`"
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    settings = {**os.environ, "PYTHONPATH": str(folder)}
    with subprocess.Popen([sys.executable, "-c", _WORKER, url], cwd=folder, env=settings, **pipes) as worker:
        assert worker.stdout.readline() == "ready\n"
        outcome = {}
        yield outcome
        outcome |= json.loads(worker.communicate()[0])
