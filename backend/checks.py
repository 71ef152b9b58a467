"""Checks on what callers pass in, made before anything is sent."""

import json
import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time
from numbers import Integral
from typing import Any, TypeVar
from uuid import UUID

from .errors import StudyMateError

C = TypeVar("C")

MAX_ID_CHARS = 256
MAX_CONTENT_BYTES = 1 << 20
MAX_METADATA_BYTES = 64 << 10
MAX_METADATA_DEPTH = 32
_MAX_BIGINT = 2**63 - 1
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def invalid(field: str, problem: str) -> StudyMateError:
    return StudyMateError(f"{field} {problem}", "VALIDATION_ERROR", {"field": field})


def storable(text: str) -> str:
    """PostgreSQL refuses NUL and lone surrogates."""
    text = str.__str__(text)  # Subclasses, such as enums and NumPy's, become plain text.
    return text if text.isascii() and "\x00" not in text else _UNSTORABLE.sub("\ufffd", text)


def check_id(value: object, field: str) -> str:
    if type(value) is not str and isinstance(value, UUID | Integral) and not isinstance(value, bool):
        value = str(value)
    if value is None or (isinstance(value, str) and not value.strip()):
        raise invalid(field, "is required")
    if not isinstance(value, str):
        raise invalid(field, f"must be text, not {type(value).__name__}")
    if len(value) > MAX_ID_CHARS:
        raise invalid(field, f"is longer than the limit of {MAX_ID_CHARS} characters")
    # Replacing these, as in content, would let two different ids name one record.
    if (text := storable(value)) != value:
        raise invalid(field, "holds a NUL or a lone surrogate")
    return text


def check_optional_id(value: object, field: str) -> str | None:
    return None if value is None else check_id(value, field)


def check_session_id(value: object, field: str = "session_id") -> str:
    # Every valid learner id has a course conversation, so the prefix does not count towards the limit.
    if isinstance(value, str) and value.startswith("course_") and len(value) > MAX_ID_CHARS:
        return "course_" + check_id(value.removeprefix("course_"), field)
    return check_id(value, field)


def check_callback(value: C | None, field: str) -> C | None:
    if value is not None and not callable(value):
        raise invalid(field, "must be a function")
    return value


def check_uuid(value: object, field: str) -> str:
    try:
        return str(UUID(check_id(value, field)))
    except ValueError:
        raise invalid(field, "must be a UUID, as a message's id is") from None


def check_text(value: object, field: str) -> str:
    if not isinstance(value, str):
        raise invalid(field, f"must be text, not {type(value).__name__}")
    if len(value) <= MAX_CONTENT_BYTES:
        text = storable(value)
        if len(text.encode()) <= MAX_CONTENT_BYTES:
            return text
    raise invalid(field, "is larger than the limit of 1 MiB")


def check_count(value: object, field: str) -> int:
    if type(value) is not int or value < 0:
        raise invalid(field, "must be a whole number, 0 or more")
    return min(value, _MAX_BIGINT)


def check_optional_count(value: object, field: str) -> int | None:
    return None if value is None else check_count(value, field)


def check_flag(value: object, field: str) -> bool:
    if isinstance(value, str) or value not in (True, False):
        raise invalid(field, "must be True or False")
    return bool(value)


def check_time(value: object, field: str) -> float:
    """Seconds since the epoch."""
    if not isinstance(value, datetime) or value.utcoffset() is None:
        raise invalid(field, "must be a datetime with a time zone")
    if not 1900 <= value.year < 9000:
        raise invalid(field, "must be between the years 1900 and 9000")
    return value.timestamp()


def check_metadata(value: object) -> dict[str, Any] | None:
    if value is None:
        return None
    if not isinstance(value, Mapping):
        raise invalid("metadata", f"must be a dict, not {type(value).__name__}")
    too_large = invalid("metadata", "is larger than the limit of 64 KiB")
    values_left = MAX_METADATA_BYTES

    def copy(item: object, depth: int) -> Any:
        nonlocal values_left
        # Lists that share members can be tiny in memory and endless as JSON.
        values_left -= len(item) + 1 if isinstance(item, str) else 1
        if values_left < 0:
            raise too_large
        if isinstance(item, Mapping | list | tuple):
            if depth > MAX_METADATA_DEPTH:
                raise invalid("metadata", f"is nested deeper than the limit of {MAX_METADATA_DEPTH}")
            if not isinstance(item, Mapping):
                return [copy(member, depth + 1) for member in item]
            if not all(isinstance(name, str | UUID | date) for name in item):
                raise invalid("metadata", "must have text keys")
            return {copy(name, depth): copy(member, depth + 1) for name, member in item.items()}
        if isinstance(item, str):
            return storable(item)
        if isinstance(item, UUID):
            return str(item)
        if isinstance(item, date | time):
            return item.isoformat()
        if isinstance(item, float) and not math.isfinite(item):
            raise invalid("metadata", "holds NaN or infinity, which JSON cannot")
        if isinstance(item, int) and item.bit_length() > 4096:
            raise invalid("metadata", "holds a number that is too large")
        if item is None or isinstance(item, int | float):
            return item
        raise invalid("metadata", f"holds a {type(item).__name__}, which is not JSON")

    metadata: dict[str, Any] = copy(value, 1)
    if len(json.dumps(metadata, ensure_ascii=False).encode()) > MAX_METADATA_BYTES:
        raise too_large
    return metadata


def without_blank_ends(text: str) -> str:
    """As `strip`, but the first line keeps its indentation, which matters in code."""
    first_word = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first_word) + 1 :].rstrip()
