"""Whole commands, start-up included: help, importing, fitting and the report."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from .measure import Result

# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_MEASURED = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


def measured_python(*arguments, **settings):
    """Seconds, and peak megabytes."""
    command = [sys.executable, "-c", _MEASURED, sys.executable, *map(str, arguments)]
    return tuple(map(float, subprocess.check_output(command, env={**os.environ, **settings}).split()))


def _write_log(path, learners, topics, answers_each):
    dice, start = random.Random(0), time.time() - 90 * 86400
    with path.open("w") as file:
        file.write("learner,topic,item,correct,timestamp\n")
        for learner in range(learners):
            ability = dice.uniform(0.3, 0.95)
            for n in range(answers_each):
                topic, when = n * topics // answers_each, datetime.fromtimestamp(start + 600 * n + learner, UTC)
                row = f"learner-{learner},Topic {topic},q{topic}-{dice.randrange(8)},{dice.random() < ability:d}"
                file.write(f"{row},{when:%Y-%m-%d %H:%M:%S}\n")
    return path


def _start_up():
    commands = {
        "sdks": ("-c", "import openai, supabase"),
        "`import studymate`": ("-c", "import studymate"),
        "`studymate --help`": ("-m", "backend.cli", "--help"),
    }
    rounds = [{name: measured_python(*command)[0] for name, command in commands.items()} for _ in range(9)]
    sdks, *ours = (statistics.median(each[name] for each in rounds) for name in commands)
    return [
        Result(f"{name} ({1e3 * seconds:.0f} ms), against importing the SDKs", seconds / sdks, "×", at_most=0.33)
        for name, seconds in zip(list(commands)[1:], ours, strict=True)
    ]


async def run(postgres):
    def studymate(url, *arguments):
        return measured_python(
            "-m", "backend.cli", *arguments, "--course", "bench", DATABASE_URL=url, SUPABASE_URL="", SUPABASE_KEY=""
        )

    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        small, large, school = (postgres.url(postgres.create_database()) for _ in range(3))
        studymate(school, "import", "answers", _write_log(log, 300, 40, 200))
        fit, _ = studymate(school, "fit")
        report, _ = studymate(school, "report", "--out", Path(folder, "report.html"))
        tenth, _ = studymate(small, "import", "answers", _write_log(log, 1000, 20, 100))
        seconds, megabytes = studymate(large, "import", "answers", _write_log(log, 10_000, 20, 100))
    return [
        *_start_up(),
        Result("Importing 1,000,000 answers", seconds, "s", at_most=60),
        Result("Its peak memory", megabytes, "MB", at_most=500),
        Result("Its time, against 100,000 answers", seconds / tenth, "×", at_most=12),
        Result("Fitting 60,000 stored answers", fit, "s", at_most=5),
        Result("The report for 300 learners by 40 topics (60,000 answers)", report, "s", at_most=5),
    ]
