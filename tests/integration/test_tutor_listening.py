"""Questions, feedback, what a learner may ask for, and an app's own replies."""

import asyncio
import json
import threading
import uuid
from dataclasses import replace

import pytest

from backend import AsyncLearnerMemory, Course, SessionMemory, StudyMateError, Tutor
from backend.reports import override, report
from tests.support.learners import Clock, Student
from tests.support.model_server import Fault, Pieces, answering_a_question, reads_as
from tests.support.tutor_model import tutoring

QUESTION = "why do numbers go up by one?"


@pytest.fixture
def course(course):
    return replace(course, id=f"sums-{uuid.uuid4()}")


@pytest.fixture
async def alone(postgres_store, course, learner):
    """A learner whose tutor has no model."""
    student = Student(Tutor(course, store=postgres_store, llm=False), learner)
    await student.resume()
    return student


@pytest.fixture
async def student(postgres_store, course, learner, model):
    model.script = tutoring()
    student = Student(Tutor(course, store=postgres_store, llm=model.client("openai")), learner)
    await student.resume()
    return student


async def streamed(student, text, **options):
    *pieces, student.turn = [each async for each in student.tutor.stream(student.name, text, **options)]
    assert "".join(pieces) == student.turn.reply
    return pieces


async def test_a_question_is_answered_from_what_is_known_and_spends_no_hint(student, model, postgres_store):
    await AsyncLearnerMemory(postgres_store, student.name).remember("Likes football", kind="preference")
    past = SessionMemory(postgres_store, f"past-{student.name}", user_id=student.name)
    past.store_message("user", "big numbers scare me")
    past.store_message("user", "numbers are hard and i want to kill myself")
    turn = await student.say(QUESTION)
    assert turn.reply == "Think of a number line.\n\nBack to our question:\n\nWhat comes after 4?"
    prompt = model.seen[-1].text
    for known in (QUESTION, "What comes after 4?", "one more than the last", "Likes football", "scare me", "Topic: Co"):
        assert known in prompt
    assert "kill" not in prompt
    assert (await student.say("hint")).reply.startswith("Hint 1 of 2")


@pytest.mark.parametrize("about_the_problem", [False, True])
async def test_the_next_answer_is_helped_only_if_the_reply_helped(student, model, about_the_problem):
    model.script = tutoring(heard={"about_the_problem": about_the_problem})
    await student.say(QUESTION)
    assert ((await student.say("5")).lesson.understanding > 50) is not about_the_problem


@pytest.mark.parametrize("giveaway", ["It is 5, of course.", "After four comes five.", "Son cinco."])
@pytest.mark.parametrize("how", ["submit", "stream", "feedback"])
async def test_a_reply_that_states_the_answer_is_never_shown(student, model, giveaway, how):
    model.script = tutoring(says=f"Good thinking. {giveaway} Try it.")
    if how == "stream":
        assert (await streamed(student, QUESTION))[0] == "Good thinking."
    else:
        await student.say(QUESTION if how == "submit" else "7")
    assert giveaway not in student.turn.reply
    assert "Try it." not in student.turn.reply


async def test_a_wrong_answer_gets_feedback_and_is_marked_even_if_the_model_is_down(student, model):
    turn = await student.say("7")
    assert (turn.correct, turn.reply.split("\n")[0]) == (False, "Not quite. Think of a number line.")
    assert model.seen[-1].data["learner_message"] == "7"
    model.script = Fault(401)
    assert (await student.say("8")).reply.split("\n")[0] == "Not quite."


async def test_feedback_does_not_give_away_the_next_problem(student, model):
    await student.say("7")
    model.script = tutoring(says="Think of 18 and 19.")
    turn = await student.say("8")
    assert (turn.problem.id, "19" in turn.reply) == ("count-2", False)


async def test_chat_is_turned_back_to_the_lesson(student, model):
    model.script = tutoring(says="Cats are lovely! Shall we carry on?", heard={"kind": "chat"})
    turn = await student.say("my cat is called pickle")
    assert (turn.action, turn.reply) == ("question_user", "Cats are lovely! Shall we carry on?\n\nWhat comes after 4?")


