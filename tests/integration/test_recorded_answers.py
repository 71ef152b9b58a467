"""An answer that is in the chat, and that the app also records, counts once."""

import asyncio
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from backend import SessionMemory, record_answer
from tests.support.agent_chat import AgentChat, approves_of_everything
from tests.support.helpers import refused, unique

ORDERS = pytest.mark.parametrize("decides_first", [False, True])


@pytest.fixture(params=["no model", "a model"])
def chat(request, store, learner, course, model):
    model.script = approves_of_everything
    return AgentChat(store, learner, course, request.param == "a model" and model.client("openai"))


@pytest.fixture
def with_model(postgres_store, learner, course, model):
    model.script = approves_of_everything
    return AgentChat(postgres_store, learner, course, model.client("openai"))


async def record_and_decide(chat, decides_first, *answers, **options):
    if decides_first:
        await chat.decide("addition")
    for item, correct in answers:
        await chat.record("addition", item, correct, **options)
    return await chat.decide("addition")


@ORDERS
@pytest.mark.parametrize("names_the_message", [False, True])
async def test_it_counts_once(chat, decides_first, names_the_message):
    [message] = chat.ask("add-1", "32")
    item, named = ("their own id", message.id) if names_the_message else ("add-1", None)
    lesson = await record_and_decide(chat, decides_first, (item, False), message_id=named, key="once")
    assert (lesson.evidence, lesson.understanding, lesson.pending) == (1, 25, 0)
    await chat.record("addition", item, False, message_id=named, key="once")
    assert await chat.marks("item", "graded_by", "words") == [(item, "app", "32")]


@ORDERS
async def test_the_keys_misconception_is_kept_unless_the_app_names_one(chat, decides_first):
    chat.ask("add-1", "32")
    assert (await record_and_decide(chat, decides_first, ("add-1", False))).misconceptions == ["forgets to carry"]
    chat.ask("add-4", "74")
    lesson = await record_and_decide(chat, decides_first, ("add-4", False), misconception="counts on fingers")
    assert lesson.misconceptions == ["forgets to carry", "counts on fingers"]


@ORDERS
async def test_a_recorded_answer_to_another_question_hides_nothing(chat, decides_first):
    chat.ask("add-1", "32")
    lesson = await record_and_decide(chat, decides_first, ("quiz-1", True))
    assert (lesson.evidence, lesson.misconceptions) == (2, ["forgets to carry"])


@ORDERS
@pytest.mark.parametrize(
    ("said", "recorded", "counted"),
    [
        (["32", "41"], [False, False], [False, False]),
        (["32", "42"], [True], [False, True]),
        (["32", "42"], [False, True], [False, True]),
        (["32"], [False, False], [False, False]),
        (["32"], [True], [False, True]),
    ],
)
async def test_each_attempt_counts(with_model, decides_first, said, recorded, counted):
    for text in said:
        with_model.ask("add-1", text)
    await record_and_decide(with_model, decides_first, *[("add-1", correct) for correct in recorded])
    assert await with_model.marks("correct") == [(correct,) for correct in counted]


@ORDERS
@pytest.mark.parametrize("hours", [-2, 2])
async def test_an_answer_from_another_sitting_is_another_answer(with_model, decides_first, hours):
    now = datetime.now(UTC)
    asked = now - timedelta(hours=3)
    with_model.memory.store_message("assistant", "What is 17 + 25?", at=asked)
    with_model.memory.store_message("user", "32", at=asked + timedelta(seconds=5))
    lesson = await record_and_decide(with_model, decides_first, ("add-1", False), at=asked + timedelta(hours=hours))
    assert lesson.evidence == 2


@ORDERS
@pytest.mark.parametrize("names_the_message", [False, True])
async def test_the_apps_grade_stands_over_a_models(with_model, decides_first, names_the_message):
    with_model.memory.store_message("assistant", "Why do we carry?", {"problem_id": "why"})
    [message] = with_model.hear("because the number is heavy")
    named = message.id if names_the_message else None
    lesson = await record_and_decide(with_model, decides_first, ("why", False), message_id=named)
    assert (lesson.evidence, lesson.understanding) == (1, 25)


async def test_recording_and_deciding_at_once(with_model):
    for problem in ("add-1", "add-2", "add-3", "add-4"):
        with_model.ask(problem, "1")
        await asyncio.gather(with_model.record("addition", problem, False), with_model.decide("addition"))
    assert (await with_model.decide("addition")).evidence == 4


async def test_what_cannot_be_recorded(with_model, postgres_store, learner):
    [message] = with_model.ask("add-1", "32")
    [question] = with_model.memory.messages(before=message.position)
    strangers = SessionMemory(postgres_store, unique("chat"), user_id=unique("other")).store_message("user", "32")
    for unknown in (question.id, strangers.id, uuid4()):
        with refused("NOT_FOUND", "message_id"):
            await with_model.record("addition", "add-1", False, message_id=unknown)
    with refused(match="message_id must be a UUID"):
        await with_model.record("addition", "add-1", False, message_id="7")
    with refused(match="only for a wrong answer"):
        await with_model.record("addition", "add-1", True, misconception="forgets to carry")
    for _ in range(2):
        await with_model.record("addition", "add-1", False, message_id=message.id)
    with refused("CONSTRAINT_VIOLATION", "Another answer"):
        await with_model.record("addition", "add-1", True, message_id=message.id)
    with refused("CONSTRAINT_VIOLATION", "another course"):
        await record_answer(learner, "sums", "add-1", False, message_id=message.id, store=postgres_store)
    assert (await with_model.decide("addition")).evidence == 1
