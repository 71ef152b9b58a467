"""Signatures, flags and MCP tools: a change to them shows in review, and the commands that the manual shows exist."""

import re

import pytest

from backend.cli import _application
from tests.acceptance.test_docs import PAGES
from tests.support import surface
from tests.support.recordings import assert_as_recorded


@pytest.fixture
async def lines(database_url):
    return {*surface.python_lines(), *surface.command_lines(_application()), *await surface.mcp_lines(database_url)}


def test_the_surface_is_as_recorded(lines):
    assert_as_recorded("surface.txt", "".join(f"{line}\n" for line in sorted(lines)))


def test_every_command_and_flag_that_the_manual_shows_exists():
    lines = set(surface.command_lines(_application()))
    manual = "\n".join(page.read_text() for page in PAGES)
    shown = re.findall(r"(?m)(?:^|`)(studymate [a-z][^`#|\n]*)", manual)
    assert len(shown) > 50
    for example in shown:
        command, *words = example.split()
        while words and f"{command} {words[0]}" in lines:
            command += f" {words.pop(0)}"
        is_group = any(re.fullmatch(f"{command} [a-z-]+", line) for line in lines)
        assert not (is_group and words), example
        options = " ".join(line for line in lines if line.startswith(f"{command} option: "))
        flags = set(re.findall(r"--[a-z-]+", options))
        assert set(re.findall(r"--[a-z-]+", example)) <= flags | {"--help"}, example
