"""`Tutor` and `decide_next_lesson` grade alike, and can share a learner."""

from functools import partial

import pytest

from backend import Tutor, decide_next_lesson, record_answer
from backend.storage.learner_record import Commit, LearnerRecord
from tests.integration.test_tutor_with_model import OPEN_COURSE, botanist
from tests.support.agent_chat import AgentChat, approves_of_everything
from tests.support.helpers import refused
from tests.support.learners import Student
from tests.support.model_server import Fault
from tests.support.servers import sql


@pytest.fixture(params=["no model", "a lenient model", "a model that is down"])
def chat(request, postgres_store, learner, course, model):
    model.script = approves_of_everything if request.param == "a lenient model" else Fault(401)
    return AgentChat(postgres_store, learner, course, request.param != "no model" and model.client("openai"))


@pytest.fixture
def keys_only(store, learner, course):
    return AgentChat(store, learner, course, False)


async def test_the_key_decides_model_or_not(chat):
    chat.ask("add-1", "32")
    chat.ask("add-4", "I think it's 74")
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.misconceptions, lesson.pending) == ("SIMPLIFY", ["forgets to carry"], 0)
    assert await chat.marks("correct", "graded_by") == [(False, "key"), (False, "key")]


async def test_right_answers_advance_by_the_key_alone(chat, model):
    chat.ask("count-1", "5")
    chat.memory.store_message("assistant", "Good. What comes after 18?")
    chat.hear("19")
    assert (await chat.decide("counting")).action == "ADVANCE"
    assert model.seen == []


async def test_the_key_overrules_a_model_that_found_the_question(postgres_store, learner, course, model):
    model.script = approves_of_everything
    chat = AgentChat(postgres_store, learner, course, model.client("openai"))
    chat.ask("add-2")
    chat.memory.store_message("assistant", "Take your time.")
    chat.hear("8")
    await chat.decide("addition")
    assert await chat.marks("item", "correct", "graded_by") == [("add-2", False, "key")]


async def test_retries_and_answers_after_a_hint_count_as_helped(keys_only):
    keys_only.ask("add-1", "41")
    keys_only.ask("add-1", "42")
    keys_only.ask("add-2", "hint please")
    keys_only.memory.store_message("assistant", "Count on from four.")
    keys_only.hear("7")
    keys_only.ask("add-3", "51")
    await keys_only.decide("addition")
    assert await keys_only.marks("correct", "helped") == [(False, False), (True, True), (True, True), (True, False)]


async def test_an_answer_that_the_question_gave_away_is_helped_but_encouragement_is_no_help(keys_only):
    keys_only.memory.store_message("assistant", "The answer is 7. Now you say it. What is 3 + 4?")
    keys_only.hear("7")
    for problem, answer in (("add-3", "51"), ("add-5", "24")):
        keys_only.ask(problem)
        keys_only.memory.store_message("assistant", "Take your time.")
        keys_only.hear(answer)
    await keys_only.decide("addition")
    assert await keys_only.marks("correct", "helped") == [(True, True), (True, False), (False, False)]


async def test_an_answer_to_one_step_is_not_marked_by_the_whole_problems_key(chat):
    chat.ask("add-1", "hint")
    chat.memory.store_message("assistant", "What are the units, 7 and 5, together?", {"problem_id": "add-1"})
    chat.hear("12")
    assert (await chat.decide("addition")).understanding >= 50


async def test_keys_leave_alone_what_may_answer_something_else(keys_only):
    keys_only.ask("add-2", "7", "7", "9")
    keys_only.ask("add-3")
    keys_only.memory.store_message("assistant", "First, how old are you?")
    keys_only.hear("11")
    keys_only.ask("count-1", "5")
    lesson = await keys_only.decide("addition")
    assert await keys_only.marks("item", "correct") == [("add-2", True)]
    assert lesson.pending == 4
    assert await keys_only.decide("addition") == lesson


async def test_a_model_later_reads_what_the_keys_could_not(keys_only, model):
    keys_only.memory.store_message("assistant", "What is a thousand plus a thousand?")
    keys_only.hear("two thousand")
    keys_only.ask("add-2", "7")
    assert (await keys_only.decide("addition")).evidence == 1
    model.script = approves_of_everything
    lesson = await keys_only.decide("addition", llm=model.client("openai"))
    assert (lesson.evidence, lesson.pending) == (2, 0)


async def test_a_thousand_graded_messages_on_another_topic_hold_nothing_up(chat, database_url):
    await chat.decide("counting")
    chat.ask("count-1", "6")
    await chat.decide("counting")
    for _ in range(25):
        for _ in range(20):
            chat.ask("add-2", "8")
            chat.memory.store_turn("ok, how interesting", "Keep going.")
        await chat.decide("addition")
    for problem, answer in {"count-1": "5", "count-2": "19", "count-3": "30", "count-4": "62"}.items():
        chat.ask(problem, answer)
    lesson = await chat.decide("counting")
    assert (lesson.action, lesson.evidence) == ("ADVANCE", 5)


@pytest.mark.parametrize("decided_topic", ["leaves", "another course's"])
async def test_a_held_message_that_deciding_graded_does_not_lock_the_learner_out(
    store, learner, model, write, decided_topic
):
    plants, llm = write("plants.yaml", OPEN_COURSE), model.client("openai")
    student = Student(Tutor(plants, store=store, llm=llm), learner)
    await student.resume()
    model.script = Fault(401)
    held = await student.say("chlorophyll", key="held")
    assert held.correct is None
    model.script = approves_of_everything
    course = plants if decided_topic == "leaves" else None
    decide = partial(decide_next_lesson, course=course, store=store, llm=llm, session_id=held.session_id)
    assert (await decide(learner, decided_topic)).evidence == 1

    model.script, model.seen = botanist, []
    turn = await student.say("chlorophyll", key="held")
    assert model.seen == []
    assert (turn.correct, turn.problem.id) == ((True, "l2") if course else (None, "l1"))
    assert (await student.say("chlorophyll catches sunlight")).correct
    assert (await student.progress("leaves")).evidence == (2 if course else 1)


async def test_a_refusal_that_stays_is_an_error_and_not_contention(postgres_store, learner, monkeypatch):
    attempts = []

    async def refuse(record):
        attempts.append(record)
        return Commit.REFUSED

    monkeypatch.setattr(LearnerRecord, "commit", refuse)
    with refused("CONSTRAINT_VIOLATION"):
        await record_answer(learner, "sums", "a", True, store=postgres_store)
    assert len(attempts) == 5


async def test_deciding_for_an_unknown_learner_stores_nothing(backend, learner, course):
    lesson = await decide_next_lesson(learner, "counting", course=course, store=backend.store, llm=False)
    assert (lesson.action, lesson.evidence, lesson.content) == ("REINFORCE", 0, "What comes after 4?")
    assert sql(backend.database_url, "select 1 from studymate_enrolments where user_id = %s", [learner]) == []
