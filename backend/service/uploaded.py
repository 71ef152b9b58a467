"""Handing an uploaded file to readers that take a path, and whose errors were written for a terminal."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from ..errors import StudyMateError
from ..files import MIB

MAX_UPLOAD_BYTES = 10 * MIB
_FOR_A_TEACHER = {
    "Name its topic with --topic, or pass a course that holds its questions.": "Choose its topic, and try again.",
    "give them a --topic": "choose a topic for them",
    "Name it with --zone, such as --zone America/Chicago": "Give its time zone, such as America/Chicago",
    "Pass --date-order dmy or mdy": "Choose how its dates are written",
    "`studymate course template` writes an example.": "Download the example to see one.",
    "--pass-mark is a share of the maximum: above 0 and at most 1, such as 0.6": "The pass mark must be 1 to 100%",
    "--zone": "The time zone",
    "--topic": "The topic",
}


@dataclass(frozen=True)
class UploadedFile:
    # As the teacher knows it. It is shown, and never opened.
    name: str
    content: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if len(self.content) > MAX_UPLOAD_BYTES:
            raise StudyMateError(f"{self.name} is larger than the limit of {MAX_UPLOAD_BYTES // MIB} MiB. Split it.")

    @property
    def stem(self) -> str:
        return PureWindowsPath(self.name).stem


def in_teachers_words(message: str) -> str:
    for option, words in _FOR_A_TEACHER.items():
        message = message.replace(option, words)
    return message


@contextmanager
def on_disk(file: UploadedFile) -> Iterator[Path]:
    """Errors from inside name the teacher's file and the page's fields."""
    ending = re.search(r"\.[A-Za-z]{1,5}$", file.name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload" + (ending[0] if ending else ""))
        path.write_bytes(file.content)
        try:
            yield path
        except StudyMateError as error:
            message = in_teachers_words(str(error)).replace(str(path), file.name)
            raise StudyMateError(message, error.code, error.details) from None
