"""Reading a model's reply, without guessing."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..checks import storable
from ._slips import restore_latex, tidy_json

MAX_REPLY_CHARS = 100_000
_MAX_REPAIR_CHARS = 4000
_MAX_OPENINGS = 200
_THINKING_STARTS = ("<think>", "<thinking>")
_THINKING_END = re.compile(r"</think(?:ing)?>")
M = TypeVar("M", bound=BaseModel)


class UnusableReply(Exception):
    """The model answered, but not with something that can be relied on."""


def check_length(length: int) -> None:
    if length > MAX_REPLY_CHARS:
        raise UnusableReply(f"the reply is longer than the limit of {MAX_REPLY_CHARS:,} characters")


class Prose:
    """A plain-text reply as it arrives, without the thinking that some models open with."""

    def __init__(self) -> None:
        self._held = ""
        self._has_begun = False

    def add(self, piece: str) -> str:
        """What can be shown now, which may be nothing yet."""
        if self._has_begun:
            return storable(piece)
        self._held = (self._held + piece).lstrip("\ufeff").lstrip()
        while self._held.startswith(_THINKING_STARTS):
            end = _THINKING_END.search(self._held)
            if not end:
                self._held = "<think>" + self._held[1:][-len("</thinking>") :]  # The end tag may be split.
                return ""
            self._held = self._held[end.end() :].lstrip()
        if any(tag.startswith(self._held) for tag in _THINKING_STARTS):
            return ""
        self._has_begun = True
        return storable(self._held)

    def finish(self) -> None:
        if not self._has_begun:
            raise UnusableReply("the reply is empty")


def _as_meant(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_meant(member) for member in value]
    return storable(restore_latex(value)) if isinstance(value, str) else value


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Names are put in lower case, as every shape has them."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name.lower(), value) != value:
            raise UnusableReply("the reply gives one field two values")
    return {name: _as_meant(value) for name, value in fields.items()}


_decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_conflicts)


def _final_text(reply: str) -> str:
    """The reply without the model's thinking, whose drafts are not its answer."""
    check_length(len(reply))
    text = reply.lstrip("\ufeff").strip()
    with suppress(ValueError, RecursionError):
        _decoder.decode(text)
        return text  # Any think tag is inside a string.
    text = _THINKING_END.split(text)[-1]
    if any(tag in text for tag in _THINKING_STARTS):
        raise UnusableReply("the reply stops while still thinking")
    return tidy_json(text)


def _objects_with(field: str, value: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and field in value:
        yield value
    elif isinstance(value, dict | list) and depth < 4:
        for member in value.values() if isinstance(value, dict) else value:
            yield from _objects_with(field, member, depth + 1)


def _well_formed(text: str) -> tuple[list[Any], str]:
    """The JSON values in `text`, and what is left around them."""
    values: list[Any] = []
    rest: list[str] = []
    start = 0
    for _ in range(_MAX_OPENINGS):
        opening = re.compile(r"[{\[]").search(text, start)
        if not opening:
            return values, "".join([*rest, text[start:]])
        try:
            value, end = _decoder.raw_decode(text, opening.start())
            values.append(value)
            rest.append(text[start : opening.start()])
        except (ValueError, RecursionError):
            end = opening.end()
            rest.append(text[start:end])
        start = end
    raise UnusableReply("the reply is not JSON")


def read_object(reply: str, shape: type[M]) -> M:
    """The one object of this shape. Its structure is never repaired: a mended list could be missing entries."""
    first_field = next(name for name, field in shape.model_fields.items() if field.is_required())
    found = list(_objects_with(first_field, _well_formed(_final_text(reply))[0]))
    if not found or any(other != found[0] for other in found):
        raise UnusableReply("the reply does not hold exactly one object of the shape asked for")
    try:
        return shape.model_validate(found[0], extra="ignore")
    except ValidationError:
        raise UnusableReply("the reply is not of the shape asked for") from None


def read_choice(reply: str, field: str, allowed: tuple[str, ...]) -> dict[str, Any]:
    """The object whose `field` is one of `allowed`. Sloppy JSON is mended, but only around a whole, single value."""
    text = _final_text(reply)
    values, rest = _well_formed(text)
    found = list(_objects_with(field, values))
    mention = rf"""[{{,]\s*["'“‘]?{field}["'”’]?\s*:\s*(?:["'“‘]([\w -]*)["'”’]\s*(?=[,}}]|$))?"""
    mentioned = re.findall(mention, rest, re.IGNORECASE)
    if rest.count("{") > rest.count("}") + 8:
        raise UnusableReply("the reply is not JSON")
    if mentioned and not found:
        from json_repair import repair_json

        start = rest.find("{")
        with suppress(Exception):  # The library makes no promise about what it raises on arbitrary text.
            found = list(_objects_with(field, _decoder.decode(repair_json(rest[start:][:_MAX_REPAIR_CHARS]))))
    choices = {str(choice).strip().strip("“”‘’").lower() for choice in [*mentioned, *(each[field] for each in found)]}
    if not found or len(choices) != 1 or not choices <= set(allowed):
        raise UnusableReply(f"the reply does not name exactly one known {field}")
    return {**found[0], field: choices.pop()}
