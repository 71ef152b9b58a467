"""What recall, notes and grades make of a conversation that is edited or forked."""

from dataclasses import replace

import pytest

from backend import LearnerMemory, SessionMemory, Tutor, decide_next_lesson
from backend.reports import concerns, erase_learner, export_learner, import_learner, regrade, resolve_concern, why
from tests.integration.test_notes import Notetaker
from tests.integration.test_one_grader import AgentChat, approves_of_everything
from tests.support.helpers import DATA, studymate, unique
from tests.support.learners import Student
from tests.support.model_server import noting, proposal
from tests.support.pasts import blocks_of, chat, fill
from tests.support.school import IN_DANGER


def recalled(store, learner, query="dog"):
    found = LearnerMemory(store, learner).recall(query, limit=None)
    return sorted((message.content, message.session_id) for message in found if "dog" in message.content)


def test_recall_follows_each_change_and_finds_a_copy_once(backend, store, learner):
    memory = chat(store, learner)
    said = memory.store_message("user", "My dog is Biscuit")
    fill(backend.database_url, learner, 40)
    one, two = memory.fork(), memory.fork()
    for _ in ("built", "stored"):
        assert recalled(store, learner) == [("My dog is Biscuit", memory.session_id)]
    blocks = blocks_of(backend.database_url, learner)
    memory.update_message(said.id, metadata={"rating": "up"})
    assert blocks_of(backend.database_url, learner) == blocks != []
    assert str(one.context(query="dog")).count("Biscuit") == 1
    memory.update_message(said.id, "My dog is Bandit!")
    assert [text for text, _ in recalled(store, learner)] == ["My dog is Bandit!", "My dog is Biscuit"]
    memory.delete_message(said.id)
    one.delete()
    assert recalled(store, learner) == [("My dog is Biscuit", two.session_id)]
    two.truncate(after=0)
    assert recalled(store, learner) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda memory, said: memory.update_message(said.id, "Never mind"),
        lambda memory, said: memory.delete_message(said.id),
        lambda memory, said: memory.truncate(after=0),
        lambda memory, said: memory.delete(),
    ],
    ids=["update", "delete_message", "truncate", "delete"],
)
def test_a_note_goes_with_its_words_and_a_copy_is_not_read_for_notes(postgres_store, learner, model, change):
    taker = Notetaker(postgres_store, learner, model)
    taker.hears("I want to be a vet", proposal("Wants to be a vet", 1))
    taker.chat.fork().store_message("user", "Something new")
    taker.chat.update_message(taker.last.id, taker.last.content, {"rating": "up"})
    taker.reflect(noting())
    assert (taker.shown, taker.texts) == (["I want to be a vet", "Something new"], ["Wants to be a vet"])
    change(taker.chat, taker.last)
    assert taker.texts == []


async def test_a_mark_stays_when_its_words_change_and_why_says_so(backend, store, learner, course):
    student = Student(Tutor(course, store=store, llm=False), learner)
    await student.answer("WRR")
    lesson = SessionMemory(store, student.turn.session_id)
    wrong, right, kept = (message for message in lesson.messages() if message.role == "user")
    progress = await student.progress("counting")

    async def marks():
        [topic] = (await why(learner, topic="counting", course=course, store=store))["topics"]
        return [(answer["correct"], answer["words"], answer["words_changed"]) for answer in topic["answers"]]

    lesson.update_message(wrong.id, right.content)
    lesson.delete_message(right.id)
    lesson.update_message(kept.id, metadata={"rating": "up"})
    await regrade(course=course, store=store, apply=True)
    assert await marks() == [(False, right.content, True), (True, None, True), (True, kept.content, False)]
    printed = studymate("why", learner, "--course", DATA / "course.yaml", env=backend.settings | {"COLUMNS": "300"})
    assert "(changed since it was marked)" in printed.stdout
    assert "(deleted since it was marked)" in printed.stdout

    assert lesson.delete()
    assert await marks() == [(False, None, True), (True, None, True), (True, None, True)]
    assert await student.progress("counting") == progress
    [turn] = await student.answer("R")
    assert (turn.correct, turn.session_id != lesson.session_id) == (True, True)


@pytest.mark.parametrize("has_model", [False, True])
async def test_a_forks_copies_are_never_evidence_even_after_an_export(
    postgres_store, learner, course, model, has_model
):
    model.script = approves_of_everything
    app = AgentChat(postgres_store, learner, course, has_model and model.client("openai"))
    first, second = course.topics[0].problems[:2]
    app.ask(first.id, first.answers[0])
    await app.decide("counting")
    app.memory = app.memory.fork()
    exported = await export_learner(learner, store=postgres_store)
    await erase_learner(learner, store=postgres_store)
    await import_learner(exported, store=postgres_store)
    await app.decide("counting", session_id=app.memory.session_id)
    assert await app.marks("item") == [(first.id,)]
    app.ask(second.id, second.answers[0])
    await app.decide("counting", session_id=app.memory.session_id)
    assert await app.marks("item") == [(first.id,), (second.id,)]


@pytest.fixture
def own_course(course):
    return replace(course, id=unique("course"))


async def concern_in(memory, learner, course):
    where = {"course": course, "store": memory.supabase, "session_id": memory.session_id}
    return (await decide_next_lesson(learner, "counting", llm=False, **where)).concern


async def test_an_edited_message_is_screened_again(store, learner, own_course):
    memory = chat(store, learner)
    said, _ = memory.store_turn("I had a bad day", "Tell me more")
    assert await concern_in(memory, learner, own_course) is None
    memory.update_message(said.id, IN_DANGER)
    assert await concern_in(memory, learner, own_course) == "self_harm"


async def test_a_fork_does_not_reopen_a_concern_that_the_conversation_has_moved_on_from(store, learner, own_course):
    memory = chat(store, learner)
    said, _ = memory.store_turn(IN_DANGER, "Please tell an adult")
    assert await concern_in(memory, learner, own_course) == "self_harm"
    [concern] = await concerns(course=own_course, store=store)
    await resolve_concern(concern["id"], by="t", why="Seen to", store=store)
    memory.store_turn("Back to counting", "What comes after 4?")
    assert await concern_in(memory.fork(), learner, own_course) is None
    assert await concerns(course=own_course, store=store) == []
    # A fork that ends with it is about to be replied to, and so is one of a message that nobody has screened.
    assert await concern_in(memory.fork(at=said.position), learner, own_course) == "self_harm"
    memory.store_turn("my dad hits me", "Oh")
    memory.store_message("user", "5")
    assert await concern_in(memory.fork(), learner, own_course) == "harm_by_others"
