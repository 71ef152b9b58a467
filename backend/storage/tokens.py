"""What messages cost a model to read, without its tokenizer."""

from typing import Any

# For an image, a sound or a file, whatever its size. studymate_recent has the same figure.
ATTACHMENT_TOKENS = 800


def estimate_tokens(text: str) -> int:
    """Four ASCII characters or one other to a token, plus four for the message's frame."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain + 4


def is_attachment(part: dict[str, Any]) -> bool:
    return part["type"] not in ("text", "refusal")


def message_tokens(message: dict[str, Any]) -> int:
    """Of a chat message: its text, its attachments, and the name and arguments of each tool that it calls."""
    content = message.get("content") or ""
    if isinstance(content, str):
        texts, attachments = [content], 0
    else:
        texts = [part[part["type"]] for part in content if not is_attachment(part)]
        attachments = len(content) - len(texts)
    if message.get("refusal"):
        texts.append(str(message["refusal"]))
    for call in message.get("tool_calls") or ():
        tool = call.get("function") or call["custom"]
        texts += map(str, tool.values())
    return estimate_tokens("".join(texts)) + attachments * ATTACHMENT_TOKENS


def within_tokens(history: list[dict[str, str]], budget: int) -> list[dict[str, str]]:
    """The newest whole messages that fit."""
    for index in reversed(range(len(history))):
        budget -= estimate_tokens(history[index]["content"])
        if budget < 0:
            return history[index + 1 :]
    return history
