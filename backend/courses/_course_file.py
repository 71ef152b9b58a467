"""Reading a course file, and naming the place of whatever is wrong in it."""

from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from ..checks import MAX_ID_CHARS
from ..errors import StudyMateError
from ..files import MIB, open_text
from ..maths.text import comparable
from ._tree import Malformed, Node, parse
from .course import MOST_CHOICES, Course, Problem, Topic, by_letter

MAX_COURSE_BYTES = 5 * MIB
_MAX_TEXT_CHARS = 50_000
_KEYS = {
    "course": ("id", "title", "credit", "topics"),
    "topic": ("id", "title", "requires", "explanation", "simpler", "problems"),
    "problem": ("id", "prompt", "answer", "reference", "choices", "hints", "mistakes", "challenge"),
}
_NOTHING = ("", "null", "~")


def read_course(path: Path) -> Course:
    text = open_text(path, MAX_COURSE_BYTES).read()
    try:
        return _course(_Section(parse(text, is_json=path.suffix.lower() == ".json"), "course", "the course"))
    except Malformed as error:
        place = f"{path}, line {error.line}" if error.line else path
        raise StudyMateError(f"{place}: {error}", details={"line": error.line}) from None


class _Section:
    """One mapping of the file: the course, a topic or a problem."""

    def __init__(self, node: Node, kind: str, place: str) -> None:
        self.place, self.line = place, node.line
        if not isinstance(node.value, dict):
            raise Malformed(f"{place} must be a mapping, with keys such as {' and '.join(_KEYS[kind][:2])}", node.line)
        self._fields = node.value
        self.id = self.text("id")
        if self.id and kind != "course":
            self.place = f"{place} ({kind} {self.id[:60]!r})"
        for key in self._fields:
            if key not in _KEYS[kind]:
                nearest = get_close_matches(key.lower(), _KEYS[kind], 1)
                advice = f"did you mean {nearest[0]!r}?" if nearest else f"known keys: {', '.join(_KEYS[kind])}"
                raise self.fault(key, f"unknown key {key!r}; {advice}")
        if not self.id or len(self.id) > MAX_ID_CHARS:
            raise self.fault("id", f"id is required, and may have {MAX_ID_CHARS} characters at most")

    def fault(self, key: str, problem: str) -> Malformed:
        return Malformed(f"{self.place}: {problem}", self._fields[key].line if key in self._fields else self.line)

    def text(self, key: str) -> str:
        return self._text(key, self._fields.get(key, Node("")))

    def texts(self, key: str) -> tuple[str, ...]:
        value = self._fields.get(key, Node("")).value
        if isinstance(value, str):
            return () if not value.strip() or (value in _NOTHING and key != "answer") else (self.text(key),)
        texts = tuple(self._text(key, member) for member in self.members(key))
        if "" in texts:
            raise self.fault(key, f"{key} has an empty entry")
        return texts

    def members(self, key: str) -> list[Node]:
        value = self._fields.get(key, Node("")).value
        if not isinstance(value, list) and value not in _NOTHING:
            raise self.fault(key, f"{key} must be a list")
        return value if isinstance(value, list) else []

    def pairs(self, key: str) -> dict[str, str]:
        value = self._fields.get(key, Node("")).value
        if not isinstance(value, dict) and value not in _NOTHING:
            raise self.fault(key, f"{key} must map each wrong answer to what it shows")
        return {name: self._text(key, member) for name, member in value.items()} if isinstance(value, dict) else {}

    def _text(self, key: str, node: Node) -> str:
        if not isinstance(node.value, str):
            raise self.fault(key, f"{key} must be text; put it in quotes")
        if len(node.value) > _MAX_TEXT_CHARS:
            raise self.fault(key, f"{key} is longer than the limit of {_MAX_TEXT_CHARS:,} characters")
        return node.value.strip()


def _course(course: _Section) -> Course:
    topic_sections: dict[str, _Section] = {}
    problem_sections: dict[str, _Section] = {}
    topics = []
    for index, node in enumerate(course.members("topics")):
        topic = _register(_Section(node, "topic", f"topics[{index}]"), topic_sections)
        problems = tuple(
            _problem(_register(_Section(member, "problem", f"{topic.place}, problems[{n}]"), problem_sections))
            for n, member in enumerate(topic.members("problems"))
        )
        title = topic.text("title") or topic.id
        topics.append(
            Topic(
                topic.id,
                title,
                topic.texts("requires"),
                topic.text("explanation"),
                topic.text("simpler"),
                problems,
            )
        )
    if not topics:
        raise course.fault("topics", "topics must list at least one topic")
    _check_prerequisites(topics, topic_sections)
    return Course(course.id, course.text("title") or course.id, course.text("credit"), tuple(topics))


def _register(section: _Section, seen: dict[str, _Section]) -> _Section:
    if section.id in seen:
        raise section.fault("id", f"duplicate id {section.id!r}, first used by {seen[section.id].place}")
    seen[section.id] = section
    return section


def _check_prerequisites(topics: list[Topic], sections: dict[str, _Section]) -> None:
    for topic in topics:
        for name in topic.requires:
            if name not in sections:
                raise sections[topic.id].fault("requires", f"unknown prerequisite {name!r}")
    try:
        TopologicalSorter({topic.id: topic.requires for topic in topics}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise sections[cycle[0]].fault("requires", f"prerequisites form a cycle: {' requires '.join(cycle)}") from None


def _problem(problem: _Section) -> Problem:
    if not problem.text("prompt"):
        raise problem.fault("prompt", "prompt is required")
    challenge = problem.text("challenge").lower()
    if challenge not in ("", "true", "false", "yes", "no"):
        raise problem.fault("challenge", "challenge must be true or false")
    choices = problem.texts("choices")
    if len(choices) > MOST_CHOICES:
        raise problem.fault("choices", f"there may be {MOST_CHOICES} choices at most")
    answers = problem.texts("answer")
    return Problem(
        id=problem.id,
        prompt=problem.text("prompt"),
        answers=_among_choices(problem, answers, choices) if choices and answers else answers,
        reference=problem.text("reference"),
        choices=choices,
        hints=problem.texts("hints"),
        mistakes=problem.pairs("mistakes"),
        challenge=challenge in ("true", "yes"),
    )


def _among_choices(problem: _Section, answers: tuple[str, ...], choices: tuple[str, ...]) -> tuple[str, ...]:
    """An author may name the right choice by its text or its letter."""
    if any(answer in choices for answer in answers):
        return answers
    named = by_letter(choices) | {comparable(choice): choice for choice in choices}
    if not any(comparable(answer) in named for answer in answers):
        raise problem.fault("answer", "the answer is not one of the choices")
    return tuple(named.get(comparable(answer), answer) for answer in answers)
