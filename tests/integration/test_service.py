"""Who may do what, whichever network face they come through."""

from dataclasses import replace

import pytest

from backend.db.connect import as_store
from backend.reports import set_teacher
from backend.service.caller import Caller
from backend.service.conversations import ConversationService
from backend.service.teaching import TutorService
from tests.support.helpers import refused, unique


@pytest.fixture
def store(backend):
    return as_store(backend.store)


@pytest.fixture
async def teaching(store, course, learner):
    """The service for a caller, in a course that `learner` has begun and `tom` teaches."""
    course = replace(course, id=unique("course"))
    await set_teacher("tom", course=course, store=store)
    await set_teacher("una", course="another course", store=store)
    mine = TutorService(Caller.learner(learner), store, [course])
    await mine.resume(None, None)
    await mine.submit(None, None, "5", None)
    return lambda caller: TutorService(caller, store, [course])


@pytest.mark.parametrize("caller", [Caller.trusted(), Caller.teacher("tom")], ids=["trusted", "their teacher"])
async def test_who_may_read_a_class(teaching, learner, caller):
    service = teaching(caller)
    assert (await service.progress(None, learner))[0].evidence == 1
    assert [each["id"] for each in (await service.report(None))["learners"]] == [learner]
    assert (await service.why(None, learner))["topics"][0]["answers"][0]["words"] == "5"


@pytest.mark.parametrize("caller", [Caller.learner("bo"), Caller.learner("tom"), Caller.teacher("una")], ids=repr)
async def test_who_may_not(teaching, learner, caller):
    service = teaching(caller)
    for read in (service.progress(None, learner), service.report(None), service.why(None, learner)):
        with refused("CONSTRAINT_VIOLATION", "Unauthorized"):
            await read


@pytest.mark.parametrize("caller", [Caller.learner("bo"), Caller.teacher("tom")], ids=repr)
async def test_only_a_trusted_caller_acts_for_a_learner(teaching, learner, caller):
    service = teaching(caller)
    acts = (
        service.submit(None, learner, "19", None),
        service.resume(None, learner),
        service.context(None, learner, 500),
        service.decide(None, learner, "counting"),
    )
    for act in acts:
        with refused("CONSTRAINT_VIOLATION", "Unauthorized"):
            await act
    assert (await teaching(Caller.trusted()).submit(None, learner, "19", None)).correct


def test_a_learner_sees_only_their_own_conversations_and_cannot_write_the_tutors_side(store, learner):
    trusted, own, other = (
        ConversationService(caller, store)
        for caller in (Caller.trusted(), Caller.learner(learner), Caller.learner("bo"))
    )
    conversation = f"course_{learner}"
    trusted.add_turn(conversation, "Hello", "Welcome", None, None)
    assert [row.content for row in own.history(conversation, 10)] == ["Hello", "Welcome"]
    with refused("NOT_FOUND"):
        other.history(conversation, 10)
    with refused("CONSTRAINT_VIOLATION"):
        own.add_turn(conversation, "4", "Right!", None, None)
