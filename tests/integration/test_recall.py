"""Recall, and the index behind it."""

import asyncio
import base64
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import psycopg
import pytest

from backend import AsyncLearnerMemory, LearnerMemory, SessionMemory, connect
from backend.db.store import run
from backend.recall.search import Search, recall
from backend.reports import erase_learner, export_learner, import_learner, prune
from backend.storage.tokens import estimate_tokens
from tests.support.helpers import python, refused, unique
from tests.support.pasts import blocks_of, chat, fill
from tests.support.relay import Relay
from tests.support.servers import sql


def texts(messages):
    return [message.content for message in messages]


def indexed_words(url, learner):
    rows = sql(url, "select words from studymate_blocks where user_id = %s", [learner])
    return b"".join(base64.b64decode(words) for (words,) in rows)


@pytest.mark.parametrize(
    "query", ["What did we do last time?", "remind me of our previous lesson", "What did I say a fortnight ago?"]
)
def test_last_time_is_the_visit_before_this_one(store, learner, query):
    now = datetime.now(UTC)
    chat(store, learner, "a").store_message("user", "Decimals are easy", at=now - timedelta(40))
    latest = chat(store, learner, "b").store_message("user", "Angles are hard", at=now - timedelta(14))
    today = chat(store, learner, "c")
    today.store_message("user", query)
    assert today.context()[0]["content"].endswith(
        f'conversation:\n[{latest.created_at.date()}] Learner: "Angles are hard"'
    )


def test_the_last_time_that_something_happened_is_no_visit(store, learner):
    now = datetime.now(UTC)
    swam = chat(store, learner, "a").store_message("user", "I went swimming", at=now - timedelta(40))
    chat(store, learner, "b").store_message("user", "Angles are hard", at=now - timedelta(14))
    assert LearnerMemory(store, learner).recall("When was the last time I went swimming?") == [swam]


def test_a_learners_own_words_come_from_all_their_conversations(store, learner):
    first = chat(store, learner, "a").store_message("user", "My dog is called Biscuit", {"n": 1})
    chat(store, learner, "b").store_message("system", "Never mention a dog")
    second = SessionMemory(store, f"course_{learner}").store_message("assistant", "A dog has four legs")
    chat(store, unique("other")).store_message("user", "My dog is called Rex")
    SessionMemory(store, unique("ownerless")).store_message("user", "My dog is called Fido")
    memory = LearnerMemory(store, learner)
    assert memory.recall("What is my dog called?") == [first, second]
    assert asyncio.run(AsyncLearnerMemory(store, learner).recall("What is my dog called?", 1)) == [first]
    assert memory.recall("dog called", max_tokens=estimate_tokens(first.content)) == [first]
    assert memory.recall("dog", 0) == memory.recall("dog", max_tokens=0) == memory.recall(" ") == []
    assert memory.recall("astrophysics") == LearnerMemory(store, unique("stranger")).recall("dog") == []


@pytest.mark.parametrize("question", ["does my dyslexia matter here?", "why are paragrahps hard"])
def test_a_stored_question_does_not_hide_its_near_matches(postgres_store, learner, question):
    said = "I'm dyslexic so long paragraphs tire me"
    chat(postgres_store, learner, "a").store_message("user", said)
    today = chat(postgres_store, learner, "b")
    for _ in range(2):
        today.store_message("user", question)
        assert said in today.context()[0]["content"]


def test_storing_a_question_changes_nothing_but_that_it_comes_last(postgres_store, learner):
    for month, text in ((6, "angles"), (9, "angles are hard"), (10, "right angles and long paragraphs")):
        chat(postgres_store, learner, month).store_message("user", text, at=datetime(2020, month, 9, tzinfo=UTC))
    memory, question = LearnerMemory(postgres_store, learner), "Which angels did we do in June?"
    before = memory.recall(question)
    assert before[0].created_at.month == 6
    stored = chat(postgres_store, learner).store_message("user", question)
    assert memory.recall(question) == [*before, stored]
    assert memory.recall(question, 1) == memory.recall(question, max_tokens=estimate_tokens("angles")) == before[:1]


