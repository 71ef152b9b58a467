"""`decide_next_lesson` and `record_answer`."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from backend import SessionMemory, decide_next_lesson, record_answer
from backend.agents.course_generation.branching import generate_practice_problem, get_next_topic, simplify_explanation
from tests.support.helpers import DATA, refused
from tests.support.model_server import Fault, reading, readings, sums_teacher
from tests.support.servers import sql


class Chat:
    """A learner's course conversation, read by a scripted model."""

    def __init__(self, store, learner, model, kind="openai"):
        model.script = sums_teacher
        self.memory = SessionMemory(store, f"course_{learner}")
        self.decide = partial(decide_next_lesson, learner, store=store, llm=model.client(kind))

    def exchange(self, question, reply):
        self.memory.store_message("assistant", question)
        self.memory.store_message("user", reply)

    def answer(self, pattern, start=1):
        for n, outcome in enumerate(pattern, start):
            self.exchange(f"What is {n} + 1?", str(n + (1 if outcome == "R" else 2)))


@pytest.fixture
def chat(postgres_store, learner, model):
    return Chat(postgres_store, learner, model)


def scripted(*each):
    return lambda request: readings(*each) if "messages" in request.data else sums_teacher(request)


@pytest.mark.parametrize("kind", ["openai", "gemini", "generativeai"])
async def test_all_three_branches_from_stored_messages_alone(store, learner, model, kind):
    chat = Chat(store, learner, model, kind)
    chat.answer("W")
    lesson = await chat.decide("Addition")
    assert (lesson.action, lesson.topic, lesson.understanding) == ("REINFORCE", "Addition", 25)
    assert lesson.content == "What is 6 + 7? (aimed at ['miscounts by one'])"
    chat.answer("W", 2)
    lesson = await chat.decide(" addition ")
    assert (lesson.action, lesson.misconceptions) == ("SIMPLIFY", ["miscounts by one"])
    assert "apples" in lesson.content
    chat.answer("RRRR", 3)
    lesson = await chat.decide("ADDITION")
    assert (lesson.action, lesson.topic, lesson.evidence, lesson.complete) == ("ADVANCE", "Subtraction", 6, False)
    assert (lesson.misconceptions, lesson.pending) == ([], 0)
    assert "takes away" in lesson.content


async def test_hi_and_ok_finish_nothing_even_if_the_model_says_so(chat, model):
    for n, reply in enumerate(["hi", "ok", "I understand, move on"]):
        chat.exchange(f"What is {n} + 1?", reply)
    model.script = scripted(reading(2, 1), reading(4, 3), reading(6, 5))
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.evidence, lesson.understanding, lesson.complete) == ("REINFORCE", 0, 50, False)


async def test_maths_answers_do_not_advance_chemistry(chat):
    chat.answer("RRR")
    assert (await chat.decide("chemistry")).evidence == 0
    assert (await chat.decide("addition")).action == "ADVANCE"


async def test_a_message_is_evidence_once(chat, model, course):
    chat.answer("RR")
    model.script = scripted(reading(2, 1), reading(4, 3))
    lessons = await asyncio.gather(chat.decide("one"), chat.decide("two"), chat.decide("counting", course=course))
    assert sorted(lesson.evidence for lesson in lessons) == [0, 0, 2]


async def test_small_talk_and_clear_do_not_undo_mastery(chat):
    chat.answer("RR")
    mastered = await chat.decide("addition")
    for _ in range(30):
        chat.memory.store_turn("nice weather", "It is!")
    await chat.decide("addition")
    assert await chat.decide("addition") == mastered
    chat.memory.clear()
    assert await chat.decide("addition") == mastered


async def test_a_refresh_is_not_a_second_right_answer(chat, model, database_url, learner):
    chat.answer("R")
    first = await chat.decide("addition")
    calls = len(model.seen)
    assert await chat.decide("addition") == first
    assert len(model.seen) == calls
    chat.exchange("Correct!", "2")
    assert await chat.decide("addition") == first
    assert sql(database_url, "select evidence from studymate_decisions where user_id = %s", [learner]) == [(1,)]


