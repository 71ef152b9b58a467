"""What makes a course valid, however it was made."""

import binascii
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from string import ascii_lowercase
from typing import get_args

from ..checks import MAX_ID_CHARS
from ..errors import StudyMateError
from ..kinds import Audience
from .topics import Problem, Topic

MAX_TEXT_CHARS = 50_000
MAX_VOICE_CHARS = 500
MAX_GOAL_CHARS = 2000
MOST_CHOICES = len(ascii_lowercase)
LANGUAGE_CODE = re.compile(r"[a-zA-Z]{2,3}([-_][a-zA-Z0-9]{2,8}){0,3}")
TOLERANCE = re.compile(r"([0-9]{1,20}(\.[0-9]{1,20})?|\.[0-9]{1,20})([eE][-+]?[0-9]{1,2})?( ?%)?")
# Other schemes, such as javascript: and file:, are not safe to put in a page.
IMAGE_URL = re.compile(r"https?://[^\s<>\"\x00-\x1f]{1,2000}")
MAX_PICTURE_BYTES = 256 * 1024
# How each kind of picture starts. SVG is not among them, since it is markup that can run.
_PICTURE_STARTS = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8", "webp": rb"(?s)RIFF....WEBP"}
# The way to a part of a course, such as ("topics", 2, "problems", 0).
Location = tuple[str | int, ...]


class InvalidCourse(StudyMateError):
    """A fault in one `key` of the course, topic or problem at `location`."""

    def __init__(self, location: Location, key: str, problem: str) -> None:
        path = spelt((*location, key))
        super().__init__(f"{path}: {problem}", details={"path": path})
        self.location, self.key, self.problem = location, key, problem


