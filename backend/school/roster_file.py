"""Reading a roster, as it is pasted or as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeAlias

from ..checks import MAX_ID_CHARS, storable
from ..errors import StudyMateError
from ..files.reading import MIB, ZIP_MARK, FileOrPath, InputFile, load_file
from ..files.tables import Table, as_seen, read_tables

MAX_ROSTER_BYTES = 2 * MIB
MOST_LEARNERS = 5000
MAX_NAME_CHARS = 200
# Display names by learner id. None is no name.
Names: TypeAlias = dict[str, str | None]
# Where it stands, for errors; the id; and the name.
_Entry: TypeAlias = tuple[str, str, str]

# Headers, in lower case and with letters only. Of several that a file has, the first listed here is used.
_ID_HEADERS = (
    "signinid", "userid", "uid", "useruid", "learnerid", "studentid", "pupilid", "id", "idnumber", "studentnumber",
    "username", "login", "email", "emailaddress", "learner", "student", "pupil",
)  # fmt: skip
_NAME_HEADERS = (
    "displayname", "name", "fullname", "studentname", "learnername", "pupilname", "student", "learner", "pupil",
    "nombre", "nome", "nom",
)  # fmt: skip
_FIRST_NAME_HEADERS = ("firstname", "givenname", "forename", "first", "prénom")
_LAST_NAME_HEADERS = ("lastname", "surname", "familyname", "last", "apellidos", "apellido", "sobrenome")
_ANY_NAME_HEADERS = {*_NAME_HEADERS, *_FIRST_NAME_HEADERS, *_LAST_NAME_HEADERS}
_CAPITAL_UUID = re.compile(r"[\dA-F]{8}(-[\dA-F]{4}){3}-[\dA-F]{12}")
_STARTS_WITH_ID = re.compile(r"\s*[^\s,;:]+ *([,;\t\r\n]|$)")
_SCIENTIFIC = re.compile(r"\d[.,]\d+E\+\d+")


def read_roster(source: FileOrPath) -> Names:
    """Read CSV, TSV or XLSX with a header; or lines of an id, then a name.

    Raises:
        StudyMateError: If it lists nobody, is past a limit, or has a line that cannot be used.
    """
    file = load_file(source, MAX_ROSTER_BYTES)
    if table := _roster_table(file):
        names = _gathered(_in_table(table))
    elif file.content.startswith(ZIP_MARK):
        raise _no_ids(file.name)
    else:
        names = _gathered(_in_lines(file.open_text().read(), file.name))
    if not names:
        raise StudyMateError(f"{file.name} lists no learners. Give one on each line: an id, a comma, and their name.")
    return names


def as_tokens_spell_it(user_id: str) -> str:
    return user_id.lower() if _CAPITAL_UUID.fullmatch(user_id) else user_id


def _no_ids(file_name: str) -> StudyMateError:
    return StudyMateError(f"{file_name} has no column of ids. Head one column 'id', and another 'name'.")


def _plain(header: str) -> str:
    return "".join(filter(str.isalpha, header.casefold()))


def _roster_table(file: InputFile) -> Table | None:
    """A header of both ids and names is looked for first, since a title or a learner may have one such word."""
    if not file.content.strip():
        return None
    if tables := read_tables(file, _heads_ids_and_names):
        return _only_one(tables)
    tables = read_tables(file, _may_be_header)
    if not tables:
        return None
    if not file.content.startswith(ZIP_MARK):
        _require_nobody_above(tables[0], file.open_text())
    return _only_one(tables)


def _only_one(tables: list[Table]) -> Table:
    filled = [table for table in tables if any(table.rows())] or tables[:1]
    if len(filled) > 1:
        sheets = ", ".join(repr(table.sheet) for table in filled)
        raise StudyMateError(
            f"{filled[0].file_name} lists learners on several sheets: {sheets}. "
            "Save this class's sheet alone, or paste it."
        )
    return filled[0]


def _require_nobody_above(table: Table, lines: Iterable[str]) -> None:
    """What is above a header is dropped, so a learner called `student` must not be taken for one."""
    if any(_STARTS_WITH_ID.match(line) for line in islice(lines, table.header_line - 1)):
        raise StudyMateError(
            f"{table.place(table.header_line)}: this may be a header or a learner. Make the first line 'id,name'."
        )


def _header_words(cells: list[str]) -> list[str]:
    """A learner may be called `student7`, so a header has no figure in it."""
    return [_plain(cell) for cell in cells if not re.search(r"\d", cell)]


def _heads_ids_and_names(cells: list[str]) -> bool:
    known = {word for word in _header_words(cells) if word in _ID_HEADERS or word in _ANY_NAME_HEADERS}
    return len(known) > 1 and not known.isdisjoint(_ID_HEADERS) and not known.isdisjoint(_ANY_NAME_HEADERS)


def _may_be_header(cells: list[str]) -> bool:
    """A line that starts with an id such as `s2` is a learner's, even if their name is Last."""
    has_known_word = any(word in _ID_HEADERS or word in _ANY_NAME_HEADERS for word in _header_words(cells))
    return has_known_word and not re.search(r"\d", cells[0])


