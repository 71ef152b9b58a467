"""How fairly and how fast the rules mark. It writes the tables in docs/marking.md."""

import os
import platform
import re
import statistics
import subprocess
import sys
import time

from backend import check_answer
from tests.support.helpers import DATA, REAL_DATA
from tests.support.marking import fairness, mark, mathdial_rows, read_rows, table_rows
from tests.support.programs import ROOT

from .measure import Result, markdown_table, print_misses

_PAGE = ROOT / "docs" / "marking.md"
_WRITTEN_PART = re.compile(r"(?<=<!-- benchmark -->\n).*(?=<!-- /benchmark -->)", re.S)
_REPEATED = [
    "9^",
    "(",
    "9^999*",
    "1,",
    "1 ",
    "x=",
    "1 km ",
    "one ",
    "a ",
    "√",
    "sin ",
    "±1,",
    r"\frac{",
    "ﷺ",
    "so ",
    "abcdefgh ",
]
# The first of each in a process loads pint, or a word list.
_FIRST_USES = [("150 cm", "1.5 m", "en"), ("oxygen", "oxigen", "en"), ("oxigênio", "oxijenio", "pt")]
_TIME_FIRST_USE = """
import sys, time
from backend import check_answer
started = time.process_time()
check_answer({"prompt": "What is it?", "answer": sys.argv[1]}, sys.argv[2], sys.argv[3])
print(time.process_time() - started)
"""


def _row(name, rows, accepted=None, marked_wrong=None, passed=None):
    marked = fairness(rows)
    shares = [
        Result(f"{name}, right accepted", marked.right_accepted, "%", at_least=accepted),
        Result(f"{name}, right marked wrong", marked.right_marked_wrong, "%", at_most=marked_wrong),
        Result(f"{name}, wrong passed", marked.wrong_passed, "%", at_most=passed),
        Result(f"{name}, wrong marked wrong", marked.wrong_marked_wrong, "%"),
    ]
    print_misses(shares)
    return name, f"{len(rows):,}", *(f"{share.value:.1f}%" for share in shares)


def _seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def _hostile_seconds(rows):
    """Each kind of key against the longest answers that are parsed and that are read, and as prompts and keys too."""
    problems = list({row["kind"]: row["problem"] for row in rows}.values())
    for piece in _REPEATED:
        for size in (199, 999):
            text = (piece * size)[:size] + "1"
            yield from (_seconds(check_answer, problem, text) for problem in problems)
            yield _seconds(check_answer, {"prompt": (piece * 50_000)[:50_000], "answer": text}, text[1:])


def _first_use_seconds(arguments):
    command = [sys.executable, "-c", _TIME_FIRST_USE, *arguments]
    return float(subprocess.run(command, capture_output=True, check=True, cwd=ROOT).stdout)


def _tables():
    forms, written = read_rows(DATA / "forms.jsonl"), table_rows()
    header = ("Data", "Answers", "Right accepted", "Right marked wrong", "Wrong passed", "Wrong marked wrong")
    marks = [
        _row("`forms.jsonl`", forms, 95, 0, 0),
        _row("`typed_answers.yaml`", written, 95, 0, 0),
        _row("MathDial", mathdial_rows(REAL_DATA / "mathdial.jsonl"), 90, 2, 1),
        _row("SemEval", read_rows(REAL_DATA / "marking" / "semeval.jsonl.gz"), None, 2, 0.5),
    ]
    # With a word added, no answer is one that a cache still holds.
    unseen = [row | {"text": f"um {row['text']}"} for row in forms + written]
    times = [
        Result("Median answer, once warm", 1000 * statistics.median(_seconds(mark, row) for row in unseen), "ms", 2),
        Result("Slowest hostile input", 1000 * max(_hostile_seconds(forms + written)), "ms", 1000),
        Result(
            "Slowest first use of pint or a word list", 1000 * max(map(_first_use_seconds, _FIRST_USES)), "ms", 1000
        ),
    ]
    machine = f"{os.cpu_count()} cores ({platform.machine()}), {platform.system()}, Python {platform.python_version()}"
    speeds = markdown_table(("Processor time", "Result"), (result.row for result in times))
    print_misses(times)
    return f"\n{markdown_table(header, marks)}\n\n{speeds}\n\n{machine}.\n\n"


def run():
    if not REAL_DATA.exists():
        print(f"Marking was not measured: it needs MathDial and SemEval, in {REAL_DATA}.")
        return
    tables = _tables()
    print(tables)
    _PAGE.write_text(_WRITTEN_PART.sub(lambda _: tables, _PAGE.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    run()
