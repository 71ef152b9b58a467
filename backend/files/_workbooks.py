"""An XLSX workbook's sheets as rows of text. A child process reads it, under a cap on memory and time."""

import io
import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

import python_calamine

from ..errors import StudyMateError
from ..process import PerProcess
from . import _workbook_process
from ._workbook_process import END_OF_SHEET, MAX_SECONDS, OUT_OF_MEMORY, REFUSED

# So that many uploads at once cannot each take the whole cap on memory.
_places = PerProcess(lambda: threading.Semaphore(2))


class Worksheet:
    """Its rows stay as lines of JSON until they are asked for, which takes far less memory than lists do."""

    def __init__(self, lines: bytes) -> None:
        self._lines = lines
        self.name, self.height = json.loads(io.BytesIO(lines).readline())

    def numbered_rows(self) -> Iterator[tuple[int, list[str]]]:
        rows = islice(io.BytesIO(self._lines), 1, None)
        return enumerate(map(json.loads, rows), 1)


def is_workbook(archive: ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def read_sheets(data: bytes, name: str) -> list[Worksheet]:
    """The sheets that are not empty. Raises `StudyMateError` if the workbook is damaged or past a limit."""
    # Not multiprocessing, which would fork a threaded server or run the caller's script again.
    library_folder = Path(python_calamine.__file__).parents[1]
    command = [sys.executable, "-I", "-S", _workbook_process.__file__, str(library_folder)]
    try:
        with _places.get():
            child = subprocess.run(command, input=data, capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise _refusal(name, f"takes more than the limit of {MAX_SECONDS} seconds to read") from None
    except OSError as error:
        raise _refusal(name, f"was not read, since no process could be started for it ({error.strerror})") from None
    if child.returncode == REFUSED:
        raise _refusal(name, child.stdout.decode())
    if child.returncode < 0:  # The library aborts when it is denied memory.
        raise _refusal(name, OUT_OF_MEMORY)
    if child.returncode:
        raise _refusal(name, f"was not read, since {sys.executable} failed with status {child.returncode}")
    return [Worksheet(lines) for lines in child.stdout.split(END_OF_SHEET)[:-1]]


def _refusal(name: str, reason: str) -> StudyMateError:
    return StudyMateError(f"{name} {reason}. Save the sheet as CSV.")
