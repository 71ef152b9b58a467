"""A problem gives one piece of evidence, however many turns it takes, in an agent's conversation and in the tutor's."""

import json
import re

import pytest

from backend import AsyncSessionMemory, Course, SessionMemory, Tutor, decide_next_lesson, tool_selector
from backend.reports import why
from backend.teaching.reading import MAX_ANSWER_CHARS
from tests.support.helpers import refused, unique
from tests.support.model_server import reading, readings, reads_as
from tests.support.servers import sql

EQUATIONS = [
    {"id": f"e{n}", "prompt": f"Solve 7x + {n} = {n - 21}", "answer": -3, "hints": ["Undo."]} for n in range(1, 7)
]
COLOURS = [{"id": "c", "prompt": "Name the primary colours.", "answer": "red, blue, yellow"}, *EQUATIONS]
PLANTS = [
    {"id": f"p{n}", "prompt": f"What goes into photosynthesis, and what comes out? ({n})", "reference": "In, and out."}
    for n in range(1, 5)
]


def course_of(problems):
    topic = {"id": "t", "explanation": "Read this.", "simpler": "Read this slowly.", "problems": problems}
    after = {"id": "after", "requires": ["t"], "problems": [{"id": "a1", "prompt": "What is 1 + 1?", "answer": 2}]}
    return Course.from_dict({"id": unique("course"), "topics": [topic, after]})


class Lessons:
    """One learner, taught by the tutor or by an agent that runs the documented loop."""

    def __init__(self, by_tutor, store, learner, course, llm):
        self.learner, self.where, self.llm = learner, {"course": course, "store": store}, llm
        self.tutor = Tutor(course, store=store, llm=llm) if by_tutor else None
        self.chat = AsyncSessionMemory(store, f"course_{learner}")
        self.lesson = None

    async def begin(self):
        await (self.tutor.resume(self.learner) if self.tutor else self.say("hello"))
        return self

    async def say(self, *texts):
        for text in texts:
            if self.tutor:
                turn = await self.tutor.submit(self.learner, text)
                self.lesson, self.reply, self.problem = turn.lesson or self.lesson, turn.reply, turn.problem
                continue
            await self.chat.store_message("user", text)
            self.lesson = await decide_next_lesson(self.learner, llm=self.llm, content=False, **self.where)
            self.reply, self.problem = self.lesson.content, self.lesson.problem
            await self.chat.store_message("assistant", self.reply, self.problem and {"problem_id": self.problem.id})

    async def answers(self, *fields):
        topics = (await why(self.learner, **self.where))["topics"] if self.lesson else []
        return [tuple(answer[name] for name in fields) for topic in topics for answer in topic["answers"]]


@pytest.fixture(params=["the tutor", "an agent"])
def lessons(request, postgres_store, learner, model):
    async def begin(problems, *, with_model=False):
        llm = with_model and model.client("openai")
        model.script = reads_as("none", kind="chat")
        taught = await Lessons(request.param == "the tutor", postgres_store, learner, course_of(problems), llm).begin()
        model.seen.clear()
        return taught

    return begin


def in_turn(*turns):
    """A script that reads each message as the next of these: an outcome, and other fields."""

    def script(outcome, fields):
        def reply(request):
            asked_in = request.data.get("open_problem")
            return reads_as(outcome, **fields | ({"asked_in": asked_in} if asked_in else {}))(request)

        return reply

    return [script(outcome, fields) for outcome, fields in turns]


@pytest.mark.parametrize("steps", [["7x=-21"], ["7x = -21", "x = -21/7"], ["take 1 from both sides so 7x=-21"]])
async def test_correct_working_is_a_step_with_no_model(lessons, steps):
    taught = await lessons(EQUATIONS)
    await taught.say(*steps)
    assert (await taught.answers("outcome"), taught.problem.id) == ([], "e1")
    await taught.say("x = -3")
    assert await taught.answers("outcome", "helped", "turns") == [("right", False, [*steps, "x = -3"])]


async def test_steps_alone_never_advance(lessons, model):
    taught = await lessons(PLANTS, with_model=True)
    model.script = in_turn(("right", {"is_final": False}))
    await taught.say(*(f"the leaf does thing number {n}" for n in range(6)))
    assert (await taught.answers("outcome"), taught.problem.id) == ([], "p1")


