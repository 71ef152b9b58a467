"""Reading the files that people hand over, however their editor saved them."""

import codecs
import gzip
import io
import zlib
from pathlib import Path
from typing import TextIO

from .errors import StudyMateError

MIB = 1 << 20


def open_text(path: Path, max_bytes: int) -> TextIO:
    """Open UTF-8, UTF-16 or Windows-1252 text, gzipped or not. Line endings are left alone."""
    data = _read_bytes(path, max_bytes)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise StudyMateError(f"{path} is a workbook or an archive, not text. Save it as CSV or plain text.")
    for encoding in _possible_encodings(data):
        if _decodes(data, encoding):
            return io.TextIOWrapper(io.BytesIO(data), encoding=encoding, newline="")
    raise StudyMateError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text")


def _read_bytes(path: Path, max_bytes: int) -> bytes:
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


def _possible_encodings(data: bytes) -> list[str]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    if data.startswith(codecs.BOM_UTF8):
        return ["utf-8-sig"]
    start = data[:200]
    if start.count(0) * 4 > len(start):
        return ["utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"]
    return ["utf-8", "cp1252"]


def _decodes(data: bytes, encoding: str) -> bool:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for start in range(0, len(data), MIB):
            decoder.decode(data[start : start + MIB])
        decoder.decode(b"", final=True)
    except UnicodeError:
        return False
    return True
