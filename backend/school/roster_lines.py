"""Reading pupils from pasted lines, which have no header to say what is a name, an address or an id."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..errors import StudyMateError
from ..files.tables import as_seen
from .accounts import is_address

_LONGEST_LINE = 100_000
_BULLET = re.compile(r"\s*(\d{1,4}[.)]|[-*•–])\s+")
_WORD = re.compile(r'[^\s<>,;:"()]+')
_AROUND_A_NAME = " \t,;:<>-–"
_USE_A_HEADER = "For any other layout, make the first line a header such as 'name,email,id'."


@dataclass(frozen=True, kw_only=True)
class RosterLine:
    """One pupil, by any of these."""

    id: str | None = None
    name: str | None = None
    address: str | None = None
    # Any other ids that the school has for them.
    school_ids: tuple[str, ...] = ()
    # If `id` is new to the course and is no account's, it is only the school's, and the pupil is given one here.
    is_id_the_schools: bool = False
    # Where it stands, for errors.
    place: str = ""


def pasted_lines(text: str, source: str, after_line: int = 0) -> Iterator[RosterLine]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        place = f"{source}, line {number}"
        if number <= after_line:
            continue
        if len(line) > _LONGEST_LINE:
            raise StudyMateError(f"{place}: it is too long to be a pupil")
        bullet = _BULLET.match(line)
        for words, address in _split_at_addresses(line[bullet.end() if bullet else 0 :].strip(), place):
            user_id, name = _id_and_name(words, place)
            if user_id or name or address:
                yield RosterLine(id=user_id, name=name, address=address, place=place)


def looks_like_id(cell: str) -> bool:
    """An id is one word, which has a figure in it or no capital."""
    return " " not in cell and (_is_surely_id(cell) or cell.islower())


def _is_surely_id(cell: str) -> bool:
    return " " not in cell and bool(re.search(r"[\d_|]", cell) or (cell.islower() and "." in cell))


def _split_at_addresses(line: str, place: str) -> list[tuple[str, str | None]]:
    """Return each pupil's address, with the rest of what is said of them. A mail program puts many on one line."""
    line = re.sub(r"(?i)\bmailto:", "", line)
    addresses = [word for word in _WORD.finditer(line) if "@" in word[0] and is_address(word[0].strip("'."))]
    if not addresses:
        return [(line, None)]
    starts = [0, *(found.end() for found in addresses)]
    before = [line[start : found.start()] for start, found in zip(starts, addresses, strict=False)]
    before = [words.removeprefix(")").removesuffix("(").strip(_AROUND_A_NAME) for words in before]
    after = line[starts[-1] :].removeprefix(")").strip(_AROUND_A_NAME)
    if len(addresses) == 1:
        delimiter = _delimiter(f"{before[0]}{after}")
        before = [delimiter.join(filter(None, [before[0], after]))]
    elif after or (any(before) and not all(before) and "<" not in line):
        raise StudyMateError(f"{place}: it is not clear whose these addresses are. Give each pupil one.")
    return [(words, found[0].strip("'.")) for words, found in zip(before, addresses, strict=True)]


def _delimiter(words: str) -> str:
    """A name may have a comma in it, so the first of these that is outside quotes is the line's."""
    first = re.search(r"[\t;,]", re.sub(r'"[^"]*"', "", words))
    return first[0] if first else ","


def _id_and_name(words: str, place: str) -> tuple[str | None, str | None]:
    delimiter = _delimiter(words)
    try:
        written = next(csv.reader([words], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        raise StudyMateError(f"{place}: it holds a character that is not text") from None
    cells = [as_seen(cell).strip() for cell in written if as_seen(cell).strip()]
    if not cells:
        return None, None
    user_id = None
    # In "lópez, ana" nothing has a capital, so the lack of one shows nothing.
    if _is_surely_id(cells[0]) or (looks_like_id(cells[0]) and not "".join(cells[1:]).islower()):
        user_id = cells.pop(0)
    elif _is_surely_id(cells[-1]):
        user_id = cells.pop()
    name = (", " if delimiter == "," else " ").join(cells)
    if user_id is None:
        _require_one_name(name, len(cells) if delimiter != "\t" else 1, place)
    return user_id, name or None


def _require_one_name(name: str, parts: int, place: str) -> None:
    if parts > 2:
        raise StudyMateError(f"{place}: put each pupil on a line of their own. {_USE_A_HEADER}")
    # A title, or an id that lacks its comma. "Pupil 3" is a name.
    if re.search(r"[\d@|]", re.sub(r" \d{1,3}$", "", name)) or not any(map(str.isalpha, name)):
        raise StudyMateError(
            f"{place}: this is not a name, an email address, or an id with a comma after it. {_USE_A_HEADER}"
        )
