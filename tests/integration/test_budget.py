"""Who spent which tokens, and what happens when a learner has spent the day's."""

import asyncio
import json
import threading

import pytest

from backend import (
    AsyncLearnerMemory,
    Course,
    Model,
    SessionMemory,
    Tutor,
    atool_selector,
    connect,
    decide_next_lesson,
    generate_course,
)
from backend.integrations.http import create_app
from backend.languages.wording import Phrase
from backend.reports import concerns, erase_learner, export_learner, set_teacher
from tests.support.author import authoring
from tests.support.helpers import DATA, refused, studymate, unique
from tests.support.learners import Clock, Student
from tests.support.model_server import Fault, Raw, noting, summarising
from tests.support.relay import Relay
from tests.support.servers import sql, wait_until
from tests.support.tutor_model import tutoring
from tests.support.web import JWT_SECRET

QUESTION = "why do numbers go on for ever?"
CHOICE = '{"reasoning": "They ask.", "action": "teach_concept"}'
NOTICE = Phrase.OVER_BUDGET.value
# The scripted provider counts 11 tokens in and 7 out.
ONE_CALL = 18


def usage_of(url, learner):
    columns = "course_id, step, input_tokens, output_tokens, is_estimate"
    return sql(url, f"select {columns} from studymate_usage where user_id = %s order by at", [learner])


def anything(request):
    if "action" in request.fields:
        return CHOICE
    if "notes" in request.fields:
        return noting()
    if "sentences" in request.fields:
        return summarising()
    return (authoring() if "topics" in request.fields else tutoring())(request)


@pytest.fixture
def llm(model):
    model.script = anything
    return model.client("async-openai")


async def test_past_the_budget_the_tutor_says_so_once_and_teaches_until_tomorrow(
    backend, course, learner, model, llm, configure
):
    configure(STUDYMATE_LLM_BUDGET=2 * ONE_CALL)
    used, clock = [], Clock()
    tutor = Tutor(course, store=backend.store, llm=Model(llm, on_usage=used.append), clock=clock)
    student = Student(tutor, learner)
    await student.resume()
    for _ in range(2):
        assert "number line" in (await student.say(QUESTION)).reply
    assert [(each.learner, each.course, each.step) for each in used] == [(learner, course.id, "Reply")] * 2
    assert usage_of(backend.database_url, learner) == [(course.id, "Reply", 11, 7, False)] * 2

    told = await student.say(QUESTION, key="k")
    assert told.reply.startswith(NOTICE) and told == await student.say(QUESTION, key="k")
    [marked] = await student.answer("R")
    assert marked.correct and NOTICE not in marked.reply and len(model.seen) == 2

    other = Student(tutor, unique("learner"))
    await other.resume()
    assert "number line" in (await other.say(QUESTION)).reply
    clock.advance(days=1)
    assert "number line" in (await student.say(QUESTION)).reply


async def test_a_concern_is_caught_and_its_reply_says_nothing_of_limits(
    postgres_store, course, learner, llm, configure
):
    configure(STUDYMATE_LLM_BUDGET=0)
    turn = await Tutor(course, store=postgres_store, llm=llm).submit(learner, "someone is hurting me")
    assert turn.concern == "harm_by_others" and NOTICE not in turn.reply
    assert learner in [each["learner"] for each in await concerns(course=course, store=postgres_store)]


async def test_what_needs_a_model_is_neither_held_nor_passed_as_read(postgres_store, learner, llm, model, configure):
    problem = {"id": "p", "prompt": "Why are leaves green?", "reference": "chlorophyll"}
    course = Course.from_dict({"id": "leaves", "topics": [{"id": "leaves", "problems": [problem]}]})
    tutor = Tutor(course, store=postgres_store, llm=llm)
    await tutor.resume(learner)
    configure(STUDYMATE_LLM_BUDGET=0)
    model.seen.clear()
    for text in ("it is the chlorophyll", "next", "next"):
        turn = await tutor.submit(learner, text)
        assert turn.reply.endswith(Phrase.NOT_TODAY.value) and not turn.complete
    assert model.seen == []
    configure(STUDYMATE_LLM_BUDGET="unlimited")
    assert (await tutor.resume(learner)).problem.id == "p"


