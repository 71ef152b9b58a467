"""Reading a list of something other than a course, from YAML or JSON, with a course file's limits and advice."""

from ..errors import StudyMateError
from ..files.reading import FileOrPath, load_text, name_of
from ._latex import with_backslashes_restored
from ._tree import Malformed, Node, parse
from .reading import MAX_COURSE_BYTES, is_json


def read_entries(source: FileOrPath, noun: str) -> list[tuple[str, object]]:
    """Each entry's place, such as "line 7", and its value, in which every scalar is text."""
    name = name_of(source)
    try:
        entries = parse(load_text(source, MAX_COURSE_BYTES), is_json=is_json(name)).value
    except Malformed as error:
        raise StudyMateError(f"{name}, line {error.line}: {error}" if error.line else f"{name}: {error}") from None
    if not entries or not isinstance(entries, list):
        raise StudyMateError(f"{name} must be a list of at least one {noun}, in YAML or JSON")
    places = [f"line {entry.line}" if entry.line else f"{noun} {number}" for number, entry in enumerate(entries, 1)]
    return list(zip(places, map(_plain, entries), strict=True))


def _plain(node: Node) -> object:
    if isinstance(node.value, dict):
        return {key: _plain(member) for key, member in node.value.items()}
    if isinstance(node.value, list):
        return [_plain(member) for member in node.value]
    return with_backslashes_restored(node.value).strip()
