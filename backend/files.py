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
# As `git` does, a file is taken for binary by a NUL near its start.
_START_CHARS = 16


def open_text(path: Path, max_bytes: int) -> TextIO:
    """Open UTF-8, UTF-16 or Windows-1252 text, gzipped or not. Line endings are left alone."""
    return as_text(read_bytes(path, max_bytes), path)


def as_text(data: bytes, path: Path) -> TextIO:
    """`open_text`, for bytes that have been read from `path` already."""
    from bs4.dammit import UnicodeDammit

    if not data:  # The library would log a warning.
        return io.StringIO()
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text[:_START_CHARS]:
        raise StudyMateError(f"{path} is not plain text. Save it as CSV or as text, in UTF-8.")
    # A StringIO would take four bytes a character.
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """The file's bytes, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            data = _read_until_past(gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file, max_bytes)
    except FileNotFoundError:
        raise StudyMateError(f"{path} does not exist", "NOT_FOUND") from None
    except (OSError, EOFError, zlib.error) as error:
        raise StudyMateError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > max_bytes:
        raise StudyMateError(f"{path} is larger than the limit of {max_bytes // MIB} MiB")
    return data


def _read_until_past(stream: io.BufferedIOBase, max_bytes: int) -> bytes:
    """In pieces, since one read would reserve the whole limit for the smallest file."""
    content = io.BytesIO()
    while content.tell() <= max_bytes and (piece := stream.read(MIB)):
        content.write(piece)
    return content.getvalue()


def revision(path: str | os.PathLike[str]) -> tuple[int, int] | None:
    """What changes when the file does, for caching what was read from it. None if it cannot be found."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
