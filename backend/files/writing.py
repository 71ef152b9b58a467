"""Writing a result to a file without losing another, and writing rows as CSV."""

import csv
import errno
import io
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import Remedy, StudyMateError

# Enough to hold the whole of a plot, since a PDF names its maker at its end.
_BYTES_INSPECTED = 1 << 20


def write_file(
    path: str | os.PathLike[str],
    content: bytes,
    *,
    overwrite: bool,
    own_kind: re.Pattern[bytes] | None = None,
    mode: int = 0o600,
) -> None:
    """Write the file whole or not at all. By default only its owner may read it.

    Without `overwrite`, a file that is there is replaced only if it is empty, or if `own_kind` is found in it. That
    pattern is how a report or an export knows an earlier one.
    """
    target = Path(path)
    with _explaining_failure(target):
        if target.exists() and not target.is_file():  # A pipe or a device must not be replaced.
            target.write_bytes(content)
            return
        _refuse_to_replace(target, overwrite, own_kind)
        with tempfile.TemporaryDirectory(dir=target.resolve().parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(mode)
            draft.write_bytes(content)
            draft.replace(target.resolve())


def check_writable(target: Path, *, overwrite: bool) -> None:
    """Raise what `write_file` would, before work that costs something is done for the file."""
    with _explaining_failure(target):
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        if target.exists() and not target.is_file():
            return
        _refuse_to_replace(target, overwrite, None)
        tempfile.TemporaryFile(dir=target.resolve().parent).close()


@contextmanager
def _explaining_failure(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StudyMateError(f"{target} cannot be written: {error.strerror}") from None


def _refuse_to_replace(target: Path, overwrite: bool, own_kind: re.Pattern[bytes] | None) -> None:
    if target.exists() and not overwrite and not _is_replaceable(target, own_kind):
        raise StudyMateError(f"{target} exists already, and was left as it is.", remedy=Remedy.OVERWRITE)


def _is_replaceable(path: Path, own_kind: re.Pattern[bytes] | None) -> bool:
    with path.open("rb") as file:
        start = file.read(_BYTES_INSPECTED)
    if not start:
        return True
    return own_kind is not None and own_kind.search(start) is not None


def spreadsheet_rows(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text stays text: a spreadsheet would run a cell that starts like a formula."""
    output = io.StringIO()
    is_formula = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]").match
    for row in rows:
        # Some locales split cells at semicolons, which only quoting prevents.
        risky = any(isinstance(cell, str) and (";" in cell or "\t" in cell) for cell in row)
        csv.writer(output, quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL).writerow(
            f"'{cell}" if isinstance(cell, str) and is_formula(cell) else cell for cell in row
        )
    return output.getvalue()
