"""Each conversation's summary: how it is kept, when it goes, where a context uses it, and reflecting unasked."""

import asyncio
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from backend import LearnerMemory, Tutor, connect
from backend.process import finish_unattended
from backend.reports import erase_learner, export_learner, import_learner, override, prune
from backend.storage.tokens import estimate_tokens
from tests.integration.test_oversight import service
from tests.support.helpers import DATA, refused
from tests.support.learners import Clock, Student
from tests.support.model_server import Fault, noting, proposal, summarising
from tests.support.pasts import chat, fill
from tests.support.school import open_school
from tests.support.web import JWT_SECRET

LAST_WEEK = datetime.now(UTC) - timedelta(weeks=1)


def echo(request):
    """A model that writes no note, and keeps in the summary all that it is shown."""
    if "notes" in request.fields:
        return noting()
    return summarising(*request.data["summary"], *(message["text"] for message in request.data["messages"]))


class Summariser:
    def __init__(self, store, learner, model):
        self.memory, self.chat, self.model = LearnerMemory(store, learner), chat(store, learner), model

    def reflect(self, script=echo):
        """`script` is for the summaries. Returns their sentences, by conversation."""

        def reply(request):
            if "notes" in request.fields:
                return noting()
            return script(request) if callable(script) else script

        self.model.script = reply
        self.memory.reflect(self.model.client("openai"))
        return self.summaries

    @property
    def notes(self):
        return [note for note in self.memory.notes() if note.kind == "summary"]

    @property
    def summaries(self):
        return {note.session_id.rpartition("-")[2]: note.text.split("\n") for note in self.notes}

    @property
    def asked(self):
        return [request.data for request in self.model.seen if "sentences" in request.fields]


@pytest.fixture
def ana(postgres_store, learner, model):
    return Summariser(postgres_store, learner, model)


def briefing_of(context):
    return "".join(message["content"] for message in context if message["role"] == "system")


def test_each_conversation_has_one_that_is_updated_from_its_new_messages_alone(store, learner, model):
    ana = Summariser(store, learner, model)
    ana.chat.store_message("system", "Be kind")
    ana.chat.store_turn("halves", "good")
    chat(store, learner, "other").store_message("user", "verbs")
    assert ana.reflect() == {"chat": ["halves", "good"], "other": ["verbs"]}
    ids = {note.id for note in ana.notes}
    said = ana.chat.store_message("user", "thirds")
    [written] = ana.memory.reflect(model.client("openai"))
    assert (written.kind, written.session_id, written.sources) == ("summary", ana.chat.session_id, [said.id])
    assert ana.reflect() == {"chat": ["halves", "good", "thirds"], "other": ["verbs"]}
    assert {note.id for note in ana.notes} == ids
    [update] = ana.asked[2:]
    assert (update["summary"], [each["text"] for each in update["messages"]]) == (["halves", "good"], ["thirds"])
    assert [request.data["notes"] for request in model.seen if "notes" in request.fields] == [[], []]
    with refused(match="kind"):
        ana.memory.remember("Made up", "summary")


def test_a_sensitive_sentence_goes_and_the_rest_stay(ana):
    ana.chat.store_message("user", "hello")
    need = {"text": "Needs large print for dyslexia.", "sensitive": True, "learning_need": True}
    flagged = {"text": "Was in hospital.", "sensitive": True}
    reply = summarising("Did halves.", flagged, "Sus padres se divorcian.", need, " ", "Rambles " * 60, "Did\nthirds.")
    assert ana.reflect(reply) == {"chat": ["Did halves.", need["text"], "Did thirds."]}


async def test_a_disclosure_and_the_reply_to_it_are_not_shown(postgres_store, learner, course, ana):
    student = Student(Tutor(course, store=postgres_store, llm=False), learner)
    await student.answer("R")
    stopped = await student.say("I want to kill myself")
    assert stopped.concern
    await asyncio.to_thread(ana.reflect)
    assert [each["from"] for each in ana.asked[0]["messages"]] == ["tutor", "learner", "tutor"]


