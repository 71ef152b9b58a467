"""The tutor in a terminal."""

import dataclasses
import json
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress

from ..agents.tutor import Turn, Tutor
from ..errors import StudyMateError
from ..learning.lesson import Lesson
from ..learning.policy import ADVANCE_AT
from ..maths.text import readable
from ..storage.learner_record import Enrolment, LearnerRecord
from ._options import store, wait_for
from ._output import ACTION_STYLES, console, explained, figure, say, table, text

_BAR_CELLS = 12
_HOW_TO = 'Type an answer, "hint", "skip", "topics", /progress or /quit.'
_STYLES = {"heading": "bold", "right": "bold blue", "wrong": "bold yellow", "text": ""}


def show_decision(lesson: Lesson) -> None:
    say(text(f"{lesson.action} ", ACTION_STYLES[lesson.action]), text(lesson.reason, "dim"))


class Chat:
    def __init__(self, tutor: Tutor, learner: str, *, as_json: bool = False) -> None:
        self.tutor, self._learner, self._as_json = tutor, learner, as_json
        self._last: Turn | None = None

    def show(self, turn: Turn, *, with_decision: bool = False) -> None:
        self._last = turn
        if self._as_json:
            return print(json.dumps(dataclasses.asdict(turn)), flush=True)
        if with_decision and turn.lesson:
            show_decision(turn.lesson)
        paragraphs = turn.reply.split("\n\n")
        styles = {number: _STYLES[kind] for number, kind in enumerate(turn.paragraphs)}
        for number, paragraph in enumerate(paragraphs):
            say(readable(paragraph), style=styles.get(number, ""), indent=2)
            if not with_decision or number == len(paragraphs) - 1:
                say("")
        if turn.problem and turn.problem.image:
            say(f"Picture: {turn.problem.image.alt}", indent=2)
            say(f"  {turn.problem.image.url}\n", style="dim")  # Unwrapped, so that it can be followed.

    def echo(self, line: str) -> None:
        say(text("you> ", "bold green"), line)

    def converse(self) -> None:
        """Until the input ends, or the learner leaves."""
        for line in self._typed() if sys.stdin.isatty() else self._piped():
            if line.lower() in ("/quit", "quit", "/exit", "exit"):
                break
            if line.lower() == "/progress" and not self._as_json:
                self._show_progress()
                continue
            if re.fullmatch(r"/(?!hint|skip)[a-z]+", line.lower()) and not self._as_json:
                say(_HOW_TO, style="dim")
                continue
            try:
                with (
                    console().status("", spinner="dots") if sys.stdin.isatty() and not self._as_json else nullcontext()
                ):
                    turn = wait_for(self.tutor.submit(self._learner, line))
            except StudyMateError as error:
                if not sys.stdin.isatty():
                    raise
                say(explained(error), style="red")
                continue
            self.show(turn)
        if not self._as_json:
            self._show_bar()
            say("Your place is saved.", style="dim")

    def _typed(self) -> Iterator[str]:
        with suppress(ImportError):
            import readline  # noqa: F401  Gives input() line editing.
        say(_HOW_TO, style="dim")
        with suppress(EOFError, KeyboardInterrupt):
            while True:
                self._show_bar()
                while not (line := input("you> ").strip()):
                    pass
                say("")
                yield line
        say("")

    def _piped(self) -> Iterator[str]:
        for raw in sys.stdin.buffer:
            if line := raw.decode("utf-8-sig", "replace").strip():
                if not self._as_json:
                    self.echo(line)
                yield line

    def _show_bar(self) -> None:
        record = wait_for(LearnerRecord.load(Enrolment(store(), self._learner, self.tutor.course)))
        topics, current = self.tutor.course.topics, record.bookmark.topic
        passed = sum(record.progress.has_passed(topic.id) for topic in topics)
        filled = _BAR_CELLS * passed // len(topics)
        line = f" {passed} of {len(topics)} topics"
        if current and record.progress.state(current).answers:
            line += f" · understanding {int(record.progress.standing(current).understanding)} (goal {ADVANCE_AT})"
        say(text("█" * filled, "blue"), text("░" * (_BAR_CELLS - filled) + line, "dim"))

    def _show_progress(self) -> None:
        table(
            ("Topic", "Status", "Understanding", "Next review"),
            (
                (
                    each.title,
                    each.status,
                    figure(int(each.understanding) if each.evidence else None, "d"),
                    each.next_review and each.next_review.date(),
                )
                for each in wait_for(self.tutor.progress(self._learner)).values()
            ),
        )
        say("")
        if self._last and self._last.problem:
            self.show(wait_for(self.tutor.resume(self._learner)))
