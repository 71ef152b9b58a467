"""The LangChain and Pydantic AI examples, through the real libraries."""

import json

import pytest

from backend import SessionMemory
from tests.support.helpers import python
from tests.support.programs import ROOT

CALL = {"id": "call_1", "type": "function", "function": {"name": "multiply", "arguments": '{"a": 6, "b": 7}'}}


@pytest.mark.parametrize("example", ["langchain_agent.py", "pydantic_ai_agent.py"])
def test_an_agent_uses_a_tool_and_remembers(example, model, database_url, postgres_store, learner):
    def say(conversation, text):
        settings = model.settings("openai") | {"DATABASE_URL": database_url}
        return python(ROOT / "examples" / example, learner, f"{learner}-{conversation}", text, env=settings).stdout

    def last_sent():
        return model.seen[-1].body["messages"]

    model.script = [{"content": None, "tool_calls": [CALL]}, "It is 42.", "You are welcome.", "Biscuit."]
    assert say(1, "My dog is called Biscuit. What is 6 times 7?") == "It is 42.\n"
    assert say(1, "Thanks") == "You are welcome.\n"
    spoken = [message for message in last_sent() if message["role"] != "system"]
    assert [message["role"] for message in spoken] == ["user", "assistant", "tool", "assistant", "user"]
    [call] = spoken[1]["tool_calls"]
    assert (call["id"], json.loads(call["function"]["arguments"])) == ("call_1", {"a": 6, "b": 7})
    assert (spoken[2]["tool_call_id"], spoken[2]["content"]) == ("call_1", "42")
    history = SessionMemory(postgres_store, f"{learner}-1").retrieve_history()
    assert [message["content"] for message in history[1:]] == ["It is 42.", "Thanks", "You are welcome."]

    assert say(2, "What is my dog called?") == "Biscuit.\n"
    *instructions, asked = last_sent()
    assert asked == {"role": "user", "content": "What is my dog called?"}
    assert "patient maths tutor" in str(instructions)
    assert "My dog is called Biscuit" in str(instructions)
