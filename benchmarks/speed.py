"""A tutor's turn, a read and an append, in this tree and in the release before it."""

import json
import statistics
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from backend import Course
from tests.support.helpers import REAL_DATA
from tests.support.learners import right_answer, wrong_answer
from tests.support.programs import ROOT

from .measure import EARLIER, Result
from .releases import NOW, compared, module, releases

_ROUNDS, _WARMING_ROUNDS = 20, 2


def _course_file():
    algebra = REAL_DATA / "courses" / "algebra.json"
    return algebra if algebra.exists() else ROOT / "examples" / "fractions.yaml"


def _answers(course):
    problems = [problem for topic in course.topics for problem in topic.problems if problem.answers]
    return {problem.id: (right_answer(problem), wrong_answer(problem)) for problem in problems}


def _rounds(both, course_file):
    """By release. They take turns, a round at a time."""
    rounds = {release.name: [] for release in both}
    with ExitStack() as stack:
        answers_file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "answers.json")
        answers_file.write_text(json.dumps(_answers(Course.load(course_file))))
        command = module("benchmarks.speed_rounds", course_file, answers_file)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        workers = {
            release.name: stack.enter_context(subprocess.Popen(command, env=release.environment, **pipes))
            for release in both
        }
        for _ in range(_WARMING_ROUNDS + _ROUNDS):
            for name, worker in workers.items():
                print(file=worker.stdin, flush=True)
                rounds[name].append(json.loads(worker.stdout.readline()))
    return {name: each[_WARMING_ROUNDS:] for name, each in rounds.items()}


async def run(postgres):
    course_file = _course_file()
    with releases(postgres) as both:
        rounds = _rounds(both, course_file)

    def median(figure):
        return {name: statistics.median(map(figure, each)) for name, each in rounds.items()}

    def ratio(ours, other):
        return median(lambda figures: figures[ours] / figures[other])

    def milliseconds(what):
        return median(lambda figures: 1e3 * figures[what])

    rates = median(lambda figures: figures["turns a second"])
    results = [
        compared("Sync read, against the raw statement", ratio("read", "raw read"), "×", at_most=1.5),
        compared("Sync append, against the raw statement", ratio("append", "raw append"), "×", at_most=1.5),
        compared(f"`Tutor.submit` on `{course_file.name}`, with no model", milliseconds("submit"), "ms"),
        compared("That turn, against one `store_turn`", ratio("submit", "async append"), "×", at_most=4),
        compared("Such turns, from 32 learners in one process", rates, "a second"),
        compared("That process's CPU time", milliseconds("cpu"), "ms a turn"),
    ]
    if EARLIER in rates:
        results.append(Result(f"Its turns a second, against {EARLIER}", rates[NOW] / rates[EARLIER], "×", at_least=1.6))
    return results