async def test_the_library_has_one_budget_for_all_its_calls(
    postgres_store, database_url, course, learner, model, llm, configure
):
    options = {"store": postgres_store, "llm": llm}
    chat, memory = SessionMemory(postgres_store, f"course_{learner}"), AsyncLearnerMemory(postgres_store, learner)
    chat.store_message("assistant", "What comes after 4?")
    chat.store_message("user", QUESTION)
    await decide_next_lesson(learner, course=course, content=False, **options)
    await atool_selector(QUESTION, user_id=learner, **options)
    await generate_course("Doubling", user_id=learner, **options)
    await memory.reflect(llm)
    paid = [row[:2] for row in usage_of(database_url, learner)]
    assert paid[:4] == [(course.id, "Reading"), (None, "NextAction"), (None, "Plan"), (None, "Reflection")]
    assert len(paid) == len(model.seen)

    configure(STUDYMATE_LLM_BUDGET=len(paid) * ONE_CALL)
    model.seen.clear()
    chat.store_message("assistant", "What comes after 18?")
    chat.store_message("user", "19")
    chat.store_message("user", QUESTION)
    lesson = await decide_next_lesson(learner, course=course, **options)
    assert [mark.outcome for mark in lesson.marks] == ["right"] and "budget" in lesson.reason
    assert "budget" in (await atool_selector(QUESTION, user_id=learner, **options))["reasoning"]
    with refused(match="budget"):
        await generate_course("Doubling", user_id=learner, **options)
    assert await memory.reflect(llm) == [] and model.seen == []


async def test_no_route_of_the_server_spends_past_it(serve, postgres_store, course, learner, model, llm, configure):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET, STUDYMATE_LEARNERS_GENERATE="true", STUDYMATE_LLM_BUDGET=0)
    await set_teacher(learner, store=postgres_store)
    SessionMemory(postgres_store, f"course_{learner}").store_message("user", QUESTION)
    client, lesson = serve(courses=[DATA / "course.yaml"], llm=llm).client(learner), f"/v1/courses/{course.id}"
    assert client.post(f"{lesson}/resume").status_code == 200
    assert NOTICE in client.post(f"{lesson}/turns", json={"text": QUESTION}).json()["reply"]
    assert client.post(f"{lesson}/decide", json={}).status_code == 200
    assert client.post("/v1/select-action", json={"text": QUESTION}).json()["source"] == "rules"
    assert client.post("/v1/notes/reflect").json() == []
    for path in ("/v1/me/courses", "/v1/drafts"):
        assert client.post(path, json={"goal": "Doubling"}).json()["error"]["details"] == {"model": "over_budget"}
    assert model.seen == []


async def test_requests_made_at_once_do_not_all_slip_under_it(postgres_store, learner, model, llm, configure):
    configure(STUDYMATE_LLM_BUDGET=ONE_CALL)
    await asyncio.gather(*(atool_selector(QUESTION, user_id=learner, store=postgres_store, llm=llm) for _ in range(8)))
    assert len(model.seen) == 1


def _counted_as(usage):
    return Raw({"choices": [{"message": {"content": CHOICE}, "finish_reason": "stop"}], "usage": usage})


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": -5}, {"prompt_tokens": "many"}])
async def test_a_count_that_is_missing_or_absurd_is_estimated(postgres_store, database_url, learner, model, llm, usage):
    model.script = _counted_as(usage)
    await atool_selector("word " * 400, user_id=learner, store=postgres_store, llm=llm)
    [(_, _, sent, received, is_estimate)] = usage_of(database_url, learner)
    assert 500 < sent < 2000 and 10 < received < 30 and is_estimate


async def test_both_tries_and_a_timeout_are_counted_but_an_outage_is_not(
    postgres_store, database_url, learner, model, llm, configure
):
    for model.script in (Fault(401), ["not JSON", CHOICE]):
        await atool_selector(QUESTION, user_id=learner, store=postgres_store, llm=llm)
    assert usage_of(database_url, learner) == [(None, "NextAction", 22, 14, False)]
    configure(STUDYMATE_LLM_TIMEOUT=0.1)
    model.script = Fault("hang")
    await atool_selector(QUESTION, user_id=learner, store=postgres_store, llm=llm)
    assert usage_of(database_url, learner)[1][3:] == (0, True)


