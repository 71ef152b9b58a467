"""A scripted learner, taught by the real tutor on the real store."""

import secrets
from pathlib import Path

from ..agents.tutor import Tutor
from ..courses.course import Course, Problem
from ..db.store import Store
from ._chat import Chat
from ._options import wait_for
from ._output import print_json, say

COURSE_FILE = Path(__file__).with_name("fractions.yaml")
_SCRIPT = ("{slip}", "{slip}", "Can I have a hint?", "{right}", "I understand, move on")
_MOST_TURNS = 15


def _fill(line: str, problem: Problem) -> str:
    return line.format(right=problem.answers[0], slip=next(iter(problem.mistakes), "1"))


def play(store: Store, *, as_json: bool, carry_on: bool) -> None:
    course, learner = Course.load(COURSE_FILE), f"demo-{secrets.token_hex(3)}"
    problems = {problem.id: problem for topic in course.topics for problem in topic.problems}
    tutor = Tutor(course, store=store, llm=False)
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
    if as_json:
        return print_json({"learner": learner, "course": course.id, "turns": played})
    if carry_on:
        say("Your turn: carry on as this learner.", style="bold")
        Chat(Tutor(course, store=store), learner).converse()
    say(f"To see the evidence:  studymate why {learner} --course {course.id}", style="dim")
    say(f"To remove the learner: studymate erase {learner} --yes", style="dim")
