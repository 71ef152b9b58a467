"""The parts of a course: topics, and their problems."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import ascii_lowercase

from .mastery import Mastery


@dataclass(frozen=True, kw_only=True)
class Image:
    """A picture that is shown with a problem."""

    url: str
    # What it shows, for a learner who cannot see it.
    alt: str

    @property
    def is_embedded(self) -> bool:
        """Whether `url` holds the picture itself, and so is nothing to print or follow."""
        return self.url.startswith("data:")


@dataclass(frozen=True)
class Problem:
    """One question, with whatever can mark it."""

    id: str
    prompt: str
    # The answer key: each accepted answer.
    answers: tuple[str, ...] = ()
    # A good answer in words, for a model to grade against.
    reference: str = ""
    choices: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    # Each likely wrong answer, and the misconception that it shows.
    mistakes: Mapping[str, str] = field(default_factory=dict)
    # Kept back for a learner who finds the topic easy.
    challenge: bool = False
    # Stored bookmarks hold a digest of a problem's repr, so the fields from here on stay out of it.
    # How far a number may be from the key: "0.05" or "2%".
    tolerance: str = field(default="", repr=False)
    # "exact" or "any". Otherwise capital letters matter only in a symbol.
    case: str = field(default="", repr=False)
    # "all" if every answer must be chosen. Otherwise any one of them will do.
    select: str = field(default="", repr=False)
    image: Image | None = field(default=None, repr=False)
    # "exact" if the answer must be the key character for character, but for spacing. "wildcard" if * is any text.
    match: str = field(default="", repr=False)
    # Whether a list must be in the key's order.
    ordered: bool = field(default=False, repr=False)
    # Shown once the problem is over.
    solution: str = field(default="", repr=False)
    # Answers that a teacher has called right or wrong. Unlike the key, they say nothing of any other answer.
    ruled_right: tuple[str, ...] = field(default=(), repr=False)
    ruled_wrong: tuple[str, ...] = field(default=(), repr=False)


def by_letter(choices: tuple[str, ...]) -> dict[str, str]:
    """Each choice under its label, in lower case."""
    return dict(zip(ascii_lowercase, choices, strict=False))


def pose(problem: Problem) -> str:
    """The problem as a learner sees it."""
    if not problem.choices:
        return problem.prompt
    choices = [f"{letter.upper()}) {choice}" for letter, choice in by_letter(problem.choices).items()]
    return "\n".join([problem.prompt, *choices])


@dataclass(frozen=True)
class Topic:
    """One thing to master. `requires` are the ids of the topics to pass first."""

    id: str
    title: str
    requires: tuple[str, ...] = ()
    explanation: str = ""
    simpler: str = ""
    problems: tuple[Problem, ...] = ()
    # In place of the course's.
    mastery: Mastery | None = field(default=None, repr=False)
    # The ids of former topics, whose progress `save_course` carries over to this one.
    replaces: tuple[str, ...] = field(default=(), repr=False)
    # What it should cover, for a model that fills it in.
    aim: str = field(default="", repr=False)

    @cached_property
    def with_only_keyed_problems(self) -> "Topic":
        return replace(self, problems=tuple(problem for problem in self.problems if problem.answers))


def everyday_problems(problems: tuple[Problem, ...]) -> tuple[Problem, ...]:
    """Challenges are kept back, unless there is nothing else."""
    return tuple(problem for problem in problems if not problem.challenge) or problems


def problems_after(posed: Problem, problems: tuple[Problem, ...]) -> tuple[Problem, ...]:
    """Its place is found by id, since the one posed may be in another version's words."""
    ids = [problem.id for problem in problems]
    return problems[ids.index(posed.id) + 1 :] if posed.id in ids else ()


def topic_size(topic: Topic) -> int | None:
    """How many different questions a learner can be expected to answer; None is no limit."""
    return len(everyday_problems(topic.problems)) or None


def named_mistakes(topic: Topic) -> list[str]:
    """The misconceptions that the course's author put into words."""
    return [wording for problem in topic.problems for wording in problem.mistakes.values()]


def find_problem(topic: Topic, problem_id: str | None) -> Problem | None:
    return next((problem for problem in topic.problems if problem.id == problem_id), None)