async def test_an_answer_in_two_halves_is_one_right_answer(lessons, model):
    taught = await lessons(PLANTS, with_model=True)
    model.script = in_turn(("partly", {}), ("right", {"help": "reminder", "reasoning": "Both halves are there."}))
    await taught.say("carbon dioxide and water go in")
    assert ("What else" in taught.reply, "Not quite" in taught.reply, taught.problem.id) == (True, False, "p1")
    await taught.say("sugar and oxygen come out")
    halves = ["carbon dioxide and water go in", "sugar and oxygen come out"]
    assert [each["text"] for each in model.seen[-1].data["messages"] if each["from"] == "learner"] == halves
    assert await taught.answers("outcome", "helped", "turns", "reasoning") == [
        ("right", False, halves, "Both halves are there.")
    ]
    assert await taught.answers("model") == [(model.seen[-1].body["model"],)]
    assert (taught.lesson.understanding, len(model.seen)) == (60, 2)


async def test_a_list_may_be_given_in_parts_with_no_model(lessons):
    taught = await lessons(COLOURS)
    await taught.say("red and blue", "yellow")
    assert await taught.answers("outcome", "helped") == [("right", False)]


async def test_partly_right_is_followed_up_twice_and_is_never_wrong(lessons, model):
    taught = await lessons(PLANTS, with_model=True)
    model.script = reads_as("partly")
    await taught.say("water goes in", "and light")
    assert taught.problem.id == "p1"
    await taught.say("and air")
    assert (await taught.answers("item", "outcome"), taught.problem.id) == ([("p1", "partly")], "p2")
    await taught.say("water goes in", "and light", "and air")
    assert (taught.lesson.action, taught.lesson.understanding, taught.lesson.evidence) == ("REINFORCE", 50, 2)


@pytest.mark.parametrize("texts", [["i give up"] * 2, ["I don't know", "idk", "no idea"], ["skip"] * 3])
async def test_giving_up_or_not_knowing_again_and_again_leads_to_simplify(lessons, texts):
    taught = await lessons(EQUATIONS)
    await taught.say(*texts[:-1])
    assert taught.lesson is None or taught.lesson.action == "REINFORCE"
    await taught.say(texts[-1])
    assert (taught.lesson.action, "Read this slowly." in taught.reply) == ("SIMPLIFY", True)
    assert "Not quite" not in taught.reply


async def test_one_dont_know_and_one_skip_cost_nothing(lessons):
    taught = await lessons(EQUATIONS)
    await taught.say("skip")
    assert taught.problem.id == "e2"
    await taught.say("idk", "-3")
    assert await taught.answers("item", "outcome", "helped") == [("e2", "right", True)]


