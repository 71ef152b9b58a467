"""How long the teacher's console takes to open, in Chromium, for a class of 300 by 40 topics."""

import os
import random
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from backend import Course, connect, save_course
from backend.analytics.importing import import_answers, plan_import
from backend.reports import set_roster, set_teacher
from tests.support.browsers import chromium
from tests.support.servers import free_port, serving, sql
from tests.support.web import JWT_SECRET, token_for

from .measure import Result, timed

_LEARNERS, _TOPICS, _QUESTIONS, _ANSWERS_EACH = 300, 40, 8, 200
_PAGES = {"Today": "", "Progress": "/progress", "Questions": "/questions", "a learner": "/learners/learner-0"}
# Taking 60,000 turns would take minutes, so imported answers are given the messages that turns would have left.
_ADD_CONVERSATIONS = """
    set studymate.numbered = 'on';
    insert into chat_sessions (id, user_id, course_id, last_position)
    select 'lesson-' || user_id, user_id, course_id, 400 from studymate_enrolments;
    update studymate_enrolments set session_id = 'lesson-' || user_id;
    insert into chat_history (id, session_id, role, content, position, created_at)
    select md5(user_id || role || number)::uuid, 'lesson-' || user_id, role, content, position, at
    from studymate_answers, lateral (values
      ('assistant', 'Here is another. What is ' || item || '?', 2 * number - 1),
      ('user', 'I think it is ' || case when correct then 1 else 2 + floor(random() * 2000) end, 2 * number)
    ) as said (role, content, position);
    update studymate_answers set message_id = md5(user_id || 'user' || number)::uuid, graded_by = 'key';
    analyze"""


def _course():
    def topic(number):
        ids = [f"q{number}-{n}" for n in range(_QUESTIONS)]
        problems = [{"id": each, "prompt": f"What is {each}?", "answer": "1"} for each in ids]
        return {"id": f"t{number}", "title": f"Topic {number}", "problems": problems}

    return Course.from_dict({"id": "bench", "title": "Bench", "topics": [topic(n) for n in range(_TOPICS)]})


def _results():
    dice, start = random.Random(0), time.time() - 9 * 86400
    yield "learner,topic,item,correct,timestamp"
    for learner in range(_LEARNERS):
        ability = dice.uniform(0.3, 0.95)
        for n in range(_ANSWERS_EACH):
            topic, when = n * _TOPICS // _ANSWERS_EACH, datetime.fromtimestamp(start + 600 * (n + learner), UTC)
            item, correct = f"q{topic}-{dice.randrange(_QUESTIONS)}", dice.random() < ability
            yield f"learner-{learner},t{topic},{item},{correct:d},{when:%Y-%m-%d %H:%M:%S}"


async def fill(store, url):
    await save_course(_course(), store=store)
    await set_roster("Year 7", {f"learner-{n}": f"Learner {n}" for n in range(_LEARNERS)}, course="bench", store=store)
    await set_teacher("teacher", class_name="Year 7", course="bench", store=store)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        log.write_text("\n".join(_results()))
        await import_answers(await plan_import(log, "bench", store), store)
    sql(url, _ADD_CONVERSATIONS)


async def _median_to_open(page, address):
    async def open_and_draw():
        assert (await page.goto(address)).ok
        await page.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")

    return statistics.median([await timed(open_and_draw) for _ in range(5)])


async def run(postgres):
    url, port, results = postgres.url(postgres.create_database()), free_port(), []
    with connect(url) as store:
        await fill(store, url)
    settings = {"DATABASE_URL": url, "SUPABASE_URL": "", "SUPABASE_KEY": "", "SUPABASE_JWT_SECRET": JWT_SECRET}
    settings["STUDYMATE_ALERTS"] = "none"
    command = [sys.executable, "-m", "backend.cli", "serve", "--port", str(port)]
    with serving(command, port, env=os.environ | settings):
        async with chromium() as launched:
            page = await launched.new_page(extra_http_headers={"Authorization": f"Bearer {token_for('teacher')}"})
            for name, path in _PAGES.items():
                seconds = await _median_to_open(page, f"http://127.0.0.1:{port}/teach/bench{path}")
                what = f"The console for 300 learners by 40 topics (60,000 answers): {name}"
                results.append(Result(what, seconds, "s", at_most=2))
    return results
