"""`add`: tool calls, tool results and pictures go in, and come back exactly."""

import json
from datetime import UTC, date, datetime
from uuid import uuid4

import pytest
from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner
from hypothesis import given, settings
from hypothesis import strategies as st

from backend import SessionMemory, connect
from backend.integrations.openai_agents import StudyMateSession
from backend.storage.tokens import message_tokens
from tests.support.chats import PICTURE, assistant, calling, contents, result, text_part, user
from tests.support.helpers import refused, unique
from tests.support.relay import Relay
from tests.support.servers import sql

LESSON = [
    {"role": "developer", "content": "Be kind"},
    user([text_part("What is this?"), PICTURE]) | {"name": "Ana"},
    calling("a", "b", content="Let me look."),
    result("b", [text_part("second")]),
    result("a", "first"),
    {"role": "assistant", "tool_calls": [{"id": "c", "type": "custom", "custom": {"name": "run", "input": "1+1"}}]},
    result("c", ""),
    assistant("A prime.") | {"refusal": None, "annotations": []},
    user([PICTURE, {"type": "file", "file": {"file_id": "file-1"}}]),
    assistant(None) | {"refusal": "I cannot."},
]


@pytest.fixture
def memory(postgres_store):
    return SessionMemory(postgres_store, unique("chat"))


def picture_of(size):
    return {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * size}}


def test_the_context_is_what_was_added_and_the_history_is_its_text(store):
    memory = SessionMemory(store, unique("chat"))
    stored = memory.add(LESSON, key="k")
    assert memory.add(LESSON, key="k") == stored
    assert [message.position for message in stored] == list(range(1, 11))
    assert [(m.role, m.content) for m in stored[3:6]] == [("tool", "second"), ("tool", "first"), ("assistant", "")]
    assert memory.context(5000) == LESSON
    texts = ["Be kind", "What is this?", "Let me look.", "A prime.", "", "I cannot."]
    assert [message["content"] for message in memory.retrieve_history()] == texts
    with refused("CONSTRAINT_VIOLATION", "key"):
        memory.add(LESSON[:2], key="k")
    assert memory.add([]) == []


def test_the_sdks_own_objects_are_stored_as_it_would_send_them(memory, model):
    completions = model.client("openai").chat.completions
    model.script = [{"content": None, "tool_calls": calling("a", "b")["tool_calls"]}, "Done"]
    reply = completions.create(model="m", messages=[user("Look")]).choices[0].message
    again = {"role": "assistant", "tool_calls": reply.tool_calls[:1]}
    messages = [user("Look"), reply, result("a"), result("b"), again, result("a")]
    memory.add(messages)
    completions.create(model="m", messages=messages)
    completions.create(model="m", messages=memory.context())
    assert model.seen[2].body == model.seen[1].body


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("hello", "must be a chat message"),
        ({"role": "teacher", "content": "x"}, "role"),
        ({"role": ["user"], "content": "x"}, "role"),
        ({"role": "user"}, "content"),
        (user(["x"]), "list of parts"),
        (user([{"type": "image_url", "image_url": "https://example.com/a.png"}]), "list of parts"),
        ({"role": "tool", "content": "x"}, "tool_call_id"),
        (calling("a") | {"role": "user", "content": "x"}, "only an assistant"),
        (assistant(None) | {"tool_calls": [{"id": "a", "function": {"name": "f", "arguments": {}}}]}, "JSON text"),
        (user("x") | {"extra": b"bytes"}, "JSON"),
        (user("x") | {"extra": float("nan")}, "JSON"),
    ],
)
def test_one_bad_message_is_named_and_stores_none(memory, bad, cause):
    with refused(match=rf"messages\[1\] .*{cause}"):
        memory.add([user("fine"), bad])
    with refused(match="must be a list"):
        memory.add(user("not in a list"))
    assert memory.messages() == []


def test_a_picture_may_have_8_mib_and_always_costs_the_same(store):
    memory = SessionMemory(store, unique("chat"))
    with refused(match="8 MiB"):
        memory.add([user([picture_of(8 << 20)])])
    asked = user([text_part("Look"), picture_of((8 << 20) - 200)])
    memory.add([user("Hi"), assistant("Yes?"), asked])
    assert memory.context(815) == [user("Hi"), assistant("Yes?"), asked]
    assert memory.context(805) == [asked]
    assert memory.context(804) == [user([text_part("Look"), text_part("[attachment left out]")])]


def test_only_the_pictures_that_the_budget_can_hold_are_fetched(memory, database_url):
    memory.add([user([picture_of(100_000)])] * 30)
    with Relay(database_url) as relay, connect(relay.url) as store:
        assert len(SessionMemory(store, memory.session_id).context(2000)) == 2
        assert relay.bytes_replied < 350_000


def test_calls_and_results_that_lack_each_other_are_left_out(memory):
    memory.add([user("Go"), result("orphan"), calling("a", "b"), result("a"), calling("c", content="Hm"), calling("d")])
    assert memory.context() == [user("Go"), calling("a"), result("a"), assistant("Hm")]