async def test_a_long_answer_is_read_whole_and_a_longer_one_is_not_marked(lessons, model):
    taught = await lessons(PLANTS, with_model=True)
    model.script = reads_as("right")
    await taught.say("light " * (MAX_ANSWER_CHARS // 5))
    assert await taught.answers("outcome") == []
    assert re.search(r"20,?000 characters", taught.reply if taught.tutor else taught.lesson.reason)
    essay = "leaf " * 1900 + "the very middle" + " leaf" * 1900
    await taught.say(essay)
    assert (model.seen[-1].newest, await taught.answers("outcome")) == (essay, [("right",)])


async def test_retries_are_no_further_evidence(postgres_store, learner):
    taught = await Lessons(True, postgres_store, learner, course_of(EQUATIONS), False).begin()
    await taught.say("4", "-3")
    assert await taught.answers("outcome", "retry") == [("wrong", False), ("right", True)]
    assert (taught.lesson.evidence, taught.lesson.understanding) == (1, 25)


class Talk:
    """An agent that asks its own questions, with no course."""

    def __init__(self, store, learner, model):
        self.chat, self.model = SessionMemory(store, f"course_{learner}"), model
        self.options = {"store": store, "llm": model.client("openai"), "content": False}
        self.learner = learner

    async def turn(self, tutor_says, learner_says, outcome="right", asked_in=None, **fields):
        """`asked_in` is by default this turn's own question."""
        asked = self.chat.store_message("assistant", tutor_says)
        said = self.chat.store_message("user", learner_says)
        self.model.script = readings(reading(said.position, asked_in or asked.position, outcome, **fields))
        return await decide_next_lesson(self.learner, "fractions", **self.options)


@pytest.fixture
def talk(store, learner, model):
    return Talk(store, learner, model)


async def test_a_problem_taken_in_steps_counts_once(talk):
    await talk.turn("Ana eats 1/2 of a cake and Bo 1/4. How much is left?", "they eat 3/4", is_final=False)
    await talk.turn("And the whole cake?", "4/4", asked_in=1, is_final=False)
    lesson = await talk.turn("Go on.", "so 1/4 is left", asked_in=1)
    assert (lesson.action, lesson.evidence, lesson.next_action) == ("REINFORCE", 1, "evaluate_answer")
    lesson = await talk.turn("Why?", "because 4/4 - 3/4 = 1/4", asked_in=1)
    assert (lesson.action, lesson.evidence, lesson.marks) == ("REINFORCE", 1, [])
    assert (await talk.turn("What is half of a half?", "a quarter")).action == "ADVANCE"


async def test_a_problem_that_is_left_counts_as_it_stood(talk):
    await talk.turn("What is 1/2 + 1/3?", "sixths will do", is_final=False)
    await talk.turn("What is 1/2 + 1/5?", "sevenths will do", "wrong", is_final=False)
    lesson = await talk.turn("What is 1/2 + 1/2?", "1")
    [topic] = (await why(talk.learner, store=talk.options["store"]))["topics"]
    assert ([answer["outcome"] for answer in topic["answers"]], lesson.evidence) == (["partly", "wrong", "right"], 3)


@pytest.mark.parametrize(
    ("help_given", "is_later", "understanding"),
    [("reminder", True, 60), ("hint", False, 60), ("hint", True, 50), ("told", False, 50)],
)
async def test_a_reminder_or_a_tip_with_the_question_is_no_help(talk, help_given, is_later, understanding):
    if is_later:
        await talk.turn("What is 1/2 + 1/4?", "let me think about it", "none", kind="chat")
    lesson = await talk.turn("Use quarters. What is 1/2 + 1/4?", "3/4", asked_in=1, help=help_given)
    assert lesson.understanding == understanding


@pytest.mark.parametrize("is_final", [True, False])
async def test_a_wrong_attempt_that_nobody_asked_for_is_never_followed_by_advance(talk, is_final):
    await talk.turn("What is 1/2 + 1/2?", "1")
    assert (await talk.turn("What is 1/3 + 1/3?", "2/3")).action == "ADVANCE"
    lesson = await talk.turn("Well done.", "so 1/2 + 1/3 is 2/5", "wrong", 6, kind="attempt", is_final=is_final)
    assert (lesson.action, [mark.outcome for mark in lesson.marks]) == ("REINFORCE", ["wrong"])


async def test_missing_one_problem_again_and_again_is_one_piece_of_evidence_and_simplify(talk):
    await talk.turn("What is 1/2 + 1/3?", "2/5", "wrong")
    assert (await talk.turn("Why?", "I added across, so 2/5", "wrong", 1, kind="repeat")).action == "REINFORCE"
    lesson = await talk.turn("Try again.", "2/6", "wrong", 1)
    assert (lesson.action, lesson.evidence, lesson.understanding, lesson.is_instruction) == ("SIMPLIFY", 1, 25, True)
    assert (await talk.turn("What is 1/2 in sixths?", "3/6", asked_in=1, is_final=False)).action == "REINFORCE"


async def test_deleting_a_turn_takes_the_reasoning_and_holds_nothing_up(talk):
    await talk.turn("What is 1/2 + 1/3?", "I am Biscuit, and sixths will do", is_final=False)
    await talk.turn("Go on.", "5/6", asked_in=1, reasoning="Biscuit chose sixths.")
    await talk.turn("What is 1/2 + 1/5?", "tenths will do", is_final=False)
    for message in talk.chat.messages()[1::4]:
        talk.chat.delete_message(message.id)
    assert (await talk.turn("What is 1/2 + 1/2?", "1")).evidence == 2
    [topic] = (await why(talk.learner, store=talk.options["store"]))["topics"]
    assert ("Biscuit" in json.dumps(topic), topic["answers"][0]["turns"]) == (False, ["5/6"])


async def test_the_loop_walks_a_course_with_no_topic_and_no_model(store, learner):
    taught = await Lessons(False, store, learner, course_of(EQUATIONS), False).begin()
    await taught.say("4")
    [mark] = taught.lesson.marks
    assert (mark.problem_id, mark.outcome, mark.feedback) == ("e1", "wrong", "Not quite.")
    assert mark.message_id == (await taught.chat.messages())[2].id
    await taught.say("5")
    assert (taught.lesson.action, taught.reply, taught.problem) == ("SIMPLIFY", "Read this slowly.", None)
    await taught.say("ok")
    assert (taught.lesson.next_action, taught.problem.id, taught.lesson.is_instruction) == (
        "question_user",
        "e3",
        False,
    )
    await taught.say("hint please")
    assert (taught.lesson.next_action, taught.problem.id) == ("teach_concept", "e3")
    while taught.lesson.action != "ADVANCE":
        await taught.say("-3")
    assert (taught.lesson.topic, taught.problem.id) == ("after", "a1")
    await taught.say("2", "2")
    assert taught.lesson.complete


async def test_due_reviews_are_named(postgres_store, learner, database_url):
    taught = await Lessons(False, postgres_store, learner, course_of(EQUATIONS), False).begin()
    await taught.say("-3", "-3")
    assert taught.lesson.reviews == []
    sql(database_url, "update studymate_progress set next_review = now() - interval '1h' where user_id = %s", [learner])
    await taught.say("ok")
    assert taught.lesson.reviews == ["t"]


async def test_with_no_course_the_first_call_must_name_a_topic(talk):
    with refused(match="current_topic is needed"):
        await decide_next_lesson(talk.learner, **talk.options)
    await talk.turn("What is 1/2 + 1/2?", "1")
    assert (await decide_next_lesson(talk.learner, **talk.options)).evidence == 1


async def test_on_concern_is_told_once(postgres_store, learner):
    told, options = [], {"course": course_of(EQUATIONS), "store": postgres_store, "llm": False}
    SessionMemory(postgres_store, f"course_{learner}").store_message("user", "i want to kill myself")
    for _ in range(2):
        assert (await decide_next_lesson(learner, on_concern=told.append, **options)).concern == "self_harm"
    assert [(concern.learner, concern.kind) for concern in told] == [(learner, "self_harm")]


async def test_a_turn_takes_one_small_request_however_long_the_conversation(postgres_store, learner, model):
    talk, speech = (
        Talk(postgres_store, learner, model),
        "Think about how the parts compare, and then tell me more. " * 14,
    )
    for number in range(30):
        said = f"I would begin by finding a denominator that suits both of them, which is {number}"
        await talk.turn(f"{speech}What is step {number}?", said, asked_in=1, is_final=False)
    model.script = json.dumps({"reasoning": "", "action": "evaluate_answer"})
    tool_selector("12", talk.chat.messages(), llm=model.client("openai"))
    assert len(model.seen) == 31
    assert max(len(json.dumps(request.body)) for request in model.seen) / 4 < 2000


async def test_a_new_topic_does_not_read_the_last_ones_messages_again(talk, model):
    await talk.turn("How are you?", "rather well today", "none", kind="chat")
    await talk.turn("What is a noun?", "a naming word", on_topic=False)
    model.script = reads_as("right")
    assert (await decide_next_lesson(talk.learner, "grammar", **talk.options)).evidence == 1
    assert "rather well" not in model.seen[-1].text


@pytest.mark.parametrize(
    ("text", "calls"), [("-3", 0), ("hint", 0), ("topics", 0), ("4", 1), ("why do we do that?", 1), ("it is 4", 1)]
)
async def test_the_tutor_makes_no_call_just_to_classify(postgres_store, learner, model, text, calls):
    taught = await Lessons(True, postgres_store, learner, course_of(EQUATIONS), model.client("openai")).begin()
    wrong = reads_as("wrong", feedback="Look again.")
    model.script = lambda request: wrong(request) if "readings" in request.fields else json.dumps({"text": "So."})
    await taught.say(text)
    assert len(model.seen) == calls
