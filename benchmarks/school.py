"""A school at work: learners answer over HTTP on two workers, while teachers use the console. It needs Linux."""

import asyncio
import itertools
import json
import os
import random
import re
import statistics
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from backend import Course, connect, save_course
from backend.reports import set_roster, set_teacher
from tests.support.model_server import ModelServer, reads_as
from tests.support.servers import free_port, serving, sql
from tests.support.web import JWT_SECRET, token_for

from .measure import Result

_LEARNERS = int(os.environ.get("STUDYMATE_TEST_LEARNERS", 1000))
_TEACHERS, _WORKERS, _TOPICS, _QUESTIONS = 10, 2, 40, 8
_ROUNDS, _ROUND_SECONDS, _MODEL_SECONDS, _PATIENCE_SECONDS = 4, 15, 1, 20
_PAGES = ("", "/progress", "/questions", "/learners/{pupil}")
_QUESTION = "why do we carry the one?"
_SAID = "Count on from the larger number, one step at a time, and see where you land. " * 2


class _SlowModel(ModelServer):
    request_queue_size = 1024
    requests = 0

    def reply_to(self, request):
        self.requests += 1
        time.sleep(_MODEL_SECONDS)
        if request.is_streamed:
            return _SAID
        if "readings" in request.fields:
            return reads_as("none", kind="question")(request)
        return json.dumps({"text": _SAID, "helps": True, "concern": "none"})

    def handle_error(self, *request):
        if not isinstance(sys.exception(), ConnectionError):  # The workers are killed with connections open.
            super().handle_error(*request)


class _Load:
    """The school's people. They speak bare HTTP, since a client library would take much of the workers' CPU."""

    def __init__(self, ports):
        self._ports, self._sent = ports, itertools.count()
        self.seconds, self.errors = defaultdict(list), Counter()

    async def warm_up(self):
        """Each worker loads the model's SDK at its first use, which is no part of a steady day."""
        for body, path in (({}, "resume"), ({"text": _QUESTION}, "turns")):
            for _ in self._ports:
                await self._ask("opening", token_for("teacher-0"), f"/v1/courses/school/{path}", body)
        self._started = time.monotonic()

    async def learn(self, number):
        """The first round opens the lesson. In each later one they answer, or one time in ten ask a question."""
        dice, token = random.Random(number), token_for(f"learner-{number}")
        total = 0
        async for round_number in self._rounds(number / _LEARNERS):
            if round_number == 0:
                reply = await self._ask("opening", token, "/v1/courses/school/resume", {})
            else:
                [text] = dice.choices([str(total), str(total + 1), _QUESTION], [65, 25, 10])
                body = {"text": text, "key": str(round_number)}
                reply = await self._ask("turn", token, "/v1/courses/school/turns", body, expected="event: turn")
            if sums := re.findall(r"What is (\d+) \+ (\d+)", reply):
                total = sum(map(int, sums[-1]))

    async def teach(self, number):
        token = token_for(f"teacher-{number}")
        async for round_number in self._rounds(number / _TEACHERS):
            page = _PAGES[(number + round_number) % len(_PAGES)].format(pupil=f"learner-{number}")
            await self._ask("page" if round_number else "opening", token, f"/teach/school{page}")

    async def _rounds(self, offset):
        """Whoever falls behind stops with the rest, so an overload shows as fewer turns."""
        for number in range(1 + _ROUNDS):
            await asyncio.sleep(self._started + (number + offset) * _ROUND_SECONDS - time.monotonic())
            if time.monotonic() < self._started + (1 + _ROUNDS) * _ROUND_SECONDS + 1:
                yield number

    async def _ask(self, what, token, path, body=None, expected=""):
        """On a new connection, to each worker in turn. A failure is timed too."""
        content = "" if body is None else json.dumps(body)
        head = [f"{'POST' if content else 'GET'} {path} HTTP/1.1", "Host: localhost", "Connection: close"]
        head += [f"Authorization: Bearer {token}", f"Content-Length: {len(content)}"]
        if content:
            head += ["Content-Type: application/json", "Accept: text/event-stream"]
        started, reply = time.monotonic(), ""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                reader, writer = await asyncio.open_connection("127.0.0.1", self._ports[next(self._sent) % _WORKERS])
                with closing(writer):
                    writer.write("\r\n".join([*head, "", content]).encode())
                    reply = (await reader.read()).decode()
            if not reply.startswith("HTTP/1.1 200") or expected not in reply:
                self.errors[what, reply.partition("\r")[0]] += 1
        except OSError as error:
            self.errors[what, type(error).__name__] += 1
        self.seconds[what].append(time.monotonic() - started)
        return reply