def test_a_long_result_is_cut_and_keeps_its_call(memory):
    memory.add([user("Go"), calling("a", content="Looking"), result("a", "start " + "word " * 5000 + "end")])
    asked, called, answered = memory.context(100)
    assert (asked, called) == (user("Go"), calling("a", content="Looking"))
    assert (answered["content"][:5], answered["content"][-3:]) == ("start", "end")


_TEXTS = st.text(max_size=8) | st.sampled_from(["word " * 200, '"\n' * 300, "犬" * 200])
_PARTS = st.lists(_TEXTS.map(text_part) | st.sampled_from([PICTURE, picture_of(30_000)]), max_size=3)
_EXCHANGES = st.one_of(
    (_TEXTS | _PARTS).map(lambda content: [user(content)]),
    _TEXTS.map(lambda text: [assistant(text)]),
    st.builds(lambda said, a, b: [calling("a", "b", content=said), result("a", a), result("b", b)], *[_TEXTS] * 3),
)


@settings(max_examples=60)
@given(st.lists(_EXCHANGES, max_size=5), st.integers(0, 2000))
def test_any_chat_comes_back_whole_if_it_fits_and_valid_if_it_does_not(postgres_store, exchanges, budget):
    messages = [user("Hello"), *(message for exchange in exchanges for message in exchange)]
    memory = SessionMemory(postgres_store, unique("chat"))
    memory.add(messages)
    assert memory.context(sum(map(message_tokens, messages))) == messages
    context = memory.context(budget)
    assert sum(map(message_tokens, context)) <= budget
    assert [message["role"] for message in context[:1]] in ([], ["user"])
    called = [call["id"] for message in context for call in message.get("tool_calls", ())]
    assert called == [message["tool_call_id"] for message in context if message["role"] == "tool"]


async def test_the_agents_sdk_stores_the_same_rows_and_reads_what_was_added(postgres_store, database_url, memory):
    session = StudyMateSession(unique("agent"), store=postgres_store)
    image = {"type": "input_image", "image_url": PICTURE["image_url"]["url"], "detail": "low"}
    items = [
        user([{"type": "input_text", "text": "Look"}, image]),
        {"type": "function_call", "call_id": "a", "name": "look_up", "arguments": '{"word": "prime"}'},
        {"type": "function_call_output", "call_id": "a", "output": "found"},
        assistant("A prime."),
    ]
    messages = [user([text_part("Look"), PICTURE]), calling("a", content=""), result("a"), assistant("A prime.")]
    await session.add_items(items)
    memory.add(messages)
    rows = "select role, content, item from chat_history where session_id = %s order by position"
    assert sql(database_url, rows, [session.session_id]) == sql(database_url, rows, [memory.session_id])
    assert SessionMemory(postgres_store, session.session_id).context() == messages
    assert await StudyMateSession(memory.session_id, store=postgres_store).get_items() == items


async def test_an_agent_carries_on_a_conversation_that_was_added(postgres_store, memory, model):
    memory.add(LESSON[:8])
    session = StudyMateSession(memory.session_id, store=postgres_store)
    assert [len(await session.get_items(limit)) <= limit for limit in range(12)] == [True] * 12
    model.script = "Yes."
    agent = Agent("Tutor", model=OpenAIChatCompletionsModel("m", model.client("async-openai")))
    await Runner.run(agent, "Sure?", session=session, run_config=RunConfig(tracing_disabled=True))
    sent = model.seen[0].body["messages"]
    assert sent[1]["content"] == LESSON[1]["content"]
    assert [call["id"] for message in sent for call in message.get("tool_calls", ())] == ["a", "b", "c"]
    assert [message["tool_call_id"] for message in sent if message["role"] == "tool"] == ["b", "a", "c"]
    assert memory.context(5000) == [*LESSON[:8], user("Sure?"), assistant("Yes.")]


def test_a_damaged_item_leaves_the_text(memory, database_url):
    [stored] = memory.add([user([text_part("Look"), PICTURE])])
    for item in ("{", json.dumps({"type": "chat_message", "message": {"role": "tool"}}), '{"content": [1]}'):
        sql(database_url, "update chat_history set item = %s where id = %s", [item, stored.id])
        assert (memory.context(), contents(memory)) == ([user("Look")], ["Look"])


def test_ids_and_times_in_metadata_become_text(store):
    memory, lesson = SessionMemory(store, unique("chat")), uuid4()
    metadata = {"lesson": lesson, "seen": [datetime(2026, 3, 1, 9, tzinfo=UTC), date(2026, 3, 2)], lesson: 1}
    expected = {"lesson": str(lesson), "seen": ["2026-03-01T09:00:00+00:00", "2026-03-02"], str(lesson): 1}
    assert memory.store_message("user", "x", metadata).metadata == memory.messages()[0].metadata == expected
