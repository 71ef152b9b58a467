"""What a long past costs: 100,000 messages and 10,000 answers, against 100 and 10."""

import json
from functools import partial
from itertools import cycle
from urllib.parse import quote

from backend import AsyncSessionMemory, Tutor, connect, decide_next_lesson
from backend.analytics.importing import import_answers, plan_log
from backend.analytics.log import Log, Row
from backend.courses.course import Course
from backend.courses.topics import Problem, Topic
from tests.support.learners import Student
from tests.support.model_server import ModelServer, sums_teacher
from tests.support.servers import sql

from .measure import TEXT, Result, interleaved

COURSE = Course(
    "growth",
    "Growth",
    topics=tuple(
        Topic(f"t{t}", "Sums", problems=tuple(Problem(f"p{t}-{n}", f"{n} + 1?", (str(n + 1),)) for n in range(30)))
        for t in range(10)
    ),
)
_FILL = """
    set studymate.numbered = on;
    with grown as (update chat_sessions set last_position = last_position + {count} where id = '{session}' returning *)
    insert into chat_history (session_id, position, role, content)
    select id, last_position - n + 1, (array['user', 'assistant'])[n % 2 + 1], '{text}'
    from grown, generate_series(1, {count}) n
"""


async def _enrol(store, url, llm, name, messages, answers):
    # Wrong answers over all topics, each to another question: the most state that a past can leave.
    rows = [Row(name, f"t{n % 10}", f"old-{n}", False, 1e9 + n, n) for n in range(answers)]
    await import_answers(await plan_log(Log(file_name=name, rows=rows), COURSE, store), store)
    student = Student(Tutor(COURSE, store=store, llm=False), name)
    await AsyncSessionMemory(store, f"course_{name}").store_message("user", "hello")
    for session in (f"course_{name}", (await student.resume()).session_id):
        sql(url, _FILL.format(count=messages, session=session, text=TEXT))
    await decide_next_lesson(name, "t0", course=COURSE, store=store, llm=llm)
    return student


def _signed_in(url, name):
    claims = json.dumps({"sub": name}, separators=(",", ":"))
    return connect(f"{url}&options={quote(f'-c role=authenticated -c request.jwt.claims={claims}')}")


async def run(postgres):
    url = postgres.url(postgres.create_database())
    with connect(url) as store, ModelServer() as model:
        model.script, llm = sums_teacher, model.client("openai")
        # Many short pasts take turns, so that each stays short while it is measured.
        pasts = {
            "short": [await _enrol(store, url, llm, f"short-{n}", 100, 10) for n in range(60)],
            "long": [await _enrol(store, url, llm, "long", 100_000, 10_000)],
        }
        signed_in = {name: _signed_in(url, name) for name in ("short-0", "long")}
        sql(url, "vacuum analyze")
        sql(url, "checkpoint")

        def memory(student, *, own=False):
            return AsyncSessionMemory(signed_in[student.name] if own else store, f"course_{student.name}")

        decide = partial(decide_next_lesson, current_topic="t0", course=COURSE, store=store)
        operations = {
            "Read": lambda student: memory(student).retrieve_history(),
            "Read under row level security": lambda student: memory(student, own=True).retrieve_history(),
            "`decide_next_lesson`": lambda student: decide(student.name, llm=llm),
            "`Tutor.submit`": lambda student: student.answer("W"),
            "Append": lambda student: memory(student).store_message("user", TEXT),
            "Append under row level security": lambda student: memory(student, own=True).store_message("user", TEXT),
        }
        results = []
        for what, operation in operations.items():
            queues = {size: cycle(each if "submit" in what else each[:1]) for size, each in pasts.items()}
            works = {size: lambda queue=queue, do=operation: do(next(queue)) for size, queue in queues.items()}
            times = await interleaved(works, rounds=25, calls=10)
            label = f"{what}, long past against short ({1e3 * times['long']:.2f} ms)"
            results.append(Result(label, times["long"] / times["short"], "×", at_most=1.3))
        for each in signed_in.values():
            each.close()
    return results
