"""A scripted learner, taught by the real tutor on the real store, who comes back weeks later."""

import secrets
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ..agents.tutor import Tutor
from ..courses.course import Course
from ..courses.topics import Problem
from ..db.store import Store
from ..recall.chat import ChatMessage
from ..shared.memory import LearnerMemory, SessionMemory
from ._chat import Chat
from ._options import wait_for
from ._output import print_json, say

COURSE_FILE = Path(__file__).with_name("fractions.yaml")
_SCRIPT = ("{slip}", "{slip}", "Can I have a hint?", "{right}", "I understand, move on")
_MOST_TURNS = 15
_AWAY = timedelta(weeks=3)
_SMALL_TALK = (
    ("Sorry, our hamster escaped again.", "I hope that he turns up."),
    ("The school fair is next month.", "What will you bring?"),
    ("Flapjacks. My recipe needs 3/4 of a cup of syrup.", "That will be good practice."),
)
_ON_RETURN = "I'm back! Can you help me with my recipe?"


def _fill(line: str, problem: Problem) -> str:
    return line.format(right=problem.answers[0], slip=next(iter(problem.mistakes), "1"))


def _come_back(store: Store, learner: str) -> list[ChatMessage]:
    """A chat on the day of the lesson, and the context of a new one today."""
    earlier = SessionMemory(store, f"{learner}-chat-1", user_id=learner)
    for said, reply in _SMALL_TALK:
        earlier.store_turn(said, reply, at=_weeks_ago())
    LearnerMemory(store, learner).remember("Likes examples about food", kind="preference")
    today = SessionMemory(store, f"{learner}-chat-2", user_id=learner)
    today.store_message("user", _ON_RETURN)
    return today.context()


def _weeks_ago() -> datetime:
    return datetime.now(UTC) - _AWAY


def play(store: Store, *, as_json: bool, carry_on: bool) -> None:
    course, learner = Course.load(COURSE_FILE), f"demo-{secrets.token_hex(3)}"
    problems = {problem.id: problem for topic in course.topics for problem in topic.problems}
    tutor = Tutor(course, store=store, llm=False, clock=_weeks_ago)
    chat = Chat(tutor, learner)
    turn = wait_for(tutor.resume(learner))
    if not as_json:
        say(f"{course.title}, with the scripted learner {learner}. No model is used.\n", style="bold")
        chat.show(turn, with_decision=True)
    played = []
    for line in (*_SCRIPT, *["I think it's {right}"] * _MOST_TURNS):
        if not turn.problem or (turn.lesson and turn.lesson.action == "ADVANCE"):
            break
        said = _fill(line, problems[turn.problem.id])
        turn = wait_for(tutor.submit(learner, said))
        played.append({"said": said, "turn": turn})
        if not as_json:
            chat.echo(said)
            chat.show(turn, with_decision=True)
    context = _come_back(store, learner)
    if as_json:
        return print_json({"learner": learner, "course": course.id, "turns": played, "context": context})
    say(f"{_AWAY.days} days later, in a new conversation:\n", style="bold")
    chat.echo(_ON_RETURN)
    say("\nmemory.context() gives your model this, before that message:\n", style="bold")
    say(context[0]["content"] + "\n", indent=2)
    if carry_on:
        say("Your turn: carry on as this learner.", style="bold")
        chat = Chat(Tutor(course, store=store), learner)
        chat.show(wait_for(chat.tutor.resume(learner)))
        chat.converse()
    say(f"To see the evidence:  studymate why {learner} --course {course.id}", style="dim")
    say(f"To remove the learner: studymate erase {learner} --yes", style="dim")
