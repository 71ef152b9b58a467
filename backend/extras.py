"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import StudyMateError


class MissingExtra(StudyMateError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap imports, so that a missing package names the extra that brings it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs the extra studymate-memory[{extra}] ({error.name} is not installed). "
            f'In a checkout: pip install ".[{extra}]"'
        ) from None
