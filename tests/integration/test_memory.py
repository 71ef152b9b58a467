"""One set of memory tests, run on both transports."""

import asyncio
import dataclasses
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC
from enum import StrEnum
from itertools import pairwise
from uuid import UUID

import pytest

from backend import AsyncSessionMemory, SessionMemory
from tests.support.helpers import refused, unique
from tests.support.servers import sql


@pytest.fixture
def memory(store):
    return SessionMemory(store, unique("session"))


def contents(messages):
    return [message["content"] if isinstance(message, dict) else message.content for message in messages]


def nested(depth):
    value = 1
    for _ in range(depth):
        value = {"in": value}
    return value


def test_a_message_comes_back_whole(memory):
    stored = memory.store_message("user", "What is ½?", {"tags": ["a", None], "score": 0.5})
    assert memory.messages() == [stored]
    assert (stored.position, stored.session_id, stored.role) == (1, memory.session_id, "user")
    assert stored.metadata == {"tags": ["a", None], "score": 0.5}
    assert UUID(stored.id).version == 7
    assert stored.created_at.tzinfo is UTC
    with pytest.raises(dataclasses.FrozenInstanceError):
        stored.content = "changed"


def test_answers_never_come_before_their_questions(memory):
    for n in range(50):
        memory.store_turn(f"q{n}", f"a{n}")
        assert memory.retrieve_history(2) == [
            {"role": "user", "content": f"q{n}"},
            {"role": "assistant", "content": f"a{n}"},
        ]
    assert all(a.created_at < b.created_at for a, b in pairwise(memory.messages(100)))


def test_history_is_the_newest_messages_oldest_first(memory):
    assert memory.retrieve_history() == []
    for n in range(25):
        memory.store_message("user", str(n))
    assert contents(memory.retrieve_history()) == [str(n) for n in range(5, 25)]
    assert memory.retrieve_history(0) == []


def test_a_token_budget_keeps_the_newest_whole_messages(memory):
    for text in ("short", "x" * 400, "a" * 40, "b" * 40):
        memory.store_message("user", text)
    assert contents(memory.retrieve_history(max_tokens=50)) == ["a" * 40, "b" * 40]
    assert memory.retrieve_history(max_tokens=5) == []


def test_paging_by_position(memory):
    for n in range(1, 11):
        memory.store_message("user", str(n))
    assert contents(memory.messages(3)) == ["8", "9", "10"]
    assert contents(memory.messages(3, before=8)) == ["5", "6", "7"]
    assert contents(memory.messages(3, after=0)) == ["1", "2", "3"]
    assert contents(memory.messages(2, after=4, before=9)) == ["5", "6"]
    assert memory.messages(after=10) == []


def test_the_api_row_cap_cuts_nothing_short(backend, memory):
    insert = "insert into chat_history (session_id, role, content) select %s, 'user', n from generate_series(1, 1200) n"
    sql(backend.database_url, insert, [memory.session_id])
    assert contents(memory.retrieve_history(5000)) == [str(n) for n in range(1, 1201)]
    assert len(memory.messages(5000)) == memory.clear() == 1200


@pytest.mark.parametrize(
    ("query", "found"),
    [("100%", 0), ("a_b", 1), ("ÉCOLE", 2), ("\\d", 3), ("'); drop", 4), ("分数", 5), ("οδος", 6), ("istanbul", 7)],
)
def test_search_is_literal_in_any_letter_case(memory, query, found):
    texts = ["100% sure", "a_b", "une école", r"\d+", "x'); DROP table", "学分数", "ΟΔΟΣ", "İstanbul", "1000 axb d"]
    for text in texts:
        memory.store_message("user", text)
    assert contents(memory.search(query)) == [texts[found]]


def test_search_keeps_the_newest_matches(memory):
    for n in range(4):
        memory.store_turn(f"hit {n}", "miss")
    assert contents(memory.search("HIT", 2)) == ["hit 2", "hit 3"]


def test_clear_counts_and_never_reuses_a_position(memory):
    assert memory.clear() == 0
    memory.store_turn("q", "a")
    assert memory.clear() == 2
    assert memory.retrieve_history() == []
    assert memory.store_message("user", "again").position == 3


def test_a_repeated_key_returns_the_first_result(memory):
    first = memory.store_turn("q", "a", {"x": 1, "y": 2}, key="k")
    assert memory.store_turn("q", "a", {"y": 2, "x": 1}, key="k") == first == memory.messages()
    with refused("CONSTRAINT_VIOLATION", "key"):
        memory.store_turn("q", "other", key="k")
    memory.clear()
    assert memory.store_turn("q", "a", {"x": 1, "y": 2}, key="k") == first
    assert memory.messages() == []


def test_one_key_from_many_threads_is_one_message(memory):
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda _: memory.store_message("user", "once", key="k"), range(16)))
    assert results == memory.messages() * 16


@pytest.mark.parametrize("text", ["", " padded \n", '{"a": 1}', "null", "42", "🙂 \u202e \\u0000 %s $1 :x"])
def test_text_is_kept_exactly(store, text):
    memory = SessionMemory(store, unique('a "b",c.d/e?f=%g&'))
    memory.store_message("user", text, {"text": text})
    assert [(m.content, m.metadata) for m in memory.messages()] == [(text, {"text": text})]


def test_what_postgresql_cannot_hold_is_replaced(memory):
    stored = memory.store_message("user", "a\x00b\ud800c", {"k\x00": ["\udfff"]})
    assert (stored.content, stored.metadata) == ("a\ufffdb\ufffdc", {"k\ufffd": ["\ufffd"]})
    assert memory.messages() == [stored]