def _course():
    def topic(number):
        sums = [(17 + number, 25 + n) for n in range(_QUESTIONS)]
        problems = [{"id": f"{a}+{b}", "prompt": f"What is {a} + {b}?", "answer": str(a + b)} for a, b in sums]
        return {"id": f"t{number}", "title": f"Topic {number}", "explanation": _SAID, "problems": problems}

    return Course.from_dict({"id": "school", "title": "School", "topics": [topic(n) for n in range(_TOPICS)]})


async def _enrol(store):
    await save_course(_course(), store=store)
    for teacher in range(_TEACHERS):
        pupils = {f"learner-{n}": f"Learner {n}" for n in range(teacher, _LEARNERS, _TEACHERS)}
        await set_roster(f"Class {teacher}", pupils, course="school", store=store)
        await set_teacher(f"teacher-{teacher}", class_name=f"Class {teacher}", course="school", store=store)


@contextmanager
def _workers(url, model):
    """Yields their process ids, by port."""
    settings = {"DATABASE_URL": url, "SUPABASE_JWT_SECRET": JWT_SECRET, "STUDYMATE_ALERTS": "none"}
    # Nothing else is inherited, so that a developer's own keys are never spent.
    settings |= {"STUDYMATE_ENV_FILE": os.devnull, **model.settings("openai")}
    with ExitStack() as stack:
        started = {}
        for _ in range(_WORKERS):
            port = free_port()
            command = [sys.executable, "-m", "backend.cli", "serve", "--port", str(port)]
            started[port] = stack.enter_context(serving(command, port, env=settings)).pid
        yield started


def _cpu_seconds(pids):
    """Of these processes and their children, living or ended."""
    ticks = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            _, parent, *fields = Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(pid) in pids or int(parent) in pids:
            ticks += sum(map(int, fields[9:13]))
    return ticks / os.sysconf("SC_CLK_TCK")


def _cpu_by_kind(workers, postgres):
    postmaster = int((postgres.folder / "data" / "postmaster.pid").read_text().split()[0])
    spent = {"the workers": _cpu_seconds(workers), "PostgreSQL": _cpu_seconds([postmaster])}
    # The load is made on this thread, and the model has the others.
    return spent | {"the load": time.thread_time(), "the scripted model": time.process_time() - time.thread_time()}


def _peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def _times(what, seconds):
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return [Result(f"School: p{rank} of {what}", 1e3 * cuts[rank - 1], "ms") for rank in (50, 99)]


async def run(postgres):
    database = postgres.create_database()
    with connect(postgres.url(database)) as store:
        await _enrol(store)
    with _SlowModel() as model, _workers(postgres.url(database), model) as workers:
        pids, load = list(workers.values()), _Load(list(workers))
        await load.warm_up()
        people = asyncio.gather(*map(load.learn, range(_LEARNERS)), *map(load.teach, range(_TEACHERS)))
        await asyncio.sleep(_ROUND_SECONDS)
        before, started, asked_before = _cpu_by_kind(pids, postgres), time.monotonic(), model.requests
        await people
        spent = {kind: seconds - before[kind] for kind, seconds in _cpu_by_kind(pids, postgres).items()}
        elapsed, megabytes = time.monotonic() - started, max(map(_peak_megabytes, pids))
        [(connections,)] = sql(postgres.url(), "select count(*) from pg_stat_activity where datname = %s", [database])
    if load.errors:
        print(f"The school's errors: {dict(load.errors)}")
    turns, due = len(load.seconds["turn"]), _LEARNERS * _ROUNDS
    return [
        Result(f"School: turns by {_LEARNERS:,} learners in {elapsed:.0f} s", turns, "turns", at_least=due),
        Result("School: requests to the model, of a second each", model.requests - asked_before, "requests"),
        *_times("a whole turn", load.seconds["turn"]),
        *_times("a console page", load.seconds["page"]),
        Result("School: errors", load.errors.total(), "requests", at_most=0),
        Result("School: a worker's peak memory", megabytes, "MB"),
        Result("School: connections to PostgreSQL at the end", connections, "connections"),
        *(Result(f"School: CPU time of {kind}", seconds, "s") for kind, seconds in spent.items()),
        Result("School: the workers' CPU time for each turn", 1e3 * spent["the workers"] / turns, "ms"),
    ]
