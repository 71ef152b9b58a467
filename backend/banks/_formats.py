"""Telling a bank's format by its content, and naming the formats that are not read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..errors import Remedy, StudyMateError
from ..files.reading import MIB, ZIP_MARK, InputFile, binary_format
from ..files.tables import Table, read_tables
from ._aiken import ANSWER_LINE, read_aiken
from ._gift import read_gift
from ._moodle_xml import read_moodle_xml
from ._questions import BankQuestion, Unusable
from ._sheet import read_sheet, unread_columns
from ._sheet_columns import is_header

Format = Literal["GIFT", "Moodle XML", "Aiken", "spreadsheet"]
# Moodle XML holds its pictures, so it may be far larger than its questions.
MAX_BANK_BYTES = 50 * MIB
MAX_GIFT_CHARS = 5_000_000
MOST_GIFT_SIGNS = 500_000
_TOP_CHARS = 20_000
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_OTHER_ENCODING = re.compile(
    rb"(?i)<\?xml[^>]{0,100}encoding=.((?:iso-8859-(?!1\b)|windows-(?!1252)|koi8|gb|big5|shift|euc)[\w-]*)"
)
_XML_ROOTS = {
    "questestinterop": "QTI 1.2",
    "assessmentitem": "QTI 2",
    "assessmenttest": "QTI 2",
    "qti-assessment-item": "QTI 3",
    "qti-assessment-test": "QTI 3",
    "manifest": "a QTI or Common Cartridge manifest",
    "pool": "a Blackboard pool",
    "question_categories": "part of a Moodle backup",
    "glossary": "a Moodle glossary",
    "html": "a web page",
}
_TEXT_SIGNS = {
    r"(?m)^(MC|MA|TF|ESS|FIB|NUM|MAT)\t.*\t(?i:correct|incorrect|true|false)\b": "a Blackboard question upload",
    r"(?m)^:TYPE:": "in the WebCT format",
    r"\\begin\{(question|questionmult|questions|quiz)\}": "a LaTeX exam",
    r'(?m)^topics:|"topics"\s*:': "a course file already",
    r'\A\s*(\[\s*)?\{\s*"': "JSON",
    r"(?m)^\*[a-z][.)] ": "in the Respondus or text2qti format",
}


@dataclass(frozen=True)
class OpenBank:
    format: Format
    entries: Iterator[BankQuestion | Unusable]
    warnings: tuple[str, ...] = ()


def open_bank(file: InputFile) -> OpenBank:
    if other := binary_format(file.content):
        raise _refusal(file, other)
    if file.content.startswith(ZIP_MARK):
        return _workbook(file)
    text, suffix = _decoded(file), file.path.suffix.lower()
    if not text.strip():
        raise StudyMateError(f"{file.name} is empty")
    top = text[:_TOP_CHARS]
    root = _xml_root(top)
    if root in _XML_ROOTS:
        raise _refusal(file, _XML_ROOTS[root])
    if root in ("quiz", "question") or top.lstrip().startswith("<?xml") or (root and suffix == ".xml"):
        return OpenBank("Moodle XML", read_moodle_xml(text, file.name))
    is_named_gift = ".gift" in file.path.name.lower()
    if not is_named_gift and (tables := read_tables(file, is_header)):
        return OpenBank("spreadsheet", _in_tables(tables), tuple(unread_columns(tables[0])))
    has_gift_signs = re.search(r"(?m)\{\s*([=~#}]|(T|F|TRUE|FALSE)\s*[#}])|^::|^\$CATEGORY:", top)
    if ANSWER_LINE.search(top) and not re.search(r"(?m)\{\s*[=~]|^::|^\$CATEGORY:", top):
        _check_gift_size(text, file)
        return OpenBank("Aiken", read_aiken(text))
    for sign, name in _TEXT_SIGNS.items():
        if not has_gift_signs and re.search(sign, top):
            raise _refusal(file, name)
    if suffix in _TABLE_SUFFIXES:
        raise _no_header(file)
    if not is_named_gift and not has_gift_signs and "{" not in text:
        raise _refusal(file, "not a question bank of a known kind")
    _check_gift_size(text, file)
    return OpenBank("GIFT", read_gift(text))


def _decoded(file: InputFile) -> str:
    """XML may name an encoding that would otherwise be taken for Windows-1252."""
    declared = _OTHER_ENCODING.match(file.content)
    if declared is None:
        return file.open_text().read().removeprefix("\ufeff")
    try:
        return file.content.decode(declared[1].decode())
    except (LookupError, UnicodeError):
        raise StudyMateError(f"{file.name} is not in the encoding that it declares. Save it as UTF-8.") from None


def _xml_root(top: str) -> str:
    """The first tag's name, in lower case and without its namespace. Empty if the text starts with no tag."""
    if not top.lstrip().startswith("<"):
        return ""
    first_tag = re.search(r"<(?:\w+:)?([a-zA-Z][\w-]*)", re.sub(r"(?s)<!--.*?(-->|\Z)", "", top))
    return first_tag[1].lower() if first_tag else ""


def _check_gift_size(text: str, file: InputFile) -> None:
    if len(text) > MAX_GIFT_CHARS:
        raise StudyMateError(f"{file.name} has more than the limit of {MAX_GIFT_CHARS:,} characters of GIFT. Split it.")
    if sum(map(text.count, "=~#{\n")) > MOST_GIFT_SIGNS:
        raise StudyMateError(f"{file.name} has more than the limit of {MOST_GIFT_SIGNS:,} lines and signs. Split it.")


def _workbook(file: InputFile) -> OpenBank:
    tables = read_tables(file, is_header)
    if not tables:
        raise _no_header(file)
    read = {table.sheet for table in tables}
    unread = [table.sheet for table in tables[0].workbook_tables(any) if table.sheet not in read]
    warnings = [f"Sheet {name!r} has no 'question' and 'answer' columns, and was not read." for name in unread]
    for table in tables:
        warnings += unread_columns(table)
    return OpenBank("spreadsheet", _in_tables(tables), tuple(warnings))


def _in_tables(tables: list[Table]) -> Iterator[BankQuestion | Unusable]:
    for table in tables:
        yield from read_sheet(table, default_topic=(table.sheet or "") if len(tables) > 1 else "")


def _no_header(file: InputFile) -> StudyMateError:
    return StudyMateError(
        f"{file.name} has no header with a 'question' and an 'answer' column.", remedy=Remedy.SEE_TEMPLATE
    )


def _refusal(file: InputFile, name: str) -> StudyMateError:
    advice = "Only GIFT, Moodle XML, Aiken and spreadsheets (CSV or XLSX) are imported."
    return StudyMateError(f"{file.name} is {name}. {advice}", details={"format": name})
