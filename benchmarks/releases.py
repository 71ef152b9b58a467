"""This tree and the release before it, each with a database of its own, so that one run can time both."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.programs import ROOT

from .measure import EARLIER, EARLIER_COMMIT, Result

NOW = "this tree"


@dataclass(frozen=True)
class Release:
    name: str
    folder: Path
    url: str

    @property
    def environment(self):
        """With it and `-P`, `backend` is this release's, and `benchmarks` is always this tree's."""
        settings = {"DATABASE_URL": self.url, "SUPABASE_URL": "", "SUPABASE_KEY": "", "STUDYMATE_ALERTS": "none"}
        return os.environ | settings | {"PYTHONPATH": f"{self.folder}{os.pathsep}{ROOT}"}

    def studymate(self, *arguments):
        done = subprocess.run(module("backend.cli", *arguments), env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def module(name, *arguments):
    return [sys.executable, "-P", "-m", name, *map(str, arguments)]


@contextmanager
def releases(postgres):
    """The earlier one is left out where the checkout lacks its commit."""
    with tempfile.TemporaryDirectory() as earlier:
        folders = {NOW: ROOT}
        command = ["git", "archive", EARLIER_COMMIT, "backend", "supabase/migrations"]
        archive = subprocess.run(command, cwd=ROOT, capture_output=True)
        if archive.returncode == 0:
            subprocess.run(["tar", "-x"], cwd=earlier, input=archive.stdout, check=True)
            folders[EARLIER] = Path(earlier)
        else:
            print(f"Not comparing with {EARLIER}: this checkout has no commit {EARLIER_COMMIT}")
        made = []
        for name, folder in folders.items():
            made.append(Release(name, folder, postgres.url(postgres.create_database(migrated=False))))
            made[-1].studymate("db", "migrate")
        yield made


def compared(what, values, unit, **target):
    """`values` are by release."""
    return Result(what, values[NOW], unit, earlier=values.get(EARLIER), **target)