def test_no_budget_gives_an_old_fact_without_its_correction(postgres_store, learner):
    new = "My exam has been moved to 17 June, because the hall is being painted and the other rooms are too small."
    chat(postgres_store, learner, "a").store_message("user", "My exam is on 3 June.")
    chat(postgres_store, learner, "b").store_message("user", new)
    today = chat(postgres_store, learner, "c")
    today.store_message("user", "When is my exam?")
    contexts = [str(today.context(budget)) for budget in range(40, 130, 5)]
    held = {("3 June" in context, "17 June" in context) for context in contexts}
    assert held == {(False, False), (False, True), (True, True)}


@pytest.mark.parametrize(
    "arguments", [(None,), ("dog", -1), ("dog", 1.5), ("dog", 5, "many"), ("x" * 2**21,)], ids=lambda _: ""
)
def test_bad_arguments_are_refused(postgres_store, arguments):
    with refused():
        LearnerMemory(postgres_store, "ana").recall(*arguments)


def test_a_message_too_large_for_the_budget_does_not_hide_the_others(postgres_store, learner):
    chat(postgres_store, learner, "a").store_message("user", "zebra " * 100_000 + "okapi")
    chat(postgres_store, learner, "b").store_message("user", "a zebra")
    memory = LearnerMemory(postgres_store, learner)
    assert texts(memory.recall("zebra", max_tokens=100)) == ["a zebra"]
    assert memory.recall("okapi")[0].content.endswith("okapi")


def test_the_index_grows_in_few_blocks_and_ranks_as_a_new_one_would(backend, learner):
    memory = LearnerMemory(backend.store, learner)
    for batch in range(12):
        fill(backend.database_url, learner, 40, name=f"chat-{batch % 3}", text=f"batch{batch} apples")
        assert f"batch{batch}" in memory.recall(f"batch{batch}")[0].content
    assert 2 <= len(blocks_of(backend.database_url, learner)) <= 6
    grown = memory.recall("apples", None)
    assert len(grown) == len(set(grown)) == 480
    sql(backend.database_url, "delete from studymate_blocks where user_id = %s", [learner])
    assert memory.recall("apples", None) == grown


def test_a_history_of_several_pages_is_indexed_whole(database_url, postgres_store, learner):
    fill(database_url, learner, 20, text="x" * 1_000_000)
    memory = LearnerMemory(postgres_store, learner)
    assert [memory.recall(str(n))[0].position for n in (1, 10, 20)] == [1, 10, 20]


def test_round_trips_are_three_at_most_and_writes_touch_no_index(database_url, learner):
    fill(database_url, learner, 600)
    with Relay(database_url) as relay, connect(relay.url) as store:
        memory = LearnerMemory(store, learner)
        memory.notes()
        relay.on_request = lambda request: b"studymate_" in request and calls.append(request)
        for expected in (3, 2):
            calls = []
            assert memory.recall("599")[0].position == 599
            assert len(calls) == expected
        before = blocks_of(database_url, learner)
        chat(store, learner).store_message("user", "walrus")
        assert memory.recall("walrus")[0].content == "walrus"
        assert blocks_of(database_url, learner) == before


def test_a_message_that_commits_late_is_recalled(database_url, postgres_store, learner):
    chat(postgres_store, learner, "slow").store_message("user", "hello")
    memory = LearnerMemory(postgres_store, learner)
    with psycopg.connect(database_url) as slow:
        insert = "insert into chat_history (session_id, role, content) values (%s, 'user', 'narwhal')"
        slow.execute(insert, [f"{learner}-slow"])
        fill(database_url, learner, 100)
        assert memory.recall("narwhal") == []
        assert blocks_of(database_url, learner)
    assert memory.recall("narwhal")[0].content == "narwhal"


CHANGES = {
    "erase": lambda store, url: asyncio.run(erase_learner("ana", store=store)),
    "prune": lambda store, url: asyncio.run(prune(30, apply=True, store=store)),
    "clear": lambda store, url: chat(store, "ana", "old").clear(),
    "update": lambda store, url: sql(url, "update chat_history set content = 'ok' where content like '%narwhal%'"),
    "delete": lambda store, url: sql(url, "delete from chat_history where content like '%narwhal%'"),
    "delete its conversation": lambda store, url: sql(url, "delete from chat_sessions where id = 'ana-old'"),
    "give it away": lambda store, url: sql(url, "update chat_sessions set user_id = 'bo' where id = 'ana-old'"),
    "truncate": lambda store, url: sql(url, "truncate chat_history cascade"),
}