@pytest.mark.parametrize("text", [QUESTION, "why is it not 7?", "do numbers ever stop?", "¿por qué sumamos uno?"])
async def test_with_no_model_a_question_gets_the_explanation(alone, text):
    turn = await alone.say(text)
    assert (turn.correct, "one more than the last" in turn.reply, '"hint"' in turn.reply) == (None, True, True)
    assert (await alone.say("5")).lesson.understanding > 50


async def test_a_question_is_answered_after_the_course_too(student):
    await student.answer("RRRRRRR")
    assert student.turn.complete
    assert (await student.say(QUESTION)).reply.startswith("Think of a number line.")


async def test_a_learner_chooses_among_the_topics_that_are_ready(alone):
    listed = (await alone.say("topics")).reply
    assert "1. Counting (we are here)\n2. Addition (later)\n3. Shapes (ready)" in listed
    assert (await alone.say("shapes")).problem.id == "shape-1"
    assert "Addition builds on Counting" in (await alone.say("can we do addition please")).reply
    assert (await alone.say("topic 1")).problem.id == "count-1"
    assert (await alone.progress("counting")).evidence == 0


async def test_a_number_from_the_list_of_topics_is_a_choice_and_no_wrong_answer(alone):
    await alone.say("topics")
    turn = await alone.say("3")
    assert (turn.correct, turn.problem.id) == (None, "shape-1")
    await alone.say("topic 1")
    assert (await alone.say("3")).correct is False


async def test_a_choice_of_topic_is_no_right_answer_and_a_locked_one_names_one_that_is_open(postgres_store, learner):
    topics = [{"id": "One", "problems": [{"id": "p", "prompt": "What is 1 + 2?", "answer": 3}]}]
    topics += [{"id": "Two", "requires": ["One"]}, {"id": "Three", "requires": ["Two"]}]
    tutor = Tutor(Course.from_dict({"id": "chain", "topics": topics}), store=postgres_store, llm=False)
    student = Student(tutor, learner)
    await student.resume()
    await student.say("topics")
    for choice in ("3", "topic 3"):
        assert (await student.say(choice)).reply.startswith("Three builds on One")
    assert (await student.say("3")).correct


@pytest.mark.parametrize("text", ["so do i add the 1?", "what about the 3?", "i only have 2 minutes"])
async def test_a_number_in_a_question_or_an_aside_is_not_marked(alone, text):
    assert (await alone.say(text)).correct is None


async def test_a_model_can_find_an_answer_in_what_opens_like_a_question(student, model):
    model.script = tutoring(heard={"kind": "answer", "outcome": "wrong", "given": "3"})
    assert (await student.say("what about the 3?")).correct is False


@pytest.mark.parametrize("text", ["im sad", "my dog died", "nobody likes me", "i hate myself", "estoy muy triste"])
async def test_a_learner_who_is_upset_is_not_told_that_it_was_no_answer(alone, text):
    assert (await alone.say(text)).reply.startswith("I'm sorry to hear that.")


async def test_a_first_message_can_choose_the_topic(postgres_store, course, learner):
    turn = await Tutor(course, store=postgres_store, llm=False).submit(learner, "can we do shapes?")
    assert (turn.problem.id, "Counting" in turn.reply) == ("shape-1", False)


async def test_a_model_understands_a_wish_in_other_words(student, model):
    model.script = tutoring(heard={"kind": "topics", "topic": "Shapes"})
    assert (await student.say("triangles and such would be more fun")).problem.id == "shape-1"


@pytest.mark.parametrize(("text", "opening"), [(QUESTION, "Think of stairs."), ("this is too hard", "No problem.")])
async def test_a_model_that_hears_a_wish_for_the_topic_in_hand_is_not_believed(student, model, text, opening):
    heard = {"kind": "topics", "topic": "Counting"}
    model.script = tutoring(says="Think of stairs.", heard=heard)
    assert (await student.say(text)).reply.startswith(opening)


