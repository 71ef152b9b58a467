"""Reading a roster, as it is pasted or as a spreadsheet saves it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from ..checks import MAX_ID_CHARS, storable
from ..errors import StudyMateError
from ..files.reading import MIB, ZIP_MARK, FileOrPath, InputFile, load_file
from ..files.tables import Table, as_seen, read_tables
from .accounts import is_address
from .directory import name_key
from .roster_lines import RosterLine, looks_like_id, pasted_lines

MAX_ROSTER_BYTES = 2 * MIB
MOST_LEARNERS = 5000
MAX_NAME_CHARS = 200

# Headers, in lower case and with letters only. Of several that a file has, the first listed here is used.
_ID_HEADERS = (
    "signinid", "userid", "uid", "useruid", "learnerid", "studentid", "pupilid", "id", "idnumber", "studentnumber",
    "username", "login", "identifier", "sisuserid", "sisid",
)  # fmt: skip
_ADDRESS_HEADERS = (
    "email", "emailaddress", "studentemail", "pupilemail", "learneremail", "schoolemail", "mail", "correo",
    "correoelectrónico", "courriel",
)  # fmt: skip
# These may head either names or ids.
_PUPIL_HEADERS = ("learner", "student", "pupil")
_NAME_HEADERS = (
    "displayname", "name", "fullname", "studentname", "learnername", "pupilname", "student", "learner", "pupil",
    "nombre", "nome", "nom",
)  # fmt: skip
_FIRST_NAME_HEADERS = ("firstname", "givenname", "forename", "first", "prénom")
_LAST_NAME_HEADERS = ("lastname", "surname", "familyname", "last", "apellidos", "apellido", "sobrenome")
_ANY_NAME_HEADERS = {*_NAME_HEADERS, *_FIRST_NAME_HEADERS, *_LAST_NAME_HEADERS}
_ANY_ID_HEADERS = {*_ID_HEADERS, *_ADDRESS_HEADERS, *_PUPIL_HEADERS}
_FENCE = re.compile(r"(?m)^[ \t]*(```|~~~)[\w `~]*(?=[\r\n]|\Z)")
_CAPITAL_UUID = re.compile(r"[\dA-F]{8}(-[\dA-F]{4}){3}-[\dA-F]{12}")
_STARTS_WITH_ID = re.compile(r"\s*[^\s,;:]+ *([,;\t\r\n]|$)")
_SCIENTIFIC = re.compile(r"\d[.,]\d+E\+\d+")


def read_roster(source: FileOrPath) -> list[RosterLine]:
    """Read CSV, TSV or XLSX with a header; or lines that each have a name, an email address, an id, or several.

    Raises:
        StudyMateError: If it lists nobody, is past a limit, or has a line that cannot be used.
    """
    file = load_file(source, MAX_ROSTER_BYTES)
    lines = checked_lines(_in_workbook(file) if file.content.startswith(ZIP_MARK) else _in_text(file))
    if not lines:
        raise StudyMateError(f"{file.name} lists no learners. Give a name or an email address on each line.")
    return lines


def as_tokens_spell_it(user_id: str) -> str:
    return user_id.lower() if _CAPITAL_UUID.fullmatch(user_id) else user_id


def _in_workbook(file: InputFile) -> Iterator[RosterLine]:
    tables = read_tables(file, _heads_ids_and_names) or read_tables(file, _may_be_header)
    if not tables:
        raise StudyMateError(f"{file.name} has no header. Head its columns 'name', 'email' or 'id'.")
    return _in_table(_only_one(tables))


def _in_text(file: InputFile) -> Iterator[RosterLine]:
    """A header of both ids and names is looked for first, since a title or a learner may have one such word."""
    text = _FENCE.sub("", file.open_text().read())  # A chat program puts these around a list.
    if not text.strip():
        return iter([])
    file = InputFile(file.name, text.encode())
    if tables := read_tables(file, _heads_ids_and_names):
        return _in_table(tables[0])
    if not (tables := read_tables(file, _may_be_header)):
        return pasted_lines(text, file.name)
    [table] = tables
    _require_nobody_above(table, file.open_text())
    if len(table.header) == 1 and _plain(table.header[0]) in ("name", "fullname", *_PUPIL_HEADERS):
        return pasted_lines(text, file.name, after_line=table.header_line)  # "López, Ana" may lack its quotes.
    return _in_table(table)


def _plain(header: str) -> str:
    return "".join(filter(str.isalpha, header.casefold()))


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
    above = [line.strip() for line in islice(lines, table.header_line - 1)]
    # A title has a blank line or a figure to show what it is.
    ends_with_a_name = bool(above and above[-1]) and not re.search(r"\d", above[-1])
    if ends_with_a_name or any(_STARTS_WITH_ID.match(line) for line in above):
        raise StudyMateError(
            f"{table.place(table.header_line)}: this may be a header or a learner. Make a header the first line."
        )


def _header_words(cells: list[str]) -> list[str]:
    """A learner may be called `student7`, so a header has no figure in it."""
    return [_plain(cell) for cell in cells if not re.search(r"\d", cell)]


def _known_words(cells: list[str]) -> set[str]:
    return {word for word in _header_words(cells) if word in _ANY_ID_HEADERS or word in _ANY_NAME_HEADERS}


def _heads_ids_and_names(cells: list[str]) -> bool:
    known = _known_words(cells)
    return len(known) > 1 and not known.isdisjoint(_ANY_ID_HEADERS) and not known.isdisjoint(_ANY_NAME_HEADERS)


def _may_be_header(cells: list[str]) -> bool:
    """A line that has an id such as `s2` first, or an address, is a learner's. So is that of someone called Last."""
    known = _known_words(cells)
    is_a_learner = re.search(r"\d", cells[0]) or "@" in "".join(cells) or known in ({"first"}, {"last"})
    return bool(known) and not is_a_learner


