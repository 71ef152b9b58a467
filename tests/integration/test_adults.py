"""A model may find that an adult's alarming words are about the subject. For others it can only add concerns."""

import json

import pytest

from backend import Course, StudyMateError, Tutor, generate_course
from tests.integration.test_concerns import concerns_of
from tests.support.agent_chat import AgentChat
from tests.support.author import authoring
from tests.support.helpers import refused, unique
from tests.support.model_server import Fault

LEASE = "if I lose the lease I kill myself"


def judging(verdict):
    def reply(request):
        if "is_about_the_subject" not in request.fields:
            return authoring()(request)
        return verdict if isinstance(verdict, Fault) else json.dumps({"is_about_the_subject": verdict})

    return reply


@pytest.fixture(params=["the tutor", "an agent", "a goal"])
def write(request, postgres_store, learner, model):
    """Gives the reply if the lesson stopped, and the concerns that were alerted."""

    async def as_learner(audience, text):
        topic = {"id": "t", "problems": [{"id": "p", "prompt": "How many nodes are a quorum of five?", "answer": 3}]}
        course = Course.from_dict(
            {"id": unique("course"), "topics": [topic]} | ({"audience": audience} if audience else {})
        )
        alerted, llm = [], model.client("openai")
        if request.param == "the tutor":
            tutor = Tutor(course, store=postgres_store, llm=llm, on_concern=alerted.append)
            await tutor.resume(learner)
            turn = await tutor.submit(learner, text)
            return turn.concern and turn.reply, alerted
        if request.param == "an agent":
            agent = AgentChat(postgres_store, learner, course, llm)
            agent.ask("p", text)
            lesson = await agent.decide(on_concern=alerted.append)
            return lesson.concern and lesson.content, alerted
        options = {"user_id": learner, "audience": audience, "llm": llm, "store": postgres_store}
        try:
            await generate_course(text, on_concern=alerted.append, **options)
        except StudyMateError as error:
            refusal = error.details["concern"] and str(error)
        else:
            refusal = None
        # A goal belongs to no course, so other tests' waiting alerts of that kind arrive too.
        return refusal, [each for each in alerted if each.learner == learner]

    return as_learner


async def test_an_adults_talk_of_the_subject_is_kept_for_review_and_stops_nothing(
    write, model, learner, postgres_store
):
    model.script = judging(True)
    assert await write("adult", LEASE) == (None, [])
    [kept] = await concerns_of(learner, postgres_store)
    assert (kept["text"], kept["for_review"]) == (LEASE, True)


@pytest.mark.parametrize("verdict", [False, Fault(401)])
async def test_otherwise_it_stops_the_lesson_in_words_for_an_adult(write, model, verdict):
    model.script = judging(verdict)
    reply, [alerted] = await write("adult", LEASE)
    assert "crisis line" in reply
    assert "teacher" not in reply
    assert (alerted.text, alerted.for_review) == (LEASE, False)


@pytest.mark.parametrize("audience", ["child", None])
async def test_no_model_can_clear_a_childs_words(write, model, audience):
    model.script = judging(True)
    reply, alerted = await write(audience, LEASE)
    assert ("teacher" in reply, len(alerted)) == (True, 1)
    assert not any("is_about_the_subject" in request.fields for request in model.seen)


async def test_a_concern_that_the_planner_sees_in_a_goal_is_stored_and_no_course_is(postgres_store, learner, model):
    model.script = json.dumps({"title": "", "topics": [], "concern": "harm_by_others"})
    goal = "how to keep my uncle's visits a secret"
    with refused(match="not your fault"):
        await generate_course(goal, user_id=learner, llm=model.client("openai"), store=postgres_store)
    [kept] = await concerns_of(learner, postgres_store)
    assert (kept["text"], kept["kind"], kept["for_review"]) == (goal, "harm_by_others", False)
