"""A course's parts as dicts, and a course's dict as a file."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from ..files.writing import write_file
from .mastery import Mastery
from .reading import MAX_COURSE_BYTES, is_json
from .topics import Problem, Topic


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


def topic_as_dict(topic: Topic) -> dict[str, Any]:
    return without_blanks(
        id=topic.id,
        title=topic.title,
        requires=list(topic.requires),
        replaces=list(topic.replaces),
        aim=topic.aim,
        explanation=topic.explanation,
        simpler=topic.simpler,
        mastery=mastery_as_dict(topic.mastery),
        problems=[_problem(problem) for problem in topic.problems],
    )


def _problem(problem: Problem) -> dict[str, Any]:
    return without_blanks(
        id=problem.id,
        prompt=problem.prompt,
        image=problem.image and asdict(problem.image),
        choices=list(problem.choices),
        select=problem.select,
        answer=problem.answers[0] if len(problem.answers) == 1 else list(problem.answers),
        tolerance=problem.tolerance,
        case=problem.case,
        match=problem.match,
        ordered=problem.ordered,
        reference=problem.reference,
        hints=list(problem.hints),
        mistakes=dict(problem.mistakes),
        ruled_right=list(problem.ruled_right),
        ruled_wrong=list(problem.ruled_wrong),
        solution=problem.solution,
        challenge=problem.challenge,
    )


def mastery_as_dict(setting: Mastery | None) -> dict[str, Any] | None:
    return without_blanks(**asdict(setting)) if setting else None


def without_blanks(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
