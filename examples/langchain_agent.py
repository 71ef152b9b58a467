"""A LangChain agent that remembers a learner. It needs `pip install langchain langchain-openai` and OPENAI_API_KEY.

Run it with a learner, a conversation and a message:
    python examples/langchain_agent.py ana lesson-1 "My dog is called Biscuit. What is 6 times 7?"
    python examples/langchain_agent.py ana lesson-2 "What is my dog called?"
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import BaseMessage, convert_to_messages, convert_to_openai_messages
from langchain_openai import ChatOpenAI

from studymate import SessionMemory


class Remembering(AgentMiddleware):
    """Stores each message, and gives the model StudyMate's context. It takes the place of a checkpointer."""

    def __init__(self, memory: SessionMemory) -> None:
        self.memory = memory

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        self._store(request.messages)
        context: list[Any] = convert_to_messages(self.memory.context(max_tokens=4000))
        return handler(request.override(messages=context))

    def after_agent(self, state: AgentState[Any], runtime: object) -> None:
        self._store(state["messages"])

    def _store(self, messages: Sequence[BaseMessage]) -> None:
        for message in messages:
            # A run shows its messages again after each tool call. The key has each one stored once.
            self.memory.add([convert_to_openai_messages(message)], key=message.id)


def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return a * b


if __name__ == "__main__":
    learner, conversation, text = sys.argv[1:]
    agent = create_agent(
        ChatOpenAI(model="gpt-5.4-mini"),
        tools=[multiply],
        system_prompt="You are a patient maths tutor.",
        middleware=[Remembering(SessionMemory(None, conversation, user_id=learner))],
    )
    print(agent.invoke({"messages": [{"role": "user", "content": text}]})["messages"][-1].text)
