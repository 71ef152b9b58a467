"""Times whichever release it imports, and so uses only documented names. `speed.py` runs it.

For each line of input it prints one round of figures, as JSON. Its arguments are a course file, and a file of a
right and a wrong answer by problem id.
"""

import asyncio
import json
import os
import random
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path

from backend import AsyncSessionMemory, Course, SessionMemory, Tutor, connect

from .measure import TEXT, interleaved, timed
from .raw import Raw

_SHARE_RIGHT = 0.7
_CROWD, _TURNS_EACH = 32, 4
_numbers = count()


class Learner:
    def __init__(self, tutor, answers):
        self._tutor, self._answers = tutor, answers

    async def begin(self):
        self._name = f"learner-{next(_numbers)}"
        self._dice = random.Random(self._name)
        self._turn = await self._tutor.resume(self._name)

    async def answer(self, turns=1):
        for _ in range(turns):
            right, wrong = self._answers[self._turn.problem.id]
            self._turn = await self._tutor.submit(self._name, right if self._dice.random() < _SHARE_RIGHT else wrong)
            if self._turn.problem is None:
                await self.begin()


async def _fill(store, raw):
    """Without other conversations and statistics, the raw read would sort its whole conversation."""
    for name in ["lesson", *(f"other-{n}" for n in range(200))]:
        await raw.fill(name, 50)
        SessionMemory(store, name).add([{"role": "user", "content": TEXT}] * 100)
    raw.analyze()


async def _round(store, raw, alone, crowd):
    memory, awaited = SessionMemory(store, "lesson"), AsyncSessionMemory(store, "lesson")
    works = {
        "raw append": partial(raw.append, "lesson"),
        "append": partial(memory.store_turn, TEXT, TEXT),
        "async append": partial(awaited.store_turn, TEXT, TEXT),
        "raw read": partial(raw.read, "lesson"),
        "read": partial(memory.retrieve_history, 20),
        "submit": alone.answer,
    }
    figures = await interleaved(works, rounds=1, calls=25, seconds=1)
    turns, cpu_before = _CROWD * _TURNS_EACH, time.process_time()
    seconds = await timed(lambda: asyncio.gather(*(each.answer(_TURNS_EACH) for each in crowd)))
    return figures | {"turns a second": turns / seconds, "cpu": (time.process_time() - cpu_before) / turns}


async def main(course_file, answers_file):
    answers, raw = json.loads(Path(answers_file).read_text()), Raw()
    await raw.open(os.environ["DATABASE_URL"])
    with connect(os.environ["DATABASE_URL"]) as store:
        await _fill(store, raw)
        tutor = Tutor(Course.load(course_file), store=store, llm=False)
        alone, *crowd = learners = [Learner(tutor, answers) for _ in range(1 + _CROWD)]
        for each in learners:
            await each.begin()
        for _ in sys.stdin:
            print(json.dumps(await _round(store, raw, alone, crowd)), flush=True)
    await raw.close()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
