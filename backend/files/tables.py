"""A CSV, TSV or XLSX file as rows of text under a header, within stated limits."""

import csv
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TextIO, TypeAlias
from zipfile import BadZipFile, ZipFile

from ..errors import StudyMateError
from ..unicode import normalize
from ._workbooks import Worksheet, is_workbook, read_sheets
from .reading import MIB, ZIP_MARK, InputFile, binary_format

MAX_FILE_BYTES = 200 * MIB
# As many as a spreadsheet has, since one may save them all.
MAX_COLUMNS = 16_384
# Lines times the header's columns.
MAX_CELLS = 50_000_000
MAX_LINE_CHARS = 1_000_000
MOST_LINES_ABOVE_HEADER = 100
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")

# A line's number, from 1, and its cells.
NumberedRow: TypeAlias = tuple[int, list[str]]
IsHeader: TypeAlias = Callable[[list[str]], bool]


@dataclass(frozen=True, kw_only=True)
class Table:
    """A header, and the rows below it. A workbook's numbers and dates are given as text: `3`, `2026-01-31 14:05:00`."""

    file_name: str
    # None unless the file is a workbook.
    sheet: str | None
    # Without the empty cells at its end.
    header: list[str]
    header_line: int
    # Of the whole file or sheet, known without reading a row.
    line_count: int
    # The rows below the header, as the file has them; given whether quotes may be stray.
    _below: Callable[[bool], Iterator[NumberedRow]]
    # Counting the empty cells at the header's end.
    _full_width: int
    _workbook: Sequence[Worksheet] = ()

    def rows(self, *, stray_quotes: bool = False) -> Iterator[NumberedRow]:
        """Each row, as wide as the header. Empty rows and repeats of the header are left out. It can be called again.

        With `stray_quotes`, a tab-separated line whose quotes do not pair up is taken as it stands.
        Raises `StudyMateError`, naming the line, for one that is not a row.
        """
        width = len(self.header)
        for line, cells in self._below(stray_quotes):
            if len(cells) > width:
                if "".join(cells[self._full_width :]).strip():
                    raise _not_a_row(self.file_name, line, f"it has {len(cells)} cells and the header has {width}")
                del cells[width:]
            if "".join(cells).strip() and cells != self.header:
                cells += [""] * (width - len(cells))
                yield line, cells

    def workbook_tables(self, is_header: IsHeader) -> list["Table"]:
        """Search its workbook for tables under another header, without reading the file again."""
        return list(_in_workbook(self._workbook, self.file_name, is_header))

    def place(self, line: int) -> str:
        """For the start of an error's text."""
        if self.sheet is None:
            return f"{self.file_name}, line {line}"
        return f"{self.file_name}, sheet {self.sheet!r}, row {line}"


def read_tables(file: InputFile, is_header: IsHeader) -> list[Table]:
    """The file's tables: at most one in a text file, and one in each sheet of a workbook.

    Args:
        file: CSV or TSV, which may be zipped, or XLSX. Its content says which, not its name.
        is_header: Whether these cells are the header. It is asked of each of the first hundred rows, and in a text
            file with each delimiter, so titles above the header do no harm. The list is empty if it never agrees.

    Raises:
        StudyMateError: If the file cannot be read, or is past a limit.
    """
    if not file.content:
        raise StudyMateError(f"{file.name} is empty")
    if kind := binary_format(file.content):
        raise file.not_text(kind)
    if file.content.startswith(ZIP_MARK):
        try:
            archive = ZipFile(io.BytesIO(file.content))
            if is_workbook(archive):
                return list(_in_workbook(read_sheets(file.content, file.name), file.name, is_header))
            file = InputFile(file.name, _only_text_file(archive, file.name))
        except (BadZipFile, EOFError, zlib.error, NotImplementedError, RuntimeError, ValueError):
            raise StudyMateError(f"{file.name} is a damaged or locked workbook or archive. Save it as CSV.") from None
    return list(_in_text(file.open_text(), file.name, is_header))


def as_seen(name: str) -> str:
    """One spelling for names that nobody could tell apart on a screen."""
    return " ".join(normalize("NFC", _INVISIBLE.sub("", name)).split()) or name


