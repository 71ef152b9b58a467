"""Reading the files that people hand over, however their editor saved them."""

import gzip
import io
import os
import zlib
from dataclasses import dataclass, field
from pathlib import PurePath, PureWindowsPath
from typing import TextIO, TypeAlias

from ..errors import StudyMateError

MIB = 1 << 20
ZIP_MARK = b"PK\x03\x04"
_GZIP_MARK = b"\x1f\x8b"
# PDF, RTF, and the newer and older files of word processors.
_DOCUMENT_MARKS = (b"%PDF-", b"{\\rtf", ZIP_MARK, b"\xd0\xcf\x11\xe0")
# As `git` does, a file is taken for binary by a NUL near its start.
_START_CHARS = 16


@dataclass(frozen=True)
class InputFile:
    """A file's bytes, whether they came from a disk, an upload or a paste."""

    # What its owner calls it. It is shown in errors, and never opened.
    name: str
    content: bytes = field(repr=False)

    @property
    def path(self) -> PurePath:
        """The name, for taking apart. It is split at both kinds of slash, since a browser may send either."""
        return PureWindowsPath(self.name)

    def open_text(self) -> TextIO:
        """Decode UTF-8, UTF-16 or Windows-1252. Line endings are left alone."""
        from bs4.dammit import UnicodeDammit

        if not self.content:  # The library would log a warning.
            return io.StringIO()
        text = UnicodeDammit(self.content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
        if "\0" in text[:_START_CHARS]:
            raise StudyMateError(f"{self.name} is not plain text. Save it as CSV or as text, in UTF-8.")
        # A StringIO would take four bytes a character.
        return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


# What every reader takes. Text is a path on this machine, so a server must wrap what it is sent in an `InputFile`.
FileOrPath: TypeAlias = InputFile | str | os.PathLike[str]


def name_of(source: FileOrPath) -> str:
    return source.name if isinstance(source, InputFile) else os.fspath(source)


def load_file(source: FileOrPath, max_bytes: int) -> InputFile:
    """Return the file's bytes, unpacked if they are gzipped. Raises `StudyMateError` past `max_bytes`."""
    name = name_of(source)
    try:
        with _open(source) as stream:
            is_gzipped = stream.peek(2).startswith(_GZIP_MARK)
            content = _read_until_past(gzip.GzipFile(fileobj=stream) if is_gzipped else stream, max_bytes)
    except FileNotFoundError:
        raise StudyMateError(f"{name} does not exist", "NOT_FOUND") from None
    except (OSError, EOFError, zlib.error) as error:
        raise StudyMateError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > max_bytes:
        raise StudyMateError(f"{name} is larger than the limit of {max_bytes // MIB} MiB")
    return InputFile(name, content)


def load_text(source: FileOrPath, max_bytes: int) -> str:
    return load_file(source, max_bytes).open_text().read()


def load_notes(source: FileOrPath) -> str:
    """Read text or Markdown for a model. A PDF or a word processor's file would reach it as noise."""
    file = load_file(source, MIB)
    if file.content.startswith(_DOCUMENT_MARKS):
        raise StudyMateError(f"{file.name} is not plain text or Markdown. Save it as text, or copy its text out.")
    notes = file.open_text().read()
    if not notes.strip():
        raise StudyMateError(f"{file.name} is empty")
    return notes


def _open(source: FileOrPath) -> io.BufferedReader:
    if isinstance(source, InputFile):
        return io.BufferedReader(io.BytesIO(source.content))
    return open(source, "rb")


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
