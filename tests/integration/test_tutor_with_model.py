"""`Tutor` with a model: open answers, outages and thin courses."""

import json

import pytest

from backend import SessionMemory, Tutor
from backend.storage.events import load_events
from tests.support.helpers import studymate
from tests.support.learners import Student
from tests.support.model_server import Fault, reads_as

OPEN_COURSE = """
id: plants
topics:
  - id: leaves
    explanation: Leaves make food.
    simpler: Leaves are kitchens.
    problems:
      - {id: l1, prompt: "Why are leaves green?", reference: chlorophyll}
      - {id: l2, prompt: "What do leaves catch?", reference: sunlight}
      - {id: l3, prompt: "What do leaves give off?", reference: oxygen}
"""


def botanist(request):
    data = request.data
    if "readings" in request.fields:
        said, reference = request.newest, data["problems"][0].get("reference") if "problems" in data else None
        if not reference or "weather" in said:
            return reads_as("none", kind="chat" if reference else "plea")(request)
        misconception = "Thinks that plants eat the soil" if "soil" in said else "plants eating soil"
        return reads_as("right" if reference in said else "wrong", misconception=misconception, feedback="Noted.")(
            request
        )
    if "text" in request.fields:
        return json.dumps({"text": "Written simply." if "already_explained" in data else ""})
    if "solutions" in request.fields:
        solved = [{"number": each["number"], "answer": str(2 * int(each["text"][7:]))} for each in data["problems"]]
        return json.dumps({"solutions": solved})
    start = len(data.get("already_asked", ()))
    problems = [{"prompt": f"Double {n}", "answers": [str(2 * n)]} for n in (start + 1, start + 2)]
    return json.dumps({"explanation": f"Written {start}.", "problems": problems})


@pytest.fixture
def plants(write):
    return write("plants.yaml", OPEN_COURSE)


@pytest.fixture
async def student(store, plants, learner, model):
    model.script = botanist
    student = Student(Tutor(plants, store=store, llm=model.client("openai")), learner)
    await student.resume()
    return student


async def test_a_plain_right_answer_to_a_key_needs_no_model_but_chat_asks_it(postgres_store, course, learner, model):
    model.script = botanist
    student = Student(Tutor(course, store=postgres_store, llm=model.client("gemini")), learner)
    await student.answer("RRRRRR")
    assert model.seen == []
    assert (await student.say("the words swim about")).action == "teach_concept"
    assert model.seen[0].data["messages"][0]["from"] == "tutor"


async def test_open_answers_are_graded_and_wordings_merged(student):
    assert (await student.say("nice weather we are having")).action == "question_user"
    await student.say("they eat soil")
    turn = await student.say("because of mud")
    assert (turn.correct, turn.lesson.misconceptions) == (False, ["Thinks that plants eat the soil"])
    turn = await student.say("they catch sunlight")
    assert (turn.correct, turn.reply.split("\n")[0]) == (True, "That's right. Noted.")


@pytest.mark.parametrize("next_call", ["resume", "same key", "another message"])
async def test_a_message_is_kept_through_an_outage_and_graded_on_the_next_call(student, model, store, next_call):
    model.script = Fault(401)
    held = await student.say("it is chlorophyll", key="k")
    assert (held.correct, held.lesson, held.problem.id) == (None, None, "l1")
    assert "saved your message" in held.reply
    assert await student.say("it is chlorophyll", key="k") == held
    assert [m.role for m in SessionMemory(store, held.session_id).messages()] == ["assistant", "user", "assistant"]
    assert (await student.progress("leaves")).evidence == 0
    model.script = botanist
    if next_call == "resume":
        turn = await student.resume()
    else:
        turn = await student.say("it is chlorophyll", key="k" if next_call == "same key" else None)
    assert "That's right" in turn.reply
    assert turn.problem.id == "l2"
    assert (await student.progress("leaves")).evidence == 1
    assert (await student.say("sunlight")).lesson.action == "ADVANCE"


async def test_regrade_catches_up_and_the_learner_is_not_marked_on_an_unseen_problem(student, model, backend, plants):
    def regrade(*vendors):
        settings = backend.settings | model.settings(*vendors)
        return json.loads(studymate("regrade", "--course", plants, "--json", env=settings, check=False).stdout)

    model.script = Fault(401)
    await student.say("it is chlorophyll")
    assert {"course_id": "plants", "user_id": student.name, "messages": 1} in regrade()["waiting"]
    model.script = botanist
    assert regrade("openai")["handled"] == 1
    turn = await student.say("I said chlorophyll")
    assert (turn.correct, turn.problem.id) == (None, "l2")
    assert "Your earlier answer was right" in turn.reply
    assert (await student.progress("leaves")).evidence == 1


