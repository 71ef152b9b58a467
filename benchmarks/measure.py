"""Timing, and a target with its result."""

import inspect
import statistics
import time
from dataclasses import dataclass

TEXT = "A message of an ordinary length, such as a learner or a tutor would write. " * 3


@dataclass
class Result:
    what: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def row(self):
        target, met = "", ""
        if self.at_most is not None:
            target, met = f"at most {self.at_most:g}", self.value <= self.at_most
        if self.at_least is not None:
            target, met = f"at least {self.at_least:g}", self.value >= self.at_least
        figure = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.2f}"
        return self.what, f"{figure} {self.unit}", target, {True: "met", False: "**missed**", "": ""}[met]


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
