"""A course as a dict, and such a dict as a file."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from ..files.writing import write_file
from ._course_file import MAX_COURSE_BYTES, is_json
from .course import Course, Problem, Topic
from .mastery import Mastery


def course_as_dict(course: Course) -> dict[str, Any]:
    return _without_blanks(
        id=course.id,
        title=course.title,
        credit=course.credit,
        language="" if course.language == "en" else course.language,
        mastery=_mastery(course.mastery),
        topics=[_topic(topic) for topic in course.topics],
    )


def course_text(data: Mapping[str, Any], *, as_json: bool = False) -> str:
    """`data` is a course's dict. Every text is quoted as it needs, so the result reads back the same."""
    if as_json:
        return json.dumps(data, ensure_ascii=False, indent=2) + "\n"
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(dict(data), Dumper=dumper, allow_unicode=True, sort_keys=False, width=120)


def fits_in_a_file(data: Mapping[str, Any]) -> bool:
    """Whether it could be loaded again, whichever way it is written."""
    return all(len(course_text(data, as_json=as_json).encode()) <= MAX_COURSE_BYTES for as_json in (True, False))


def write_course_file(data: Mapping[str, Any], path: Path, *, overwrite: bool = False) -> None:
    """As JSON if the name ends in .json, and otherwise as YAML."""
    text = course_text(data, as_json=is_json(path.name))
    # A server that runs as another user may have to read it.
    write_file(path, text.encode(), overwrite=overwrite, mode=0o666)


def _topic(topic: Topic) -> dict[str, Any]:
    return _without_blanks(
        id=topic.id,
        title=topic.title,
        requires=list(topic.requires),
        replaces=list(topic.replaces),
        explanation=topic.explanation,
        simpler=topic.simpler,
        mastery=_mastery(topic.mastery),
        problems=[_problem(problem) for problem in topic.problems],
    )


def _problem(problem: Problem) -> dict[str, Any]:
    return _without_blanks(
        id=problem.id,
        prompt=problem.prompt,
        image=problem.image and asdict(problem.image),
        choices=list(problem.choices),
        select=problem.select,
        answer=problem.answers[0] if len(problem.answers) == 1 else list(problem.answers),
        tolerance=problem.tolerance,
        case=problem.case,
        reference=problem.reference,
        hints=list(problem.hints),
        mistakes=dict(problem.mistakes),
        challenge=problem.challenge,
    )


def _mastery(setting: Mastery | None) -> dict[str, Any] | None:
    return _without_blanks(**asdict(setting)) if setting else None


def _without_blanks(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
