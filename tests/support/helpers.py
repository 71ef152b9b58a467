"""Small things that many tests share."""

import atexit
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache

import pytest

from backend import StudyMateError

from .programs import ROOT

DATA = ROOT / "tests" / "data"
REAL_DATA = ROOT.parent / "shared" / "data"


def unique(prefix):
    return f"{prefix}-{secrets.token_hex(5)}"


def real_data(name):
    """A file of the research data, which is not part of this repository."""
    path = REAL_DATA / name
    if not path.exists():
        pytest.skip(f"needs the data file {name}")
    return path


@contextmanager
def refused(code="VALIDATION_ERROR", match=None):
    with pytest.raises(StudyMateError, match=match) as caught:
        yield caught
    assert caught.value.code == code


@cache
def warm_python():
    """The command for warm.py's stand-in, which runs a file or `-m` a module. The first call starts its server."""
    folder = tempfile.mkdtemp(prefix="studymate-test-", dir="/tmp")  # A socket's path must be short.
    atexit.register(shutil.rmtree, folder)
    program, address = [sys.executable, "-P", ROOT / "tests" / "support" / "warm.py"], f"{folder}/python"
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [*program, str(listener.fileno())],
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": str(ROOT)},
        )
    atexit.register(server.stdin.close)
    return [sys.executable, "-S", *map(str, program[1:]), address]


def python(*arguments, check=True, stdin="", env=None, cwd=None, warm=False):
    done = subprocess.run(
        [*(warm_python() if warm else [sys.executable]), *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": str(ROOT), "COLUMNS": "120", **(env or {})},
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def studymate(*arguments, warm=True, **options):
    return python("-m", "backend.cli", *arguments, warm=warm, **options)
