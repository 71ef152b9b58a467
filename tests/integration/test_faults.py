"""Real servers, broken on purpose. Each acknowledged write is there once, in order, and the next call works."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise

import psycopg
import pytest

from backend import AsyncSessionMemory, SessionMemory, StudyMateError, Tutor, connect, decide_next_lesson, record_answer
from backend.db.migrate import migrate
from backend.integrations.openai_agents import StudyMateSession
from backend.reports import erase_learner, override, why
from tests.support.helpers import DATA, python, refused, unique
from tests.support.learners import Student
from tests.support.relay import Relay
from tests.support.servers import Postgres, free_port, pgbouncer, sql, supabase_lite, wait_until


@dataclass
class Line:
    relay: Relay
    settings: dict


@pytest.fixture
def line(backend, configure):
    """Settings that reach each transport through a relay, over one connection."""
    name = "SUPABASE_URL" if "SUPABASE_URL" in backend.settings else "DATABASE_URL"
    with Relay(backend.settings[name]) as relay:
        settings = backend.settings | {name: relay.url, "STUDYMATE_POOL_MAX": "1"}
        configure(**settings)
        yield Line(relay, settings)


def contents(memory):
    return [message.content for message in memory.messages(10_000)]


def spawn(script, *arguments, settings):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, env={**os.environ, **settings})


WRITERS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from backend import SessionMemory, connect
memory = SessionMemory(connect(), sys.argv[1])
def write(writer):
    for n in range(15):
        memory.store_turn(f"q {sys.argv[2]}.{writer} {n}", f"a {sys.argv[2]}.{writer} {n}")
list(ThreadPoolExecutor(4).map(write, range(4)))
"""


def test_sixteen_writers_split_no_turn_and_a_reader_misses_nothing(backend):
    memory, seen = SessionMemory(backend.store, unique("busy")), []
    writers = [spawn(WRITERS, memory.session_id, n, settings=backend.settings) for n in range(4)]
    while True:
        finished = all(writer.poll() is not None for writer in writers)
        seen += (page := memory.messages(25, after=seen[-1].position if seen else 0))
        if finished and not page:
            break
    assert [writer.returncode for writer in writers] == [0] * 4
    assert [message.position for message in seen] == list(range(1, 481))
    assert [f"a{m.content[1:]}" for m in seen[::2]] == [m.content for m in seen[1::2]]
    assert all(a.created_at < b.created_at for a, b in pairwise(seen))
    by_writer = {}
    for _, writer, n in (message.content.split() for message in seen[::2]):
        by_writer.setdefault(writer, []).append(int(n))
    assert list(by_writer.values()) == [list(range(15))] * 16


async def test_a_reply_cut_after_the_commit_changes_nothing_twice(line, course, learner):
    memory = SessionMemory(None, unique("session"), user_id=learner)
    student = Student(Tutor(course), learner)

    async def cut(function, call):
        cuts = line.relay.cut_next_reply_to(f"studymate_{function}")
        result = await call()
        assert cuts
        return result

    stored = await cut("append", lambda: asyncio.to_thread(memory.store_turn, "q", "a"))
    stored.append(await cut("append", lambda: AsyncSessionMemory(None, memory.session_id).store_message("user", "b")))
    assert memory.messages() == stored
    assert (await cut("clear", StudyMateSession(memory.session_id).pop_item))["content"] == "b"
    assert await cut("clear", lambda: asyncio.to_thread(memory.clear)) == 2
    await cut("commit", lambda: record_answer(learner, "t", "q", True))
    assert (await cut("commit", lambda: decide_next_lesson(learner, "t"))).evidence == 1
    await cut("commit", student.resume)
    assert (await cut("begin_turn", lambda: student.say("5"))).lesson.evidence == 1
    assert (await cut("commit", lambda: student.say("19"))).lesson.evidence == 2
    await cut("commit", lambda: override(learner, course=course, answer=1, correct=False, by="t", why="slip"))
    assert len((await why(learner, course=course))["topics"][0]["overrides"]) == 1
    assert (await cut("erase", lambda: erase_learner(learner)))["chat_history"] == 5


async def test_idle_connections_that_were_dropped_are_replaced(line, configure):
    configure(STUDYMATE_POOL_MAX=10)
    memory = SessionMemory(None, unique("session"))
    for n in range(3):
        memory.store_message("user", f"sync {n}")
        line.relay.drop_connections()
        await AsyncSessionMemory(None, memory.session_id).store_message("user", f"async {n}")
        line.relay.drop_connections()
    assert contents(memory) == [f"{kind} {n}" for n in range(3) for kind in ("sync", "async")]


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["postgres", "supabase"])
def test_the_database_is_killed_and_restarted(transport, configure):
    configure(STUDYMATE_DB_TIMEOUT=1)
    with ExitStack() as stack:
        cluster = stack.enter_context(Postgres())
        migrate(cluster.url())
        target = (
            cluster.url() if transport == "postgres" else stack.enter_context(supabase_lite(cluster.url())).trusted()
        )
        memory = SessionMemory(stack.enter_context(connect(target)), "session")
        acknowledged, failures, stop = [], [], threading.Event()

        def write():
            while not stop.is_set():
                number = str(len(acknowledged))
                try:
                    acknowledged.append(memory.store_message("user", number, key=number))
                except StudyMateError as error:
                    failures.append(error.code)

        writer = stack.enter_context(ThreadPoolExecutor(1)).submit(write)
        stack.callback(stop.set)
        wait_until(lambda: len(acknowledged) > 20)
        cluster.kill()
        wait_until(lambda: failures)
        cluster.start()
        before = len(acknowledged)
        wait_until(lambda: len(acknowledged) > before + 20)
        stop.set()
        writer.result()
        assert memory.messages(100_000) == acknowledged
        assert set(failures) == {"DATABASE_ERROR"}


