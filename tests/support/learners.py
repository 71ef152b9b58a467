"""Simulated learners."""

import random
import re
from datetime import UTC, datetime, timedelta

from backend import Tutor
from backend.courses.topics import pose


class Clock:
    def __init__(self, now=None):
        self.now = now or datetime(2026, 3, 2, 9, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **time):
        self.now += timedelta(**time)


def typed_plainly(key):
    """A LaTeX key as someone would type it. It shares no code with the product, so that it can check it."""
    text = key.replace("$$", "").replace(r"\left", "").replace(r"\right", "")

    def side(part):
        return part if re.fullmatch(r"-?[\d.]+|[a-zA-Z]", part) else f"({part})"

    text = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", lambda m: f"{side(m[1])}/{side(m[2])}", text)
    return text.replace(r"\times", "*").replace(r"\infty", "inf")


def right_answer(problem):
    return typed_plainly(problem.answers[0])


def wrong_answer(problem):
    """Another choice, or the key with its last number changed by one."""
    if problem.choices:
        return typed_plainly(next(c for c in problem.choices if c.rstrip(".") != problem.answers[0].rstrip(".")))
    right = right_answer(problem)
    changed = re.sub(r"\d+(?=\D*$)", lambda digits: str(int(digits[0]) + 1).zfill(len(digits[0])), right)
    return changed if changed != right else f"2{right}"


class Student:
    def __init__(self, tutor, name):
        self.tutor, self.name, self.turn = tutor, name, None
        self._problems = {problem.id: problem for topic in tutor.course.topics for problem in topic.problems}

    @property
    def problem(self):
        return self._problems[self.turn.problem.id]

    async def resume(self):
        self.turn = await self.tutor.resume(self.name)
        return self.turn

    async def say(self, text, **options):
        self.turn = await self.tutor.submit(self.name, text, **options)
        return self.turn

    async def answer(self, pattern):
        """R is a right answer and W a wrong one. Returns the turns."""
        if not self.turn:
            await self.resume()
        return [await self.say((right_answer if each == "R" else wrong_answer)(self.problem)) for each in pattern]

    async def progress(self, topic):
        return (await self.tutor.progress(self.name))[topic]


async def retype_what_is_shown(student, messages, *, asks=False):
    """Knows nothing, and remembers every answer that a reply gives away. Otherwise asks for a hint, or is wrong."""
    turns, shown = [await student.resume()], set()
    for _ in range(messages):
        if student.turn.complete:
            break
        problem = student.problem
        if problem.id in shown:
            text = right_answer(problem)
        elif asks and turns[-1].reply.startswith(("Hint", "Topic", "That's right", "No problem")):
            text = "hint"
        else:
            text = "skip" if asks else wrong_answer(problem)
        turns.append(await student.say(text))
        said = (
            turns[-1].reply.replace(pose(student.problem), "").replace(problem.prompt, "") if turns[-1].problem else ""
        )
        key = re.escape(problem.answers[0].strip("$"))
        if re.search(rf"(?<![\w.]){key}(?!\w)", re.sub(r"(?m)^(Hint \d+ of \d+:|\d+\.)", "", said)):
            shown.add(problem.id)
    return turns


async def skip_all_but_every_fifth(student, messages):
    """Knows one problem in five."""
    known = {problem.id for topic in student.tutor.course.topics for problem in topic.problems[::5]}
    turns = [await student.resume()]
    while len(turns) <= messages and not student.turn.complete:
        turns.append(await student.say(right_answer(student.problem) if student.problem.id in known else "skip"))
    return turns


async def simulate_class(store, course, size, *, prefix="learner"):
    """A class of mixed ability, over the last fortnight."""
    dice = random.Random(7)
    wordings = ("{}", "{}", "I think it's {}", "is it {}?", "um {}", "maybe {}")
    for number in range(1, size + 1):
        clock = Clock(datetime.now(UTC) - timedelta(days=dice.choice([1, 2, 2, 5, 14])))
        student = Student(Tutor(course, store=store, llm=False, clock=clock), f"{prefix}-{number:02}")
        ability = dice.choice([0.25, 0.55, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95])
        await student.resume()
        for _ in range(dice.randint(7, 20)):
            clock.advance(minutes=2)
            if student.turn.complete:
                break
            problem = student.problem
            slip = next(iter(problem.mistakes), None) or wrong_answer(problem)
            answer = dice.choice(wordings).format(right_answer(problem) if dice.random() < ability else slip)
            await student.say("hint please" if dice.random() < 0.08 else answer)
