"""The example agents, through the real libraries."""

import json
import runpy

import openai
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from backend import LearnerMemory, SessionMemory
from tests.support.author import authoring
from tests.support.helpers import python
from tests.support.model_server import Fault
from tests.support.programs import ROOT

CALL = {"id": "call_1", "type": "function", "function": {"name": "multiply", "arguments": '{"a": 6, "b": 7}'}}


@pytest.mark.parametrize("example", ["langchain_agent.py", "pydantic_ai_agent.py"])
def test_an_agent_uses_a_tool_and_remembers(example, model, database_url, postgres_store, learner):
    def say(conversation, text):
        settings = model.settings("openai") | {"DATABASE_URL": database_url}
        return python(
            ROOT / "examples" / example, learner, f"{learner}-{conversation}", text, env=settings, warm=True
        ).stdout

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


def author_and_agent(request):
    """As the agent, it says the lesson's content as it is."""
    last = request.body["messages"][-1]["content"]
    if last.startswith("You are a patient tutor"):
        return json.loads(last.rpartition("\n")[2])["content"]
    return authoring()(request)


@pytest.mark.parametrize("example", ["course_agent.py", "langgraph_course.py"])
def test_a_course_agent_teaches_from_a_goal_to_the_end(example, model, database_url, postgres_store, learner):
    model.script, settings = author_and_agent, {"DATABASE_URL": database_url, **model.settings("openai")}
    greeting = "hi\n" if example == "course_agent.py" else ""
    typed = f"{greeting}22\n24\n22\n24\n"
    printed = python(ROOT / "examples" / example, "Doubling", learner, stdin=typed, env=settings).stdout
    assert printed.startswith("Small doubles\n\nAll about Small doubles.\n\nDouble 11\nDouble 12\nBig doubles")
    [taken] = LearnerMemory(postgres_store, learner).courses()
    assert (taken.title, taken.mastered, taken.topics) == ("Doubling numbers", 2, 2)


async def test_a_new_graph_carries_on_from_the_checkpoint(model, configure, database_url, postgres_store, learner):
    configure(DATABASE_URL=database_url, **model.settings("openai"))
    course_graph = runpy.run_path(str(ROOT / "examples" / "langgraph_course.py"))["course_graph"]
    saver, thread = InMemorySaver(), {"configurable": {"thread_id": learner}}
    model.script = author_and_agent
    paused = await course_graph(saver).ainvoke({"learner": learner, "goal": "Doubling"}, thread)
    assert paused["__interrupt__"][0].value.endswith("Double 11")

    model.script = Fault(401)
    with pytest.raises(openai.AuthenticationError):
        await course_graph(saver).ainvoke(Command(resume="22"), thread)
    model.script = author_and_agent
    state = await course_graph(saver).ainvoke(None, thread)
    assert ([mark["outcome"] for mark in state["lesson"]["marks"]], state["reply"]) == (["right"], "Double 12")
    history = SessionMemory(postgres_store, f"course_{learner}").retrieve_history()
    assert [message["content"] for message in history][2:] == ["22", "Double 12"]
    assert len(LearnerMemory(postgres_store, learner).courses()) == 1
