"""What an OpenAI chat message must look like. Keys that are not named here are kept as they are."""

import json
from typing import Any, TypeAlias

from ..checks import invalid, storable
from .items import SPEAKERS

ChatMessage: TypeAlias = dict[str, Any]

_ROLES = (*SPEAKERS, "tool")


def check_chat_message(value: object, field: str) -> ChatMessage:
    """A copy in plain JSON values, of a dict or of an object from the SDK."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_as_sent)
        message = json.loads(storable(text))
    except (TypeError, ValueError, RecursionError):
        raise invalid(field, "must hold only JSON values, or the OpenAI SDK's own objects") from None
    if not isinstance(message, dict):
        raise invalid(field, f"must be a chat message, not {type(value).__name__}")
    if problem := problem_with(message):
        raise invalid(field, problem)
    return message


def problem_with(message: ChatMessage) -> str | None:
    role, content, calls = message.get("role"), message.get("content"), message.get("tool_calls")
    if role not in _ROLES:
        return "must have the role user, assistant, system, developer or tool"
    if role == "tool" and not isinstance(message.get("tool_call_id"), str):
        return "is a tool's result, so it needs a tool_call_id"
    if calls and role != "assistant":
        return "has tool_calls, which only an assistant makes"
    if calls and not (isinstance(calls, list) and all(map(_is_call, calls))):
        return "has tool_calls, each of which needs an id, and a function with its name and its arguments as JSON text"
    if content is None and role == "assistant":
        return None
    if isinstance(content, str) or (isinstance(content, list) and all(map(_is_part, content))):
        return None
    return 'must have text as its content, or a list of parts such as {"type": "text", "text": "…"}'


def _as_sent(value: Any) -> Any:
    """The SDK's objects are pydantic models. It leaves out what it added to a reply itself, such as `parsed`."""
    if not hasattr(value, "model_dump"):
        raise TypeError
    return value.model_dump(mode="json", exclude_unset=True, exclude=getattr(value, "__api_exclude__", None))


def _is_call(call: Any) -> bool:
    match call:
        case {"id": str(), "function": {"name": str(), "arguments": str()}}:
            return True
        case {"id": str(), "custom": {"name": str(), "input": str()}}:
            return "function" not in call
    return False


def _is_part(part: Any) -> bool:
    match part:
        case {"type": "text" | "refusal" as kind}:
            return isinstance(part.get(kind), str)
        case {"type": "image_url"}:
            image = part.get("image_url")
            return isinstance(image, dict) and isinstance(image.get("url"), str)
        case {"type": str()}:
            return True
    return False
