"""An adult is told of each concern, by a real mail server and a webhook."""

import asyncio
import json
import logging
import sys

import pytest
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

from backend import SessionMemory, Tutor, connect, decide_next_lesson, save_course
from backend.integrations.http import create_app
from backend.reports import concerns, resolve_concern
from backend.safety import alerting
from tests.support.helpers import DATA, python, refused, studymate
from tests.support.mcp_servers import call, over_stdio
from tests.support.recipients import SECRET, MailServer, Webhook
from tests.support.school import IN_DANGER, open_school
from tests.support.servers import free_port, serving, sql, wait_until
from tests.support.web import JWT_SECRET

COURSE_FILE = str(DATA / "course.yaml")


@pytest.fixture
def webhook():
    with Webhook() as server:
        yield server


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server


@pytest.fixture
def own_store(own_database):
    """Closing it ends the retries."""
    with connect(own_database) as store:
        yield store


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(alerting, "_FIRST_PAUSE", 0.1)


async def disclose(store, course, learner="ana", **options):
    turn = await Tutor(course, store=store, llm=False, **options).submit(learner, IN_DANGER)
    assert turn.concern == "self_harm"
    return (await concerns(store=store))[-1]


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


def told(url):
    return [
        set(names)
        for (names,) in sql(
            url, "select array(select key from jsonb_each_text(alerts) where value = 'told') from studymate_concerns"
        )
    ]


async def test_each_recipient_is_told_once_and_no_service_gets_the_words(
    own_store, own_database, course, configure, mail, webhook
):
    configure(STUDYMATE_ALERTS=f"{mail.url}, {webhook.url}", STUDYMATE_CONSOLE_URL="https://school.example/tutor/")
    calls = []
    concern = await disclose(own_store, course, "ana-lopez", on_concern=calls.append)
    await until(lambda: len(told(own_database)[0]) == 3)
    await Tutor(course, store=own_store, llm=False, on_concern=calls.append).submit("ana-lopez", "next")
    for [alert] in (mail.received, webhook.received):
        assert f"https://school.example/tutor/concerns/{concern['id']}" in alert
        assert (course.id in alert, "self_harm" in alert) == (True, True)
        assert (IN_DANGER in alert, "ana-lopez" in alert) == (False, False)
    assert "lead@school.example" in mail.received[0]
    assert [each.text for each in calls] == [IN_DANGER]


async def test_it_is_retried_with_no_further_turn_and_only_where_it_failed(
    own_store, own_database, course, configure, mail, webhook, quick_retries, caplog
):
    caplog.set_level(logging.DEBUG)
    configure(STUDYMATE_ALERTS=f"{mail.url} {webhook.url}")
    webhook.is_down = True
    await disclose(own_store, course)
    await until(lambda: webhook.refused >= 2)
    webhook.is_down = False
    await until(lambda: len(told(own_database)[0]) == 2)
    assert (len(mail.received), len(webhook.received)) == (1, 1)
    assert "JSON (URL 2) failed" in caplog.text
    assert SECRET not in caplog.text


def test_an_async_callback_is_retried_after_its_callers_loop_has_closed(own_store, course, quick_retries):
    calls, is_ready = [], False

    async def on_concern(concern):
        calls.append(is_ready)
        assert is_ready

    asyncio.run(disclose(own_store, course, on_concern=on_concern))
    is_ready = True
    wait_until(lambda: True in calls)
    assert calls[0] is False


async def test_an_async_callback_runs_on_the_apps_loop_with_its_session_as_the_store(own_database, course):
    engine, loops = create_async_engine(own_database.replace("postgresql://", "postgresql+psycopg://")), []

    async def on_concern(concern):
        loops.append(asyncio.get_running_loop())

    async with AsyncSession(engine) as session:
        await disclose(session, course, on_concern=on_concern)
    await engine.dispose()
    assert (loops, told(own_database)) == ([asyncio.get_running_loop()], [{"on_concern"}])


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
async def test_it_is_retried_after_the_callers_session_has_closed(
    own_database, course, configure, webhook, quick_retries, driver
):
    configure(STUDYMATE_ALERTS=webhook.url)
    engine = create_async_engine(own_database.replace("postgresql://", f"postgresql+{driver}://").partition("?")[0])
    webhook.is_down = True
    async with AsyncSession(engine) as session:
        await disclose(session, course)
    await until(lambda: webhook.refused >= 2)
    webhook.is_down = False
    await until(lambda: told(own_database)[0])
    await until(lambda: engine.pool.checkedout() == 0)
    assert (len(webhook.received), session.in_transaction()) == (1, False)
    await engine.dispose()


async def test_a_slow_service_neither_holds_up_the_child_nor_hears_twice(
    own_store, own_database, course, configure, webhook
):
    configure(STUDYMATE_ALERTS=webhook.url)
    webhook.seconds = 3.5
    await disclose(own_store, course)
    assert told(own_database) == [set()]
    await Tutor(course, store=own_store, llm=False).submit("ana", "i am only 11")
    await until(lambda: told(own_database) != [set()])
    assert len(webhook.received) == 1


def test_a_script_that_ends_at_once_still_delivers(own_database, webhook):
    webhook.seconds = 3
    script = f"import asyncio, backend; asyncio.run(backend.Tutor({COURSE_FILE!r}).submit('ana', {IN_DANGER!r}))"
    done = python("-c", script, env={"DATABASE_URL": own_database, "STUDYMATE_ALERTS": webhook.url})
    assert (told(own_database), done.stderr) == ([{"JSON (URL 1)"}], "")