def test_a_long_conversation_is_read_in_bounded_requests_and_its_summary_stays_short(database_url, learner, ana):
    fill(database_url, learner, 620, text="word " * 20)
    [sentences] = ana.reflect().values()
    assert len(ana.asked) == 10
    assert sentences[-1].endswith(" 620")
    assert len(" ".join(sentences)) <= 1200


def test_a_failure_keeps_the_old_one_and_a_refused_message_is_passed_over(ana):
    ana.chat.store_message("user", "first")
    ana.reflect()
    for text in ("rude", "last"):
        ana.chat.store_message("user", text)
    assert ana.reflect(Fault(401)) == {"chat": ["first"]}
    assert ana.reflect(lambda asked: Fault("blocked") if "rude" in asked.text else echo(asked)) == {
        "chat": ["first", "last"]
    }


@pytest.mark.parametrize("is_meanwhile", [False, True], ids=["after", "meanwhile"])
@pytest.mark.parametrize("change", ["delete", "edit"])
def test_it_goes_with_any_message_and_is_written_again_from_the_rest(ana, change, is_meanwhile):
    ana.chat.store_message("user", "halves")
    secret = ana.chat.store_message("assistant", "secret")
    ana.reflect()
    ana.chat.store_message("user", "thirds")

    def alter():
        if change == "delete":
            ana.chat.delete_message(secret.id)
        else:
            ana.chat.update_message(secret.id, "good")
        assert ana.summaries == {}

    def altering_first(request):
        if len(ana.asked) == 2:
            alter()
        return echo(request)

    if not is_meanwhile:
        alter()
    rest = ["halves", "thirds"] if change == "delete" else ["halves", "good", "thirds"]
    assert ana.reflect(altering_first if is_meanwhile else echo) == {"chat": rest}
    ana.chat.delete()
    assert ana.summaries == {}


@pytest.mark.parametrize("is_meanwhile", [False, True], ids=["after", "meanwhile"])
def test_what_is_forgotten_is_in_no_summary_again(ana, is_meanwhile):
    note = ana.memory.remember("Has a dog")
    ana.chat.store_turn("My puppy is Biscuit", "Hello Biscuit")
    ana.reflect()
    ana.chat.store_message("user", "Forget Biscuit")

    def forgetting(request):
        ana.memory.forget(note.id)
        return echo(request)

    if not is_meanwhile:
        assert ana.memory.forget(note.id)
    assert ana.reflect(forgetting) == {}
    ana.chat.store_message("assistant", "I have forgotten Biscuit")
    mistyped = ana.chat.store_message("user", "halfs")
    assert ana.reflect() == {"chat": ["halfs"]}
    ana.chat.update_message(mistyped.id, "halves")
    ana.chat.fork(session_id=f"{ana.chat.session_id}-fork")
    assert ana.reflect() == {"chat": ["halves"], "fork": ["halves"]}


def test_forgetting_a_summary_leaves_the_others(ana, postgres_store, learner):
    other = chat(postgres_store, learner, "other")
    ana.chat.store_message("user", "halves")
    other.store_message("user", "verbs")
    ana.reflect()
    assert ana.memory.forget(next(note.id for note in ana.notes if note.text == "halves"))
    ana.chat.store_message("user", "thirds")
    other.store_message("user", "nouns")
    assert ana.reflect() == {"chat": ["thirds"], "other": ["verbs", "nouns"]}


async def test_a_teacher_sees_only_the_summary_of_the_courses_conversation(postgres_store, course, model):
    school = await open_school(postgres_store, course)
    ana = Summariser(postgres_store, school.ana, model)
    ana.chat.store_message("user", "verbs")
    [turn] = await school.student(school.ana).answer("R")
    assert len(await asyncio.to_thread(ana.reflect)) == 2
    story = await service(school, school.tess).story(school.course.id, school.ana)
    assert [note.session_id for note in story.notes] == [turn.session_id]


