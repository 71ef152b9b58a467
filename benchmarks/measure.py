"""Timing, and a target with its result."""

import inspect
import statistics
import time
from dataclasses import dataclass

TEXT = "A message of an ordinary length, such as a learner or a tutor would write. " * 3
# The release to compare with.
EARLIER, EARLIER_COMMIT = "0.2.0", "1fffbfc"


@dataclass
class Result:
    what: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    # What the release before gave, in the same run.
    earlier: float | None = None

    @property
    def row(self):
        shown = f"{_figure(self.value)} {self.unit}"
        return self.what, shown if self.earlier is None else f"{shown} ({EARLIER}: {_figure(self.earlier)})"

    @property
    def missed_target(self):
        if self.at_most is not None and self.value > self.at_most:
            return f"at most {self.at_most:g}"
        if self.at_least is not None and self.value < self.at_least:
            return f"at least {self.at_least:g}"
        return None


def _figure(value):
    is_whole = value >= 100 or isinstance(value, int)
    return f"{value:,.{0 if is_whole else 2}f}"


def print_misses(results):
    """Targets are for whoever runs the benchmark. The docs hold only what was measured."""
    for result in results:
        if result.missed_target:
            print(f"MISSED {': '.join(result.row)}, where the target is {result.missed_target}")


def markdown_table(header, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows))


async def timed(work):
    started = time.perf_counter()
    if inspect.isawaitable(result := work()):
        await result
    return time.perf_counter() - started


async def interleaved(contenders, rounds=20, calls=20, seconds=0.2):
    """Each contender's median seconds. They take turns, so that the machine's moods hit all alike."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            await timed(work)
            block = []
            while len(block) < calls and sum(block) < seconds:
                block.append(await timed(work))
            times[name] += block
    return {name: statistics.median(each) for name, each in times.items()}
