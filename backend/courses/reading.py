"""Reading a course from a file or a dict, and naming the place of whatever is wrong in it."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from ..errors import StudyMateError
from ..files.reading import MIB, FileOrPath, load_text, name_of
from ..maths.text import comparable
from ._latex import with_backslashes_restored
from ._tree import Malformed, Node, from_python, parse
from .mastery import Mastery
from .topics import Image, Problem, Topic, by_letter
from .validation import InvalidCourse, Location, check_problem, spelt

# What is built from the fields. The caller passes `Course`, which stands above this module.
C = TypeVar("C")

MAX_COURSE_BYTES = 5 * MIB
_SETTINGS = ("challenge", "tolerance", "case", "select", "match", "ordered", "ruled_right", "ruled_wrong")
_MANNER = ("audience", "voice", "feedback")
_KEYS = {
    "course": ("id", "title", "credit", "language", *_MANNER, "open", "goal", "source", "mastery", "topics"),
    "topic": ("id", "title", "requires", "replaces", "aim", "explanation", "simpler", "mastery", "problems"),
    "problem": ("id", "prompt", "answer", "reference", "choices", "hints", "mistakes", "solution", "image", *_SETTINGS),
    "image": ("url", "alt"),
    "mistake": ("answer", "misconception"),
}
_NOTHING = ("", "null", "~")
_FLAGS = {"": False, "false": False, "no": False, "true": True, "yes": True}


def read_course(source: FileOrPath, build: Callable[..., C]) -> C:
    return parse_course(load_text(source, MAX_COURSE_BYTES), name_of(source), build)


def is_json(file_name: str) -> bool:
    return file_name.lower().endswith(".json")


def parse_course(text: str, file_name: str, build: Callable[..., C]) -> C:
    try:
        return _course(_Section(parse(text, is_json=is_json(file_name)), "course"), build)
    except Malformed as error:
        place = f"{file_name}, line {error.line}" if error.line else file_name
        raise StudyMateError(f"{place}: {error}", details={"line": error.line, "path": error.path}) from None


def read_dict(data: Mapping[str, Any], build: Callable[..., C]) -> C:
    try:
        return _course(_Section(from_python(data), "course"), build)
    except Malformed as error:
        message = f"{error.path}: {error.problem}" if error.path else error.problem
        raise StudyMateError(message, details={"path": error.path}) from None


def problem_from_mapping(data: Mapping[str, Any]) -> Problem:
    """One problem as a course file has it, with or without an id. Raises `StudyMateError` if it is not valid."""
    try:
        problem = _problem(_Section(from_python({"id": "problem", **data}), "problem"))
    except Malformed as error:
        raise StudyMateError(str(error)) from None
    check_problem(problem)
    return problem


class _Section:
    """One mapping of the file: the course, a topic, a problem or a part of one."""

    def __init__(self, node: Node, kind: str, location: Location = ()) -> None:
        self._location, self._line = location, node.line
        self._name = spelt(location) or f"the {kind}"
        self._subsections: list[_Section] = []
        known_keys = _KEYS[kind]
        if not isinstance(node.value, dict):
            example = " and ".join(known_keys[:2])
            problem = f"the {kind} must be a mapping, with keys such as {example}"
            raise Malformed(problem, node.line, path=spelt(location), part=spelt(location))
        self._fields = node.value
        self.id = self.text("id")
        if self.id and location:
            self._name += f" ({kind} {self.id[:60]!r})"
        for key in self._fields:
            if key not in known_keys:
                nearest = get_close_matches(key.lower(), known_keys, 1)
                advice = f"did you mean {nearest[0]!r}?" if nearest else f"known keys: {', '.join(known_keys)}"
                raise self.fault(key, f"unknown key {key!r}; {advice}")

    def fault(self, key: str, problem: str) -> Malformed:
        line = self._fields[key].line if key in self._fields else self._line
        return Malformed(problem, line, path=spelt((*self._location, key)), part=self._name)

    def at(self, location: Location) -> "_Section":
        """The section, this one or within it, that stands at a location."""
        for section in self._subsections:
            if section._location == location[: len(section._location)]:
                return section.at(location)
        return self

    def sections(self, key: str, kind: str) -> list["_Section"]:
        members = enumerate(self._members(key))
        self._subsections = [_Section(node, kind, (*self._location, key, number)) for number, node in members]
        return self._subsections

    def text(self, key: str) -> str:
        return self._text(key, self._field(key))

    def flag(self, key: str) -> bool:
        spelling = self.text(key).lower()
        if spelling not in _FLAGS:
            raise self.fault(key, f"{key} must be true or false")
        return _FLAGS[spelling]

    def texts(self, key: str) -> tuple[str, ...]:
        """A list, or one text that stands for a list of one."""
        if not isinstance(self._field(key).value, str):
            return tuple(self._text(key, member) for member in self._members(key))
        only = self.text(key)
        nothing = ("",) if key == "answer" else _NOTHING  # "null" can be an answer.
        return () if only in nothing else (only,)

    def mapping(self, key: str, advice: str) -> dict[str, str]:
        value = self._field(key).value
        if value in _NOTHING:
            return {}
        if not isinstance(value, dict):
            raise self.fault(key, f"{key} must map {advice}")
        return {with_backslashes_restored(name): self._text(key, member) for name, member in value.items()}

    def mistakes(self) -> dict[str, str]:
        """A mapping, or a list of pairs: a strict JSON Schema cannot describe a mapping with free keys."""
        value = self._field("mistakes").value
        if not isinstance(value, list) or not all(isinstance(member.value, dict) for member in value):
            return self.mapping("mistakes", "each wrong answer to what it shows")
        return {pair.text("answer"): pair.text("misconception") for pair in self.sections("mistakes", "mistake")}

    def image(self) -> Image | None:
        node = self._field("image")
        if node.value in _NOTHING:
            return None
        image = _Section(node, "image", (*self._location, "image"))
        return Image(url=image.text("url"), alt=image.text("alt"))

    def mastery(self) -> Mastery | None:
        value = self._field("mastery").value
        if value in _NOTHING:
            return None
        if not isinstance(value, dict) or len(value) != 1:
            raise self.fault("mastery", "mastery must be like {questions: 4} or {chance: 0.8}")
        [(name, figure)] = value.items()
        try:
            return Mastery.from_text(name, self._text("mastery", figure))
        except StudyMateError as error:
            raise self.fault("mastery", str(error)) from None

    def _field(self, key: str) -> Node:
        found: Node = self._fields.get(key, Node(""))
        return found

    def _members(self, key: str) -> list[Node]:
        value = self._field(key).value
        if value in _NOTHING:
            return []
        if not isinstance(value, list):
            raise self.fault(key, f"{key} must be a list")
        return value

    def _text(self, key: str, node: Node) -> str:
        if not isinstance(node.value, str):
            raise self.fault(key, f"{key} must be text; put it in quotes")
        return with_backslashes_restored(node.value).strip()


def _course(course: _Section, build: Callable[..., C]) -> C:
    topics = tuple(_topic(section) for section in course.sections("topics", "topic"))
    if not topics and not course.flag("open"):
        raise course.fault("topics", "topics must list at least one topic")
    try:
        return build(
            course.id,
            course.text("title") or course.id,
            course.text("credit"),
            topics,
            mastery=course.mastery(),
            language=course.text("language") or "en",
            audience=course.text("audience").lower() or None,
            voice=course.text("voice"),
            feedback=course.mapping("feedback", "each misconception to what a learner is told"),
            open=course.flag("open"),
            goal=course.text("goal"),
            source=course.text("source"),
        )
    except InvalidCourse as error:
        raise course.at(error.location).fault(error.key, error.problem) from None


def _topic(topic: _Section) -> Topic:
    return Topic(
        id=topic.id,
        title=topic.text("title") or topic.id,
        requires=topic.texts("requires"),
        explanation=topic.text("explanation"),
        simpler=topic.text("simpler"),
        problems=tuple(_problem(section) for section in topic.sections("problems", "problem")),
        mastery=topic.mastery(),
        replaces=topic.texts("replaces"),
        aim=topic.text("aim"),
    )


def _problem(problem: _Section) -> Problem:
    choices = problem.texts("choices")
    return Problem(
        id=problem.id,
        prompt=problem.text("prompt"),
        answers=_as_choices(problem.texts("answer"), choices),
        reference=problem.text("reference"),
        choices=choices,
        hints=problem.texts("hints"),
        mistakes=problem.mistakes(),
        challenge=problem.flag("challenge"),
        tolerance=problem.text("tolerance"),
        case=problem.text("case").lower(),
        select=problem.text("select").lower(),
        image=problem.image(),
        match=problem.text("match").lower(),
        ordered=problem.flag("ordered"),
        solution=problem.text("solution"),
        ruled_right=problem.texts("ruled_right"),
        ruled_wrong=problem.texts("ruled_wrong"),
    )


def _as_choices(answers: tuple[str, ...], choices: tuple[str, ...]) -> tuple[str, ...]:
    """An author may name the right choice by its text or its letter."""
    if not choices or any(answer in choices for answer in answers):
        return answers
    named = by_letter(choices) | {comparable(choice): choice for choice in choices}
    return tuple(named.get(comparable(answer), answer) for answer in answers)