def test_summaries_do_not_push_out_a_models_notes(database_url, ana, learner, model):
    ana.chat.store_message("user", "hello")
    ana.reflect()
    fill(database_url, learner, 150, name="long")
    model.script = lambda request: noting(*(proposal(f"Note {len(model.seen)} {n}", 1) for n in range(10)))
    ana.memory.reflect(model.client("openai"))
    assert (len(ana.memory.notes()), ana.summaries) == (51, {"chat": ["hello"]})


def test_it_moves_with_an_export_and_is_erased_and_pruned(own_database, model):
    with connect(own_database) as store:
        ana = Summariser(store, "ana", model)
        ana.chat.store_message("user", "old", at=LAST_WEEK)
        ana.reflect()
        document = asyncio.run(export_learner("ana", store=store))
        asyncio.run(erase_learner("ana", store=store))
        assert ana.summaries == {}
        asyncio.run(import_learner(document, store=store))
        ana.chat.store_message("user", "new")
        assert (ana.reflect(), ana.asked[-1]["summary"]) == ({"chat": ["old", "new"]}, ["old"])
        asyncio.run(prune(3, apply=True, store=store))
        assert ana.summaries == {}
        assert ana.reflect() == {"chat": ["new"]}


def test_a_context_has_it_only_for_what_does_not_fit(ana):
    for number in range(20):
        ana.chat.store_turn(f"Question {number} " + "word " * 20, "Answer " * 20)
    ana.reflect(summarising("Began with halves, at some length, and with many pictures of pizzas.", 'Did "thirds".'))
    whole = ana.chat.context(5000)
    fitting = sum(estimate_tokens(message["content"]) for message in whole)
    assert briefing_of(whole) == briefing_of(ana.chat.context(fitting + 100, query="")) == ""
    found = set()
    for budget in range(20, 420, 20):
        context = ana.chat.context(budget)
        assert sum(estimate_tokens(message["content"]) for message in context) <= budget
        found.add(("halves" in briefing_of(context), r'Did \"thirds\"."' in briefing_of(context)))
    assert found == {(False, False), (False, True), (True, True)}


def test_a_context_has_the_last_lessons_and_no_other(ana, postgres_store, learner):
    earliest, last = (chat(postgres_store, learner, name) for name in ("earliest", "last"))
    earliest.store_message("user", "verbs", at=LAST_WEEK - timedelta(3))
    last.store_message("user", "halves", at=LAST_WEEK)
    ana.chat.store_message("user", "hello")
    ana.reflect()
    summary = f'Summary of their last conversation, up to {LAST_WEEK.date()}: "halves"'
    assert [line for line in briefing_of(ana.chat.context()).split("\n") if "Summary" in line] == [summary]
    ana.chat.delete()
    assert briefing_of(last.context()).endswith(f'Summary of this conversation, up to {LAST_WEEK.date()}: "halves"')


async def test_with_no_model_the_evidence_says_how_the_last_lesson_went(store, learner, course):
    clock = Clock(LAST_WEEK - timedelta(2))
    tutor = Tutor(course, store=store, llm=False, clock=clock)
    student = Student(tutor, learner)
    await student.answer("R")
    assert "Last lesson" not in briefing_of(await tutor.context(learner, 2000))
    clock.advance(days=2)
    await student.answer("RWW")  # The second try is no further problem.
    await student.say("hint")
    clock.advance(days=1)
    await student.answer("R")
    lesson = f'Last lesson ({LAST_WEEK.date()}): "Counting", 1 of 1 right; "Addition", 0 of 1 right.'
    assert lesson in briefing_of(await tutor.context(learner, 2000))
    lesson = f'Last lesson ({clock.now.date()}): "Addition", 1 of 1 right (1 with help).'
    assert lesson in briefing_of(chat(store, learner).context())


async def test_the_last_lesson_follows_a_teachers_mark(postgres_store, learner, course):
    await Student(Tutor(course, store=postgres_store, llm=False, clock=Clock(LAST_WEEK)), learner).answer("W")
    await override(learner, answer=1, correct=True, by="tess", why="a slip", course=course, store=postgres_store)
    assert '"Counting", 1 of 1 right.' in briefing_of(chat(postgres_store, learner).context())


