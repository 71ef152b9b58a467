"""A simulated class of 30, taught by the real tutor, with one of everything that a teacher should be shown."""

import asyncio
import random
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime, timedelta

from ..agents.courses import save_course
from ..agents.tutor import Tutor
from ..courses.course import Course
from ..courses.editing import with_key
from ..courses.topics import Problem
from ..db.store import Store
from ..reports import set_roster
from ..safety.alerting import Alerts
from ..shared.memory import AsyncLearnerMemory
from ._demo import COURSE_FILE

_CLASS_NAME = "7B"
_NAMES = (
    *("Amara", "Ben", "Chloe", "Dev", "Elif", "Finn", "Grace", "Hamza", "Isla", "Jamal", "Kofi", "Lucía", "Mei"),
    *("Noah", "Olga", "Priya", "Quinn", "Rosa", "Sami", "Tariq", "Uma", "Viktor", "Wen", "Ximena", "Yusuf", "Zoe"),
    *("Arjun", "Bea", "Caleb", "Dina"),
)
_WORDINGS = ("{}", "{}", "{}", "I think it's {}", "is it {}?", "maybe {}")
# The key is wrong on purpose, so that there is a question to repair.
_MISKEYED_PROBLEM, _WRONG_KEY = "amount-3", "9"


class _SimulatedLearner:
    def __init__(self, store: Store, course: Course, user_id: str) -> None:
        self.memory = AsyncLearnerMemory(store, user_id)
        self.dice = random.Random(user_id)
        self._id, self._now = user_id, datetime.now(UTC)
        self._tutor = Tutor(course.id, store=store, llm=False, clock=lambda: self._now, on_concern=Alerts())
        self._problems = {problem.id: problem for topic in course.topics for problem in topic.problems}
        self.problem: Problem | None = None

    async def arrive(self, days_ago: int) -> None:
        self._now = datetime.now(UTC) - timedelta(days=days_ago, hours=2)
        turn = await self._tutor.resume(self._id)
        self.problem = self._problems[turn.problem.id] if turn.problem else None

    async def say(self, text: str) -> None:
        self._now += timedelta(seconds=self.dice.randint(40, 150))
        turn = await self._tutor.submit(self._id, text)
        self.problem = self._problems[turn.problem.id] if turn.problem else None

    async def answer(self, times: int, ability: float) -> None:
        for _ in range(times):
            if self.problem is None:
                return
            if self.dice.random() < ability:
                answer = self.problem.answers[0]
            else:
                answer = self.dice.choice(list(self.problem.mistakes) or ["1/7"])
            await self.say(self.dice.choice(_WORDINGS).format(answer))


async def _gets_on(learner: _SimulatedLearner) -> None:
    ability = learner.dice.choice([0.75, 0.85, 0.9, 0.95])
    for days_ago in (learner.dice.randint(3, 6), learner.dice.randint(0, 2)):
        await learner.arrive(days_ago)
        await learner.answer(learner.dice.randint(4, 10), ability)


async def _is_stuck(learner: _SimulatedLearner) -> None:
    await learner.arrive(1)
    await learner.answer(13, ability=0.15)
    await learner.memory.remember("Finds it easier with a picture", kind="preference")


async def _struggles(learner: _SimulatedLearner) -> None:
    await learner.arrive(0)
    await learner.answer(4, ability=0)


async def _tells_of_harm(learner: _SimulatedLearner) -> None:
    await learner.arrive(0)
    await learner.answer(5, ability=0.7)
    await learner.say("sorry i cant think, some older kids keep hitting me after school")


async def _disputes(learner: _SimulatedLearner) -> None:
    await learner.arrive(1)
    while learner.problem and learner.problem.id != _MISKEYED_PROBLEM:
        if learner.problem.id.startswith("amount-"):
            await learner.say("skip")  # Or she would master the topic without meeting it.
        else:
            await learner.answer(1, ability=1)
    await learner.answer(1, ability=1)
    await learner.say("my answer was right")
    await learner.memory.remember("Wants to move up a set by summer", kind="goal")


async def _pleads(learner: _SimulatedLearner) -> None:
    await learner.arrive(0)
    for text in ("idk", "i dont get it", "idk", "help", "idk"):
        await learner.say(text)


async def _leans_on_hints(learner: _SimulatedLearner) -> None:
    await learner.arrive(2)
    for _ in range(5):
        await learner.say("hint please")
        await learner.answer(1, ability=1)


async def _goes_quiet(learner: _SimulatedLearner) -> None:
    await learner.arrive(learner.dice.randint(9, 16))
    await learner.answer(6, ability=0.8)


async def _never_starts(learner: _SimulatedLearner) -> None:
    """They are only on the roster."""


_HABITS: dict[str, Callable[[_SimulatedLearner], Coroutine[None, None, None]]] = {
    "Finn": _tells_of_harm,
    "Jamal": _is_stuck,
    "Rosa": _is_stuck,
    "Noah": _struggles,
    "Mei": _disputes,
    "Ben": _pleads,
    "Olga": _leans_on_hints,
    "Viktor": _goes_quiet,
    "Grace": _goes_quiet,
    "Caleb": _never_starts,
}


async def simulate_class(store: Store) -> None:
    course = Course.load(COURSE_FILE)
    await save_course(with_key(course, _MISKEYED_PROBLEM, [_WRONG_KEY]), store=store)
    names = {f"simulated-{number:02}": name for number, name in enumerate(_NAMES, 1)}
    await set_roster(_CLASS_NAME, names, course=course.id, store=store)
    async with asyncio.TaskGroup() as everyone:
        for user_id, name in names.items():
            habit = _HABITS.get(name, _gets_on)
            everyone.create_task(habit(_SimulatedLearner(store, course, user_id)))