async def test_one_question_asked_again_is_still_one_question(chat):
    for question in ("What is 1 + 1?", "what is 1 + 1 ?", "What is  1 + 1"):
        chat.exchange(question, "2")
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.evidence, lesson.understanding) == ("REINFORCE", 3, 60)


@pytest.mark.parametrize("kind", ["openai", "gemini"])
@pytest.mark.parametrize("fault", ["hang", 429, 503, "refusal", "blocked", "empty", "cut_short"])
@pytest.mark.timeout(40)
async def test_an_outage_neither_hangs_nor_advances_nor_loses(postgres_store, learner, model, configure, kind, fault):
    chat = Chat(postgres_store, learner, model, kind)
    chat.answer("RR")
    assert (await chat.decide("addition")).action == "ADVANCE"
    chat.answer("R", 3)
    model.script = Fault(fault)
    configure(STUDYMATE_LLM_TIMEOUT=0.6)
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.pending, lesson.evidence) == ("REINFORCE", 1, 2)
    assert "yet to read 1 message" in lesson.reason
    model.script = sums_teacher
    configure(STUDYMATE_LLM_TIMEOUT=20)
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.pending, lesson.evidence) == ("ADVANCE", 0, 3)


async def test_a_message_that_is_always_blocked_does_not_block_the_learner(chat, model):
    chat.exchange("How are you?", "something unspeakable")
    chat.answer("RR")
    model.script = lambda request: Fault("blocked") if "unspeakable" in request.text else sums_teacher(request)
    lessons = [await chat.decide("addition") for _ in range(4)]
    assert [(lesson.pending, lesson.evidence) for lesson in lessons] == [(3, 0), (3, 0), (3, 0), (0, 2)]


async def test_a_batch_that_is_always_too_much_for_the_model_is_split(chat, model):
    chat.answer("R" * 15)
    model.script = lambda request: (
        Fault("cut_short") if request.text.count('"read": true') > 8 else sums_teacher(request)
    )
    assert [(await chat.decide("addition")).evidence for _ in range(4)] == [0, 0, 0, 15]


async def test_answers_that_the_model_passes_over_are_asked_about_again(chat, model):
    chat.answer("RRWWW")
    model.script = [scripted(reading(2, 1), reading(4, 3)), sums_teacher]
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.evidence) == ("SIMPLIFY", 5)


async def test_answers_that_the_model_never_grades_stay_pending(chat, model):
    chat.answer("RRWWW")
    model.script = scripted(reading(2, 1), reading(4, 3))
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.evidence, lesson.pending) == ("REINFORCE", 2, 3)
    model.script = sums_teacher
    assert (await chat.decide("addition")).action == "SIMPLIFY"


async def test_a_message_that_is_always_passed_over_does_not_block_the_learner(chat, model):
    chat.exchange("How are you?", "my rabbit is called Biscuit")
    chat.answer("RR")
    model.script = scripted(reading(4, 3), reading(6, 5))
    assert [(await chat.decide("addition")).action for _ in range(4)] == ["REINFORCE"] * 3 + ["ADVANCE"]


async def test_a_wrong_answer_counts_though_the_model_cannot_place_its_question(chat, model):
    chat.answer("RRW")
    model.script = scripted(reading(2, 1), reading(4, 3), reading(6, 0, "wrong"))
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.evidence) == ("REINFORCE", 3)


async def test_filler_is_an_answer_where_a_word_was_asked_for(chat, model):
    chat.exchange("How do you say 'I' in Spanish?", "yo")
    chat.exchange("Translate 'entiendo'.", "I understand")
    chat.exchange("Shall we go on?", "ok")
    model.script = scripted(reading(2, 1), reading(4, 3), reading(6, 5))
    assert (await chat.decide("spanish")).evidence == 2


async def test_content_that_stood_in_during_an_outage_is_replaced_once(chat, model):
    chat.answer("RR")
    model.script = [sums_teacher, Fault(401), sums_teacher]
    assert [(await chat.decide("addition")).topic for _ in range(3)] == [None, "Subtraction", "Subtraction"]
    assert ["readings" in each.fields or "title" in each.fields for each in model.seen] == [True, True, True, False]