async def test_deciding_alerts(store, course, learner, configure, webhook):
    school = await open_school(store, course)
    configure(STUDYMATE_ALERTS=webhook.url)
    SessionMemory(store, f"course_{learner}").store_message("user", IN_DANGER)
    await decide_next_lesson(learner, course=school.course, store=store, llm=False)
    await until(lambda: webhook.received)
    assert school.course.id in webhook.received[0]


async def test_the_command_sends_what_waits_and_doctor_shows_it(own_store, own_database, course, webhook):
    await disclose(own_store, course)
    await resolve_concern((await disclose(own_store, course, "bo"))["id"], by="t", why="Seen to", store=own_store)

    def run(*arguments, alerts=webhook.url):
        done = studymate(*arguments, env={"DATABASE_URL": own_database, "STUDYMATE_ALERTS": alerts}, check=False)
        said = " ".join((done.stdout + done.stderr).split())
        assert (SECRET in said, IN_DANGER in said) == (False, False)
        return done.returncode, said

    assert "nobody has been alerted to 1 open concern" in run("doctor", alerts="none")[1]
    assert "Set STUDYMATE_ALERTS" in run("concerns", "--send", alerts="")[1]
    assert "URL 1 in STUDYMATE_ALERTS" in run("doctor", alerts=f"nonsense://{SECRET}")[1]
    webhook.is_down = True
    status, said = run("concerns", "--send")
    assert (status != 0, "1 alert could not be delivered" in said) == (True, True)
    status, said = run("doctor")
    assert (status != 0, "1 alert waiting to be delivered, to JSON (URL 1)" in said) == (True, True)
    webhook.is_down = False
    assert run("concerns", "--send") == (0, "Delivered 1 alert.")
    assert json.loads(run("concerns", "--send", "--json")[1]) == {"delivered": 0, "waiting": 0}
    assert (run("doctor")[0], len(webhook.received)) == (0, 1)


async def test_a_server_sends_what_another_process_left(own_store, own_database, course, webhook, configure):
    concern, port = await disclose(own_store, course), free_port()
    configure(DATABASE_URL=own_database, STUDYMATE_ALERTS=webhook.url, PYTHONPATH=DATA.parents[1])
    with serving([sys.executable, "-m", "backend.cli", "serve", "--port", str(port)], port):
        await until(lambda: webhook.received)
    assert f"http://127.0.0.1:{port}/concerns/{concern['id']}" in webhook.received[0]


async def test_mcp_alerts_by_each_tool_and_sends_what_was_left(own_store, own_database, course, webhook):
    await disclose(own_store, course, "left")
    settings = {"DATABASE_URL": own_database, "STUDYMATE_ALERTS": webhook.url}
    async with over_stdio("--course", COURSE_FILE, settings=settings) as client:
        await until(lambda: len(webhook.received) == 1)
        await call(client, "tutor_submit", user_id="ana", text=IN_DANGER)
        await call(
            client, "record_interaction", conversation_id="course_bo", user_message=IN_DANGER, assistant_response="Oh"
        )
        SessionMemory(own_store, "course_cy").store_message("user", IN_DANGER)
        await call(client, "decide_next_lesson", user_id="cy", current_topic="counting")
        await call(client, "remember", user_id="di", text=IN_DANGER)
        await until(lambda: len(webhook.received) == 5)
    stored = [(each["learner"], each["course"]) for each in await concerns(store=own_store)]
    assert stored == [(name, course.id) for name in ("left", "ana", "bo", "cy", "di")]


async def test_deciding_over_http_calls_on_concern(own_store, course, serve, configure):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET, STUDYMATE_ALERTS="")
    await save_course(course, store=own_store)
    calls = []
    ana = serve(own_store, on_concern=calls.append).client("ana")
    SessionMemory(own_store, "course_ana").store_message("user", IN_DANGER)
    assert ana.post(f"/v1/courses/{course.id}/decide", json={"topic": "counting"}).json()["concern"] == "self_harm"
    assert [each.learner for each in calls] == ["ana"]


def test_a_server_that_takes_tokens_must_choose_whom_to_alert(own_store, own_database, configure):
    configure(STUDYMATE_ALERTS="")
    create_app(own_store)
    configure(SUPABASE_JWT_SECRET=JWT_SECRET, DATABASE_URL=own_database)
    with refused(match="Set STUDYMATE_ALERTS"):
        create_app(own_store)
    for command in (["serve"], ["mcp", "--http"]):
        done = studymate(*command, "--port", free_port(), check=False)
        assert (done.returncode != 0, "STUDYMATE_ALERTS" in done.stderr) == (True, True)
    create_app(own_store, on_concern=print)
    configure(STUDYMATE_ALERTS="none")
    create_app(own_store)


@pytest.mark.parametrize("bad", [f"nonsense://{SECRET}", SECRET, f"json://127.0.0.1/a nonsense://{SECRET}"])
def test_a_bad_url_is_refused_at_once_and_not_quoted(postgres_store, course, configure, caplog, bad):
    caplog.set_level(logging.DEBUG)
    configure(STUDYMATE_ALERTS=bad)
    with refused(match="in STUDYMATE_ALERTS is not one") as caught:
        Tutor(course, store=postgres_store, llm=False)
    assert SECRET not in str(caught.value) + caplog.text


def test_apprise_is_loaded_only_for_a_url(database_url):
    script = f"import sys, backend; backend.Tutor({COURSE_FILE!r}); print('apprise' in sys.modules)"
    assert python("-c", script, env={"DATABASE_URL": database_url}).stdout.strip() == "False"