async def test_nothing_is_spent_that_cannot_be_counted(database_url, learner, model, llm):
    with connect(database_url) as closed:
        pass
    chosen = await atool_selector(QUESTION, user_id=learner, store=closed, llm=llm)
    assert "could not be counted" in chosen["reasoning"] and model.seen == []


async def test_two_workers_with_one_keyed_request_pay_once(database_url, course, learner, model, llm):
    has_asked_twice, reservations = threading.Event(), []

    def watch(request):
        reservations.extend([request] * (b"studymate_reserve_tokens" in request))
        if len(reservations) > 1:
            has_asked_twice.set()

    model.script = lambda request: has_asked_twice.wait(30) and anything(request)
    with Relay(database_url) as relay, connect(relay.url) as one, connect(relay.url) as other:
        relay.on_request = watch
        workers = [Tutor(course, store=store, llm=llm) for store in (one, other)]
        await workers[0].resume(learner)
        first, second = await asyncio.gather(*(each.submit(learner, QUESTION, key="k") for each in workers))
    assert first == second and "number line" in first.reply and len(model.seen) == 1


async def test_a_repeat_takes_over_from_a_worker_that_was_stopped(postgres_store, course, learner, model, llm):
    tutor, model.script = Tutor(course, store=postgres_store, llm=llm), [Fault("hang"), anything]
    await tutor.resume(learner)
    stopped = asyncio.create_task(tutor.submit(learner, QUESTION, key="k"))
    await asyncio.to_thread(wait_until, lambda: model.seen)
    repeat = asyncio.create_task(tutor.submit(learner, QUESTION, key="k"))
    stopped.cancel()
    assert "number line" in (await repeat).reply


async def test_usage_is_exported_and_stays_erased(postgres_store, database_url, learner, model, llm):
    await atool_selector(QUESTION, user_id=learner, store=postgres_store, llm=llm)
    assert "NextAction" in json.dumps(await export_learner(learner, store=postgres_store))

    def faulty_plan(_):
        """It is asked for again, in a new step."""
        if len(model.seen) == 2:
            asyncio.run(erase_learner(learner, store=postgres_store))
        return json.dumps({"title": "Doubling", "topics": [{"title": "Same"}, {"title": "Same"}]})

    model.script = faulty_plan
    with refused(match="no valid plan"):
        await generate_course("Doubling", user_id=learner, store=postgres_store, llm=llm)
    assert len(model.seen) == 4 and usage_of(database_url, learner) == []


async def test_the_command_shows_who_spent_what(postgres_store, database_url, course, learner, llm):
    tutor = Tutor(course, store=postgres_store, llm=llm)
    await tutor.resume(learner)
    for _ in range(2):
        await tutor.submit(learner, QUESTION)
    await atool_selector(QUESTION, user_id=learner, store=postgres_store, llm=llm)
    aged = "update studymate_usage set at = '2020-01-02 23:59Z' where user_id = %s and step = 'NextAction'"
    sql(database_url, aged, [learner])

    def usage(*arguments):
        return studymate("usage", "--learner", learner, *arguments, env={"DATABASE_URL": database_url}, check=False)

    replies, choice = json.loads(usage("--days", "36500", "--json").stdout)
    counts = {"calls": 1, "input_tokens": 11, "output_tokens": 7, "is_estimate": False}
    assert choice == {"day": "2020-01-02", "course": None, "learner": learner, "step": "NextAction", **counts}
    assert (replies["course"], replies["calls"], replies["input_tokens"]) == (course.id, 2, 22)
    printed = usage("--by", "step").stdout
    assert "22 tokens in and 14 out" in printed and "NextAction" not in printed
    assert "--by takes" in usage("--by", "week").stderr


@pytest.mark.parametrize("budget", ["lots", "-1", "1.5"])
def test_a_wrong_budget_stops_the_server(postgres_store, llm, configure, budget):
    configure(STUDYMATE_LLM_BUDGET=budget)
    with refused(match="STUDYMATE_LLM_BUDGET must be a whole number"):
        create_app(postgres_store, llm=llm)