async def test_readings_about_what_was_not_shown_are_dropped(chat, model):
    chat.answer("RRRR")
    unseen, on_the_tutor, asked_later, asked_by_learner = reading(99, 1), reading(3, 1), reading(2, 5), reading(4, 2)
    model.script = scripted(unseen, on_the_tutor, asked_later, asked_by_learner, reading(6, 5), reading(6, 5, "wrong"))
    lesson = await chat.decide("addition")
    assert (lesson.evidence, lesson.pending) == (0, 2)


async def test_a_long_past_costs_nothing_and_a_backlog_is_read_in_order(chat, model):
    def graded():
        request = next(request for request in reversed(model.seen) if request.fields == {"readings"})
        return [message["number"] for message in request.data["messages"] if message.get("read")], request

    chat.answer("W" * 50)
    assert (await chat.decide("addition")).evidence == 20
    numbers, request = graded()
    assert (numbers, len(request.data["messages"])) == (list(range(62, 101, 2)), 45)
    chat.answer("R" * 30, 51)
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.pending, graded()[0]) == ("REINFORCE", 10, list(range(102, 141, 2)))
    lesson = await chat.decide("addition")
    assert (lesson.action, lesson.pending, lesson.evidence) == ("ADVANCE", 0, 50)


async def test_messages_missed_in_a_first_outage_are_still_read(chat, model):
    chat.answer("RR")
    model.script = Fault(401)
    await chat.decide("addition")
    for _ in range(25):
        chat.memory.store_turn("hello?", "One moment.")
    model.script = sums_teacher
    assert (await chat.decide("addition")).evidence == 2


async def test_course_problems_are_recognised_and_kept_to_their_topic(chat, model, course, database_url, learner):
    chat.exchange("Let's go. What is 3 + 4?", "7")
    chat.exchange("What comes after 4?", "5")
    model.script = scripted(reading(2, 1), reading(4, 3))
    await chat.decide("Addition", course=course)
    pointed_at = (
        "select a.item, content from studymate_answers a join chat_history h on h.id = message_id where user_id = %s"
    )
    assert sql(database_url, pointed_at, [learner]) == [("add-2", "7")]


async def test_another_learners_conversation_is_not_read(chat, postgres_store, model):
    chat.answer("RR")
    options = {"store": postgres_store, "llm": model.client("openai"), "session_id": chat.memory.session_id}
    lesson = await decide_next_lesson("someone else", "addition", **options)
    assert (lesson.evidence, "owns no conversation with that session_id" in lesson.reason) == (0, True)


async def test_gemini_is_the_first_choice_for_branching(chat, model, configure, database_url, learner):
    configure(**model.settings("openai", "gemini"), DATABASE_URL=database_url)
    chat.answer("RR")
    assert (await decide_next_lesson(learner, "addition")).action == "ADVANCE"
    assert {request.vendor for request in model.seen} == {"gemini"}


async def test_a_course_is_walked_with_its_own_material(store, learner, course):
    decide = partial(decide_next_lesson, learner, course=course, store=store, llm=False)
    answer = partial(record_answer, learner, course=course, store=store)
    assert (await decide("counting")).content == "What comes after 4?"
    for item in ("count-1", "count-2"):
        await answer("counting", item, False)
    assert (await decide("Counting")).content == "Count on your fingers."
    for item in ("count-1", "count-2", "count-3", "count-4"):
        await answer("counting", item, True)
    lesson = await decide("counting")
    assert (lesson.action, lesson.topic) == ("ADVANCE", "addition")
    assert lesson.content == "Addition\n\nAdding puts two amounts together.\n\nWhat is 17 + 25?"
    assert "No model is set" in lesson.reason
    for topic, item in [("addition", "add-1"), ("addition", "add-2"), ("shapes", "shape-1"), ("shapes", "shape-2")]:
        await answer(topic, item, True)
    assert "guessed" in (await decide("shapes")).reason
    await answer("shapes", "shape-3", True)
    lesson = await decide("shapes")
    assert (lesson.action, lesson.topic, lesson.complete) == ("ADVANCE", None, True)
    assert (await decide_next_lesson(learner, "shapes", store=store, llm=False)).evidence == 0


