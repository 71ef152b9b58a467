"""The function calls and results among stored messages. They come from an Agents SDK session."""

import json
from dataclasses import dataclass

from .messages import MessageRow


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    call_id: str
    name: str
    # JSON text, as the model wrote it.
    arguments: str


@dataclass(frozen=True, kw_only=True)
class ToolResult:
    call_id: str
    output: str


def tool_traffic(row: MessageRow) -> ToolCall | ToolResult | None:
    """None for any other item, such as a model's reasoning, which has no form as a chat message."""
    try:
        item = json.loads(row.item or "null")
    except (ValueError, RecursionError):  # A direct insert may have stored any text.
        return None
    match item:
        case {"type": "function_call", "call_id": str(call_id), "name": str(name), "arguments": str(arguments)}:
            return ToolCall(call_id=call_id, name=name, arguments=arguments)
        case {"type": "function_call_output", "call_id": str(call_id), "output": str(output)}:
            return ToolResult(call_id=call_id, output=output)
        case {"type": "function_call_output", "call_id": str(call_id), "output": list(parts)}:
            texts = [str(part["text"]) for part in parts if isinstance(part, dict) and "text" in part]
            return ToolResult(call_id=call_id, output="\n".join(texts))
    return None