@pytest.fixture
def ana(own_database):
    with connect(own_database) as store:
        chat(store, "ana", "old").store_message("user", "my narwhal", at=datetime.now(UTC) - timedelta(90))
        fill(own_database, "ana", 50)
        yield store


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_takes_the_words_out_of_the_index(ana, own_database, change):
    assert LearnerMemory(ana, "ana").recall("narwhal")
    assert b"narwhal" in indexed_words(own_database, "ana")
    CHANGES[change](ana, own_database)
    assert b"narwhal" not in indexed_words(own_database, "ana")
    assert LearnerMemory(ana, "ana").recall("narwhal") == []
    assert bool(LearnerMemory(ana, "ana").recall("25")) == (change not in ("erase", "truncate"))


def about_to_save(store):
    """A recall that has read everything, and the call with which it will save."""
    steps = recall("ana", Search(query="narwhal", limit=10))
    save = steps.send(run(store, next(steps)))
    assert save.name == "save_blocks"
    return steps, save


@pytest.mark.parametrize("change", CHANGES)
def test_a_recall_in_flight_does_not_put_them_back(ana, own_database, change):
    steps, save = about_to_save(ana)
    CHANGES[change](ana, own_database)
    fetch = steps.send(run(ana, save))
    assert "narwhal" not in str(run(ana, fetch))
    assert indexed_words(own_database, "ana") == b""


def test_a_recall_neither_waits_for_an_open_delete_nor_outlasts_it(ana, own_database):
    with psycopg.connect(own_database) as deleting:
        deleting.execute("delete from chat_history where content like '%narwhal%'")
        assert LearnerMemory(ana, "ana").recall("narwhal")
    assert indexed_words(own_database, "ana") == b""


def test_a_delete_from_an_old_snapshot_cannot_miss_a_new_block(ana, own_database):
    with psycopg.connect(own_database) as deleting:
        deleting.execute("set transaction isolation level repeatable read; select from chat_history")
        LearnerMemory(ana, "ana").recall("narwhal")
        with pytest.raises(psycopg.errors.SerializationFailure):
            deleting.execute("delete from chat_history where content like '%narwhal%'")


def test_racing_recalls_index_each_message_once(ana, own_database):
    def write_and_recall(number):
        fill(own_database, "ana", 40, name=f"chat-{number % 3}", text="apples")
        return LearnerMemory(ana, "ana").recall("apples", None)

    with ThreadPoolExecutor(6) as threads:
        for found in threads.map(write_and_recall, range(18)):
            assert len(found) == len(set(found)) >= 40
    assert len(LearnerMemory(ana, "ana").recall("apples", None)) == 720


def test_other_metadata_can_change_without_losing_the_index(ana, own_database):
    LearnerMemory(ana, "ana").recall("narwhal")
    before = blocks_of(own_database, "ana")
    sql(own_database, """update chat_history set metadata = '{"rating": 1}'""")
    assert blocks_of(own_database, "ana") == before != []


@pytest.mark.parametrize("damage", ["""words = '"AAAA"'""", """words = '"é"'""", "format = 'another'"])
def test_a_damaged_or_outdated_index_rebuilds_itself(ana, own_database, damage):
    expected = LearnerMemory(ana, "ana").recall("narwhal")
    sql(own_database, f"update studymate_blocks set {damage}")
    assert LearnerMemory(ana, "ana").recall("narwhal") == expected
    assert len(blocks_of(own_database, "ana")) == 1
    assert b"narwhal" in indexed_words(own_database, "ana")


def test_a_read_only_database_still_recalls(ana, own_database):
    with connect(f"{own_database}&options=-c%20default_transaction_read_only%3Don") as replica:
        assert texts(LearnerMemory(replica, "ana").recall("narwhal")) == ["my narwhal"]


