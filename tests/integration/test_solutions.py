"""When the tutor shows a problem's solution, and what follows from having shown it."""

import pytest

from backend import Course, Tutor
from backend.courses.topics import Problem, Topic
from tests.support.helpers import unique

SOLUTION = "Count on from the larger number.\n\nYou reach seven."
SUM = Problem("sum", "What is 3 + 4?", ("7",), hints=("Use your fingers.",), solution=SOLUTION)
OTHER = Problem("other", "What is 5 + 4?", ("9",))


@pytest.fixture
def begin(postgres_store, learner):
    async def tutor_for(*problems):
        topic = Topic("t", "T", explanation="Read.", problems=problems)
        tutor = Tutor(Course(unique("course"), "Course", topics=(topic,)), store=postgres_store, llm=False)
        await tutor.resume(learner)
        return tutor

    return tutor_for


async def test_it_follows_the_mark_of_a_right_answer(begin, learner):
    turn = await (await begin(SUM, OTHER)).submit(learner, "7")
    assert turn.reply.split("\n\n")[1:3] == SOLUTION.split("\n\n")
    assert turn.problem.id == "other"


async def test_it_waits_for_the_retry_and_is_withheld_when_the_problem_returns(begin, learner):
    tutor = await begin(SUM, OTHER)
    assert SOLUTION not in (await tutor.submit(learner, "1")).reply
    assert SOLUTION in (await tutor.submit(learner, "2")).reply
    assert "You reach seven." in str(await tutor.context(learner, 4000))
    assert (await tutor.submit(learner, "9")).problem.id == "sum"
    context = str(await tutor.context(learner, 4000))
    assert "Count on" not in context
    assert "You reach seven." not in context


async def test_one_that_answers_the_next_problem_too_waits_for_that(begin, learner):
    shared = "A cat purrs, and a dog barks."
    cat = Problem("cat", "What does a cat do?", ("purrs",), solution=shared)
    tutor = await begin(cat, Problem("dog", "What does a dog do?", ("barks",), solution=shared))
    assert shared not in (await tutor.submit(learner, "purrs")).reply
    assert shared in (await tutor.submit(learner, "barks")).reply
