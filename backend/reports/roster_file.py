"""Reading a roster, as it is pasted or as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from ..checks import MAX_ID_CHARS, storable
from ..errors import StudyMateError
from ..files import MIB, ZIP_MARK, as_text
from ..tables import Table, as_seen, tables_in

MAX_ROSTER_BYTES = 2 * MIB
MOST_LEARNERS = 5000
MAX_NAME_CHARS = 200
# Display names by learner id. None is no name.
Names: TypeAlias = dict[str, str | None]
# Where it stands, for errors; the id; and the name.
_Entry: TypeAlias = tuple[str, str, str]

# Headers, in lower case and with letters only. Of several that a file has, the first listed here is used.
_ID_HEADERS = (
    "userid", "uid", "useruid", "learnerid", "studentid", "pupilid", "id", "idnumber", "studentnumber", "username",
    "login", "email", "emailaddress", "learner", "student", "pupil",
)  # fmt: skip
_NAME_HEADERS = (
    "displayname", "name", "fullname", "studentname", "learnername", "pupilname", "student", "learner", "pupil",
    "nombre", "nome", "nom",
)  # fmt: skip
_FIRST_NAME_HEADERS = ("firstname", "givenname", "forename", "first", "prénom")
_LAST_NAME_HEADERS = ("lastname", "surname", "familyname", "last", "apellidos", "apellido", "sobrenome")
_CAPITAL_UUID = re.compile(r"[\dA-F]{8}(-[\dA-F]{4}){3}-[\dA-F]{12}")
_SCIENTIFIC = re.compile(r"\d[.,]\d+E\+\d+")


def read_roster(data: bytes, source: str) -> Names:
    """Read CSV, TSV or XLSX with a header; or lines of an id, then a name. `source` names it in errors.

    Raises:
        StudyMateError: If it lists nobody, is past a limit, or has a line that cannot be used.
    """
    if len(data) > MAX_ROSTER_BYTES:
        raise StudyMateError(f"{source} is larger than the limit of {MAX_ROSTER_BYTES // MIB} MiB")
    path = Path(source)
    tables = tables_in(data, path, _is_header) if data.strip() else []
    if tables:
        names = _gathered(_in_table(tables[0]))
    elif data.startswith(ZIP_MARK):
        raise _no_ids(source)
    else:
        names = _gathered(_in_lines(as_text(data, path).read(), source))
    if not names:
        raise StudyMateError(f"{source} lists no learners. Give one on each line: an id, a comma, and their name.")
    return names


def as_tokens_spell_it(user_id: str) -> str:
    return user_id.lower() if _CAPITAL_UUID.fullmatch(user_id) else user_id


def _no_ids(source: object) -> StudyMateError:
    return StudyMateError(f"{source} has no column of ids. Head one column 'id', and another 'name'.")


def _plain(header: str) -> str:
    return "".join(filter(str.isalpha, header.casefold()))


def _is_header(cells: list[str]) -> bool:
    """A learner may be called `student7`, so a header has no figure in it."""
    known = {*_ID_HEADERS, *_NAME_HEADERS, *_FIRST_NAME_HEADERS, *_LAST_NAME_HEADERS}
    return any(_plain(cell) in known and not re.search(r"\d", cell) for cell in cells)


def _column(table: Table, headers: Iterable[str], *, taken: int | None = None) -> int | None:
    places = {_plain(header): place for place, header in enumerate(table.header) if place != taken}
    return next((places[header] for header in headers if header in places), None)


def _in_table(table: Table) -> Iterator[_Entry]:
    ids = _column(table, _ID_HEADERS)
    if ids is None:
        raise _no_ids(table.path)
    name_columns = [_column(table, _FIRST_NAME_HEADERS), _column(table, _LAST_NAME_HEADERS)]
    whole_name = _column(table, _NAME_HEADERS, taken=ids)
    if name_columns[0] is None:
        name_columns[0] = whole_name
    elif name_columns[1] is None:
        name_columns[1] = whole_name
    for line, cells in table.rows():
        yield table.place(line), cells[ids], " ".join(cells[place] for place in name_columns if place is not None)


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
