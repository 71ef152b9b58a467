"""Whole lessons, word for word, as simulated learners meet them."""

import random

import pytest

from backend import Tutor
from tests.support.helpers import DATA
from tests.support.learners import Clock, Student, right_answer, wrong_answer
from tests.support.programs import ROOT
from tests.support.recordings import assert_as_recorded

FRACTIONS, SUMS = ROOT / "examples" / "fractions.yaml", DATA / "course.yaml"
CHAT = ["hint", "skip", "ok", "huh?", "bye", "too easy", "explain", "1 or 2", "1+1", "i'm so stupid", "bananas"]


def mixed(seed, length):
    dice = random.Random(seed)
    return [dice.choice(["R"] * 7 + ["W"] * 4 + ["slip"] * 3 + ["resume", "month", *CHAT]) for _ in range(length)]


# R is a right answer, W a wrong one and slip a listed mistake. After a month, the learner resumes.
LEARNERS = {
    "strong": (FRACTIONS, ["R", "ok", "R", "too easy", *"RRRRRRR", "thanks", "month", *"RWRRRR"]),
    "weak": (FRACTIONS, [*"RR", "slip", "slip", *"WWRWWWWWWWWW", *"RRRRR"]),
    "pleading": (SUMS, ["hint", "idk", "help", "R", "skip", "too hard", "explain", "huh?", "bye", *"RRR", "too easy"]),
    "erratic": (FRACTIONS, mixed(1, 70)),
    "erratic-at-sums": (SUMS, mixed(2, 70)),
}


async def act(student, clock, deed):
    """What the learner typed, and the turn that followed."""
    clock.advance(days=30 if deed == "month" else 0, minutes=1)
    if deed in ("resume", "month") or (deed in ("R", "W", "slip") and not student.turn.problem):
        return "(resumes)", await student.resume()
    if deed == "slip":
        deed = next(iter(student.problem.mistakes), "W")
    if deed in ("R", "W"):
        deed = (right_answer if deed == "R" else wrong_answer)(student.problem)
    return deed, await student.say(deed)


def written(typed, turn):
    facts = [turn.action, f"correct={turn.correct}", f"problem={turn.problem and turn.problem.id}"]
    facts += [name for name in ("stuck", "complete") if getattr(turn, name)]
    if turn.lesson:
        facts.append(f"{turn.lesson.action} to {turn.lesson.topic}: {turn.lesson.reason}")
    return f"> {typed}\n[{', '.join(facts)}]\n{turn.reply}\n\n"


@pytest.mark.parametrize("name", LEARNERS)
async def test_a_lesson_is_as_recorded(name, postgres_store, learner):
    course, deeds = LEARNERS[name]
    clock = Clock()
    student = Student(Tutor(course, store=postgres_store, llm=False, clock=clock), learner)
    transcript = [written(*await act(student, clock, deed)) for deed in ["resume", *deeds]]
    assert_as_recorded(f"transcripts/{name}.txt", "".join(transcript))
