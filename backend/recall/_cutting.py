"""Making a chat message smaller."""

from typing import Any

from ..storage.chat_messages import ChatMessage
from ..storage.tokens import is_attachment

_GAP = " … "
_LEFT_OUT = {"type": "text", "text": "[attachment left out]"}


def with_ends(message: ChatMessage, size: int) -> ChatMessage:
    """Each of its texts has at most `size` characters, from both ends, since a question tends to be at one of them."""
    content = message.get("content")
    if isinstance(content, str):
        return message | {"content": _ends(content, size)}
    if isinstance(content, list):
        return message | {"content": [_part_with_ends(part, size) for part in content]}
    return message


def with_attachments(message: ChatMessage, most: int) -> ChatMessage:
    """It keeps the first few, and says where the others were."""
    content = message.get("content")
    if not isinstance(content, list):
        return message
    places = [index for index, part in enumerate(content) if is_attachment(part)]
    parts = list(content)
    for index in places[most:]:
        parts[index] = dict(_LEFT_OUT)
    return message | {"content": parts}


def _part_with_ends(part: dict[str, Any], size: int) -> dict[str, Any]:
    return part | {"text": _ends(part["text"], size)} if part["type"] == "text" else part


def _ends(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    tail = size // 2
    return text[: size - tail] + _GAP + text[len(text) - tail :]
