"""A lesson's state, in the form that the learner's templates draw."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import AnyHttpUrl

from ....courses.course import Course
from ....courses.topics import Problem, by_letter, pose
from ....languages.language import known_or_english, texts
from ....service.studying import LINES_SHOWN, LessonState
from ....storage.transcripts import Line

# Anything else in a host's name could end the policy's list of sources.
_PLAIN_HOST = re.compile(r"[a-z0-9.-]+")


@dataclass(frozen=True, kw_only=True)
class ChoiceButton:
    letter: str
    text: str
    # The message that picks it.
    says: str


def values(state: LessonState) -> dict[str, Any]:
    problem, lines = state.problem, state.lines
    return wording(state.course) | {
        "state": state,
        "lines": _without_listed_choices(lines, problem),
        "has_earlier": len(lines) == LINES_SHOWN,
        "seen": lines[-1].position if lines else 0,
        "open_question": problem and problem.prompt,
        "choices": _choices(problem) if problem else [],
        "shortcuts": _shortcuts(state),
        "done": sum(topic.status in ("mastered", "read") for topic in state.progress),
    }


def wording(course: Course) -> dict[str, Any]:
    """A language that has no words of its own gets English."""
    code = known_or_english(course.language)
    return {"course": course, "words": texts("page", code), "words_language": code}


def image_origins(course: Course) -> set[str]:
    """Collect the sites of all the course's pictures, since later questions arrive without a new page."""
    images = [problem.image for topic in course.topics for problem in topic.problems if problem.image]
    origins = set()
    for image in images:
        try:
            address = AnyHttpUrl(image.url)
        except ValueError:
            continue
        if _PLAIN_HOST.fullmatch(address.host or ""):
            origins.add(f"{address.scheme}://{address.host}:{address.port}")
    return origins


def _choices(problem: Problem) -> list[ChoiceButton]:
    """A choice's own words might read as a plea, so its letter is sent. Where the choices are letters, both are."""
    labelled = {letter.upper(): text for letter, text in by_letter(problem.choices).items()}
    are_letters = any(text.upper() in labelled for text in problem.choices)
    return [
        ChoiceButton(letter=letter, text=text, says=f"{letter}) {text}" if are_letters else letter)
        for letter, text in labelled.items()
    ]


def _without_listed_choices(lines: Sequence[Line], problem: Problem | None) -> Sequence[Line]:
    """Take the open question's choices out of the last line, since they are shown as buttons."""
    if not lines or problem is None:
        return lines
    *earlier, last = lines
    return [*earlier, replace(last, text=last.text.replace(pose(problem), problem.prompt))]


def _shortcuts(state: LessonState) -> list[str]:
    """Names under [page] in a language's file."""
    if state.is_stopped:
        return ["next"]
    if state.is_complete:
        return ["practise", "topics"]
    if state.problem is None:
        return ["next", "topics"]
    return ["hint", "skip", "topics"]