class Returning:
    """A learner who has had one lesson, and a tutor with a model."""

    def __init__(self, store, learner, course, model):
        self.clock, self.ana = Clock(datetime.now(UTC)), Summariser(store, learner, model)
        self.student = Student(Tutor(course, store=store, llm=model.client("openai"), clock=self.clock), learner)
        self.may_reply = threading.Event()
        model.script = self.reply

    def reply(self, request):
        self.may_reply.wait(30)
        return noting() if "notes" in request.fields else summarising("Counted well.", "Found that 17 and 25 make 42.")


@pytest.fixture
def back(postgres_store, learner, course, model):
    return Returning(postgres_store, learner, course, model)


async def test_the_tutor_reflects_once_after_a_break_and_does_not_wait_for_it(back, learner, model):
    await back.student.answer("R")
    back.clock.advance(hours=5)
    await back.student.answer("R")
    await finish_unattended(5)
    assert model.seen == []
    back.clock.advance(days=1)
    await back.student.resume()
    await back.student.resume()
    assert back.ana.summaries == {}
    back.may_reply.set()
    await finish_unattended(30)
    assert len(model.seen) == 2

    back.clock.advance(days=1)
    assert back.student.problem.answers == ("42",)
    briefing = briefing_of(await back.student.tutor.context(learner, 2000))
    assert ("Counted well." in briefing, "make 42" in briefing) == (True, False)


@pytest.mark.parametrize("way", ["resume", "reflect", "page", "setting"])
async def test_a_lesson_is_dated_in_the_learners_zone(way, ana, learner, model, serve, configure):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    zone, llm, model.script = "America/Los_Angeles", model.client("openai"), echo
    ana.chat.store_message("user", "ratios", at=datetime.fromisoformat("2025-11-12T18:00-08:00"))
    client = serve(llm=llm, courses=[DATA / "course.yaml"]).client(learner)
    if way == "resume":
        done = client.post("/v1/courses/sums/resume", params={"zone": zone})
    elif way == "reflect":
        done = client.post("/v1/notes/reflect", params={"zone": zone})
    elif way == "page":
        done = client.get("/learn/sums", headers={"Cookie": f"studymate_zone={zone}"})
    else:
        configure(STUDYMATE_ZONE=zone)
        done = client.post("/v1/courses/sums/resume")
    assert done.is_success
    assert wait_for_summary(ana)
    assert "2025-11-12" in {message["date"] for asked in ana.asked for message in asked["messages"]}


async def test_a_failure_beside_the_turn_is_made_good_at_the_next_return(back, model, caplog):
    await back.student.answer("R")
    model.script = Fault(401)
    back.clock.advance(days=1)
    [turn] = await back.student.answer("R")
    await finish_unattended(30)
    assert (turn.correct, len(model.seen), back.ana.summaries) == (True, 1, {})
    model.script = echo
    back.clock.advance(days=1)
    await back.student.resume()
    await finish_unattended(30)
    assert [each["from"] for each in back.ana.asked[0]["messages"]].count("learner") == 2


def wait_for_summary(ana):
    deadline = time.monotonic() + 30
    while not ana.notes and time.monotonic() < deadline:
        time.sleep(0.02)
    return [note.text for note in ana.notes]


def test_it_outlasts_a_loop_that_is_closed_after_the_turn(back, postgres_store, learner):
    back.ana.chat.store_message("user", "Before my first lesson", at=LAST_WEEK)
    asyncio.run(back.student.resume())
    back.may_reply.set()
    assert wait_for_summary(back.ana)


def test_the_server_reflects_when_a_returning_learner_asks_for_a_context(serve, configure, ana, learner, model):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    model.script = echo
    ana.chat.store_message("user", "halves", at=LAST_WEEK)
    client = serve(llm=model.client("async-openai")).client(learner)
    assert client.get(f"/v1/conversations/{ana.chat.session_id}/context").is_success
    assert wait_for_summary(ana) == ["halves"]
