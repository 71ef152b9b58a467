"""A course as a LangGraph graph, which plans it from a goal and then pauses for each of the learner's messages.

    python examples/langgraph_course.py "Python decorators, for an interview" ana

It needs `pip install langgraph langchain-openai`, OPENAI_API_KEY, and a store such as DATABASE_URL. Type the learner's
messages, one to a line. A checkpoint holds only the step in hand: the conversation and the progress are in the store.
"""

import asyncio
import json
import sys
from dataclasses import asdict
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, interrupt

from studymate import AsyncSessionMemory, StudyMateError, decide_next_lesson, generate_course

INSTRUCTIONS = """You are a patient tutor. Reply to the learner's last message, and follow this plan, which is JSON.
Give the feedback in `marks`. Then teach `content` in your own words, or do as it says if `is_instruction`. End by
asking the prompt of `problem` word for word, if there is one, and never give its answer."""


class State(TypedDict, total=False):
    learner: str
    goal: str
    course: str
    turn: int
    text: str
    lesson: dict[str, Any]
    reply: str


def chat_of(state: State) -> AsyncSessionMemory:
    return AsyncSessionMemory(None, f"course_{state['learner']}")


def key_of(state: State, role: str) -> str:
    """With this key, a step that is run again stores nothing twice."""
    return f"{state['course']}/{state['turn']}/{role}"


async def plan(state: State) -> State:
    course = await generate_course(state["goal"], user_id=state["learner"])
    return {"course": course.id, "turn": 0, "text": state["goal"]}


async def decide(state: State) -> State:
    await chat_of(state).store_message("user", state["text"], key=key_of(state, "user"))
    lesson = await decide_next_lesson(state["learner"], course=state["course"])
    return {"lesson": asdict(lesson)}


async def speak(state: State) -> State:
    lesson = state["lesson"]
    if lesson["concern"]:  # Where someone may be in danger, the fixed text is shown as it is.
        return {"reply": lesson["content"]}
    brief = json.dumps({name: lesson[name] for name in ("marks", "content", "is_instruction", "problem")})
    messages = [*await chat_of(state).context(), {"role": "system", "content": f"{INSTRUCTIONS}\n{brief}"}]
    return {"reply": (await ChatOpenAI(model="gpt-5.4-mini").ainvoke(messages)).text}


async def keep(state: State) -> State:
    problem = state["lesson"]["problem"]
    asked = {"problem_id": problem["id"]} if problem else None
    await chat_of(state).store_message("assistant", state["reply"], asked, key=key_of(state, "assistant"))
    return {}


def listen(state: State) -> State:
    return {"text": interrupt(state["reply"]), "turn": state["turn"] + 1}


def course_graph(checkpointer: BaseCheckpointSaver[Any]) -> CompiledStateGraph[State]:
    graph = StateGraph(State).add_sequence([plan, decide, speak, keep]).add_node(listen)
    graph.add_edge(START, "plan")
    graph.add_conditional_edges("keep", lambda state: END if state["lesson"]["complete"] else "listen")
    graph.add_edge("listen", "decide")
    return graph.compile(checkpointer)


async def main(goal: str, learner: str) -> None:
    graph = course_graph(InMemorySaver())  # With a checkpointer on PostgreSQL, any process can take the next turn.
    thread: RunnableConfig = {"configurable": {"thread_id": learner}}
    state = await graph.ainvoke({"learner": learner, "goal": goal}, thread)
    print(state["reply"])
    while not state["lesson"]["complete"] and (line := sys.stdin.readline()):
        state = await graph.ainvoke(Command(resume=line.strip()), thread)
        print(state["reply"])


if __name__ == "__main__":
    try:
        asyncio.run(main(*sys.argv[1:]))
    except StudyMateError as error:  # If the goal suggests that someone is in danger, this is the reply to show.
        sys.exit(str(error))
