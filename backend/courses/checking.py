"""Reading a course file for its author, who is also told what it may have lost."""

from ..files.reading import FileOrPath, load_text, name_of
from .course import Course
from .reading import MAX_COURSE_BYTES, is_json, parse_course
from .traps import Trap, find_traps


def check_file(source: FileOrPath) -> tuple[Course, list[Trap]]:
    """Raises `StudyMateError`, as `Course.load` does."""
    return check_text(load_text(source, MAX_COURSE_BYTES), name_of(source))


def check_text(text: str, file_name: str) -> tuple[Course, list[Trap]]:
    """`file_name` tells JSON from YAML, and is quoted in errors. No file is opened."""
    course = parse_course(text, file_name, Course)
    return course, [] if is_json(file_name) else find_traps(text)