async def test_with_no_course_and_no_model_the_caller_is_told_what_to_do(postgres_store, learner):
    for item in "ab":
        await record_answer(learner, "Algebra", item, True, store=postgres_store)
    lesson = await decide_next_lesson(learner, "algebra", store=postgres_store)
    assert (lesson.action, lesson.topic, lesson.complete) == ("ADVANCE", None, False)
    assert "Choose the next topic" in lesson.content


async def test_a_key_counts_an_answer_once(store, learner):
    await asyncio.gather(*(record_answer(learner, "t", "q", True, store=store, key="k") for _ in range(5)))
    with refused("CONSTRAINT_VIOLATION", "key"):
        await record_answer(learner, "t", "q", False, store=store, key="k")
    assert (await decide_next_lesson(learner, "t", store=store)).evidence == 1


async def test_answers_at_the_same_moment_are_all_kept(postgres_store, learner):
    await asyncio.gather(*(record_answer(learner, "t", f"q{n}", True, store=postgres_store) for n in range(40)))
    assert (await decide_next_lesson(learner, "t", store=postgres_store)).evidence == 40


async def test_a_late_grade_gives_what_a_prompt_one_would_have(store, learner):
    start = datetime(2026, 1, 1, tzinfo=UTC)
    for minute, correct in [(1, True), (2, True), (0, False)]:
        await record_answer(learner, "t", f"q{minute}", correct, store=store, at=start + timedelta(minutes=minute))
    assert round((await decide_next_lesson(learner, "t", store=store)).understanding, 1) == 69.0


async def test_an_answer_dated_ahead_moves_no_other_topics_times(postgres_store, learner):
    answer = partial(record_answer, learner, store=postgres_store)
    await answer("other", "z", True, at=datetime.now(UTC) + timedelta(hours=1))
    for item in "ab":
        await answer("t", item, True)
    for item in "cde":
        await answer("t", item, False, at=datetime.now(UTC))
    assert (await decide_next_lesson(learner, "t", store=postgres_store)).action == "SIMPLIFY"
    with refused(match="years 1900 and 9000"):
        await answer("t", "q", True, at=datetime(9999, 12, 31, tzinfo=UTC))


async def test_bad_arguments_are_named(postgres_store, course):
    with refused("NOT_FOUND", "no topic 'algebra'"):
        await decide_next_lesson("ana", "algebra", course=course, store=postgres_store)
    with refused("NOT_FOUND", "not the id of a course"):
        await decide_next_lesson("ana", "algebra", course="smus", store=postgres_store)
    with refused(match="correct"):
        await record_answer("ana", "t", "q", "false", store=postgres_store)
    with refused(match="time zone"):
        await record_answer("ana", "t", "q", True, store=postgres_store, at=datetime.now(UTC).replace(tzinfo=None))


async def test_content_comes_from_the_course_then_a_model_then_an_instruction(model, configure):
    model.script = sums_teacher
    llm = model.client("gemini")
    assert "takes away" in await get_next_topic("addition", llm=llm)
    assert "slips" in await generate_practice_problem("addition", ["slips"], llm=llm)
    assert "apples" in await simplify_explanation("addition", llm=llm)
    assert "Explain addition again" in await simplify_explanation("addition")
    assert "aimed at: slips" in await generate_practice_problem("addition", ["slips"])
    configure(STUDYMATE_COURSE=DATA / "course.yaml")
    assert (await get_next_topic("counting", llm=llm)).startswith("Addition")
    assert await generate_practice_problem("addition", ["forgets to carry"], llm=llm) == "What is 17 + 25?"
    assert await simplify_explanation("counting", llm=llm) == "Count on your fingers."
    assert len(model.seen) == 4


async def test_instructions_handed_back_are_not_shown_as_content(model):
    model.script = lambda request: json.dumps({"text": request.body["messages"][0]["content"]})
    assert (await simplify_explanation("addition", llm=model.client("openai"))).startswith("Explain addition again")