@pytest.mark.parametrize(
    ("sent", "marks", "still_open"),
    [
        (["it is chlorophyll", "hint", "hint", "topics"], [("l1", True, False)], "l2"),
        (["they eat soil", "hint", "it is chlorophyll"], [("l1", False, False), ("l1", True, True)], "l2"),
        (["they eat soil", "they eat soil", "skip"], [("l1", False, False)], "l2"),
        (["mud", "it is chlorophyll", "skip"], [("l1", False, False), ("l1", True, True)], "l2"),
        (["it is chlorophyll", "skip", "hint", "sunlight"], [("l1", True, False), ("l2", True, True)], "l3"),
        (["it is chlorophyll", "topics", "2", "hint"], [("l1", True, False)], "r1"),
    ],
)
async def test_commands_go_ahead_of_a_held_answer_and_do_not_change_its_mark(
    postgres_store, learner, model, write, sent, marks, still_open
):
    file = write("two.yaml", OPEN_COURSE + "  - {id: roots, problems: [{id: r1, prompt: Why roots, reference: water}]}")
    student = Student(Tutor(file, store=postgres_store, llm=model.client("openai")), learner)
    await student.resume()
    model.script = Fault(401)
    for text in sent:
        is_command, model.seen = text in ("hint", "skip", "topics", "2"), []
        assert ("saved your message" in (await student.say(text)).reply) != is_command
        assert bool(model.seen) != is_command
    model.script = botanist
    turn = await student.resume()
    assert ("That's right" if marks[-1][1] else "Not quite") in turn.reply
    assert turn.problem.id == still_open
    [events] = await load_events(postgres_store, "plants", [learner], "none")
    assert [(answer.item, answer.correct, answer.helped) for answer in events.answers] == marks


async def test_a_refused_message_holds_nothing_up(student, model):
    model.script = Fault("blocked")
    assert (await student.say("something unspeakable")).action == "question_user"
    model.script = botanist
    assert (await student.say("chlorophyll")).correct


async def test_a_thin_topic_gets_written_material_that_a_refresh_repeats(store, learner, model, write):
    file = write("thin.yaml", "id: thin\ntopics: [{id: doubling}]")
    student = Student(Tutor(file, store=store, llm=model.client("gemini")), learner)
    model.script = Fault(401)
    assert "can't prepare" in (await student.resume()).reply
    assert (await student.progress("doubling")).status == "new"
    model.script, model.seen = botanist, []
    first = await student.resume()
    assert first.reply == "Topic: doubling\n\nWritten 0.\n\nDouble 1"
    assert await student.resume() == first
    assert len(model.seen) == 2
    await student.say("3")
    assert "Written simply." in (await student.say("3")).reply
    assert (await student.say("4")).problem.prompt == "Double 3"
    assert [(await student.say(text)).complete for text in ("6", "8")] == [False, True]


@pytest.mark.parametrize("failure", ["I cannot do that", Fault(400), Fault("cut_short")])
async def test_one_message_that_a_working_model_cannot_grade_holds_nothing_up(student, model, failure):
    model.script = lambda request: failure if "weird" in request.text else botanist(request)
    assert (await student.say("something weird")).action == "question_user"
    assert (await student.say("chlorophyll")).correct


async def test_a_model_that_garbles_everything_is_an_outage(student, model):
    model.script = "I cannot do that"
    assert "saved your message" in (await student.say("it is chlorophyll")).reply
    model.script = botanist
    assert "That's right" in (await student.resume()).reply


async def test_an_answer_sent_again_in_an_outage_counts_once(student, model):
    model.script = Fault(401)
    for _ in range(3):
        await student.say("they eat soil")
    model.script = botanist
    assert (await student.resume()).reply.count("Not quite") == 1
    assert (await student.progress("leaves")).evidence == 1
    assert (await student.say("they eat soil")).lesson.action == "SIMPLIFY"


async def test_a_saved_answer_that_nothing_can_grade_any_more_is_owned_up_to(student, model, store, plants):
    model.script = Fault(401)
    await student.say("it is chlorophyll")
    assert "haven't marked" in (await Tutor(plants, store=store, llm=False).resume(student.name)).reply


async def test_context_withholds_a_models_praise_when_an_open_problem_comes_back(postgres_store, learner, model, write):
    file = write(
        "one.yaml", "id: one\ntopics: [{id: t, problems: [{id: p, prompt: Why green, reference: chlorophyll}]}]"
    )
    model.script = reads_as("right", feedback="Yes, it is chlorophyll.")
    student = Student(Tutor(file, store=postgres_store, llm=model.client("openai")), learner)
    await student.resume()
    assert (await student.say("the chlorophyll in them")).problem.id == "p"
    assert "chlorophyll" not in str(await student.tutor.context(learner, 2000))
