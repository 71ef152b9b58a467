"""Reading a course file for its author, who is also told what it may have lost."""

from pathlib import Path

from ._course_file import is_json, parse_course, read_text
from .course import Course
from .traps import Trap, find_traps


def check_file(path: Path) -> tuple[Course, list[Trap]]:
    """Raises `StudyMateError`, as `Course.load` does."""
    return check_text(read_text(path), str(path))


def check_text(text: str, file_name: str) -> tuple[Course, list[Trap]]:
    """`file_name` tells JSON from YAML, and is quoted in errors. No file is opened."""
    course = parse_course(text, file_name)
    return course, [] if is_json(file_name) else find_traps(text)
