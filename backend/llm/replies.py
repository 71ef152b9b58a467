"""Reading JSON out of a model's reply, without guessing."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..checks import storable

MAX_REPLY_CHARS = 100_000
_MAX_REPAIR_CHARS = 4000
_MAX_OPENINGS = 200
M = TypeVar("M", bound=BaseModel)


class UnusableReply(Exception):
    """The model answered, but not with something that can be relied on."""


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise UnusableReply("the reply gives one field two values")
    return {name: storable(value) if isinstance(value, str) else value for name, value in fields.items()}


_decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_conflicts)


def _final_text(reply: str) -> str:
    """The reply without the model's thinking, whose drafts are not its answer."""
    if len(reply) > MAX_REPLY_CHARS:
        raise UnusableReply(f"the reply is longer than the limit of {MAX_REPLY_CHARS:,} characters")
    text = reply.lstrip("\ufeff").strip()
    with suppress(ValueError, RecursionError):
        _decoder.decode(text)
        return text  # Any think tag is inside a string.
    text = re.split(r"</think(?:ing)?>", text)[-1]
    if re.search(r"<think(?:ing)?>", text):
        raise UnusableReply("the reply stops while still thinking")
    return text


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
    """The one well-formed object of this shape. Nothing is repaired: a mended list could be missing entries."""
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
    mention = re.compile(rf"""[{{,]\s*["'“‘]?{field}["'”’]?\s*:\s*(?:["'“‘]([\w -]*)["'”’]\s*(?=[,}}]|$))?""")
    mentioned = mention.findall(rest)
    if rest.count("{") > rest.count("}") + 8:
        raise UnusableReply("the reply is not JSON")
    if mentioned and not found:
        from json_repair import repair_json

        start = rest.find("{")
        with suppress(Exception):  # The library makes no promise about what it raises on arbitrary text.
            found = list(_objects_with(field, repair_json(rest[start:][:_MAX_REPAIR_CHARS], return_objects=True)))
    choices = {str(choice).strip().lower() for choice in [*mentioned, *(each[field] for each in found)]}
    if not found or len(choices) != 1 or not choices <= set(allowed):
        raise UnusableReply(f"the reply does not name exactly one known {field}")
    return {**found[0], field: choices.pop()}
