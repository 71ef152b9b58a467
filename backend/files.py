"""Reading the files that people hand over, however their editor saved them."""

import gzip
import io
import os
import zlib
from pathlib import Path
from typing import TextIO

from .errors import StudyMateError

MIB = 1 << 20
ZIP_MARK = b"PK\x03\x04"
# Lower is preferred. Left to choose, the library takes a short UTF-8 file with a "≤" in it for Windows-1252.
_ENCODINGS = {"utf_16": 0, "utf_8": 1, "cp1252": 2, "utf_16_le": 3, "utf_16_be": 3}


def open_text(path: Path, max_bytes: int) -> TextIO:
    """Open UTF-8, UTF-16 or Windows-1252 text, gzipped or not. Line endings are left alone."""
    return as_text(read_bytes(path, max_bytes), path)


def as_text(data: bytes, path: Path) -> TextIO:
    """`open_text`, for bytes that have been read from `path` already."""
    from charset_normalizer import from_bytes

    if data.startswith((ZIP_MARK, b"\xd0\xcf\x11\xe0")):
        raise StudyMateError(f"{path} is a workbook or an archive, not text. Save it as CSV or plain text.")
    # Maths and lists of names look like noise to the library's defaults.
    readings = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=2.0, preemptive_behaviour=False)
    if not readings:
        raise StudyMateError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text")
    reading = min(readings, key=lambda each: (_ENCODINGS[each.encoding], each.chaos))
    # A StringIO would take four bytes a character.
    return io.TextIOWrapper(io.BytesIO(reading.output()), encoding="utf-8", newline="")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """The file's bytes, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            data = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(max_bytes + 1)
    except FileNotFoundError:
        raise StudyMateError(f"{path} does not exist", "NOT_FOUND") from None
    except (OSError, EOFError, zlib.error) as error:
        raise StudyMateError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > max_bytes:
        raise StudyMateError(f"{path} is larger than the limit of {max_bytes // MIB} MiB")
    return data


def revision(path: str | os.PathLike[str]) -> tuple[int, int] | None:
    """What changes when the file does, for caching what was read from it. None if it cannot be found."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