TURN = """
import asyncio, sys
from backend import Tutor
asyncio.run(Tutor(sys.argv[1]).submit(sys.argv[2], "5", key="k"))
"""


@pytest.mark.parametrize("function", ["begin_turn", "commit"])
@pytest.mark.parametrize("moment", ["on_request", "on_reply"])
async def test_a_worker_killed_at_each_step_of_a_turn(line, course, learner, function, moment):
    student = Student(Tutor(course), learner)
    await student.resume()

    def kill(request):
        if f"studymate_{function}".encode() in request:
            worker.kill()
            return True

    setattr(line.relay, moment, kill)
    worker = spawn(TURN, DATA / "course.yaml", learner, settings=line.settings)
    assert worker.wait() == -signal.SIGKILL
    setattr(line.relay, moment, lambda request: False)
    was_stored = (function, moment) != ("begin_turn", "on_request")
    assert (await student.resume()).problem.id == ("count-2" if was_stored else "count-1")
    assert (await student.say("5", key="k")).correct
    assert (await student.progress("counting")).evidence == 1
    assert contents(SessionMemory(None, student.turn.session_id)).count("5") == 1


async def test_cancelled_calls_leave_the_pool_whole_and_replies_unmixed(line):
    memory = AsyncSessionMemory(None, unique("session"))
    await memory.store_message("system", "start")
    line.relay.delay = 0.05
    for n in range(8):
        calls = [asyncio.create_task(memory.store_turn(f"q{n}", f"a{n}", key=str(n))) for _ in range(3)]
        await asyncio.sleep(0.01 * n)
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        assert (await memory.retrieve_history(100))[0]["content"] == "start"
        await memory.store_turn(f"q{n}", f"a{n}", key=str(n))
    assert [m.content for m in await memory.messages()][1:] == [f"{kind}{n}" for n in range(8) for kind in "qa"]


FORKS = """
import asyncio, os, sys
from backend import AsyncSessionMemory, SessionMemory, connect
store = connect()
memory, twin = SessionMemory(store, sys.argv[1]), AsyncSessionMemory(store, sys.argv[1])
memory.store_message("user", "before")
asyncio.run(twin.messages())
children = []
for child in range(3):
    if not (pid := os.fork()):
        for n in range(10):
            assert memory.store_message("user", f"{child}.{n}").content == f"{child}.{n}"
        assert asyncio.run(twin.retrieve_history())
        store.close()
        sys.exit(0)
    children.append(pid)
for n in range(10):
    memory.store_message("user", f"parent.{n}")
assert [os.waitpid(pid, 0)[1] for pid in children] == [0, 0, 0]
memory.store_message("user", "after")
"""


def test_a_fork_after_connecting(backend):
    session = unique("session")
    python("-c", FORKS, session, env=backend.settings)
    written = contents(SessionMemory(backend.store, session))
    assert (len(written), len(set(written)), written[-1]) == (42, 42, "after")


async def test_pgbouncer_in_transaction_mode_with_our_defaults(postgres, course, learner):
    with pgbouncer(postgres) as port:
        url = postgres.url(postgres.create_database(migrated=False), port=port)
        assert migrate(url)
        with connect(url) as store:
            memory = AsyncSessionMemory(store, "session")

            async def converse(n):
                for turn in range(10):
                    await memory.store_turn(f"q{n}.{turn}", f"a{n}.{turn}")
                    await asyncio.to_thread(SessionMemory(store, "session").retrieve_history)

            await asyncio.gather(*map(converse, range(16)))
            assert len({message.content for message in await memory.messages(1000)}) == 320
            assert (await Student(Tutor(course, store=store), learner).answer("R" * 7))[-1].complete


@pytest.mark.timeout(60)
@pytest.mark.parametrize("already_connected", [True, False])
async def test_a_database_that_accepts_and_never_answers(line, configure, already_connected):
    configure(STUDYMATE_DB_TIMEOUT=1)
    memory = SessionMemory(None, unique("session"))
    twin = AsyncSessionMemory(None, memory.session_id)
    if already_connected:
        memory.retrieve_history()
    line.relay.silent = True
    with refused("DATABASE_ERROR", "in time|timeout"):
        await twin.retrieve_history()
    with refused("DATABASE_ERROR", "in time|timeout"):
        memory.retrieve_history()
    line.relay.silent = False
    line.relay.drop_connections()
    assert memory.store_message("user", "back").position == 1