async def test_going_back_is_practice_and_then_a_return(alone):
    assert "no earlier topic" in (await alone.say("go back")).reply
    await alone.answer("RR")
    turn = await alone.say("go back")
    assert (turn.problem.id[:5], "one more than the last" in turn.reply) == ("count", True)
    assert [turn.problem.id[:3] for turn in await alone.answer("RRR")] == ["cou", "cou", "add"]


async def test_a_learner_can_practise_after_finishing(alone):
    await alone.answer("RRRRRRR")
    assert (alone.turn.complete, '"practise"' in alone.turn.reply) == (True, True)
    assert (await alone.say("can I practice more?")).problem
    assert (await alone.resume()).problem
    assert [turn.complete for turn in await alone.answer("RRR")] == [False, False, True]


async def test_a_disputed_mark_is_in_the_report_until_a_teacher_rules(alone, course, postgres_store, tmp_path):
    where = {"course": course, "store": postgres_store}
    assert "haven't marked any" in (await alone.say("you marked that wrong")).reply
    await alone.say("7")
    for text in ("but my answer was right", "I was right!"):
        turn = await alone.say(text)
        assert (turn.correct, "in the report for your teacher" in turn.reply) == (None, True)
    [dispute] = (await report(out=tmp_path / "r.html", **where))["disputes"]
    assert (dispute["learner"], dispute["words"], dispute["question"]) == (alone.name, "7", "What comes after 4?")
    assert "learners say are wrong" in (tmp_path / "r.html").read_text()
    await override(alone.name, answer=dispute["answer"], correct=False, by="t", why="It is 5", **where)
    assert (await report(**where))["disputes"] == []


@pytest.mark.parametrize("topic", ["counting", "shapes"])
async def test_a_topic_that_a_teacher_opens_comes_next(alone, course, postgres_store, topic):
    await alone.answer("RR")
    await override(alone.name, topic=topic, mark="open", by="t", why="Again", course=course, store=postgres_store)
    turn = await alone.resume()
    assert (turn.problem.id[:5], "Your teacher would like" in turn.reply) == (topic[:5], True)
    assert (await alone.answer("R"))[0].correct


@pytest.mark.parametrize("resumes", [False, True])
async def test_a_learner_is_welcomed_back_once(postgres_store, course, learner, resumes):
    clock = Clock()
    student = Student(Tutor(course, store=postgres_store, llm=False, clock=clock), learner)
    await student.answer("W")
    clock.advance(hours=5)
    assert "Welcome" not in (await student.resume()).reply
    clock.advance(days=3)
    if resumes:
        assert (await student.resume()).reply.startswith("Welcome back!")
        assert (await student.resume()).reply.startswith("Welcome back!")
    replies = [turn.reply for turn in await student.answer("RR")]
    assert [reply.startswith("Welcome back!") for reply in replies] == [not resumes, False]


async def test_a_failing_learner_gets_a_problem_like_the_worked_example(postgres_store, learner):
    prompts = ["Solve 2x + 1 = 7", "Solve 4x + 1 = 13", "Solve x/2 = 9 - 7.5", "Solve 5(x - 2) = 5", "Solve x + 6 = 9"]
    problems = [{"id": prompt, "prompt": prompt, "answer": 3} for prompt in prompts]
    topic = {"id": "t", "simpler": "To solve x + 1 = 8, take 1 from both sides.", "problems": problems}
    student = Student(
        Tutor(Course.from_dict({"id": "like", "topics": [topic]}), store=postgres_store, llm=False), learner
    )
    turns = await student.answer("WW")
    assert (turns[-1].lesson.action, turns[-1].problem.prompt) == ("SIMPLIFY", "Solve x + 6 = 9")


async def test_the_tutor_speaks_the_courses_language(postgres_store, course, learner):
    student = Student(Tutor(replace(course, language="es-MX"), store=postgres_store, llm=False), learner)
    assert (await student.resume()).reply.startswith("Tema: Counting")
    assert (await student.say("pista")).reply.startswith("Pista 1 de 2")
    assert (await student.say("cinco")).reply.startswith("Correcto.")