def _only_text_file(archive: ZipFile, file_name: str) -> bytes:
    parts = [part for part in archive.infolist() if not part.filename.startswith("__MACOSX/")]
    texts = [part for part in parts if part.filename.lower().endswith((".csv", ".tsv", ".txt"))]
    texts = [part for part in texts if "readme" not in part.filename.lower()]
    if len(texts) != 1:
        raise StudyMateError(f"{file_name} is neither XLSX nor an archive of one table. Save it as CSV or XLSX.")
    if texts[0].file_size > MAX_FILE_BYTES:
        raise StudyMateError(f"{file_name} unpacks to more than the limit of {MAX_FILE_BYTES // MIB} MiB")
    with archive.open(texts[0]) as file:
        return file.read(texts[0].file_size)


def _in_workbook(sheets: Sequence[Worksheet], file_name: str, is_header: IsHeader) -> Iterator[Table]:
    for sheet in sheets:
        for line, cells in islice(sheet.numbered_rows(), MOST_LINES_ABOVE_HEADER):
            header = _trimmed(cells, file_name, line)
            if header and is_header(header):
                below = partial(_sheet_rows, sheet.numbered_rows, line)
                yield Table(
                    file_name=file_name,
                    sheet=sheet.name,
                    header=header,
                    header_line=line,
                    line_count=sheet.height,
                    _below=below,
                    _full_width=len(cells),
                    _workbook=sheets,
                )
                break


def _sheet_rows(rows: Callable[[], Iterator[NumberedRow]], above: int, _stray_quotes: bool) -> Iterator[NumberedRow]:
    return islice(rows(), above, None)


def _in_text(file: TextIO, file_name: str, is_header: IsHeader) -> Iterator[Table]:
    top = io.StringIO(file.read(MAX_LINE_CHARS), newline="").readlines()
    for above in range(min(len(top), MOST_LINES_ABOVE_HEADER)):
        for delimiter in ",;\t|":
            # Each line has a fresh start: a header may span lines, and a title may leave a quote open.
            reader = csv.reader(islice(top, above, None), delimiter=delimiter, skipinitialspace=True)
            try:
                cells = next(reader)
            except csv.Error:
                continue
            header = _trimmed(cells, file_name, above + 1)
            if header and is_header(header):
                line_count = _line_count(file)
                if line_count * len(header) > MAX_CELLS:
                    raise StudyMateError(
                        f"{file_name} has more than the limit of {MAX_CELLS:,} cells, in {len(header):,} columns"
                    )
                below = partial(_text_rows, file, file_name, delimiter, above + reader.line_num)
                yield Table(
                    file_name=file_name,
                    sheet=None,
                    header=header,
                    header_line=above + 1,
                    line_count=line_count,
                    _below=below,
                    _full_width=len(cells),
                )
                return


def _trimmed(cells: list[str], file_name: str, line: int) -> list[str]:
    if len(cells) > MAX_COLUMNS:
        raise StudyMateError(f"{file_name}, line {line}: it has more than the limit of {MAX_COLUMNS:,} columns")
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return cells[:width]


def _line_count(file: TextIO) -> int:
    file.seek(0)
    feeds = returns = 0
    for text in iter(partial(file.read, MIB), ""):
        feeds += text.count("\n")
        returns += text.count("\r")
    return max(feeds, returns)


def _text_rows(file: TextIO, file_name: str, delimiter: str, above: int, stray_quotes: bool) -> Iterator[NumberedRow]:
    lines: Iterable[str] = islice(_lines(file), above, None)
    if stray_quotes and delimiter == "\t":
        lines = map(_with_quotes_paired, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        why = str(error) if "limit" in str(error) else "a quotation mark is not closed, or is in the middle of a cell"
        raise _not_a_row(file_name, line, why) from None


def _lines(file: TextIO) -> Iterator[str]:
    file.seek(0)
    while line := file.readline(MAX_LINE_CHARS + 1):
        if len(line) > MAX_LINE_CHARS:
            raise csv.Error(f"it is longer than the limit of {MAX_LINE_CHARS:,} characters")
        # Files joined end to end each bring a byte order mark.
        yield line.removeprefix("\ufeff")


def _with_quotes_paired(line: str) -> str:
    if '"' not in line:
        return line
    with suppress(csv.Error):
        next(csv.reader([line], delimiter="\t", skipinitialspace=True, strict=True))
        return line
    cells = line.rstrip("\r\n").replace('"', '""').split("\t")
    return '"' + '"\t"'.join(cells) + '"\n'


def _not_a_row(file_name: str, line: int, why: str) -> StudyMateError:
    return StudyMateError(
        f"{file_name}, line {line}: cannot be read as a row ({why}). Check its quotes.", details={"line": line}
    )
