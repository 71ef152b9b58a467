"""The one error that this package raises."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, Literal

__all__ = ["StudyMateError"]

ErrorCode = Literal["VALIDATION_ERROR", "NOT_FOUND", "DATABASE_ERROR", "CONSTRAINT_VIOLATION"]


class Remedy(Enum):
    """What would put a fault right. The value words it for Python; the command and the web have their own wording."""

    OVERWRITE = "Name another file, or pass overwrite=True."
    NAME_COURSE_FILE = "Name its file, or the id of one that is saved or has answers."
    SAVE_COURSE = "Save it with save_course(), or pass its file."
    LIST_ANSWERS = "why() lists their numbers."
    LIST_MISCONCEPTIONS = "why() lists them."
    LIST_CONCERNS = "concerns() lists their ids."
    SEE_TEMPLATE = "template() gives an example."
    GIVE_TOPIC = "Pass a topic, or a course that holds its questions."
    GIVE_PASS_MARK = "Pass one such as pass_mark=0.6."
    GIVE_ZONE = "Pass a zone, such as America/Chicago or +05:30."
    GIVE_DATE_ORDER = "Pass the date_order, dmy or mdy."
    WAIT_LONGER = "Or pass a longer wait."


class StudyMateError(Exception):
    """A failure with a stable `code`. Its text never holds keys, passwords or a learner's words.

    Attributes:
        code: `VALIDATION_ERROR`, `NOT_FOUND`, `CONSTRAINT_VIOLATION` or `DATABASE_ERROR`.
        details: More about the cause, such as the `field` at fault; `{}` when there is no more.
    """

    def __init__(
        self,
        message: str,
        code: ErrorCode = "VALIDATION_ERROR",
        details: dict[str, Any] | None = None,
        *,
        remedy: Remedy | None = None,
    ) -> None:
        super().__init__(f"{message} {remedy.value}" if remedy else message)
        self._fault = message
        self._remedy = remedy
        self.code = code
        self.details = details or {}


def in_words(error: StudyMateError, advice: Mapping[Remedy, str]) -> str:
    """Say what is wrong, and then give the caller's own wording of the remedy, if it has one."""
    if error._remedy and error._remedy in advice:
        return f"{error._fault} {advice[error._remedy]}"
    return error._fault


class Unauthorized(StudyMateError):
    """The caller lacks the right. HTTP tells this from a conflict, which has the same code."""