def spelt(location: Location) -> str:
    """As in `topics[2].problems[0]`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def check_heading(course_id: str, title: str, credit: str, language: str) -> None:
    _check_id(course_id, ())
    _check_lengths((), title=[title], credit=[credit])
    if not LANGUAGE_CODE.fullmatch(language):
        raise InvalidCourse((), "language", "language must be a code such as en, es or pt-BR")


def check_manner(audience: str | None, voice: str, goal: str, source: str, feedback: Mapping[str, str]) -> None:
    if audience not in (None, *get_args(Audience)):
        raise InvalidCourse((), "audience", "audience must be child or adult")
    for key, text, most in (("voice", voice, MAX_VOICE_CHARS), ("goal", goal, MAX_GOAL_CHARS)):
        if len(text) > most:
            raise InvalidCourse((), key, f"{key} is longer than the limit of {most:,} characters")
    _check_lengths((), source=[source], feedback=[*feedback, *feedback.values()])


def check_topics(in_order: Sequence[Topic]) -> None:
    topics: list[tuple[Location, Topic]] = [(("topics", number), topic) for number, topic in enumerate(in_order)]
    for location, topic in topics:
        _check_id(topic.id, location)
        _check_lengths(
            location, title=[topic.title], explanation=[topic.explanation], simpler=[topic.simpler], aim=[topic.aim]
        )
    for location, problem in _problems(in_order):
        check_problem(problem, location)
    _check_ids_differ(topics)
    _check_ids_differ(_problems(in_order))
    _check_prerequisites(in_order)
    _check_replacements(topics)


def check_problem(problem: Problem, location: Location = ()) -> None:
    _check_id(problem.id, location)
    if not problem.prompt.strip():
        raise InvalidCourse(location, "prompt", "prompt is required")
    _check_lengths(
        location,
        prompt=[problem.prompt],
        answer=problem.answers,
        reference=[problem.reference],
        solution=[problem.solution],
        choices=problem.choices,
        hints=problem.hints,
        mistakes=problem.mistakes.values(),
        ruled_right=problem.ruled_right,
        ruled_wrong=problem.ruled_wrong,
    )
    for key, entries in {"answer": problem.answers, "choices": problem.choices, "hints": problem.hints}.items():
        if "" in entries:
            raise InvalidCourse(location, key, f"{key} has an empty entry")
    if len(problem.choices) > MOST_CHOICES:
        raise InvalidCourse(location, "choices", f"there may be {MOST_CHOICES} choices at most")
    if problem.choices and problem.answers and set(problem.choices).isdisjoint(problem.answers):
        raise InvalidCourse(location, "answer", "the answer is not one of the choices")
    _check_marking(problem, location)
    _check_image(problem, location)


def _check_image(problem: Problem, location: Location) -> None:
    if problem.image is None:
        return
    if problem.image.is_embedded:
        if not is_embedded_picture(problem.image.url):
            limit = f"{MAX_PICTURE_BYTES // 1024} KiB"
            raise InvalidCourse(location, "image", f"a data: url must hold a PNG, JPEG, GIF or WebP of up to {limit}")
    elif not IMAGE_URL.fullmatch(problem.image.url):
        raise InvalidCourse(
            location, "image", "the image's url must start with https:// or http://, and have no spaces"
        )
    if not problem.image.alt.strip():
        raise InvalidCourse(location, "image", "the image needs alt: what it shows, for a learner who cannot see it")
    _check_lengths(location, image=[problem.image.alt])


def is_embedded_picture(url: str) -> bool:
    """Whether it is a data URL that holds the kind of picture it names, within the limit."""
    header, _, encoded = url.partition(";base64,")
    start = _PICTURE_STARTS.get(header.removeprefix("data:image/"))
    try:
        content = binascii.a2b_base64(encoded, strict_mode=True)
    except ValueError:
        return False
    return bool(start and re.match(start, content)) and len(content) <= MAX_PICTURE_BYTES


def _check_marking(problem: Problem, location: Location) -> None:
    if problem.tolerance and not TOLERANCE.fullmatch(problem.tolerance):
        raise InvalidCourse(location, "tolerance", "tolerance must be a number such as 0.05, or a share such as 2%")
    if problem.case not in ("", "exact", "any"):
        raise InvalidCourse(location, "case", "case must be exact or any")
    if problem.match not in ("", "exact", "wildcard"):
        raise InvalidCourse(location, "match", "match must be exact or wildcard")
    if problem.select not in ("", "all"):
        raise InvalidCourse(location, "select", "select must be all, or be left out")
    if problem.select and not problem.choices:
        raise InvalidCourse(location, "select", "select needs choices")
    if problem.select and not set(problem.answers) <= set(problem.choices):
        raise InvalidCourse(location, "answer", "with select: all, each answer must be one of the choices")


def _problems(topics: Sequence[Topic]) -> Iterator[tuple[Location, Problem]]:
    for topic_number, topic in enumerate(topics):
        for number, problem in enumerate(topic.problems):
            yield ("topics", topic_number, "problems", number), problem


def _check_id(name: str, location: Location) -> None:
    if not name.strip() or len(name) > MAX_ID_CHARS:
        raise InvalidCourse(location, "id", f"id is required, and may have {MAX_ID_CHARS} characters at most")


def _check_lengths(location: Location, **texts_by_key: Iterable[str]) -> None:
    for key, texts in texts_by_key.items():
        if any(len(text) > MAX_TEXT_CHARS for text in texts):
            raise InvalidCourse(location, key, f"{key} is longer than the limit of {MAX_TEXT_CHARS:,} characters")


def _check_ids_differ(parts: Iterable[tuple[Location, Topic | Problem]]) -> None:
    first_uses: dict[str, Location] = {}
    for location, part in parts:
        first_use = first_uses.setdefault(part.id, location)
        if first_use != location:
            raise InvalidCourse(location, "id", f"duplicate id {part.id!r}, first used by {spelt(first_use)}")


def _check_replacements(topics: list[tuple[Location, Topic]]) -> None:
    current = {topic.id for _, topic in topics}
    heirs: dict[str, str] = {}
    for location, topic in topics:
        for old_id in topic.replaces:
            if not old_id or old_id in current:
                raise InvalidCourse(location, "replaces", f"{old_id!r} must be a topic that has left the course")
            if heirs.setdefault(old_id, topic.id) != topic.id:
                raise InvalidCourse(location, "replaces", f"{old_id!r} is replaced by {heirs[old_id]!r} already")


def _check_prerequisites(topics: Sequence[Topic]) -> None:
    locations = {topic.id: ("topics", number) for number, topic in enumerate(topics)}
    for topic in topics:
        for name in topic.requires:
            if name not in locations:
                raise InvalidCourse(locations[topic.id], "requires", f"unknown prerequisite {name!r}")
    try:
        TopologicalSorter({topic.id: topic.requires for topic in topics}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"prerequisites form a cycle: {' requires '.join(cycle)}"
        raise InvalidCourse(locations[cycle[0]], "requires", problem) from None