def _column(table: Table, headers: Iterable[str], *, taken: int | None = None) -> int | None:
    places = {_plain(header): place for place, header in enumerate(table.header) if place != taken}
    return next((places[header] for header in headers if header in places), None)


def _in_table(table: Table) -> Iterator[_Entry]:
    ids = _column(table, _ID_HEADERS)
    if ids is None:
        raise _no_ids(table.file_name)
    name_columns = [_column(table, _FIRST_NAME_HEADERS), _column(table, _LAST_NAME_HEADERS)]
    whole_name = _column(table, _NAME_HEADERS, taken=ids)
    has_both_parts = None not in name_columns
    if name_columns[0] is None:
        name_columns[0] = whole_name
    elif name_columns[1] is None:
        name_columns[1] = whole_name
    for line, cells in table.rows():
        parts = [cells[place] for place in name_columns if place is not None]
        yield table.place(line), cells[ids], " ".join(parts) if has_both_parts else _joined(parts)


def _joined(parts: list[str]) -> str:
    """Beside a surname, `name` may be the first name or the whole of it."""
    words = [set(part.replace(",", " ").split()) for part in parts]
    for part, own in zip(parts, words, strict=True):
        if any(other < own for other in words):
            return part
    return " ".join(parts)


def _in_lines(text: str, source: str) -> Iterator[_Entry]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        place = f"{source}, line {number}"
        # An id has none of these in it, and a name may have a comma.
        separator = re.search(r"[\t;,]", line)
        delimiter = separator[0] if separator else ","
        try:
            user_id, *name_parts = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) or [""]
        except csv.Error:
            raise StudyMateError(f"{place}: it is too long to be an id and a name") from None
        name = (", " if delimiter == "," else " ").join(part.strip() for part in name_parts if part.strip())
        if " " in as_seen(user_id).strip():  # A name, a title, or a line that lacks its comma.
            raise StudyMateError(
                f"{place}: it must start with an id, which has no spaces; then a comma, and the name. "
                "For any other layout, make the first line a header such as 'name,id'."
            )
        if user_id.strip() or name:
            yield place, user_id, name


def _gathered(entries: Iterable[_Entry]) -> Names:
    names: Names = {}
    for place, written_id, written_name in entries:
        user_id, name = as_tokens_spell_it(as_seen(written_id).strip()), as_seen(written_name).strip() or None
        if problem := _problem(user_id, name, names):
            raise StudyMateError(f"{place}: {problem}")
        names[user_id] = name or names.get(user_id)
    return names


def _problem(user_id: str, name: str | None, earlier: Names) -> str | None:
    if not user_id:
        return "this learner has no id"
    if len(user_id) > MAX_ID_CHARS or len(name or "") > MAX_NAME_CHARS:
        return f"an id may have {MAX_ID_CHARS} characters, and a name {MAX_NAME_CHARS}"
    if storable(f"{user_id}{name}") != f"{user_id}{name}":
        return "it holds a character that is not text"
    if _SCIENTIFIC.fullmatch(user_id):
        return f"a spreadsheet has rounded the id to {user_id}. Format that column as text, and enter it again"
    if name and earlier.get(user_id) not in (None, name):
        return f"the id {user_id!r} is given to two names"
    if len(earlier) >= MOST_LEARNERS and user_id not in earlier:
        return f"a class may have {MOST_LEARNERS:,} learners at most"
    return None
