"""Writing a result to a file: whole or not at all, and for its owner's eyes only."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from .errors import StudyMateError


def write_file(path: str | os.PathLike[str], content: bytes) -> None:
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # A pipe or a device must not be replaced.
            target.write_bytes(content)
            return
        with tempfile.TemporaryDirectory(dir=target.resolve().parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            draft.write_bytes(content)
            draft.replace(target.resolve())
    except OSError as error:
        raise StudyMateError(f"{target} cannot be written: {error.strerror}") from None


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


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def exact_iso(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
