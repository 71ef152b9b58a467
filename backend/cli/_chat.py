"""The tutor in a terminal."""

import dataclasses
import json
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from itertools import chain, groupby, repeat, takewhile
from operator import itemgetter

from ..agents.tutor import Turn, Tutor
from ..checks import without_blank_ends
from ..errors import StudyMateError
from ..learning.lesson import Lesson
from ..learning.policy import ADVANCE_AT
from ..storage.learner_record import Enrolment, LearnerRecord
from ._markdown import say_markdown
from ._options import store, wait_for
from ._output import ACTION_STYLES, console, explained, figure, say, table, text

_BAR_CELLS = 12
_QUOTES = '"""'
_HOW_TO = (
    'Type an answer, "hint", "skip", "topics", /progress or /quit.\n'
    f"To send several lines, put {_QUOTES} on a line before them and on a line after."
)
_STYLES = {"heading": "bold", "right": "bold blue", "wrong": "bold yellow", "text": ""}


def show_decision(lesson: Lesson) -> None:
    say(text(f"{lesson.action} ", ACTION_STYLES[lesson.action]), text(lesson.reason, "dim"))


def _message(first: str, following: Iterator[str]) -> str:
    """One line, or all those between two lines of quotes. Quotes that are indented belong to the message."""
    if first.strip() != _QUOTES:
        return first.strip()
    return without_blank_ends("\n".join(takewhile(lambda line: line.rstrip() != _QUOTES, following)))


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
        # Paragraphs of one kind are drawn together, since a code block or a list may span several.
        paragraphs = zip(turn.reply.split("\n\n"), chain(turn.paragraphs, repeat("text")), strict=False)
        for number, (kind, alike) in enumerate(groupby(paragraphs, key=itemgetter(1))):
            if number and not with_decision:
                say("")
            say_markdown("\n\n".join(paragraph for paragraph, _ in alike), style=_STYLES[kind], indent=2)
        say("")
        if turn.problem and turn.problem.image:
            say(f"Picture: {turn.problem.image.alt}", indent=2)
            place = "It is shown on the learner's page." if turn.problem.image.is_embedded else turn.problem.image.url
            say(f"  {place}\n", style="dim")  # Unwrapped, so that it can be followed.

    def echo(self, line: str) -> None:
        say(text("you> ", "bold green"), line.replace("\n", "\n...> "))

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
                while not (line := _message(input("you> "), map(input, repeat("...> ")))):
                    pass
                say("")
                yield line
        say("")

    def _piped(self) -> Iterator[str]:
        lines = (raw.decode("utf-8-sig", "replace").rstrip("\r\n") for raw in sys.stdin.buffer)
        for first in lines:
            if line := _message(first, lines):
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
