"""Reading the files that people hand over, however their editor saved them."""

import gzip
import io
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath, PureWindowsPath
from typing import TextIO, TypeAlias
from zipfile import BadZipFile, ZipFile

from ..errors import StudyMateError

MIB = 1 << 20
ZIP_MARK = b"PK\x03\x04"
_GZIP_MARK = b"\x1f\x8b"
_STARTS = {
    **dict.fromkeys((b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*"), "a picture"),
    b"%PDF": "a PDF",
    b"{\\rtf": "an RTF document",
    b"\xd0\xcf\x11\xe0": "an old or locked Excel or Word file",
    b"SQLite format": "an SQLite database",
}
_ARCHIVE_PARTS = {
    "moodle_backup.xml": "a Moodle backup",
    ".bb-package-info": "a Blackboard package",
    "imsmanifest.xml": "a QTI or Common Cartridge package",
    "h5p.json": "an H5P package",
    "collection.anki2": "an Anki deck",
    "document.xml": "a Word document",
    "presentation.xml": "a PowerPoint file",
    "content.xml": "an OpenDocument file",
}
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
        if kind := binary_format(self.content):
            raise self.not_text(kind)
        text = UnicodeDammit(self.content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
        if "\0" in text[:_START_CHARS]:
            raise self.not_text("some other kind of file")
        # A StringIO would take four bytes a character.
        return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")

    def not_text(self, kind: str) -> StudyMateError:
        return StudyMateError(f"{self.name} is {kind}, not plain text. Save it as CSV or as text, or choose another.")


# What every reader takes. Text is a path on this machine, so a server must wrap what it is sent in an `InputFile`.
FileOrPath: TypeAlias = InputFile | str | os.PathLike[str]


def binary_format(data: bytes) -> str | None:
    """Name a kind of file that people choose by mistake, and that no reader takes."""
    if data[8:12] in (b"WEBP", b"heic", b"avif") and (data.startswith(b"RIFF") or data[4:8] == b"ftyp"):
        return "a picture"
    if data[257:262] == b"ustar":
        return "a Moodle backup, or another tar archive"
    if data.startswith(ZIP_MARK):
        with suppress(BadZipFile, NotImplementedError, ValueError):  # The reader of tables says what is wrong.
            parts = {name.rpartition("/")[2] for name in ZipFile(io.BytesIO(data)).namelist()}
            return next((name for part, name in _ARCHIVE_PARTS.items() if part in parts), None)
    return next((name for start, name in _STARTS.items() if data.startswith(start)), None)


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
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise StudyMateError(f"{name} cannot be read, as it is damaged or cut short. Download it again.") from None
    except OSError as error:
        raise StudyMateError(f"{name} cannot be read: {error.strerror or error}") from None
    if len(content) > max_bytes:
        raise StudyMateError(f"{name} is larger than the limit of {max_bytes // MIB} MiB")
    return InputFile(name, content)


def load_text(source: FileOrPath, max_bytes: int) -> str:
    return load_file(source, max_bytes).open_text().read()


def load_notes(source: FileOrPath) -> str:
    """Read text or Markdown for a model."""
    notes = load_text(source, MIB)
    if not notes.strip():
        raise StudyMateError(f"{name_of(source)} is empty")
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
