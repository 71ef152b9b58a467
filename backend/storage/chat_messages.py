"""OpenAI chat messages as stored messages, and any stored message as a chat message or as the Agents SDK's items.

A chat message is one row. It is stored as the Agents SDK session would store it, wherever that gives it back exactly.
Otherwise the row's item is `{"type": "chat_message", "message": …}`.
"""

from dataclasses import replace

from ..checks import invalid
from ._chat_shape import ChatMessage as ChatMessage
from ._chat_shape import check_chat_message, problem_with
from ._dialects import chat_from_item, items_from_chat
from .items import SPEAKERS, Item, item_text, searchable_text, stored_item
from .messages import Draft, Message, MessageRow

_WHOLE = "chat_message"


def draft_chat(messages: object) -> list[Draft]:
    if not isinstance(messages, list | tuple):
        raise invalid("messages", f"must be a list of chat messages, not {type(messages).__name__}")
    return [_draft(check_chat_message(each, f"messages[{index}]"), "messages") for index, each in enumerate(messages)]


def redraft(row: MessageRow, content: object) -> Draft | None:
    """The row with other content. Its tool calls, and whatever else it has, stay. None if that is no change."""
    message = as_chat(row)
    if message is None:
        raise invalid("id", "names an item that is no chat message, so its content cannot be changed")
    if not isinstance(content, str | list | tuple):
        raise invalid("content", f"must be text or a list of parts, not {type(content).__name__}")
    if content == message.get("content"):
        return None
    # These belong to the old words, and may repeat them.
    kept = {key: value for key, value in message.items() if key not in ("refusal", "annotations", "audio")}
    return _draft(check_chat_message(kept | {"content": content}, "message"), "content")


def as_chat(row: MessageRow) -> ChatMessage | None:
    """None for an item that has no such form, such as a model's reasoning."""
    item = stored_item(row.item)
    if item and (message := _whole(item) or chat_from_item(item)):
        return message
    if row.role in SPEAKERS:
        return {"role": row.role, "content": row.content}
    return None


def as_items(row: MessageRow) -> list[Item]:
    item = stored_item(row.item)
    if item is not None:
        message = _whole(item)
        if message is None:
            return [item]
        return items_from_chat(message) or [{"role": "assistant", "content": ""}]
    if row.item or row.role in SPEAKERS:
        return [{"role": row.role, "content": row.content}]
    return []


def as_shown(row: MessageRow) -> Message:
    """Tool traffic has no text in its row. Whoever wrote it is shown the role and the text that they gave."""
    message = as_chat(row) if row.role == "tool" else None
    if message:
        row = replace(row, role=message["role"], content=searchable_text(message.get("content")))
    return row.as_message()


def _draft(message: ChatMessage, field: str) -> Draft:
    role = SPEAKERS.get(message["role"], "tool")
    text = "" if role == "tool" else searchable_text(message.get("content") or message.get("refusal"))
    if message == {"role": role, "content": text}:
        return Draft(role=role, content=text)
    if role == "assistant" and not text:
        role = "tool"  # It only calls tools, so readers of text pass it over.
    items = items_from_chat(message)
    is_shared = len(items) == 1 and chat_from_item(items[0]) == message
    item = items[0] if is_shared else {"type": _WHOLE, "message": message}
    return Draft(role=role, content=text, item=item_text(item, field))


def _whole(item: Item) -> ChatMessage | None:
    message = item.get("message")
    if item.get("type") == _WHOLE and isinstance(message, dict) and not problem_with(message):
        return message
    return None
