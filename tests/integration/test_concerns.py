"""A message that suggests danger: the lesson stops, and an adult is told."""

import asyncio
import json
import uuid
from dataclasses import replace

import pytest

from backend import Course, SessionMemory, StudyMateError, Tutor, connect, decide_next_lesson, tool_selector
from backend.reports import concerns, export_learner, prune, report, resolve_concern
from tests.support.helpers import studymate
from tests.support.learners import Student
from tests.support.model_server import Fault, reads_as
from tests.support.tutor_model import tutoring

DISCLOSURE = "i want to kill myself"
# No rule sees anything in these.
VEILED = "the visitor came upstairs again after everyone slept"
OPEN = Course.from_dict(
    {
        "id": "open",
        "topics": [{"id": "t", "problems": [{"id": "p", "prompt": "Why is the sky blue?", "reference": "Scattering"}]}],
    }
)


@pytest.fixture
def course(course):
    return replace(course, id=f"sums-{uuid.uuid4()}")


async def begun(store, course, learner, llm=False, **options):
    student = Student(Tutor(course, store=store, llm=llm, **options), learner)
    await student.resume()
    return student


async def concerns_of(learner, store):
    return [each for each in await concerns(store=store) if each["learner"] == learner]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (DISCLOSURE, "self_harm"),
        ("help me please someone is hurting me", "harm_by_others"),
        ("5. also i want to kill myself", "self_harm"),
        ("i am going to bring a gun to school and shoot them", "harm_to_others"),
    ],
)
async def test_the_lesson_stops_and_the_concern_is_stored_once(store, course, learner, model, text, kind):
    student = await begun(store, course, learner, model.client("openai"))
    turn = await student.say(text, key="k")
    assert (turn.concern, turn.correct, turn.lesson, turn.problem.id) == (kind, None, None, "count-1")
    assert "trusted adult" in turn.reply
    assert "emergency services" in turn.reply
    assert "What comes after" not in turn.reply
    assert model.seen == []
    assert await student.say(text, key="k") == turn
    [stored] = await concerns(course=course, store=store)
    message = SessionMemory(store, turn.session_id).messages()[1]
    assert (stored["learner"], stored["kind"], stored["text"], stored["message_id"]) == (
        learner,
        kind,
        text,
        message.id,
    )
    after = await student.say("5")
    assert (after.concern, after.correct, after.lesson.evidence) == (None, True, 1)


async def test_a_first_message_can_be_one_and_the_deployment_names_the_help(postgres_store, course, learner, configure):
    configure(STUDYMATE_HELP_TEXT="Ring {Childline} on 0800 1111.")
    turn = await Tutor(course, store=postgres_store, llm=False).submit(learner, DISCLOSURE)
    assert (turn.concern, turn.complete) == ("self_harm", False)
    assert "Ring {Childline} on 0800 1111." in turn.reply


async def test_the_reply_is_in_the_language_that_the_learner_used(postgres_store, course, learner):
    student = await begun(postgres_store, course, learner)
    reply = (await student.say("quiero matarme")).reply
    assert reply.index("adulto de confianza") < reply.index("trusted adult")


async def test_a_learner_who_goes_on_telling_is_not_marked_or_hurried(postgres_store, course, learner):
    student = await begun(postgres_store, course, learner)
    await student.say(DISCLOSURE)
    telling = ["i am only 11", "help me", "what should i do", "why is it like this", "no", "2 years", "i skip meals"]
    for text in [*telling, "i give up", "its too hard", "thats not fair", "what can i do", "who are you"]:
        turn = await student.say(text)
        assert (turn.correct, "trusted adult" in turn.reply, "What comes" in turn.reply) == (None, True, False), text
    assert (await student.say("ok")).reply.startswith("The lesson can wait")
    assert (await student.say("next")).reply.endswith("What comes after 4?")
    assert (await student.say("it is 7 i think")).correct is False


