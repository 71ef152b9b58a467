"""A Pydantic AI agent that remembers a learner. It needs `pip install 'pydantic-ai-slim[openai]'` and OPENAI_API_KEY.

Run it with a learner, a conversation and a message:
    python examples/pydantic_ai_agent.py ana lesson-1 "My dog is called Biscuit. What is 6 times 7?"
    python examples/pydantic_ai_agent.py ana lesson-2 "What is my dog called?"
"""

import asyncio
import sys
from collections.abc import Iterator
from typing import Any

from pydantic_ai import Agent
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from studymate import AsyncSessionMemory

agent = Agent("openai-chat:gpt-5.4-mini", instructions="You are a patient maths tutor.")


@agent.tool_plain
def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return a * b


async def reply(memory: AsyncSessionMemory, text: str) -> str:
    await memory.store_message("user", text)
    # The context ends with that message, so the run needs no prompt of its own.
    result = await agent.run(message_history=list(from_chat(await memory.context(max_tokens=4000))))
    await memory.add(list(to_chat(result.new_messages())))
    return result.output


def from_chat(messages: list[dict[str, Any]]) -> Iterator[ModelMessage]:
    """For conversations of text and function calls."""
    tool_names: dict[str, str] = {}
    for message in messages:
        role, content = message["role"], message["content"]
        if role == "system":
            yield ModelRequest([SystemPromptPart(content)])
        elif role == "user":
            yield ModelRequest([UserPromptPart(content)])
        elif role == "tool":
            call_id = message["tool_call_id"]
            yield ModelRequest([ToolReturnPart(tool_names[call_id], content, call_id)])
        else:
            parts: list[TextPart | ToolCallPart] = [TextPart(content)] if content else []
            for call in message.get("tool_calls", []):
                tool_names[call["id"]] = call["function"]["name"]
                parts.append(ToolCallPart(call["function"]["name"], call["function"]["arguments"], call["id"]))
            yield ModelResponse(parts)


def to_chat(messages: list[ModelMessage]) -> Iterator[dict[str, Any]]:
    """What the model said, and what its tools answered."""
    for message in messages:
        if isinstance(message, ModelResponse):
            said: dict[str, Any] = {"role": "assistant", "content": message.text}
            for call in message.tool_calls:
                function = {"name": call.tool_name, "arguments": call.args_as_json_str()}
                said.setdefault("tool_calls", []).append(
                    {"id": call.tool_call_id, "type": "function", "function": function}
                )
            yield said
            continue
        for part in message.parts:
            if isinstance(part, ToolReturnPart):
                yield {"role": "tool", "tool_call_id": part.tool_call_id, "content": part.model_response_str()}
            elif isinstance(part, RetryPromptPart) and part.tool_name:
                yield {"role": "tool", "tool_call_id": part.tool_call_id, "content": part.model_response()}


if __name__ == "__main__":
    learner, conversation, text = sys.argv[1:]
    print(asyncio.run(reply(AsyncSessionMemory(None, conversation, user_id=learner), text)))