async def test_the_index_is_not_exported_and_comes_back_after_an_import(ana):
    expected = LearnerMemory(ana, "ana").recall("narwhal")
    document = await export_learner("ana", store=ana)
    assert not document["tables"].keys() & {"studymate_blocks", "studymate_guards"}
    await erase_learner("ana", store=ana)
    await import_learner(document, store=ana)
    assert LearnerMemory(ana, "ana").recall("narwhal") == expected


async def test_a_recall_does_not_commit_a_callers_own_session(ana, own_database):
    from sqlalchemy import text
    from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

    engine = create_async_engine(own_database.replace("://", "+psycopg://"))
    async with AsyncSession(engine) as session:
        await session.execute(text("create table unfinished ()"))
        assert texts(await AsyncLearnerMemory(session, "ana").recall("narwhal")) == ["my narwhal"]
    await engine.dispose()
    assert sql(own_database, "select to_regclass('unfinished')") == [(None,)]


def test_a_signed_in_learner_cannot_recall(supabase):
    client, user = supabase.sign_up()
    with refused("CONSTRAINT_VIOLATION", "secret key"):
        LearnerMemory(client, user).recall("anything")


def test_conversations_come_in_pages_latest_first(store, learner):
    for name in "abca":
        chat(store, learner, name).store_message("user", "hello")
    memory = LearnerMemory(store, learner)
    first, second = memory.conversations(2)
    assert (first.id, second.id, second.title) == (f"{learner}-a", f"{learner}-c", None)
    for before in (second.id, second.updated_at):
        assert [each.id for each in memory.conversations(before=before)] == [f"{learner}-b"]
    with refused("NOT_FOUND"):
        memory.conversations(before="another's")


def test_imported_messages_keep_their_dates_and_their_order(store, learner):
    memory, then = chat(store, learner), datetime(1969, 5, 8, 13, 56, tzinfo=UTC)
    assert memory.store_message("user", "one", at=then, key="k") == memory.store_message(
        "user", "one", at=then, key="k"
    )
    memory.store_turn("two", "three", at=then)
    assert [each.created_at - then for each in memory.messages()] == [timedelta(microseconds=n) for n in range(3)]
    future = datetime(2100, 1, 1, tzinfo=UTC)
    assert memory.store_message("user", "misdated", at=future).created_at == future
    assert abs(memory.store_message("user", "now").created_at - datetime.now(UTC)) < timedelta(minutes=1)
    with refused(match="time zone"):
        memory.store_message("user", "naive", at=then.replace(tzinfo=None))


def test_a_month_without_a_year_is_the_latest_that_can_hold_a_message(postgres_store, learner):
    for month in (6, 9):
        chat(postgres_store, learner, month).store_message("user", "angles", at=datetime(2020, month, 9, tzinfo=UTC))
    assert LearnerMemory(postgres_store, learner).recall("angles in June")[0].created_at.month == 6


def test_a_signed_in_learner_cannot_date_a_message(supabase):
    client, _ = supabase.sign_up()
    with refused("CONSTRAINT_VIOLATION", "trusted"):
        SessionMemory(client, str(uuid4())).store_message("user", "x", at=datetime.now(UTC))


def test_search_finds_an_accent_however_it_was_typed(store, learner):
    memory, forms = chat(store, learner), ["caf\u00e9", "CAFE\u0301"]
    for text in (*forms, "cafeteria"):
        memory.store_message("user", text)
    for query in (*forms, "CAF\u00c9", "cafe\u0301"):
        assert texts(memory.search(query)) == forms


def test_a_long_run_of_marks_hides_none_of_the_words_around_it(store, learner):
    memory, text = chat(store, learner), "cafe\u0301 a" + "\u0301\u0316" * 30_000 + " e\u0301cole"
    memory.store_message("user", text)
    for query in ("caf\u00e9", "\u00e9cole"):
        assert texts(memory.search(query)) == [text]


def test_a_memory_that_never_recalls_does_not_import_numpy(database_url):
    program = """
import sys
from backend import LearnerMemory, SessionMemory
memory = SessionMemory(None, "no-numpy")
memory.store_turn("a", "b"), memory.retrieve_history(), memory.context(), LearnerMemory(None, "ana").notes()
print("numpy" in sys.modules)"""
    assert python("-c", program, env={"DATABASE_URL": database_url}).stdout == "False\n"