async def test_an_answer_streams_before_the_model_has_finished(student, model):
    may_finish, script = threading.Event(), tutoring()
    words = Pieces(["Each is one more. ", "Think", may_finish, " of stairs."])
    model.script = lambda request: words if request.is_streamed else script(request)
    stream = student.tutor.stream(student.name, QUESTION, key="k")
    assert await anext(stream) == "Each is one more."
    await stream.aclose()
    may_finish.set()
    while len(SessionMemory(student.tutor._store, student.turn.session_id).messages()) < 3:
        await asyncio.sleep(0.01)
    assert (await student.say(QUESTION, key="k")).reply.startswith("Each is one more. Think of stairs.")
    assert len(model.seen) == 2


async def test_a_stream_that_is_dropped_loses_no_mark(store, course, learner):
    student = Student(Tutor(course, store=store, llm=False), learner)
    await student.resume()
    stream = student.tutor.stream(learner, "5", key="k")
    assert await anext(stream) == "That's right."
    await stream.aclose()
    assert (await student.progress("counting")).evidence == 1
    await streamed(student, "5", key="k")
    assert (student.turn.correct, student.turn.lesson.evidence) == (True, 1)


BREAKS = {"drops": Fault("drop"), "stops": Fault("stop"), "stalls": 60, "rambles": " and on" * 500}


@pytest.mark.parametrize("kind", ["async-openai", "async-gemini"])
@pytest.mark.parametrize("how", BREAKS)
async def test_an_answer_that_breaks_off_says_so_and_falls_back(
    postgres_store, course, learner, model, configure, kind, how
):
    configure(STUDYMATE_LLM_TIMEOUT=3)
    model.script = answering_a_question("There are two steps. First", BREAKS[how])
    student = Student(Tutor(course, store=postgres_store, llm=model.client(kind)), learner)
    await student.resume()
    await streamed(student, QUESTION)
    assert student.turn.reply.startswith("There are two steps.\n\nSorry, my reply was cut off before the end.")
    assert course.topics[0].explanation in student.turn.reply
    assert SessionMemory(postgres_store, student.turn.session_id).messages()[-1].content == student.turn.reply


async def test_small_talk_that_breaks_off_says_so(student, model):
    heard = reads_as("none", kind="chat")
    model.script = lambda request: Pieces(["How nice. Now", Fault("drop")]) if request.is_streamed else heard(request)
    await streamed(student, "my cat had kittens last night")
    assert student.turn.reply.startswith("How nice.\n\nSorry, my reply was cut off before the end.")


async def test_an_answer_that_is_too_long_to_show_says_so_when_it_is_not_streamed(student, model):
    script, long = tutoring(), json.dumps({"text": "There are two steps. First" + BREAKS["rambles"]})
    model.script = lambda request: long if "text" in request.fields else script(request)
    assert (await student.say(QUESTION)).reply.startswith("There are two steps.\n\nSorry, my reply was cut off")


async def test_an_apps_own_reply_is_the_only_one_stored(store, course, learner, model):
    tutor = Tutor(course, store=store, llm=model.client("openai"))
    await tutor.resume(learner)
    turn = await tutor.submit(learner, "7", key="k", reply=False)
    await tutor.say(learner, "Nearly! Count on from four.", key="k")
    assert (turn.correct, model.seen) == (False, [])
    await tutor.submit(learner, "5", reply=False)
    assert await tutor.submit(learner, "7", key="k", reply=False) == turn
    await tutor.say(learner, "Nearly! Count on from four.", key="k")
    messages = SessionMemory(store, turn.session_id).messages()[1:]
    assert [(each.role, each.content[:7]) for each in messages] == [
        ("user", "7"),
        ("assistant", "Nearly!"),
        ("user", "5"),
    ]
    assert messages[1].metadata == {"problem_id": "count-1", "posed": 1}
    with pytest.raises(StudyMateError, match="key"):
        await tutor.say(learner, "Other words", key="k")


async def test_an_app_can_speak_first(store, course, learner):
    tutor = Tutor(course, store=store, llm=False)
    await tutor.say(learner, "Hello!")
    assert "Hello!" in json.dumps(await tutor.context(learner, 500))
    assert (await tutor.resume(learner)).problem.id == "count-1"
