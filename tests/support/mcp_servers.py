"""The real MCP server in a process of its own, and the real client."""

import os
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from .helpers import warm_python
from .programs import ROOT
from .servers import free_port, serving

SCRIPT = str(ROOT / "scripts" / "mcp_server.py")


def over_stdio(*arguments, settings, warm=True, **options):
    program, *start = warm_python() if warm else [sys.executable]
    server = StdioServerParameters(command=program, args=[*start, SCRIPT, *map(str, arguments)], env=settings)
    return Client(server, **options)


@contextmanager
def http_server(*arguments, settings):
    port = free_port()
    command = [*warm_python(), "-m", "backend.cli", "mcp", "--http", "--port", str(port), *arguments]
    with serving(command, port, env={**os.environ, **settings}):
        yield f"http://127.0.0.1:{port}/mcp"


@asynccontextmanager
async def over_http(url, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    """A tool's result, or the text of its error."""
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        return result.content[0].text
    return result.structured_content.get("result", result.structured_content)
