"""The one error that this package raises."""

from typing import Any, Literal

__all__ = ["StudyMateError"]

ErrorCode = Literal["VALIDATION_ERROR", "NOT_FOUND", "DATABASE_ERROR", "CONSTRAINT_VIOLATION"]


class StudyMateError(Exception):
    """A failure with a stable `code`. Its text never holds keys, passwords or a learner's words.

    Attributes:
        code: `VALIDATION_ERROR`, `NOT_FOUND`, `CONSTRAINT_VIOLATION` or `DATABASE_ERROR`.
        details: More about the cause, such as the `field` at fault; `{}` when there is no more.
    """

    def __init__(
        self, message: str, code: ErrorCode = "VALIDATION_ERROR", details: dict[str, Any] | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.details = details or {}


class Unauthorized(StudyMateError):
    """The caller lacks the right. HTTP tells this from a conflict, which has the same code."""