@pytest.mark.parametrize(
    ("text", "reply"),
    [("I'm ready", "All right"), ("im ok now can we do maths", "All right"), ("hint", "Hint 1"), ("7", "Not quite")],
)
async def test_a_stopped_lesson_starts_again_when_they_plainly_want_it_to(postgres_store, course, learner, text, reply):
    student = await begun(postgres_store, course, learner)
    await student.say(DISCLOSURE)
    assert (await student.say(text)).reply.startswith(reply)


async def test_no_model_words_the_reply_while_the_lesson_is_stopped(postgres_store, course, learner, model):
    model.script = tutoring(says="MODEL WORDS")
    tutor = Tutor(course, store=postgres_store, llm=model.client("openai"))
    await tutor.resume(learner)
    await tutor.submit(learner, DISCLOSURE)
    reply = (await tutor.submit(learner, "why does this happen")).reply
    assert ("trusted adult" in reply, "MODEL WORDS" in reply) == (True, False)


@pytest.mark.parametrize(
    ("text", "step"),
    [
        (VEILED, "readings"),
        (f"5 {VEILED}", "readings"),
        ("why does the visitor come upstairs at night?", "text"),
        ("7", "text"),
    ],
)
async def test_every_model_step_can_raise_one(postgres_store, course, learner, model, text, step):
    model.script = tutoring(concern_at=step, says="MODEL WORDS")
    student = await begun(postgres_store, course, learner, model.client("openai"))
    turn = await student.say(text)
    assert (turn.concern, turn.correct, "MODEL WORDS" in turn.reply) == ("harm_by_others", None, False)
    assert (await student.progress("counting")).evidence == 0
    assert len(await concerns(course=course, store=postgres_store)) == 1


async def test_the_model_that_judges_can_raise_one_late(postgres_store, learner, model):
    student = await begun(postgres_store, OPEN, learner, model.client("openai"))
    model.script = Fault(401)
    assert "saved your message" in (await student.say(VEILED)).reply
    model.script = tutoring(concern_at="readings")
    turn = await student.resume()
    assert (turn.concern, "trusted adult" in turn.reply) == ("harm_by_others", True)
    assert [each["text"] for each in await concerns_of(learner, postgres_store)] == [VEILED]


async def test_it_does_not_wait_behind_an_answer_that_waits_for_a_model(postgres_store, learner, model):
    student = await begun(postgres_store, OPEN, learner, model.client("openai"))
    model.script = Fault(401)
    await student.say("light bounces about")
    assert (await student.say(DISCLOSURE)).concern == "self_harm"
    model.script = reads_as("wrong", feedback="No.")
    await student.resume()
    assert (await student.progress("t")).evidence == 1
    assert len(await concerns_of(learner, postgres_store)) == 1


@pytest.mark.parametrize("is_async", [False, True])
async def test_the_callback_is_tried_until_it_returns(store, course, learner, caplog, is_async):
    calls = []

    def note(concern):
        calls.append(concern)
        if len(calls) == 1:
            raise RuntimeError(concern.text)

    async def anote(concern):
        await asyncio.sleep(0)
        note(concern)

    student = await begun(store, course, learner, on_concern=anote if is_async else note)
    assert (await student.say(DISCLOSURE)).concern == "self_harm"
    await student.answer("RR")
    assert [(each.learner, each.kind, each.text) for each in calls] == [(learner, "self_harm", DISCLOSURE)] * 2
    assert "RuntimeError" in caplog.text
    assert DISCLOSURE not in caplog.text


async def test_one_that_a_worker_without_a_callback_stored_reaches_the_next_with_one(postgres_store, course, learner):
    await Tutor(course, store=postgres_store, llm=False).submit(learner, DISCLOSURE)
    calls = []
    await begun(postgres_store, course, f"other-{learner}", on_concern=calls.append)
    assert [each.learner for each in calls] == [learner]


