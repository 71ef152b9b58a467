"""Signatures, flags and MCP tools: nothing released goes, and nothing becomes public by accident."""

import pytest

from backend.cli import _application
from tests.support import surface
from tests.support.helpers import DATA
from tests.support.recordings import assert_as_recorded


@pytest.fixture
async def lines(database_url):
    return {*surface.python_lines(), *surface.command_lines(_application()), *await surface.mcp_lines(database_url)}


def test_the_surface_is_as_recorded_and_holds_every_released_one(lines):
    assert_as_recorded("surface.txt", "".join(f"{line}\n" for line in sorted(lines)))
    released = [line for file in (DATA / "releases").glob("*.surface.txt") for line in file.read_text().splitlines()]
    assert released
    assert [line for line in released if line not in lines] == []
