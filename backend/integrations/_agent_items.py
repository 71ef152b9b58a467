"""The Agents SDK's items as stored messages, and back."""

import json
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from ..checks import MAX_CONTENT_BYTES, invalid, storable
from ..storage.messages import Draft, MessageRow

Item = dict[str, Any]

_SPEAKERS = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
_MAX_ITEM_BYTES = 8 << 20


def as_items(rows: list[MessageRow]) -> list[Item]:
    return [_item(row) for row in rows if row.item or row.role in _SPEAKERS]


def _item(row: MessageRow) -> Item:
    try:
        item = json.loads(row.item or "null")
    except (ValueError, RecursionError):  # A direct insert may have stored any text.
        item = None
    return item if isinstance(item, dict) else {"role": row.role, "content": row.content}


def as_draft(item: object) -> Draft:
    if not isinstance(item, Mapping):
        raise invalid("items", f"must be dicts, not {type(item).__name__}")
    role = _speaker(item)
    text = _shortened(_text(item.get("content"))) if role else ""
    if not role or not text:
        role = "tool"
    elif item == {"role": role, "content": text}:
        return Draft(role=role, content=text)
    try:
        # A lone surrogate becomes the escape that JSON has for it.
        exact = json.dumps(dict(item), ensure_ascii=False).encode(errors="backslashreplace")
    except (TypeError, ValueError, RecursionError):
        raise invalid("items", "must hold only JSON values") from None
    if len(exact) > _MAX_ITEM_BYTES:
        raise invalid("items", "holds one that is larger than the limit of 8 MiB")
    return Draft(role=role, content=text, item=exact.decode())


def _speaker(item: Mapping[str, Any]) -> str | None:
    return _SPEAKERS.get(str(item.get("role"))) if item.get("type", "message") == "message" else None


def _text(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = (part.get("text") or part.get("refusal") for part in content if isinstance(part, Mapping))
    return "\n".join(part for part in parts if isinstance(part, str))


def _shortened(text: str) -> str:
    """As much as a message holds. The item keeps the whole."""
    return storable(text[:MAX_CONTENT_BYTES]).encode()[:MAX_CONTENT_BYTES].decode(errors="ignore")


def is_tool_output(item: Mapping[str, Any]) -> bool:
    return str(item.get("type")).endswith("_output") and "call_id" in item


def without_a_cut_exchange(newest: list[Item]) -> list[Item]:
    """Drop the start of the newest items, where the limit parted a tool's output from its call.

    While the exchange is still open, only leading outputs go: the SDK compares the rest with what it wrote.
    """
    exchange = list(takewhile(lambda item: _speaker(item) != "user", newest))
    if exchange and len(exchange) == len(newest) and not _speaker(exchange[-1]):
        return newest[len(list(takewhile(is_tool_output, newest))) :]
    start, unmatched = len(exchange), set[str]()
    for index in reversed(range(len(exchange))):
        call_id = str(exchange[index].get("call_id"))
        if is_tool_output(exchange[index]):
            unmatched.add(call_id)
        else:
            unmatched.discard(call_id)
        if not unmatched:
            start = index
    return newest[start:]
