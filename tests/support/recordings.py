"""Output that is kept in the repository, so that a change to it shows in review."""

import os

from .helpers import DATA


def assert_as_recorded(name, text):
    """`make recordings` writes them again."""
    path = DATA / name
    if os.environ.get("STUDYMATE_TEST_RECORD"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    assert text.splitlines() == path.read_text(encoding="utf-8").splitlines()
