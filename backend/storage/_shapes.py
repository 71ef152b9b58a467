"""Reading JSON into the shape declared for it. Keys that a shape lacks are ignored: a later release may add some."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def read(shape: type[T], stored: object) -> T:
    declared: Any = shape
    value: T = _adapter(declared).validate_python(stored)
    return value


def as_json(value: object) -> Any:
    shape: Any = type(value)
    return _adapter(shape).dump_python(value, mode="json")
