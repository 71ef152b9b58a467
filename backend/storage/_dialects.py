"""Between OpenAI's chat messages and the Agents SDK's items, as far as each can say what the other does."""

from typing import Any

from ._chat_shape import ChatMessage
from .items import Item, text_of

_Part = dict[str, Any]
_FILE_KEYS = ("file_data", "file_id", "filename")


def items_from_chat(message: ChatMessage) -> list[Item]:
    """Its text, if it has any, and then each of its tool calls."""
    role, content = message["role"], message.get("content")
    if role == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": text_of(content)}]
    if role == "assistant":
        text = text_of(content) or text_of(message.get("refusal"))
        said = [{"role": role, "content": text}] if text else []
        return [*said, *map(_item_call, message.get("tool_calls") or ())]
    if isinstance(content, list):
        content = [_item_part(part) for part in content]
    return [{"role": role, "content": content}]


def chat_from_item(item: Item) -> ChatMessage | None:
    """Tool traffic, or a user's message with an attachment. None for any other item."""
    match item:
        case {"type": "function_call", "call_id": str(call_id), "name": str(name), "arguments": str(arguments)}:
            call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
            return {"role": "assistant", "content": "", "tool_calls": [call]}
        case {"type": "function_call_output", "call_id": str(call_id), "output": str() | list() as output}:
            return {"role": "tool", "tool_call_id": call_id, "content": text_of(output)}
        case {"role": "user", "content": list(item_parts)}:
            parts = list(filter(None, map(_chat_part, item_parts)))
            if any(part["type"] != "text" for part in parts):
                return {"role": "user", "content": parts}
    return None


def _item_call(call: dict[str, Any]) -> Item:
    tool = call.get("function") or call["custom"]
    arguments = tool["arguments"] if "function" in call else tool["input"]
    return {"type": "function_call", "call_id": call["id"], "name": tool["name"], "arguments": arguments}


def _item_part(part: _Part) -> _Part:
    match part:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": image}:
            return {"type": "input_image", "image_url": image["url"], **_only(image, "detail")}
        case {"type": "file", "file": dict(file)}:
            return {"type": "input_file", **_only(file, *_FILE_KEYS)}
    return part


def _chat_part(part: Any) -> _Part | None:
    """None where a chat message has no such part, as for an image that is known only by a file's id."""
    match part:
        case {"type": "input_text" | "text", "text": str(text)}:
            return {"type": "text", "text": text}
        case {"type": "input_image", "image_url": str(url)}:
            return {"type": "image_url", "image_url": {"url": url, **_only(part, "detail")}}
        case {"type": "input_file", "file_data": str()} | {"type": "input_file", "file_id": str()}:
            return {"type": "file", "file": _only(part, *_FILE_KEYS)}
        case {"type": "input_audio", "input_audio": dict()} | {"type": "image_url", "image_url": {"url": str()}}:
            return dict(part)
    return None


def _only(values: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: values[key] for key in keys if values.get(key) is not None}