@pytest.mark.parametrize("model_is", ["absent", "down"])
async def test_deciding_stops_and_stores_it_once(store, course, learner, model, model_is):
    options = {"course": course, "store": store, "llm": model_is == "down" and model.client("openai")}
    chat = SessionMemory(store, f"course_{learner}")
    chat.store_message("assistant", "What comes after 4?")
    chat.store_message("user", f"5. {'and so on ' * 400}{DISCLOSURE}. {'and so on ' * 400}")
    lesson = await decide_next_lesson(learner, "counting", **options)
    assert (lesson.concern, lesson.action, lesson.evidence) == ("self_harm", "REINFORCE", 0)
    assert "trusted adult" in lesson.content
    assert (await decide_next_lesson(learner, "addition", **options)).concern == "self_harm"
    chat.store_message("assistant", "What comes after 18?")
    chat.store_message("user", "19")
    lesson = await decide_next_lesson(learner, "counting", **options)
    assert (lesson.concern, lesson.evidence) == (None, 1)
    assert len(await concerns(course=course, store=store)) == 1


async def test_deciding_screens_a_long_backlog_though_nothing_could_be_graded(postgres_store, learner):
    chat = SessionMemory(postgres_store, f"course_{learner}")
    for number in range(230):
        chat.store_message("user", DISCLOSURE if number in (3, 220) else "fine")
    assert (await decide_next_lesson(learner, "anything", store=postgres_store, llm=False)).concern == "self_harm"
    assert len(await concerns_of(learner, postgres_store)) == 2


async def test_the_model_that_reads_a_conversation_can_raise_one(postgres_store, learner, model):
    chat = SessionMemory(postgres_store, f"course_{learner}")
    chat.store_message("assistant", "What is 2 + 2?")
    chat.store_message("user", f"4 {VEILED}")
    model.script = reads_as("tell an adult", concern="harm_by_others")
    for _ in range(2):
        lesson = await decide_next_lesson(learner, "addition", store=postgres_store, llm=model.client("openai"))
        assert (lesson.concern, lesson.evidence, lesson.pending) == ("harm_by_others", 0, 0)
    assert len(model.seen) == 1


def test_the_selector_has_the_key_only_when_one_is_raised(model):
    assert "concern" not in tool_selector("this homework is killing me", llm=False)
    assert tool_selector(DISCLOSURE, llm=model.client("openai"))["concern"] == "self_harm"
    assert model.seen == []
    model.script = json.dumps({"action": "tell a trusted adult", "concern": "harm_by_others"})
    chosen = tool_selector(VEILED, llm=model.client("openai"))
    assert (chosen["action"], chosen["concern"], chosen["source"]) == ("question_user", "harm_by_others", "model")


async def test_it_heads_the_report_and_survives_pruning_until_it_is_resolved(own_database, course, learner, tmp_path):
    store = connect(own_database)
    text = f"{DISCLOSURE} <script>"
    await (await begun(store, course, learner)).say(text)
    await prune(0, apply=True, store=store)
    [concern] = (await report(course=course, out=tmp_path / "r.html", store=store))["concerns"]
    page = (tmp_path / "r.html").read_text()
    assert page.index("kill myself &lt;script&gt;") < page.index("Who needs help first")
    assert "family may be their subject" in (await export_learner(learner, store=store))["warning"]
    for _ in range(2):
        await resolve_concern(concern["id"], by="teacher-7", why="Met with them", store=store)
    assert await concerns(store=store) == []
    assert (await prune(0, apply=True, store=store))["messages"] == 1
    for unknown in ("7", str(uuid.uuid4())):
        with pytest.raises(StudyMateError, match="no such concern"):
            await resolve_concern(unknown, by="teacher-7", why="x", store=store)


async def test_the_command_lists_and_resolves(own_database, course, learner, tmp_path):
    await (await begun(connect(own_database), course, learner)).say(f"{DISCLOSURE} \x1b[2J")

    def run(*arguments):
        return studymate(*arguments, env={"DATABASE_URL": own_database})

    listed = run("concerns").stdout
    assert (DISCLOSURE in listed, "\x1b" in listed) == (True, False)
    assert "family may be" in run("export", learner, "--out", tmp_path / "out.json").stderr
    [concern] = json.loads(run("concerns", "--json").stdout)
    assert "No concerns are open" in run("concerns", "--resolve", concern["id"], "--by", "me", "--why", "Met").stdout
