"""What a valid course still lacks."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..courses.course import Course
from ..courses.topics import Problem, Topic, topic_size
from .checking import Outcome, check


@dataclass(frozen=True)
class Gap:
    topic: str
    problem: str | None
    gap: str


def find_gaps(course: Course) -> list[Gap]:
    gaps = []
    for topic in course.topics:
        gaps += [Gap(topic.id, None, gap) for gap in _of_topic(topic)]
        for problem in topic.problems:
            gaps += [Gap(topic.id, problem.id, gap) for gap in _of_problem(problem, course.language)]
    return gaps


def _of_topic(topic: Topic) -> Iterator[str]:
    if not topic.problems:
        yield "no problems: a model writes them, or the topic is only read"
    elif topic_size(topic) == 1:
        yield "only one problem: mastery rests on answering it twice"
    if not topic.explanation:
        yield "no explanation"
    if not topic.simpler:
        yield "no simpler explanation"


def _of_problem(problem: Problem, language: str) -> Iterator[str]:
    if not problem.answers:
        yield "no answer key: only a model can grade it" if problem.reference else "neither an answer nor a reference"
    elif any(check(problem, wrong, language).outcome is Outcome.RIGHT for wrong in problem.mistakes):
        yield "a listed mistake is accepted as right"
    if not problem.hints:
        yield "no hints"