def _column(table: Table, headers: Iterable[str], *, taken: int | None = None) -> int | None:
    places = {_plain(header): place for place, header in enumerate(table.header) if place != taken}
    return next((places[header] for header in headers if header in places), None)


def _in_table(table: Table) -> Iterator[RosterLine]:
    ids = [place for header in _ID_HEADERS if (place := _column(table, [header])) is not None]
    addresses, pupils = _column(table, _ADDRESS_HEADERS), _column(table, _PUPIL_HEADERS)
    name_columns = [_column(table, _FIRST_NAME_HEADERS), _column(table, _LAST_NAME_HEADERS)]
    whole_name = _column(table, _NAME_HEADERS)
    if not ids and pupils is not None and (whole_name != pupils or name_columns != [None, None]):
        ids, whole_name = [pupils], _column(table, _NAME_HEADERS, taken=pupils)
    has_both_parts = None not in name_columns
    if name_columns[0] is None:
        name_columns[0] = whole_name
    elif name_columns[1] is None:
        name_columns[1] = whole_name
    for line, cells in table.rows():
        parts = [cells[place] for place in name_columns if place is not None]
        name = " ".join(parts) if has_both_parts else _joined(parts)
        user_id, *school_ids = [cells[place] for place in ids] or [""]
        if not ids and whole_name == pupils and pupils is not None and looks_like_id(name.strip()):
            user_id, name = name, ""
        address = "" if addresses is None else cells[addresses]
        yield RosterLine(id=user_id, name=name, address=address, school_ids=tuple(school_ids), place=table.place(line))


def _joined(parts: list[str]) -> str:
    """Beside a surname, `name` may be the first name or the whole of it."""
    words = [set(part.replace(",", " ").split()) for part in parts]
    for part, own in zip(parts, words, strict=True):
        if any(other < own for other in words):
            return part
    return " ".join(parts)


def checked_lines(lines: Iterable[RosterLine]) -> list[RosterLine]:
    """Tidy each line, and make one of those that are plainly the same pupil's."""
    pupils: dict[tuple[str, ...], RosterLine] = {}
    for line in map(_tidied, lines):
        key = ("id", line.id) if line.id else ("other", name_key(line.name or ""), (line.address or "").lower())
        earlier = pupils.get(key)
        if problem := _problem(line, earlier):
            raise StudyMateError(f"{line.place}: {problem}")
        if earlier:
            line = replace(earlier, name=earlier.name or line.name, address=earlier.address or line.address)
        pupils[key] = line
        if len(pupils) > MOST_LEARNERS:
            raise StudyMateError(f"{line.place}: a class may have {MOST_LEARNERS:,} learners at most")
    return _without_shared_addresses(list(pupils.values()))


def _tidied(line: RosterLine) -> RosterLine:
    def tidy(cell: str | None) -> str | None:
        return as_seen(cell or "").strip() or None

    user_id, address = tidy(line.id), tidy(line.address)
    if address and not is_address(address):
        if not user_id:
            raise StudyMateError(f"{line.place}: {address[:MAX_NAME_CHARS]!r} is not an email address")
        address = None  # An export may say "none" there, and the id is enough.
    return RosterLine(
        id=user_id and as_tokens_spell_it(user_id),
        name=tidy(line.name),
        address=address,
        school_ids=tuple(filter(None, map(tidy, line.school_ids))),
        place=line.place,
    )


def _problem(line: RosterLine, earlier: RosterLine | None) -> str | None:
    ids = [line.id or "", *line.school_ids]
    everything = "".join([*ids, line.name or "", line.address or ""])
    if not (line.id or line.name or line.address):
        return "this learner has no name, address or id"
    if max(map(len, ids)) > MAX_ID_CHARS or len(line.name or "") > MAX_NAME_CHARS:
        return f"an id may have {MAX_ID_CHARS} characters, and a name {MAX_NAME_CHARS}"
    if storable(everything) != everything:
        return "it holds a character that is not text"
    if _SCIENTIFIC.fullmatch(ids[0]):
        return f"a spreadsheet has rounded the id to {line.id}. Format that column as text, and enter it again"
    if earlier and line.id and line.name and earlier.name not in (None, line.name):
        return f"the id {line.id!r} is given to two names"
    if earlier and not line.id and not line.address:
        return f"{line.name} is listed twice. If they are two pupils, add something to tell them apart"
    return None


def _without_shared_addresses(lines: list[RosterLine]) -> list[RosterLine]:
    """A family's address would make one person of two children, when its owner signed in."""
    holders = Counter((line.address or "").lower() for line in lines if line.id or line.name)
    kept = []
    for line in lines:
        shared_by = holders[line.address.lower()] if line.address else 0
        if line.id or line.name:
            kept.append(replace(line, address=None) if shared_by > 1 else line)
        elif not shared_by:
            kept.append(line)
    return kept