@pytest.mark.timeout(60)
async def test_a_reply_that_trickles_in_is_abandoned(line, backend, configure):
    session = unique("session")
    SessionMemory(backend.store, session).store_message("user", os.urandom(500_000).hex())
    configure(STUDYMATE_DB_TIMEOUT=2)
    line.relay.trickling = True
    with refused("DATABASE_ERROR", "in time"):
        SessionMemory(None, session).retrieve_history()
    with refused("DATABASE_ERROR", "in time"):
        await AsyncSessionMemory(None, session).retrieve_history()


def test_an_attempt_to_connect_begun_in_an_outage_does_not_fail_a_later_call(database_url, configure):
    configure(STUDYMATE_POOL_MAX=1)
    with Relay(database_url) as relay, connect(relay.url) as store, ThreadPoolExecutor(1) as worker:
        memory = SessionMemory(store, unique("session"))

        def cut_this_attempt_and_leave_the_next_hanging(request):
            relay.silent = True
            return True

        relay.on_request = cut_this_attempt_and_leave_the_next_hanging
        with refused("DATABASE_ERROR", "Cannot connect"):
            memory.retrieve_history()
        assert relay.swallowed.wait(30)
        relay.silent, relay.on_request = False, lambda request: False
        later = worker.submit(memory.store_message, "user", "back")
        time.sleep(0.1)
        relay.drop_connections()
        assert later.result().position == 1


@pytest.mark.timeout(60)
async def test_an_exhausted_pool(database_url, configure):
    configure(STUDYMATE_DB_TIMEOUT=1, STUDYMATE_POOL_MAX=2)
    with connect(database_url) as store, psycopg.connect(database_url) as blocker:
        memory = AsyncSessionMemory(store, unique("session"))
        await memory.store_message("user", "first")
        blocker.execute("select from chat_sessions where id = %s for update", [memory.session_id])
        calls = (memory.store_message("user", "blocked", key="k") for _ in range(100))
        assert {error.code for error in await asyncio.gather(*calls, return_exceptions=True)} == {"DATABASE_ERROR"}
        waiting = "select 1 from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()"
        wait_until(lambda: not sql(database_url, waiting))
        blocker.rollback()
        await memory.store_message("user", "blocked", key="k")
        assert [message.content for message in await memory.messages()] == ["first", "blocked"]


def test_a_call_that_is_given_up_before_it_arrives_is_cancelled_once_it_has(own_database, configure):
    def arrive_late(request):
        if b"too late" in request:
            given_up.wait()
            time.sleep(0.3)

    configure(STUDYMATE_DB_TIMEOUT=1)
    given_up, replied = threading.Event(), threading.Event()
    with Relay(own_database) as relay, connect(relay.url) as store, psycopg.connect(own_database) as blocker:
        memory = SessionMemory(store, "session")
        memory.store_message("user", "first")
        blocker.execute("select from chat_sessions for update")
        relay.on_request, relay.on_reply = arrive_late, lambda request: b"too late" in request and replied.set()
        with refused("DATABASE_ERROR"):
            memory.store_message("user", "too late")
        given_up.set()
        assert replied.wait(10)
        blocker.rollback()
        assert contents(memory) == ["first"]


def test_connections_are_renewed_at_their_lifetime(own_database, configure):
    configure(STUDYMATE_POOL_MAX=1, STUDYMATE_POOL_LIFETIME=0.05)
    others = "select pid from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    seen = set()
    with connect(own_database) as store:
        memory = SessionMemory(store, "session")
        wait_until(lambda: memory.messages() or seen.update(sql(own_database, others)) or len(seen) > 2)
    with refused("DATABASE_ERROR", "closed"):
        memory.messages()


@pytest.mark.parametrize("url", ["postgresql://u:hunter2@127.0.0.1:{}/db", "postgresql://u:hunter2@x@127.0.0.1:{}/db"])
def test_an_unreachable_database_is_named_without_its_password(url, caplog):
    with (
        pytest.raises(StudyMateError, match=r"Cannot connect|percent-encoded") as caught,
        connect(url.format(free_port())) as store,
    ):
        SessionMemory(store, "session").retrieve_history()
    assert "hunter2" not in str(caught.value) + caplog.text


async def test_round_trips(line, course, learner):
    memory, student = SessionMemory(None, unique("session")), Student(Tutor(course), learner)
    twin = AsyncSessionMemory(None, memory.session_id)
    await student.resume()
    line.relay.delay = 0.005

    async def count(work):
        before = line.relay.round_trips
        await work
        return line.relay.round_trips - before

    assert await count(asyncio.to_thread(memory.store_turn, "q", "a")) == await count(twin.store_turn("q", "a")) == 1
    assert await count(asyncio.to_thread(memory.retrieve_history)) == await count(twin.retrieve_history()) == 1
    trips = [await count(student.answer(outcome)) for outcome in "RRWWWRRRRRRRR"]
    assert (min(trips), max(trips)) == (2, 3)
