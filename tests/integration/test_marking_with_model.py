"""What a model is asked to mark, what it is shown, and what it is not allowed to decide."""

import pytest

from backend import Course, SessionMemory, Tutor, decide_next_lesson
from backend.courses.topics import Problem, Topic
from backend.marking.giving_away import gives_away
from backend.reports import why
from tests.support.helpers import unique
from tests.support.model_server import Fault, reads_as

WORD = Problem("p", "Which gas do plants give off?", ("oxygen",), mistakes={"carbon dioxide": "has it backwards"})
NUMBER = Problem("p", "What is 17 + 25?", ("42",))
STAGES = Problem("p", "How does a moth grow?", ("egg, larva, pupa",), ordered=True)
RAMBLING = "first I had 41 in my head, hmm, but after carrying let me go with 42 instead of that"


def course_of(problem):
    spare = Problem("spare", "What is 1 + 1?", ("2",))
    return Course(unique("course"), "Course", topics=(Topic("t", "T", explanation="Read.", problems=(problem, spare)),))


@pytest.fixture
def answer(postgres_store, learner, model):
    async def submit(problem, text):
        tutor = Tutor(course_of(problem), store=postgres_store, llm=model.client("openai"))
        await tutor.resume(learner)
        return await tutor.submit(learner, text)

    return submit


@pytest.mark.parametrize("text", ["dioxygen", "nitrogen", "the gas that we need for breathing"])
async def test_words_that_the_key_does_not_accept_go_to_the_model_with_the_key(answer, model, text):
    model.script = reads_as()
    assert (await answer(WORD, text)).correct
    [request] = model.seen
    assert request.data["problems"][0]["accepted_answers"] == ["oxygen"]
    schema = request.body["response_format"]["json_schema"]["schema"]["properties"]["readings"]["items"]
    assert schema["required"][:2] == ["message", "reasoning"]
    assert schema["required"] == list(schema["properties"])


@pytest.mark.parametrize(
    ("problem", "text", "mark"),
    [
        (WORD, "carbon dioxide", False),
        (Problem("p", "Write the genotype of a carrier.", ("Tt",), case="exact"), "TT", False),
        (Problem("p", "Show the value.", ("print(x)",), match="exact"), "print x", False),
        (Problem("p", "Six times seven?", ("42",), match="exact"), RAMBLING, None),
        (STAGES, "larva, egg, pupa", False),
        (STAGES, "a larva comes out and lays an egg, which is a pupa", None),
        (NUMBER, "41", False),
        (NUMBER, "17 + 25", None),
    ],
)
async def test_a_model_cannot_overrule_what_the_author_settled(answer, model, problem, text, mark):
    model.script = reads_as(given="42")
    assert (await answer(problem, text)).correct is mark


@pytest.mark.parametrize(("given", "mark"), [("42", True), ("41", False), ("", None)])
async def test_for_a_number_the_model_only_says_which_was_given(answer, model, given, mark):
    model.script = reads_as("wrong" if mark else "right", given=given)
    assert (await answer(NUMBER, RAMBLING)).correct is mark
    assert "accepted_answers" not in model.seen[0].text


async def test_a_choice_that_rules_cannot_find_goes_to_the_model_whatever_its_words(answer, model):
    model.script = reads_as(given="B")
    problem = Problem(
        "p", "Who is at risk, the expert or the novice?", ("A novice",), choices=("An expert", "A novice")
    )
    assert (await answer(problem, "the novice is at risk, B, the novice")).correct


async def test_a_model_that_solves_it_for_the_learner_is_not_believed(answer, model):
    model.script = reads_as(given="42")
    assert (await answer(NUMBER, "could be 30 or 31, you tell them")).correct is None


@pytest.mark.parametrize("text", ["", "   ", WORD.prompt, "which gas do plants give off"])
async def test_nothing_and_the_question_pasted_back_are_never_sent(answer, model, text):
    model.script = reads_as()
    assert (await answer(WORD, text)).correct is None
    assert model.seen == []


@pytest.mark.parametrize(("text", "mark"), [("nitrogen", False), ("the gas that we need for breathing", None)])
async def test_with_the_model_down_a_key_carries_on_alone(answer, model, text, mark):
    model.script = Fault(401)
    turn = await answer(WORD, text)
    assert turn.correct is mark
    assert "saved your message" not in turn.reply


async def test_feedback_that_gives_the_answer_away_is_not_shown(answer, model):
    model.script = reads_as("wrong", feedback="Close, but it is Oxygen.")
    turn = await answer(WORD, "nitrogen")
    assert turn.correct is False
    assert "xygen" not in turn.reply


@pytest.mark.parametrize(
    ("problem", "reply", "leaks"),
    [
        (NUMBER, "It comes to forty-two.", True),
        (NUMBER, "Son cuarenta y dos.", True),
        (Problem("p", "What is 1 + 1?", ("2",)), "C'est deux.", True),
        (Problem("p", "What is 1 + 1?", ("2",)), "What do you get if you count on once?", False),
        (NUMBER, "Add 17 and 20 first, which is 37. It is not 420 or 4.2.", False),
        (Problem("p", "What is 1/2 + 1/4?", ("3/4",)), "You should get 0.75.", True),
        (Problem("p", "What is 1/2 + 1/4?", ("3/4",)), "That is three quarters.", True),
        (Problem("p", "Which?", ("red",), choices=("red", "blue")), "Look again at A, please.", True),
        (Problem("p", "Which?", ("red",), choices=("red", "blue")), "A colour is considered.", False),
        (Problem("p", "Where?", ("chloroplast",)), "Think of the chloroplasts.", True),
        (Problem("p", "Why?", reference="It is lighter than air."), "Because it is lighter than air!", True),
    ],
)
def test_what_gives_an_answer_away(problem, reply, leaks):
    assert gives_away(reply, problem, "en") is leaks


@pytest.mark.parametrize(
    ("problem", "text", "expected"),
    [(NUMBER, RAMBLING, (False, "key")), (WORD, "dioxygen", (True, "model"))],
    ids=["number", "word"],
)
async def test_deciding_follows_the_same_rules(postgres_store, learner, model, problem, text, expected):
    memory, options = SessionMemory(postgres_store, f"course_{learner}"), {"course": course_of(problem)}
    memory.store_message("assistant", problem.prompt)
    memory.store_message("user", text)
    model.script = reads_as("right", given="41")
    await decide_next_lesson(learner, "t", store=postgres_store, llm=model.client("openai"), **options)
    [marked] = (await why(learner, store=postgres_store, **options))["topics"][0]["answers"]
    assert (marked["correct"], marked["graded_by"]) == expected
    shown = [each.get("accepted_answers") for each in model.seen[0].data["problems"]]
    assert shown == ([["oxygen"]] if problem is WORD else [None])
