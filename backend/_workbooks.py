"""An XLSX workbook's sheets as rows of text. Its size is checked first: a small file can unpack to gigabytes."""

import io
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from .errors import StudyMateError
from .files import MIB

MAX_WORKBOOK_BYTES = 100 * MIB
MAX_WORKBOOK_CELLS = 5_000_000
MAX_SHEETS = 500

_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["']""")
_ROW_NUMBER = re.compile(rb"""\sr\s*=\s*["'](\d{1,10})["']""")
_SHARED_TEXT_START = re.compile(rb"<(?:\w{1,20}:)?si[\s>/]")
_SHARED_TEXT_USE = re.compile(rb"""\st\s*=\s*["']s["'][^<>]{0,200}>\s*<(?:\w{1,20}:)?v>(\d{1,10})<""")


def is_workbook(archive: ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def sheets(data: bytes, archive: ZipFile, path: Path) -> Iterator[CalamineSheet]:
    """Each is loaded when it is asked for."""
    _check_size(archive, path)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if len(workbook.sheet_names) > MAX_SHEETS:
            raise StudyMateError(f"{path} has more than the limit of {MAX_SHEETS} sheets")
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                yield workbook.get_sheet_by_name(sheet.name)
    except CalamineError as error:
        raise StudyMateError(f"{path} cannot be read as a workbook ({error}). Save it as CSV.") from None


def numbered_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    if sheet.start is None:
        return
    # The library gives the empty rows above the first cell, but not the empty columns to its left.
    margin = [""] * sheet.start[1]
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, margin + [_as_text(cell) for cell in cells]


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    return str(cell)


def _check_size(archive: ZipFile, path: Path) -> None:
    too_large = f"{path} unpacks to more than the limit of {MAX_WORKBOOK_BYTES // MIB} MiB. Save the sheet as CSV."
    parts = archive.infolist()
    if sum(part.file_size for part in parts) > MAX_WORKBOOK_BYTES:
        raise StudyMateError(too_large)
    text_sizes = _shared_text_sizes(archive)
    cells = text_bytes = 0
    for part in parts:
        # Reading a part also proves its stated size: one that lies fails its checksum.
        with archive.open(part) as file:
            xml = file.read(part.file_size + 1)
        if b"sheetData" not in xml:
            continue
        cells += _cells_spanned(xml)
        if cells > MAX_WORKBOOK_CELLS:
            raise StudyMateError(
                f"{path} spans more than the limit of {MAX_WORKBOOK_CELLS:,} cells. "
                "Delete any stray cell far from the table, or save the sheet as CSV."
            )
        # A text is stored once, but is copied into every cell that uses it.
        text_bytes += sum(text_sizes.get(int(use[1]), 0) for use in _SHARED_TEXT_USE.finditer(xml))
        if text_bytes > MAX_WORKBOOK_BYTES:
            raise StudyMateError(too_large)


def _shared_text_sizes(archive: ZipFile) -> dict[int, int]:
    for part in archive.infolist():
        if part.filename.lower() == "xl/sharedstrings.xml":
            with archive.open(part) as file:
                texts = _SHARED_TEXT_START.split(file.read(part.file_size), MAX_WORKBOOK_CELLS)[1:]
            return dict(enumerate(map(len, texts)))
    return {}


def _cells_spanned(xml: bytes) -> int:
    """The library makes room for the whole rectangle, however few of its cells are filled."""
    rows, last_column = 0, b""
    for address in _ADDRESS.finditer(xml):
        # Formatting alone, as in <c r="Z1000" s="1"/>, takes no room.
        tag_end = xml.find(b">", address.end(), address.end() + 200)
        if xml[tag_end - 1 : tag_end] == b"/":
            continue
        rows = max(rows, int(address[2]))
        if (len(address[1]), address[1].upper()) > (len(last_column), last_column):
            last_column = address[1].upper()
    columns = 0
    for letter in last_column:
        columns = 26 * columns + letter - ord("A") + 1
    return max(rows * columns, _cells_without_addresses(xml))


def _cells_without_addresses(xml: bytes) -> int:
    """Some programs leave addresses out, and cells then follow one another."""
    if not re.search(rb"<(?:\w{1,20}:)?c(?:>|\s(?![^<>]{0,200}\br\s*=))", xml):
        return 0
    rows = re.split(rb"<(?:\w{1,20}:)?row\b", xml, maxsplit=MAX_WORKBOOK_CELLS)[1:]
    widest = max((len(re.findall(rb"<(?:\w{1,20}:)?c\b", row)) for row in rows), default=0)
    return widest * max([len(rows), *map(int, _ROW_NUMBER.findall(xml))])
