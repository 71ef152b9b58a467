"""The Agents SDK's items as stored messages. A row keeps the text, and the exact item where that says more."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

from ..checks import MAX_CONTENT_BYTES, invalid, storable
from .messages import Draft

Item: TypeAlias = dict[str, Any]

SPEAKERS = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
_MAX_ITEM_BYTES = 8 << 20


def stored_item(text: str | None) -> Item | None:
    """From a row's `item`."""
    if not text:
        return None
    try:
        item = json.loads(text)
    except (ValueError, RecursionError):  # A direct insert may have stored any text.
        return None
    return item if isinstance(item, dict) else None


def draft_item(item: object, field: str = "items") -> Draft:
    if not isinstance(item, Mapping):
        raise invalid(field, f"must be dicts, not {type(item).__name__}")
    role = speaker(item)
    text = searchable_text(item.get("content")) if role else ""
    if not role or not text:
        role = "tool"
    elif item == {"role": role, "content": text}:
        return Draft(role=role, content=text)
    return Draft(role=role, content=text, item=item_text(item, field))


def item_text(item: Mapping[str, Any], field: str) -> str:
    try:
        # A lone surrogate becomes the escape that JSON has for it.
        exact = json.dumps(dict(item), ensure_ascii=False).encode(errors="backslashreplace")
    except (TypeError, ValueError, RecursionError):
        raise invalid(field, "must hold only JSON values") from None
    if len(exact) > _MAX_ITEM_BYTES:
        raise invalid(field, "holds one that is larger than the limit of 8 MiB")
    return exact.decode()


def speaker(item: Mapping[str, Any]) -> str | None:
    """The role of its row, if it is a message."""
    return SPEAKERS.get(str(item.get("role"))) if item.get("type", "message") == "message" else None


def text_of(content: object) -> str:
    """Of text, or of a list of parts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = (part.get("text") or part.get("refusal") for part in content if isinstance(part, Mapping))
    return "\n".join(part for part in parts if isinstance(part, str))


def searchable_text(content: object) -> str:
    """As much as a row's content holds. The item keeps the whole."""
    text = text_of(content)[:MAX_CONTENT_BYTES]
    return storable(text).encode()[:MAX_CONTENT_BYTES].decode(errors="ignore")
