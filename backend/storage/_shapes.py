"""Reading JSON into the shape declared for it. Keys that a shape lacks are ignored: a later release may add some."""

from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, TypeAdapter

from . import _message_text

T = TypeVar("T")
# A field that holds the text of a message.
MessageText = Annotated[str, BeforeValidator(lambda stored: _message_text.decode(stored))]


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