def test_input_at_each_limit_is_kept(store):
    memory = SessionMemory(store, unique("é").ljust(256, "é"), user_id="ü" * 256)
    stored = [
        memory.store_message("user", "é" * (1 << 19), nested(32), key="k" * 256),
        memory.store_message("user", "", {"k": "x" * (65536 - len('{"k": ""}'))}),
    ]
    assert memory.messages() == stored


def _endless():
    value = [0]
    for _ in range(30):
        value = [value] * 9
    return {"shared": value}


@pytest.mark.parametrize(
    ("write", "names"),
    [
        (lambda m: m.store_message("tool", "x"), "role"),
        (lambda m: m.store_message("user", None), "content"),
        (lambda m: m.store_message("user", "é" * (1 << 19) + "x"), "1 MiB"),
        (lambda m: m.store_message("user", "x", {"k": "x" * 65536}), "64 KiB"),
        (lambda m: m.store_message("user", "x", _endless()), "64 KiB"),
        (lambda m: m.store_message("user", "x", nested(33)), "32"),
        (lambda m: m.store_message("user", "x", {"k": float("nan")}), "NaN"),
        (lambda m: m.store_message("user", "x", {"k": {1, 2}}), "set"),
        (lambda m: m.store_message("user", "x", ["list"]), "dict"),
        (lambda m: m.store_message("user", "x", key="k" * 257), "256"),
        (lambda m: m.store_turn("fine", 7), "assistant_response"),
        (lambda m: m.retrieve_history(-1), "limit"),
        (lambda m: m.messages(before="3"), "before"),
        (lambda m: m.search(""), "query"),
    ],
)
def test_bad_input_names_its_cause_and_stores_nothing(memory, write, names):
    with refused(match=names):
        write(memory)
    assert memory.messages() == []


@pytest.mark.parametrize("session_id", ["", "  ", None, "x" * 257, "a\x00", 1.5])
def test_bad_ids_are_refused(store, session_id):
    with refused(match="session_id"):
        SessionMemory(store, session_id)


def test_kinds_of_text_name_the_same_conversation(store):
    names = StrEnum("Names", {"SESSION": unique("session"), "USER": "ana", "KEY": "k"})
    stored = SessionMemory(store, names.SESSION, user_id=names.USER).store_message("user", names.USER, key=names.KEY)
    plain = SessionMemory(store, names.SESSION.value, user_id="ana")
    assert plain.search(names.USER) == [stored] == [plain.store_message("user", "ana", key="k")]


def test_a_conversation_belongs_to_whoever_began_it(store):
    session = unique("session")
    SessionMemory(store, session, user_id="ana").store_message("user", "mine", key="k")
    other = SessionMemory(store, session, user_id="anabel")
    assert other.retrieve_history() == other.messages() == other.search("mine") == []
    for write in (lambda: other.store_message("user", "mine", key="k"), other.clear):
        with refused("CONSTRAINT_VIOLATION"):
            write()
    assert contents(SessionMemory(store, session).retrieve_history()) == ["mine"]


def test_only_trusted_callers_see_an_ownerless_conversation(store, memory):
    memory.store_message("user", "nobody's")
    claimant = SessionMemory(store, memory.session_id, user_id="ana")
    assert claimant.retrieve_history() == []
    with refused("CONSTRAINT_VIOLATION"):
        claimant.store_message("user", "mine now")


def test_a_course_conversation_is_always_its_learners(store, learner):
    with refused("CONSTRAINT_VIOLATION"):
        SessionMemory(store, f"course_{learner}", user_id="squatter").store_message("user", "first")
    SessionMemory(store, f"course_{learner}").store_message("assistant", "Welcome")
    assert contents(SessionMemory(store, f"course_{learner}", user_id=learner).retrieve_history()) == ["Welcome"]


def test_the_async_twin_serves_one_event_loop_after_another(store):
    memory = AsyncSessionMemory(store, unique("session"))

    async def write():
        await memory.store_message("system", "start")
        await asyncio.gather(*(memory.store_turn(f"q{n}", f"a{n}") for n in range(30)))

    async def read():
        return await memory.messages(60), await memory.retrieve_history(1), await memory.search("START")

    asyncio.run(write())
    messages, last, found = asyncio.run(read())
    assert [m.content[1:] for m in messages[::2]] == [m.content[1:] for m in messages[1::2]]
    assert contents(last) == contents(messages[-1:])
    assert contents(found) == ["start"]
    assert asyncio.run(memory.clear()) == 61


def test_logs_give_names_and_durations_but_no_words(memory, caplog):
    with caplog.at_level(logging.DEBUG):
        memory.store_message("user", "my private words")
        memory.search("private words")
    ours = [record.getMessage() for record in caplog.records if record.name.startswith("backend")]
    assert [line.split(" took ")[0] for line in ours] == ["append", "messages"]
    assert "private words" not in caplog.text
    assert "sb_secret" not in caplog.text


def test_no_metadata_and_empty_metadata_are_the_same_message(store):
    memory = SessionMemory(store, unique("session"))
    assert len({memory.store_message("user", "x", metadata, key="k") for metadata in (None, {})}) == 1


def test_sql_can_add_to_the_metadata_of_a_message_that_had_none(backend):
    memory = SessionMemory(backend.store, unique("session"))
    memory.store_message("user", "ours")
    sql(
        backend.database_url,
        "insert into chat_history (session_id, role, content) values (%s, 'user', 'direct')",
        [memory.session_id],
    )
    sql(
        backend.database_url,
        """update chat_history set metadata = metadata || '{"seen": true}' where session_id = %s""",
        [memory.session_id],
    )
    assert [message.metadata for message in memory.messages()] == [{"seen": True}] * 2
