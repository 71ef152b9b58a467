"""The program that reads an XLSX workbook, in a process of its own, since a small file can unpack to gigabytes.

It is run as a script, so it imports nothing of this package. Its argument is the folder that holds python-calamine,
and the workbook comes on standard input. For each sheet it prints a line of JSON with the sheet's name and height, a
line for each row, and `END_OF_SHEET`. If it exits with `REFUSED`, it has printed the reason instead.
"""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from zipfile import ZipFile

MAX_MEMORY_BYTES = 1 << 30
MAX_SECONDS = 60
# Of its XML, and again of its text: a text is stored once, but is copied into every cell that uses it.
MAX_UNPACKED_BYTES = 100 << 20
MAX_CELLS = 5_000_000
MAX_SHEETS = 500

END_OF_SHEET = b"\0"
REFUSED = 3
OUT_OF_MEMORY = (
    f"needs more than the limit of {MAX_MEMORY_BYTES >> 30} GiB of memory, perhaps for a stray cell far away"
)
_TOO_LARGE = f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB"


class _Refusal(Exception):
    """Its text follows the file's name."""


def _cap_this_process() -> None:
    import resource

    # The cap on time ends this process even if its parent has gone. A core dump would hold learners' names.
    caps = {resource.RLIMIT_AS: MAX_MEMORY_BYTES, resource.RLIMIT_CPU: 2 * MAX_SECONDS, resource.RLIMIT_CORE: 0}
    for kind, cap in caps.items():
        with suppress(ValueError):  # A lower cap is in force already, or this system has no such cap.
            resource.setrlimit(kind, (cap, cap))


def _check_archive(data: bytes) -> None:
    archive = ZipFile(io.BytesIO(data))
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise _Refusal(_TOO_LARGE)
    if archive.testzip() is not None:
        raise _Refusal("is a damaged workbook")


def _lines(data: bytes) -> Iterator[bytes]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    if len(workbook.sheet_names) > MAX_SHEETS:
        raise _Refusal(f"has more than the limit of {MAX_SHEETS} sheets")
    cell_count = 0
    for listed in workbook.sheets_metadata:
        if listed.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(listed.name)
        if sheet.start is None or sheet.end is None:
            continue
        last_row, last_column = sheet.end
        cell_count += (last_row + 1) * (last_column + 1)
        if cell_count > MAX_CELLS:
            raise _Refusal(f"spans more than the limit of {MAX_CELLS:,} cells, perhaps to a stray one far away")
        yield _line([sheet.name, sheet.height])
        # The library gives the empty rows above the first cell, but not the empty columns to its left.
        margin = [""] * sheet.start[1]
        for cells in sheet.iter_rows():
            yield _line(margin + [_as_text(cell) for cell in cells])
        yield END_OF_SHEET


def _line(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    return str(cell)


def _sheets(data: bytes) -> bytearray:
    """All are gathered before any is printed, so that the parent is never sent more than the limit."""
    output = bytearray()
    try:
        _check_archive(data)
        for line in _lines(data):
            output += line
            if len(output) > MAX_UNPACKED_BYTES:
                raise _Refusal(_TOO_LARGE)
    except (_Refusal, ImportError):
        raise
    except MemoryError:
        raise _Refusal(OUT_OF_MEMORY) from None
    except BaseException as error:  # A panic in the library is no `Exception`.
        raise _Refusal(f"cannot be read as a workbook ({str(error)[:200]})") from None
    return output


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    _cap_this_process()
    try:
        sys.stdout.buffer.write(_sheets(sys.stdin.buffer.read()))
    except _Refusal as refusal:
        sys.stdout.buffer.write(str(refusal).encode())
        sys.exit(REFUSED)
