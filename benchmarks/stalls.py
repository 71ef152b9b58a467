"""How long lessons wait: during an upgrade, an import and a prune, and around a sync call inside a busy event loop."""

import asyncio
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import psycopg

from backend import AsyncSessionMemory, Course, SessionMemory, StudyMateError, Tutor, connect, record_answer
from backend.db.migrate import migrate, plan
from tests.support.helpers import DATA
from tests.support.learners import Student
from tests.support.servers import sql
from tests.support.upgrades import released_database

from .commands import measured_python
from .measure import TEXT, Result, interleaved, timed

_ROWS = int(os.environ.get("STUDYMATE_TEST_ROWS", 1_000_000))
_APPS_TABLE = f"""
    create table chat_history (
      id uuid primary key default gen_random_uuid(), session_id text, role text, content text, metadata jsonb,
      created_at timestamptz default now());
    insert into chat_history (session_id, role, content, created_at)
    select 'old-' || n % 10000, 'user', '{TEXT}', now() - n * interval '1 second' from generate_series(1, {_ROWS}) n;
    create index idx_chat_history_session on chat_history (session_id, created_at desc);
    analyze chat_history
"""
_COURSE = DATA / "course.yaml"
_LEARNERS, _ROWS_EACH, _LIVE_LEARNERS = 300, 1000, 20
# Each with its receipt, and a learner's with its turn. Every wrong answer has a model's wording.
_OLD_TRANSCRIPTS = f"""
    set studymate.numbered = on;
    insert into chat_history (session_id, position, role, content, created_at)
    select id, last_position + n, (array['user', 'assistant'])[n % 2 + 1], '{TEXT}', now() - interval '1 year'
    from chat_sessions, generate_series(1, {_ROWS_EACH}) n where course_id is not null;
    update chat_sessions set last_position = last_position + {_ROWS_EACH}, title = 'Sums' where course_id is not null;
    insert into studymate_receipts
    select session_id, id, '', '[]', created_at from chat_history where content = '{TEXT}';
    insert into studymate_turns (message_id, user_id, course_id, position, posed, at, result)
    select h.id, user_id, course_id, position, 0, h.created_at, '{{}}'
    from chat_history h join chat_sessions s on s.id = session_id where content = '{TEXT}' and role = 'user';
    update studymate_answers set misconception = 'slip ' || number % 20 where graded_by = 'import' and not correct;
    analyze
"""


def _write_answers(path):
    start = datetime.now(UTC) - timedelta(days=365)
    with path.open("w") as file:
        file.write("learner,topic,item,correct,timestamp\n")
        for learner in range(_LEARNERS):
            for n in range(_ROWS_EACH):
                file.write(
                    f"learner-{learner},addition,q{n % 30},{n % 4 > 0:d},{start + timedelta(hours=n):%Y-%m-%d %H:%M}\n"
                )
    return path


async def _lessons_during(what, students, store, url, *command):
    """Runs a `studymate` command while the students take turns, and someone else reads."""
    settings = {"DATABASE_URL": url, "SUPABASE_URL": "", "SUPABASE_KEY": ""}
    running = asyncio.ensure_future(asyncio.to_thread(measured_python, "-m", "backend.cli", *command, **settings))
    waits, failures = [], []

    async def repeat(call, delay):
        await asyncio.sleep(delay)
        while not running.done():
            try:
                waits.append(await timed(call))
            except StudyMateError as error:
                failures.append(error)
            await asyncio.sleep(0.5)

    calls = [lambda student=student: student.answer("W") for student in students]
    calls.append(AsyncSessionMemory(store, "unrelated").retrieve_history)
    await asyncio.gather(*(repeat(call, 0.5 * number / len(calls)) for number, call in enumerate(calls)))
    seconds, _ = await running
    return [
        Result(f"The longest turn or read while {what} ({seconds:.0f} s)", max(waits), "s", at_most=1),
        Result(f"Those that fail meanwhile, of {len(waits) + len(failures):,}", len(failures), "calls", at_most=0),
    ]


