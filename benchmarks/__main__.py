"""`python -m benchmarks` rewrites docs/benchmark-results.md. Naming parts runs only those, and only prints.

The `marking` part needs no database, and always rewrites its tables in docs/marking.md.
"""

import asyncio
import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

from tests.support.programs import ROOT
from tests.support.servers import Postgres, sql

from . import (
    callers,
    commands,
    console,
    encryption,
    growth,
    marking,
    peers,
    recall,
    recall_times,
    school,
    speed,
    stalls,
    tokens,
)
from .measure import markdown_table, print_misses

_PEERS = ("openai-agents", "langchain-postgres", "llama-index-storage-chat-store-postgres", "mem0ai", "langgraph")


def _machine(postgres):
    cpu = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu.read_text()) if cpu.exists() else None
    server = sql(postgres.url(), "show server_version")[0][0].split()[0]
    return (
        f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}), {platform.system()}, "
        f"Python {platform.python_version()}, PostgreSQL {server}; "
        + ", ".join(f"{name} {version(name)}" for name in _PEERS)
    )


async def main(parts):
    comparison, recalls, results = "", "", []
    with Postgres() as postgres:
        if not parts or "peers" in parts:
            comparison, results = await peers.run(postgres, ROOT / "docs" / "images" / "benchmark.png")
        for part in (speed, growth, encryption, callers, commands, console, school, stalls, tokens):
            if not parts or part.__name__.endswith(tuple(parts)):
                print(f"Measuring {part.__name__}", flush=True)
                results += await part.run(postgres)
        if not parts or "recall" in parts:
            recalls, recall_results = await recall.run(postgres)
            results += recall_results
        elif "recall-times" in parts:
            results += await recall_times.run(postgres)
        page = (
            "# Benchmark results\n\nWritten by `make bench`. The method is in [benchmark.md](benchmark.md).\n\n"
            f"{_machine(postgres)}.\n\n{comparison}\n\n![The times above, as bars](images/benchmark.png)\n\n"
            f"{recalls}\n\n"
            f"{markdown_table(('Measure', 'Result'), (result.row for result in results))}\n"
        )
    print(page)
    print_misses(results)
    if not parts:
        (ROOT / "docs" / "benchmark-results.md").write_text(page)


named = sys.argv[1:]
if not named or "marking" in named:
    marking.run()
if named != ["marking"]:
    asyncio.run(main(named))
