"""What the library limits, SQL limits too, since a signed-in learner can call it directly."""

import json
import sys
from contextlib import contextmanager

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backend import SessionMemory
from backend.reports import erase_learner, export_learner, import_learner
from tests.support.helpers import unique
from tests.support.servers import sql

TOO_LONG = ["1e5000", "-1e1300", "1e-16000", "0e-16000", "1" + "0" * 400 + ".5"]


@contextmanager
def refused_by_sql(match):
    with pytest.raises(psycopg.Error, match=match) as caught:
        yield
    assert caught.value.sqlstate == "PT400"


@pytest.mark.parametrize("number", TOO_LONG, ids=lambda number: number[:9])
def test_a_number_that_could_not_be_read_back_is_refused(database_url, number):
    metadata = f'{{"deep": [{{"n": {number}}}]}}'
    messages = f'[{{"role": "user", "content": "x", "metadata": {metadata}}}]'
    with refused_by_sql("number"):
        sql(database_url, "select studymate_append('numbers', %s, 'k')", [messages])
    with refused_by_sql("number"):
        sql(
            database_url,
            "insert into chat_history (session_id, role, content, metadata) values ('numbers', 'user', 'x', %s)",
            [metadata],
        )


def test_every_number_that_the_library_takes_is_stored(postgres_store):
    memory = SessionMemory(postgres_store, unique("chat"))
    numbers = [2**4096 - 1, -(2**4096) + 1, sys.float_info.max, sys.float_info.min, 5e-324, 0.1]
    memory.store_message("user", "x", {"n": numbers})
    [stored] = memory.messages()
    assert [type(sent)(read) for sent, read in zip(numbers, stored.metadata["n"], strict=True)] == numbers


async def test_a_huge_number_that_is_stored_already_is_read_as_its_digits(postgres_store, database_url, learner):
    memory = SessionMemory(postgres_store, unique("chat"), user_id=learner)
    memory.store_message("user", "x")
    digits = {"whole": "1" + "0" * 5000, "fraction": "1" + "0" * 400 + ".5"}
    metadata = f'{{"whole": 1e5000, "fraction": {digits["fraction"]}}}'
    sql(database_url, "update chat_history set metadata = %s where session_id = %s", [metadata, memory.session_id])
    assert memory.messages()[0].metadata == digits
    assert memory.context() == [{"role": "user", "content": "x"}]
    await export_learner(learner, out="learner.json", store=postgres_store)
    await erase_learner(learner, store=postgres_store)
    await import_learner("learner.json", store=postgres_store)
    assert memory.messages()[0].metadata == digits


SEARCH = "select studymate_messages('chat', p_query => %s, p_cases => %s, p_folded => %s)"
DATED = "select studymate_append('dated', %s, 'k')"
MANY_LETTERS = "".join(map(chr, range(0x4E00, 0x4E00 + 3000)))


@pytest.mark.parametrize(
    ("statement", "arguments", "cause"),
    [
        (SEARCH, ["x" * 1001, "", ""], "query"),
        (SEARCH, ["", "", ""], "query"),
        (SEARCH, ["x", "y" * 3001, "x" * 3001], "3,000"),
        (SEARCH, ["x", "y", "x" * 5000], "one length"),
        (SEARCH, ["x" * 1000, MANY_LETTERS, "x" * 3000], "forms"),
        ("select studymate_events('c', %s)", [json.dumps(["ana"] * 501)], "500 learners"),
        (DATED, [json.dumps([{"role": "user", "content": "x", "at": "infinity"}])], "years"),
        (
            "insert into chat_history (session_id, role, content, created_at) values ('d', 'user', '', %s)",
            ["20000-01-01"],
            "years",
        ),
        ("select studymate_count_prunable(%s)", [-1], "older_than_days"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_an_argument_past_its_limit_is_refused(database_url, statement, arguments, cause):
    with refused_by_sql(cause):
        sql(database_url, statement, arguments)


def test_the_largest_search_of_the_longest_message_ends_within_its_timeout(postgres_store, database_url):
    memory = SessionMemory(postgres_store, unique("chat"))
    cased = [letter for letter in map(chr, range(0x20000)) if letter.upper() != letter == letter.upper().lower()]
    query = "".join(letter for letter in cased if len(letter.upper()) == 1)[:1000]
    memory.store_message("user", "x" * 1_000_000 + query.upper())
    assert len(memory.search(query)) == 1
    with psycopg.connect(database_url, options="-c statement_timeout=5s") as connection:
        search = "select studymate_messages(%s, p_query => %s, p_cases => %s, p_folded => %s) -> 'messages'"
        arguments = [memory.session_id, MANY_LETTERS[:1000], MANY_LETTERS, MANY_LETTERS[::-1]]
        assert connection.execute(search, arguments).fetchone() == ([],)


@settings(max_examples=60)
@given(st.text("aA[]^\\-.*(?:\n é", min_size=1, max_size=8), st.data())
def test_a_query_is_plain_text(postgres_store, content, data):
    memory = SessionMemory(postgres_store, unique("chat"))
    memory.store_message("user", content)
    query = data.draw(st.text(content + "a.", min_size=1, max_size=3))
    assert bool(memory.search(query)) == (query.lower() in content.lower())
