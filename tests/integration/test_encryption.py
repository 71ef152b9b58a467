"""Keys that are missing, wrong or changing, and text that is moved, odd or large."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from uuid import uuid4

import psycopg
import pytest
from sqlalchemy.ext.asyncio import create_async_engine
from sqlmodel import select
from sqlmodel.ext.asyncio.session import AsyncSession

from backend import LearnerMemory, SessionMemory, Tutor, connect, decide_next_lesson
from backend.agents.context_memory_agent import Message
from backend.analytics.importing import import_answers, plan_import
from backend.db.store import Call, run
from backend.integrations.openai_agents import StudyMateSession
from backend.reports import export_learner, import_learner, override, prune
from backend.storage import _renewing
from backend.storage.conversations import Conversation
from backend.storage.encryption import encrypt_store, key_ids, new_key
from backend.storage.events import load_events
from tests.support.helpers import refused, studymate, unique
from tests.support.learners import Student
from tests.support.model_server import sums_teacher
from tests.support.servers import sql, wait_until

SETTING = "STUDYMATE_ENCRYPTION_KEY"
OLD, NEW = new_key(), new_key()


@pytest.fixture
def use_keys(configure, request):
    """An encrypted write closes a store, so those that other tests share are opened again afterwards."""
    shared = [request.getfixturevalue("database_url")]
    shared += [request.getfixturevalue(name).database_url for name in {"backend", "supabase"} & {*request.fixturenames}]
    yield lambda *keys: configure(STUDYMATE_ENCRYPTION_KEY=",".join(keys))
    for url in shared:
        forget_key(url)


@pytest.fixture
def course(course):
    """With an id of its own, since other tests read whole classes of the shared store without a key."""
    return replace(course, id=unique("course"))


@pytest.fixture
def own_store(own_database):
    with connect(own_database) as store:
        yield store


@pytest.fixture
def memory(store, learner):
    return SessionMemory(store, unique("chat"), user_id=learner)


def forget_key(url):
    sql(url, "delete from studymate_keys; update chat_sessions set is_encrypted = null where is_encrypted")


def stored(url, session_id):
    query = "select content from chat_history where session_id = %s order by position"
    return [content for (content,) in sql(url, query, [session_id])]


def said(memory):
    return [message["content"] for message in memory.retrieve_history(None)]


def test_plain_and_encrypted_messages_sit_side_by_side(backend, memory, learner, use_keys):
    memory.store_message("user", "a plain Zebra")
    use_keys(OLD)
    memory.store_turn("a sealed zebra", "")
    plain, *sealed = stored(backend.database_url, memory.session_id)
    assert plain == "a plain Zebra"
    assert all(each.startswith("\x01sm1:") for each in sealed)
    assert said(memory) == ["a plain Zebra", "a sealed zebra", ""]
    assert [message.position for message in memory.search("ZEBRA")] == [1, 2]
    assert {message.position for message in LearnerMemory(backend.store, learner).recall("zebra")} == {1, 2}


def test_search_reads_past_its_first_page_and_folds_as_sql_does(postgres_store, use_keys):
    use_keys(OLD)
    memory = SessionMemory(postgres_store, unique("chat"))
    memory.store_message("user", "un cafe\u0301 100%")
    for number in range(110):
        memory.store_turn(f"q{number}", "ΟΔΟΣ")
    assert [message.position for message in memory.search("CAFÉ 100%")] == [1]
    assert [message.position for message in memory.search("οδος", 2)] == [219, 221]


@pytest.mark.parametrize("keys", [[], [NEW]], ids=["missing", "wrong"])
async def test_every_read_without_the_key_is_an_error_that_names_it(store, memory, learner, course, use_keys, keys):
    use_keys(OLD)
    [key_id] = key_ids()
    everything = LearnerMemory(store, learner)
    run(connect(store), Conversation(memory.session_id, learner).create("A title"))
    memory.store_message("user", "zebra")
    everything.remember("Likes zebras")
    await Student(Tutor(course, store=store, llm=False), learner).answer("W")
    use_keys(*keys)
    readers = [memory.retrieve_history, memory.messages, memory.context, everything.notes, everything.conversations]
    for read in (*readers, lambda: memory.search("zebra"), lambda: everything.recall("zebra")):
        with refused("DATABASE_ERROR", f"{key_id}.*{SETTING}"):
            read()
    for work in (
        StudyMateSession(memory.session_id, store=store).get_items(),
        export_learner(learner, store=store),
        Tutor(course, store=store, llm=False).resume(learner),
    ):
        with refused("DATABASE_ERROR", f"{key_id}.*{SETTING}"):
            await work


def test_an_encrypted_conversation_refuses_a_plain_message(memory, use_keys):
    earlier = memory.store_message("user", "from before")
    use_keys(OLD)
    memory.store_message("user", "sealed")
    fork = memory.fork()
    use_keys()
    for write in (
        lambda: memory.store_message("user", "plain"),
        lambda: memory.update_message(earlier.id, "plain"),
        lambda: fork.store_message("user", "plain"),
    ):
        with refused("CONSTRAINT_VIOLATION", SETTING):
            write()


@pytest.mark.parametrize("keys", [[], [NEW]], ids=["missing", "wrong"])
async def test_an_encrypted_store_takes_no_words_from_a_process_without_its_key(
    own_store, own_database, postgres_store, learner, course, use_keys, keys
):
    SessionMemory(postgres_store, unique("chat"), user_id=learner).store_message("user", "zebra")
    exported = await export_learner(learner, store=postgres_store)
    use_keys(OLD)
    SessionMemory(own_store, "first").store_message("user", "zebra")
    SessionMemory(own_store, "first").clear()
    use_keys(*keys)
    for write in (
        lambda: SessionMemory(own_store, "new").store_message("user", "zebra"),
        lambda: run(own_store, Conversation("titled").create("zebra")),
        lambda: LearnerMemory(own_store, "ana").remember("zebra"),
    ):
        with refused("CONSTRAINT_VIOLATION", SETTING):
            write()
    for work in (
        Tutor(course, store=own_store, llm=False).submit("ana", "zebra"),
        StudyMateSession("agent", store=own_store).add_items([{"role": "user", "content": "zebra"}]),
        import_learner(exported, store=own_store),
    ):
        with refused("CONSTRAINT_VIOLATION", SETTING):
            await work
    assert sql(own_database, "select id from chat_history union all select id from studymate_notes") == []


FIRST_WRITES = {
    "message": lambda store: SessionMemory(store, "new").store_message("user", "zebra"),
    "edit": lambda store: (old := SessionMemory(store, "old")).update_message(old.messages()[0].id, "zebra"),
    "fork": lambda store: SessionMemory(store, "old").fork(),
    "title": lambda store: run(store, Conversation("new").create("zebra")),
    "new title": lambda store: SessionMemory(store, "old").rename("zebra"),
    "note": lambda store: LearnerMemory(store, "ana").remember("zebra"),
}
DIRECT_WRITES = [
    "insert into chat_history (session_id, role, content) values ('direct', 'user', %s)",
    "insert into chat_history (id, session_id, role, content) select id, session_id, role, %s from chat_history "
    "where session_id = 'old' on conflict (id) do update set content = excluded.content",
    "update chat_history set content = %s || '!' where session_id = 'old'",
    "update chat_sessions set title = %s where id = 'old'",
]
IMITATION = "\x01sm1:deadbeef:" + "A" * 60


@pytest.mark.parametrize("first", FIRST_WRITES)
def test_any_first_encrypted_write_closes_the_store(own_store, own_database, use_keys, first):
    SessionMemory(own_store, "old").store_message("user", "from before")
    use_keys(OLD)
    [key_id] = key_ids()
    FIRST_WRITES[first](own_store)
    use_keys()
    with refused("CONSTRAINT_VIOLATION", f"{SETTING} must begin with the key {key_id}"):
        SessionMemory(own_store, "other").store_message("user", "plain")
    for statement in DIRECT_WRITES:
        for text in ("plain", IMITATION.replace("deadbeef", key_id)):
            with pytest.raises(psycopg.Error, match="This store is encrypted"):
                sql(own_database, statement, [text])


def test_of_two_first_writers_with_different_keys_one_is_refused(own_database):
    def append(connection, key_id):
        message = {"role": "user", "content": IMITATION.replace("deadbeef", key_id), "sealed_for": key_id}
        connection.execute("select studymate_append(%s, %s, 'k')", [key_id, json.dumps([message])])

    with ThreadPoolExecutor(1) as thread, psycopg.connect(own_database) as one, psycopg.connect(own_database) as two:
        append(one, "11111111")
        second = thread.submit(append, two, "22222222")
        wait_until(lambda: sql(own_database, "select 1 from pg_locks where not granted"))
        one.commit()
        with pytest.raises(psycopg.Error, match="the key 11111111"):
            second.result()


def test_an_imitation_in_an_apps_own_sql_stays_text_and_closes_nothing(own_store, own_database):
    old = SessionMemory(own_store, "old", user_id="ana")
    old.store_message("user", "from before")
    for statement in DIRECT_WRITES:
        sql(own_database, statement, [IMITATION])
    old.store_message("user", "plain")
    assert said(old) + said(SessionMemory(own_store, "direct")) == [IMITATION + "!", "plain", IMITATION]
    assert [each.title for each in LearnerMemory(own_store, "ana").conversations()] == [IMITATION]


def test_a_store_that_0_2_0_encrypted_in_part_takes_only_that_key(own_store, own_database, use_keys):
    use_keys(OLD)
    [key_id] = key_ids()
    SessionMemory(own_store, "old").store_message("user", "zebra")
    sql(own_database, "delete from studymate_keys")
    use_keys(NEW)
    with refused("CONSTRAINT_VIOLATION", key_id):
        SessionMemory(own_store, "new").store_message("user", "zebra")
    use_keys(OLD)
    assert SessionMemory(own_store, "new").store_message("user", "zebra").position == 1


def test_a_value_that_is_moved_or_altered_does_not_open(postgres_store, database_url, use_keys):
    use_keys(OLD)
    hers, his = (SessionMemory(postgres_store, unique("chat")) for _ in range(2))
    hers.store_message("user", "her secret")
    his.store_message("user", "his")
    [envelope] = stored(database_url, hers.session_id)
    for memory, content in ((his, envelope), (hers, envelope[:-8] + "AAAAAAA=")):
        with psycopg.connect(database_url, options="-c row_security=off") as administrator:
            change = "update chat_history set content = %s where session_id = %s"
            administrator.execute(change, [content, memory.session_id])
        with refused("DATABASE_ERROR", "altered, or moved"):
            memory.retrieve_history()


@pytest.mark.parametrize("keys", [[], [OLD]], ids=["plain", "encrypted"])
def test_text_that_looks_like_an_envelope_stays_text(backend, memory, learner, use_keys, keys):
    use_keys(OLD)
    source = SessionMemory(backend.store, unique("chat"))
    source.store_message("user", "someone's secret")
    [envelope] = stored(backend.database_url, source.session_id)
    forget_key(backend.database_url)
    use_keys(*keys)
    texts = [envelope, "\x01" + envelope, "\x01sm1:", "\x01"]
    for text in texts:
        assert memory.store_message("user", text).content == text
        assert memory.update_message(memory.messages()[-1].id, text + "!").content == text + "!"
        assert memory.update_message(memory.messages()[-1].id, text).content == text
        assert LearnerMemory(backend.store, learner).remember(text).text == text
    assert said(memory) == said(memory.fork()) == texts


def test_a_key_repeats_or_conflicts_whatever_it_was_first_stored_under(memory, use_keys):
    first_stored = {}
    metadata = {"zoë": [1.5, 1e-7, 1e22, None], "b": {"long name": True, "a": "\n"}}
    for keys in ([], [OLD], [NEW, OLD]):
        use_keys(*keys)
        key = f"key-{len(keys)}"
        first_stored[key] = memory.store_turn("Zoë 🙂", "Hello", metadata, key=key)
        for key, first in first_stored.items():
            assert memory.store_turn("Zoë 🙂", "Hello", metadata, key=key) == first
            with refused("CONSTRAINT_VIOLATION", "already used"):
                memory.store_turn("Zoë 🙂", "Other", metadata, key=key)
    assert len(said(memory)) == 6


async def test_the_tutor_tells_a_repeat_from_a_reused_key(store, course, learner, use_keys):
    use_keys(OLD)
    student = Student(Tutor(course, store=store, llm=False), learner)
    await student.resume()
    assert await student.say("it is 5", key="k") == await student.say("it is 5", key="k")
    assert student.turn.correct
    with refused("CONSTRAINT_VIOLATION", "already used"):
        await student.say("it is 6", key="k")
    for _ in range(2):
        await student.tutor.say(learner, "Well done", key="k")
    with refused("CONSTRAINT_VIOLATION", "already used"):
        await student.tutor.say(learner, "Badly done", key="k")
    assert said(SessionMemory(store, student.turn.session_id)).count("Well done") == 1


def test_limits_are_on_the_text_and_not_on_its_envelope(memory, store, use_keys):
    use_keys(NEW, OLD)
    largest, title = "x" * 2**20, "🙂" * 1000
    assert run(connect(store), Conversation(unique("chat")).create(title)).title == title
    memory.store_message("user", largest)
    assert said(memory) == [largest]
    with refused(match="1 MiB"):
        memory.store_message("user", largest + "x")


def test_a_signed_in_learner_writes_and_reads_through_the_library(supabase, use_keys):
    use_keys(OLD)
    client, _ = supabase.sign_up()
    memory = SessionMemory(client, str(uuid4()))
    with refused("CONSTRAINT_VIOLATION", "db encrypt"):  # Or else any learner could close a plain store.
        memory.store_message("user", "zebra")
    SessionMemory(supabase.trusted(), unique("chat")).store_message("user", "first")
    assert memory.store_message("user", "zebra", key="k") == memory.store_message("user", "zebra", key="k")
    assert memory.context() == [{"role": "user", "content": "zebra"}]
    assert len(memory.search("ZEB")) == 1
    assert client.table("chat_history").select("content").execute().data[0]["content"].startswith("\x01sm1:")


async def test_sqlmodel_adds_and_selects_but_cannot_compare(own_database, use_keys):
    use_keys(OLD)
    engine = create_async_engine(own_database.replace("postgresql:", "postgresql+psycopg:"))
    async with AsyncSession(engine) as session:
        session.add(Message(conversation_id=7, user_id="ana", role="user", content="zebra"))
        await session.commit()
        assert (await session.exec(select(Message))).one().content == "zebra"
        assert (await session.exec(select(Message.content))).one() == "zebra"
        with pytest.raises(Exception, match="SQL cannot compare"):
            await session.exec(select(Message).where(Message.content == "zebra"))
    await engine.dispose()
    assert stored(own_database, "7")[0].startswith("\x01sm1:")


async def test_prune_drops_quoting_titles_and_wordings_under_either_key(own_store, own_database, model, use_keys):
    chat = SessionMemory(own_store, "course_ana")
    model.script = sums_teacher
    for keys in ([], [OLD], [NEW, OLD]):
        use_keys(*keys)
        chat.store_turn("hello", f"What is 2 + {len(keys)}?")
        chat.store_message("user", "9")
        await decide_next_lesson("ana", "addition", store=own_store, llm=model.client("openai"))
    for title in ("Help: my zebra is ill", "Maths homework"):
        run(own_store, Conversation(title, "ana").create(title))
        SessionMemory(own_store, title).store_message("user", "My zebra is ill, what do I do?")
    await prune(0, apply=True, store=own_store)
    assert {each.title for each in LearnerMemory(own_store, "ana").conversations()} == {None, "Maths homework"}
    assert set(sql(own_database, "select misconception from studymate_answers")) == {("wording removed (answer 1)",)}


def test_a_run_that_is_stopped_goes_on_where_it_was(own_store, own_database, use_keys, monkeypatch):
    fill = "insert into chat_history (session_id, role, content) select 'c', 'user', n from generate_series(1, 1200) n"
    sql(own_database, fill)
    use_keys(OLD)
    replace_rows, batches = _renewing._replace, []

    def stop_at_the_second_batch(layout, changes):
        batches.extend(changes[:1])
        if len(batches) == 2:
            raise KeyboardInterrupt
        return replace_rows(layout, changes)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_renewing, "_replace", stop_at_the_second_batch)
        encrypt_store(own_store)
    numbers = [str(n) for n in range(1, 1201)]
    assert said(SessionMemory(own_store, "c")) == numbers
    assert encrypt_store(own_store).rows == 700
    assert said(SessionMemory(own_store, "c")) == numbers


def test_an_old_key_stays_while_a_row_under_it_is_in_use(own_store, own_database, use_keys, monkeypatch):
    monkeypatch.setattr("backend.storage.encryption._PAUSE_SECONDS", 0)
    use_keys(OLD)
    SessionMemory(own_store, "c").store_turn("q", "a")
    use_keys(NEW, OLD)
    with psycopg.connect(own_database) as other:
        other.execute("select from chat_history where position = 1 for update")
        outcome = encrypt_store(own_store)
    assert (outcome.done, outcome.busy, outcome.keys_to_drop) == (False, 1, [])
    assert encrypt_store(own_store).keys_to_drop == key_ids()[1:]
    use_keys(OLD, NEW)
    with refused("CONSTRAINT_VIOLATION", "must begin with"):
        SessionMemory(own_store, "c").store_message("user", "under a retired key")


def test_a_damaged_message_is_found_and_stops_a_change_of_key_only_until_it_is_deleted(
    own_store, own_database, use_keys
):
    use_keys(OLD)
    sound, damaged = SessionMemory(own_store, "sound"), SessionMemory(own_store, "damaged")
    sound.store_message("user", "kept")
    damaged.store_message("user", "lost")
    moved = stored(own_database, "sound")
    with psycopg.connect(own_database) as connection:
        connection.execute("set row_security = off")
        connection.execute("update chat_history set content = %s where session_id = 'damaged'", moved)
    use_keys(NEW, OLD)
    outcome = encrypt_store(own_store)
    assert (outcome.done, outcome.unreadable_in, outcome.keys_to_drop) == (False, ["damaged"], [])
    assert damaged.delete()
    assert encrypt_store(own_store).done
    assert said(sound) == ["kept"]


def test_keys_rotate_beside_live_lessons(own_store, own_database, course, use_keys):
    async def learn(name, until):
        student, turns = Student(Tutor(course, store=own_store, llm=False), name), 0
        while turns < 3 or not until.is_set():
            await student.answer("W")
            turns += 1
        return turns

    names, total = ("ana", "ben", "cai"), 0
    for keys in ([OLD], [NEW, OLD]):
        use_keys(*keys)
        finished = threading.Event()
        with ThreadPoolExecutor() as pool:
            lessons = [pool.submit(asyncio.run, learn(name, finished)) for name in names]
            try:
                assert encrypt_store(own_store).done
            finally:
                finished.set()
            total += sum(lesson.result() for lesson in lessons)
    use_keys(NEW)
    exports = [asyncio.run(export_learner(name, store=own_store))["tables"] for name in names]
    assert sum(len(tables["studymate_turns"]) for tables in exports) == total


def test_the_commands_take_a_store_from_plain_to_a_second_key(own_store, own_database, write):
    def command(*arguments, keys):
        write(".env", f"DATABASE_URL={own_database}\n{SETTING}={', '.join(keys)}\n")
        done = studymate(*arguments, check=False)
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    SessionMemory(own_store, "c").store_turn("zebra", "hello")
    first = studymate("db", "keygen").stdout.strip()
    for keys, complaint in (([], "db keygen"), (["hunter2"], "1 to 8 keys")):
        code, output = command("db", "encrypt", keys=keys)
        assert code and complaint in output and "hunter2" not in output
    code, output = command("db", "encrypt", "--json", keys=[first])
    outcome = json.loads(output)
    assert (code, outcome["done"]) == (0, True)
    for arguments in (["db", "encrypt"], ["doctor"]):
        code, output = command(*arguments, keys=[NEW])
        assert code and f"encrypted with the key {outcome['key']}" in output
    code, output = command("db", "encrypt", keys=[NEW, first])
    assert not code and f"The old key {outcome['key']} can go" in output
    code, output = command("doctor", keys=[NEW])
    assert not code, output


@pytest.mark.parametrize("pruners_keys", [[NEW, OLD], [OLD, NEW]], ids=["new first", "old first"])
async def test_prune_finds_each_copy_of_a_wording_in_the_middle_of_a_rotation(
    own_store, own_database, model, use_keys, pruners_keys
):
    use_keys(OLD)
    encrypt_store(own_store)
    chat = SessionMemory(own_store, "course_ana")
    model.script = sums_teacher
    chat.store_turn("hello", "What is 2 + 2?")
    chat.store_message("user", "9")
    lesson = await decide_next_lesson("ana", "addition", store=own_store, llm=model.client("openai"))
    use_keys(NEW, OLD)
    await override("ana", topic="addition", close=lesson.misconceptions[0], by="t", why="Seen to", store=own_store)
    use_keys(*pruners_keys)
    await prune(0, apply=True, store=own_store)
    assert sql(own_database, "select misconception from studymate_marks") == [("wording removed (answer 1)",)]


async def test_a_process_that_was_not_restarted_moves_nothing_back_to_a_retired_key(own_store, use_keys):
    notes = LearnerMemory(own_store, "ana")
    use_keys(NEW, OLD)
    notes.forget(notes.remember("Likes zebras").id)
    assert encrypt_store(own_store).keys_to_drop
    use_keys(OLD, NEW)
    with refused("CONSTRAINT_VIOLATION", "must begin with"):
        notes.remember("Likes owls")
    use_keys(NEW)
    assert len((await export_learner("ana", store=own_store))["tables"]["studymate_notes"]) == 1


async def test_a_prune_with_the_wrong_key_seals_nothing_under_it(own_store, own_database, model, use_keys):
    SessionMemory(own_store, "course_ana").store_turn("hello", "What is 2 + 2?")
    SessionMemory(own_store, "course_ana").store_message("user", "9")
    model.script = sums_teacher
    await decide_next_lesson("ana", "addition", store=own_store, llm=model.client("openai"))
    use_keys(OLD)
    run(own_store, Call("adopt_key", {"ids": key_ids()}, writes=True))  # As a run that was stopped leaves it.
    use_keys(NEW)
    with refused("CONSTRAINT_VIOLATION", "must begin with"):
        await prune(30, apply=True, store=own_store)
    use_keys(OLD)
    assert encrypt_store(own_store).done


@pytest.mark.parametrize("keys", [[], [OLD]], ids=["plain", "encrypted"])
async def test_an_imported_questions_id_is_stored_as_a_marked_ones_is(own_store, own_database, write, use_keys, keys):
    """A log may come from another store, whose questions are known by digests of their text."""
    use_keys(*keys)
    items = ["text:0123456789abcdef0123", "q1"]
    log = write("log.csv", "learner,topic,item,correct\n" + "".join(f"ana,sums,{item},1\n" for item in items))
    await import_answers(await plan_import(log, "maths", own_store), own_store)
    [events] = await load_events(own_store, "maths", ["ana"])
    assert [answer.item for answer in events.answers] == items
    assert sql(own_database, "select item ^@ chr(1) from studymate_answers order by number") == [
        (bool(keys),),
        (False,),
    ]


def test_an_encrypted_conversation_refuses_a_plain_title(store, memory, use_keys):
    use_keys(OLD)
    memory.store_message("user", "sealed")
    use_keys()
    with refused("CONSTRAINT_VIOLATION", SETTING):
        memory.rename("plain")
    with refused("CONSTRAINT_VIOLATION", SETTING):
        run(connect(store), Conversation(memory.session_id).create("plain"))
    memory.rename(None)
