"""The documented loop, with an agent that words its own replies, and a learner who does more than answer."""

import json

import pytest

from backend import AsyncSessionMemory, Course, Tutor, decide_next_lesson, generate_course, record_answer
from backend.reports import why
from tests.support.author import authoring
from tests.support.helpers import unique
from tests.support.model_server import Fault, reads_as
from tests.support.servers import sql

STEP = "What is the 20 cut into, before you take any?"


def shares(topic_id, first):
    problems = [
        {
            "id": f"{topic_id}{n}",
            "prompt": f"What is 3/4 of {4 * n}?",
            "answer": 3 * n,
            "mistakes": {4: "Gives the bottom"},
        }
        for n in range(first, first + 6)
    ]
    problems[0]["hints"] = [STEP]
    return {"id": topic_id, "explanation": "Share it.", "simpler": "Share it slowly.", "problems": problems}


class Agent:
    def __init__(self, store, learner, course, llm):
        self.learner, self.where, self.llm = learner, {"course": course, "store": store}, llm
        self.chat = AsyncSessionMemory(store, f"course_{learner}")

    async def decide(self, topic=None):
        self.lesson = await decide_next_lesson(self.learner, topic, llm=self.llm, **self.where)
        return self.lesson

    async def turn(self, text, reply="{content}", topic=None):
        await self.chat.store_message("user", text)
        lesson = await self.decide(topic)
        words = reply.format(content=lesson.content, prompt=lesson.problem and lesson.problem.prompt)
        await self.chat.store_message("assistant", words, lesson.problem and {"problem_id": lesson.problem.id})
        return lesson

    async def answer(self):
        return await self.turn(str(int(self.lesson.problem.prompt.split()[-1].rstrip("?")) * 3 // 4))

    async def marks(self):
        topics = (await why(self.learner, **self.where))["topics"]
        return [(each["outcome"], each["helped"]) for topic in topics for each in topic["answers"]]


@pytest.fixture
def course():
    return Course.from_dict({"id": unique("course"), "topics": [shares("a", 5), shares("b", 15)]})


@pytest.fixture
def agent(postgres_store, learner, course):
    return Agent(postgres_store, learner, course, False)


@pytest.mark.parametrize("reply", [STEP, "{prompt} " + STEP, STEP + " {prompt}"])
async def test_a_right_answer_to_a_smaller_question_is_not_a_wrong_one_to_the_problem(agent, reply):
    await agent.turn("hi")
    await agent.turn("hint", reply)
    await agent.turn("4", "Good. Go on.")
    await agent.turn("15")
    assert await agent.marks() == [("right", True)]


async def test_nor_is_it_for_the_tutor(postgres_store, learner, course, model):
    tutor = Tutor(course, store=postgres_store, llm=model.client("openai"))
    await tutor.resume(learner)
    await tutor.submit(learner, "hint")
    model.script = reads_as("right", is_final=False, asked_in=1)
    turn = await tutor.submit(learner, "4")
    assert (turn.correct, turn.problem.id) == (None, "a5")
    assert STEP in [message["text"] for message in model.seen[-1].data["messages"]]


@pytest.mark.parametrize(
    ("said", "reply", "is_helped"),
    [
        ("why do we divide?", "Divide 20 by the bottom, and then multiply by the top. {prompt}", True),
        ("ok", "I am so glad that you are ready, so here it comes once more! {prompt}", False),
        ("ok", "Work out 3/4 of 20.", False),
    ],
)
async def test_what_comes_with_a_repeated_problem_is_help_only_if_it_was_needed(agent, said, reply, is_helped):
    await agent.turn("hi")
    await agent.turn(said, reply)
    await agent.turn("15")
    assert await agent.marks() == [("right", is_helped)]


@pytest.mark.parametrize("reply", ["Work out 3/4 of 20.", "{prompt} What do you think?"])
async def test_a_wrong_answer_to_a_reworded_problem_counts(agent, reply):
    await agent.turn("hi", reply)
    await agent.turn("ok", reply)
    await agent.turn("7")
    assert await agent.marks() == [("wrong", False)]


@pytest.mark.parametrize("text", ["I don't know", "skip", "I give up"])
async def test_a_lost_learner_is_never_given_two_explanations_running(agent, text):
    await agent.turn("hi")
    lessons = [await agent.turn(text) for _ in range(9)]
    shown = "".join("p" if lesson.problem else "e" for lesson in lessons)
    assert "e" in shown
    assert "ee" not in shown


async def test_keys_still_mark_while_the_model_is_down(agent, model):
    agent.llm, model.script = model.client("openai"), Fault(401)
    await agent.turn("hi")
    await agent.turn("hint please", "Divide 20 by the bottom, and then multiply by the top.")
    lesson = await agent.answer()
    assert (await agent.marks(), lesson.problem.id) == ([("right", True)], "a6")


async def test_a_wish_for_another_problem_that_only_a_model_hears_is_a_skip(agent, model):
    await agent.turn("hi")
    agent.llm, model.script = model.client("openai"), reads_as("none", kind="skip")
    assert (await agent.turn("fractions of twenty bore me stiff")).problem.id == "a6"


async def test_the_topic_that_was_named_last_is_the_one_that_they_are_on(agent):
    for topic in ("a", "b", "a"):
        await agent.turn("ok", topic=topic)
    assert (await agent.decide()).topic == "a"


async def test_each_topic_is_explained_before_its_first_problem(agent):
    assert "Share it." in (await agent.turn("hi")).content
    await agent.answer()
    await agent.chat.store_message("user", "18")
    advanced = await agent.decide()
    assert (advanced.action, advanced.topic) == ("ADVANCE", "b")
    assert (await agent.decide()).content == advanced.content


async def test_a_review_that_is_due_comes_before_the_next_topic(agent, database_url):
    await agent.turn("hi")
    while (await agent.answer()).topic == "a":
        pass
    due = "update studymate_progress set next_review = now() - interval '1h' where user_id = %s and topic = 'a'"
    sql(database_url, due, [agent.learner])
    await agent.answer()
    review = await agent.answer()
    assert (review.topic, review.content.startswith("Review"), review.complete) == ("a", True, False)
    after = await agent.answer()
    assert (after.reviews, after.complete) == ([], True)


@pytest.mark.parametrize("is_recorded_first", [True, False])
async def test_an_answer_recorded_for_its_message_is_the_same_in_either_order(agent, is_recorded_first):
    await agent.turn("hi")
    await agent.turn("I don't know")
    message = await agent.chat.store_message("user", "15")
    if not is_recorded_first:
        await agent.decide()
    await record_answer(agent.learner, "a", "a5", True, message_id=message.id, **agent.where)
    await agent.chat.store_message("assistant", (await agent.decide()).content)
    await agent.answer()
    assert await agent.marks() == [("right", False), ("right", False)]


async def test_a_problem_that_was_left_for_a_quiz_does_not_hold_the_learner_back(agent):
    await agent.turn("hi")
    await agent.turn("I don't know")
    for number in range(3):
        await record_answer(agent.learner, "a", f"quiz-{number}", True, **agent.where)
    assert (await agent.decide("a")).action == "ADVANCE"


async def generated(store, learner, model, script):
    model.script, llm = script, model.client("openai")
    course = await generate_course("Doubling", user_id=learner, store=store, llm=llm)
    return Agent(store, learner, course.id, llm)


async def test_each_plea_to_explain_gets_a_new_explanation_and_the_same_problem(postgres_store, learner, model):
    agent = await generated(postgres_store, learner, model, authoring())
    lessons = [await agent.turn(text) for text in ("hi", "explain it differently", "explain it differently")]
    assert len({lesson.content for lesson in lessons}) == 3
    assert {lesson.problem.prompt for lesson in lessons} == {"Double 11"}


async def test_a_model_that_writes_nothing_sound_is_not_asked_for_ever(postgres_store, learner, model):
    def never_agrees(request):
        return json.dumps({"solutions": []}) if "solutions" in request.fields else authoring()(request)

    agent = await generated(postgres_store, learner, model, never_agrees)
    for _ in range(10):
        await agent.turn("ok")
    assert sum("problems" in request.fields for request in model.seen) == 8


async def test_a_hint_that_retells_the_reference_is_dropped(postgres_store, learner, model):
    open_problem = {
        "prompt": "Why is a double always even?",
        "reference": "It splits into two equal whole halves.",
        "hint": "Note that it splits into halves, each whole and equal.",
    }
    agent = await generated(postgres_store, learner, model, authoring(extra_problems=[open_problem]))
    tutor = Tutor(agent.where["course"], store=postgres_store, llm=agent.llm)
    assert (await tutor.resume(learner)).problem.prompt == open_problem["prompt"]
    assert "halves" not in (await tutor.submit(learner, "hint")).reply