async def _beside_bulk_work(url):
    rows = _LEARNERS * _ROWS_EACH
    with connect(url) as store, tempfile.TemporaryDirectory() as folder:
        tutor = Tutor(Course.load(_COURSE), store=store, llm=False)
        everyone = [Student(tutor, f"learner-{number}") for number in range(_LEARNERS)]
        for student in everyone:
            await student.answer("W")
        live = everyone[:: _LEARNERS // _LIVE_LEARNERS]
        importing = ("import", "answers", _write_answers(Path(folder, "log.csv")), "--course", _COURSE)
        results = await _lessons_during(f"importing {rows:,} answers", live, store, url, *importing)
        sql(url, _OLD_TRANSCRIPTS)
        pruning = ("prune", "--older-than", 90, "--yes")
        results += await _lessons_during(f"pruning {rows:,} messages", live, store, url, *pruning)
        assert not sql(url, "select 1 from chat_history where content = %s", [TEXT])
        return results + await _after_a_misdated_answer(*everyone[1:3], store)


async def _after_a_misdated_answer(misdated, sound, store):
    someday = datetime.now(UTC) + timedelta(days=3650)
    await record_answer(misdated.name, "shapes", "q", True, course=misdated.tutor.course, store=store, at=someday)
    times = await interleaved({"misdated": lambda: misdated.answer("W"), "sound": lambda: sound.answer("W")}, rounds=5)
    what = "A turn after an answer dated ten years ahead, against one with none"
    return [Result(what, times["misdated"] / times["sound"], "×", at_most=1.5)]


async def _sync_call_in_a_busy_loop(url):
    with connect(url) as store:
        memories = [AsyncSessionMemory(store, f"writer-{n}") for n in range(20)]

        async def write(memory):
            for _ in range(100):
                await memory.store_message("user", TEXT)

        writers, waits = asyncio.gather(*map(write, memories)), []
        while not writers.done():
            await asyncio.sleep(0.01)
            waits.append(await timed(SessionMemory(store, "writer-0").retrieve_history))
        await writers
    return [Result("The longest sync read in an event loop with 20 writers", 1e3 * max(waits), "ms", at_most=250)]


def _timed_read(connection):
    time.sleep(0.01)
    started = time.monotonic()
    connection.execute("select from chat_history limit 1")
    return time.monotonic() - started


def _from_a_release(release, url):
    released_database(url, release, _ROWS)
    waits = []
    with ThreadPoolExecutor(1) as thread, psycopg.connect(url, autocommit=True) as live:
        migrating = thread.submit(migrate, url)
        while not migrating.done():
            waits.append(_timed_read(live))
        migrating.result()
    what = f"The longest read while upgrading from {release} with {_ROWS:,} messages"
    return [Result(what, max(waits), "s", at_most=2)]


def _from_an_apps_table(url):
    sql(url, _APPS_TABLE)
    estimate, waits, lines = plan(url).pause_seconds, [], []
    with ThreadPoolExecutor(1) as thread, psycopg.connect(url) as reader, psycopg.connect(url, autocommit=True) as live:
        reader.execute("select from chat_history limit 1")
        migrating = thread.submit(migrate, url, progress=lambda line: lines.append((line, time.monotonic())))
        while len(lines) < 4 and not migrating.done():
            waits.append(_timed_read(live))
        reader.rollback()
        migrating.result()
    pause = time.monotonic() - next(at for line, at in lines if line.startswith("Applying"))
    return [
        Result("The longest read while `db migrate` waits for an open reader", max(waits), "s", at_most=1),
        Result(f"The pause to adopt an app's own table of {_ROWS:,} rows", pause, "s"),
        Result("The estimate of `--dry-run`, against that pause", estimate / pause, "×"),
    ]


async def run(postgres):
    results = await _sync_call_in_a_busy_loop(postgres.url(postgres.create_database()))
    results += await _beside_bulk_work(postgres.url(postgres.create_database()))
    for upgrade in (partial(_from_a_release, "0.1.0"), partial(_from_a_release, "0.2.0"), _from_an_apps_table):
        name = postgres.create_database(migrated=False)
        results += upgrade(postgres.url(name))
        sql(postgres.url(), f"drop database {name} with (force)")
    return results
