"""How long the teacher's console takes to open, in Chromium, for a class of 300 by 40 topics."""

import json
import random
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from tests.support.browsers import chromium
from tests.support.servers import free_port, serving, sql
from tests.support.web import JWT_SECRET, token_for

from .measure import interleaved
from .releases import compared, module, releases

_LEARNERS, _TOPICS, _QUESTIONS, _ANSWERS_EACH = 300, 40, 8, 200
_TEACHER = "00000000-0000-4000-8000-000000000001"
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

    return {"id": "bench", "title": "Bench", "topics": [topic(n) for n in range(_TOPICS)]}


def _results():
    dice, start = random.Random(0), time.time() - 9 * 86400
    yield "learner,topic,item,correct,timestamp"
    for learner in range(_LEARNERS):
        ability = dice.uniform(0.3, 0.95)
        for n in range(_ANSWERS_EACH):
            topic, when = n * _TOPICS // _ANSWERS_EACH, datetime.fromtimestamp(start + 600 * (n + learner), UTC)
            item, correct = f"q{topic}-{dice.randrange(_QUESTIONS)}", dice.random() < ability
            yield f"learner-{learner},t{topic},{item},{correct:d},{when:%Y-%m-%d %H:%M:%S}"


def _fill(release):
    with tempfile.TemporaryDirectory() as folder:
        course, roster, log = Path(folder, "course.json"), Path(folder, "roster.csv"), Path(folder, "log.csv")
        course.write_text(json.dumps(_course()))
        roster.write_text("id,name\n" + "".join(f"learner-{n},Learner {n}\n" for n in range(_LEARNERS)))
        log.write_text("\n".join(_results()))
        release.studymate("course", "save", course)
        release.studymate("class", "roster", "Year 7", roster, "--course", "bench")
        release.studymate("teacher", _TEACHER, "--class", "Year 7", "--course", "bench")
        release.studymate("import", "answers", log, "--course", "bench")
    sql(release.url, _ADD_CONVERSATIONS)


@contextmanager
def _console(release):
    """Yields the class's address."""
    _fill(release)
    port, environment = free_port(), release.environment | {"SUPABASE_JWT_SECRET": JWT_SECRET}
    with serving(module("backend.cli", "serve", "--port", port), port, env=environment):
        yield f"http://127.0.0.1:{port}/teach/bench"


async def _open_and_draw(page, address):
    assert (await page.goto(address)).ok
    await page.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")


async def run(postgres):
    results = []
    with releases(postgres) as both, ExitStack() as servers:
        consoles = {release.name: servers.enter_context(_console(release)) for release in both}
        async with chromium() as launched:
            page = await launched.new_page(extra_http_headers={"Authorization": f"Bearer {token_for(_TEACHER)}"})
            for title, path in _PAGES.items():
                opening = {name: partial(_open_and_draw, page, address + path) for name, address in consoles.items()}
                seconds = await interleaved(opening, rounds=3, calls=2, seconds=10)
                what = f"The console for 300 learners by 40 topics (60,000 answers): {title}"
                results.append(compared(what, seconds, "s", at_most=0.4))
    return results
