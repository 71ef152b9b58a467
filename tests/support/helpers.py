"""Small things that many tests share."""

import os
import secrets
import subprocess
import sys
from contextlib import contextmanager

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


def python(*arguments, check=True, stdin="", env=None, cwd=None):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": str(ROOT), "COLUMNS": "120", **(env or {})},
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def studymate(*arguments, **options):
    return python("-m", "backend.cli", *arguments, **options)
