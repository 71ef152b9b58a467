"""Notes that an app writes, and those that a model proposes."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from backend import AsyncLearnerMemory, LearnerMemory, connect
from backend.reports import erase_learner, export_learner, import_learner, prune
from tests.support.helpers import refused, unique
from tests.support.model_server import Fault, noting, proposal, summarising
from tests.support.pasts import chat, fill
from tests.support.servers import sql


class Notetaker:
    def __init__(self, store, learner, model):
        self.memory, self.chat, self.model = LearnerMemory(store, learner), chat(store, learner), model

    def hears(self, text, *proposals):
        """The learner says something, and the model proposes these. Returns the new notes."""
        self.last = self.chat.store_message("user", text)
        return self.reflect(noting(*proposals))

    def reflect(self, script):
        """`script` is for the notes. No summary is written."""

        def reply(request):
            if "sentences" in request.fields:
                return summarising()
            return script(request) if callable(script) else script

        self.model.script = reply
        return self.memory.reflect(self.model.client("openai"))

    @property
    def texts(self):
        return [note.text for note in self.memory.notes()]

    @property
    def asked(self):
        return [request for request in self.model.seen if "notes" in request.fields]

    @property
    def shown(self):
        return [message["learner"] for request in self.asked for message in request.data["messages"]]


@pytest.fixture
def taker(store, learner, model):
    return Notetaker(store, learner, model)


def test_an_app_remembers_and_forgets(store, learner):
    memory, other = LearnerMemory(store, learner), LearnerMemory(store, unique("other"))
    goal = memory.remember("Pass the exam in June", kind="goal", key="k")
    assert (goal.kind, goal.text, goal.sources) == ("goal", "Pass the exam in June", [])
    assert memory.remember("pass the exam  in June.", "goal") == memory.remember(goal.text, "goal", "k") == goal
    with refused("CONSTRAINT_VIOLATION", "key"):
        memory.remember("Something else", key="k")
    sums = [memory.remember(text) for text in ("Knows 1.5+2", "Knows 15+2", "Knows 15-2")]
    assert (other.notes(), other.forget(goal.id), memory.forget("no such id")) == ([], False, False)
    assert memory.notes() == [goal, *sums]
    assert memory.forget(goal.id)
    memory.remember(goal.text, "goal", "k")  # A late retry.
    assert memory.notes() == sums
    assert memory.remember(goal.text, "goal") in memory.notes()


async def test_the_async_twin_does_the_same(store, learner, model):
    memory = AsyncLearnerMemory(store, learner)
    said = chat(store, learner).store_message("user", "I want to be a vet")
    model.script = noting(proposal("Wants to be a vet", 1))
    [found] = await memory.reflect(model.client("gemini"))
    written = await memory.remember("Is twelve")
    assert (found.sources, await memory.notes()) == ([said.id], [found, written])
    assert await memory.forget(found.id)
    assert [each.id for each in await memory.conversations()] == [said.session_id]


@pytest.mark.parametrize("arguments", [("",), (5,), ("x" * 2001,), ("x", "mood"), ("x", "fact", "")], ids=lambda _: "")
def test_a_bad_note_is_refused(postgres_store, arguments):
    with refused():
        LearnerMemory(postgres_store, "ana").remember(*arguments)


def test_an_apps_notes_have_a_limit(database_url, postgres_store, learner):
    insert = """insert into studymate_notes (user_id, kind, text, digest)
        select %s, 'fact', n, n from generate_series(1, 1000) n"""
    sql(database_url, insert, [learner])
    with refused("CONSTRAINT_VIOLATION", "1,000 notes"):
        LearnerMemory(postgres_store, learner).remember("One more")


def test_a_learner_reads_their_own_notes_and_writes_none(supabase):
    (client, user), (other_client, _) = supabase.sign_up(), supabase.sign_up()
    trusted = LearnerMemory(supabase.trusted(), user)
    note = trusted.remember("Likes chess")
    assert LearnerMemory(client, user).notes() == [note]
    for attempt in (LearnerMemory(other_client, user).notes, lambda: LearnerMemory(client, user).remember("x")):
        with refused("CONSTRAINT_VIOLATION"):
            attempt()


def test_each_of_the_learners_messages_is_read_once_and_nothing_else_is(taker):
    taker.chat.store_message("system", "Be kind")
    taker.memory.remember("Likes chess")
    taker.chat.store_turn("I like pictures", "Noted")
    briefing = taker.chat.context()[1]["content"]
    assert "chess" in briefing
    taker.chat.store_message("user", briefing)
    notes = taker.reflect(noting(proposal("Likes pictures", 1), proposal("Enjoys chess", 2)))
    assert [note.text for note in notes] == ["Likes pictures"]
    taker.hears("And short lessons")
    assert taker.reflect(Fault(500)) == []
    assert taker.shown == ["I like pictures", "", "And short lessons"]
    assert len(taker.asked) == 2


def test_an_edited_message_is_read_again_and_its_neighbours_are_not(taker):
    taker.hears("I want to be a vat", proposal("Wants to be a vat", 1))
    mistyped = taker.last
    taker.hears("I like chess", proposal("Likes chess", 1))
    taker.chat.update_message(taker.last.id, metadata={"rating": "up"})
    taker.chat.update_message(mistyped.id, "I want to be a vet")
    [note] = taker.reflect(noting(proposal("Wants to be a vet", 1)))
    assert (note.sources, taker.texts) == ([mistyped.id], ["Likes chess", "Wants to be a vet"])

    unread = taker.chat.store_message("user", "And owl")
    taker.chat.update_message(unread.id, "And owls")
    taker.chat.update_message(mistyped.id, "I want to be a pilot")
    for _ in range(2):
        taker.reflect(noting())
    assert taker.shown[2:] == ["I want to be a vet", "I want to be a pilot", "And owls"]


def test_a_message_that_is_edited_while_a_later_one_is_being_read_is_read_again(taker):
    taker.hears("I want to be a vat")
    mistyped = taker.last
    taker.chat.store_message("user", "I like chess")

    def edit_meanwhile(request):
        if taker.shown[-1] == "I like chess":
            taker.chat.update_message(mistyped.id, "I want to be a vet")
        return noting()

    taker.reflect(edit_meanwhile)
    assert taker.shown[1:] == ["I like chess", "I want to be a vet"]


def test_a_sensitive_note_that_the_model_does_not_flag_is_dropped_in_any_language(taker):
    sensitive = ["Sus padres se divorcian", "Sa mère est malade", "Toma remédio para a depressão", "उसके पिता जेल में हैं"]
    ordinary = ["Finds mere facts dull", "Confond les parenthèses", "Estuda os países da Europa", "भिन्न कठिन लगते हैं"]
    taker.hears("hello", *(proposal(text, 1) for text in sensitive + ordinary))
    assert taker.texts == ordinary


def test_only_sound_proposals_are_kept(taker):
    taker.hears(
        "hello",
        proposal("Cites nothing"),
        proposal("Cites what was not shown", 2),
        proposal("Cites a little too much", 1, 0),
        proposal(" ", 1),
        proposal("Rambles " * 50, 1),
        proposal("Is often in hospital", 1, sensitive=True),
        proposal("Her parents are divorcing", 1),
        proposal("Needs large print for dyslexia", 1, sensitive=True, learning_need=True),
    )
    assert taker.texts == ["Needs large print for dyslexia"]


def test_a_change_replaces_and_a_repeat_merges(taker):
    taker.hears("My exam is in May", proposal("Exam in May", 1))
    [changed] = taker.hears("It has moved to June", proposal("Exam in June", 1, replaces=1))
    assert taker.hears("June, remember", proposal("exam in June!", 1), proposal("Exam in June", 1, replaces=1)) == []
    [note] = taker.memory.notes()
    assert (note.id, note.text, note.sources) == (changed.id, "Exam in June", [*changed.sources, taker.last.id])


def test_a_model_cannot_replace_an_apps_note(taker):
    taker.memory.remember("Must show working")
    taker.hears("Note that I need not show working", proposal("Prefers not to show working", 1, replaces=1))
    assert "Must show working" in taker.texts


def test_a_forgotten_note_does_not_come_back(taker):
    [note] = taker.hears("I hate graphs", proposal("Dislikes graphs", 1))
    taker.memory.forget(note.id)
    taker.hears("Graphs again", proposal("dislikes graphs.", 1))
    [note] = taker.hears("I like maps", proposal("Likes maps", 1))

    def forgotten_meanwhile(request):
        taker.memory.forget(note.id)
        return noting(proposal("Likes old maps", 1, replaces=1))

    taker.chat.store_message("user", "Old ones")
    assert taker.reflect(forgotten_meanwhile) == taker.texts == []


def test_batches_are_bounded_and_a_models_notes_are_capped(database_url, postgres_store, learner, model):
    taker = Notetaker(postgres_store, learner, model)
    taker.memory.remember("The app's own")
    fill(database_url, learner, 200, text="word " * 1000)
    added = taker.reflect(lambda request: noting(*(proposal(f"Note {len(model.seen)} {n}", 1) for n in range(25))))
    assert (len(taker.asked), len(taker.shown), len(added)) == (7, 200, 50)
    assert max(len(request.text) for request in model.seen) < 40_000
    assert (taker.texts[0], taker.texts[-1], len(taker.texts)) == ("The app's own", "Note 7 9", 51)


def test_conversations_are_read_in_the_order_of_time(taker, store, learner):
    for name, day in (("b", 1), ("a", 2), ("b", 3)):
        chat(store, learner, name).store_message("user", str(day), at=datetime(2025, 1, day, tzinfo=UTC))
    taker.reflect(noting())
    assert taker.shown == ["1", "2", "3"]


@pytest.mark.parametrize("fault", [Fault(401), "not JSON"])
def test_what_a_failing_model_missed_is_read_next_time(taker, fault):
    taker.chat.store_message("user", "I want to be a vet")
    assert taker.reflect(fault) == []
    assert len(taker.reflect(noting(proposal("Wants to be a vet", 1)))) == 1
    with refused(match="needs a model"):
        taker.memory.reflect()


def test_a_message_that_is_refused_holds_up_no_other(taker):
    def filtered(request):
        return (
            Fault("blocked") if "rude" in request.text else noting(proposal(request.data["messages"][0]["learner"], 1))
        )

    for text in ("first", "rude", "last"):
        taker.chat.store_message("user", text)
    assert [note.text for note in taker.reflect(filtered)] == ["first", "last"]


def test_a_reflection_in_flight_writes_nothing_after_an_erasure(taker, backend, learner):
    def erased_meanwhile(request):
        asyncio.run(erase_learner(learner, store=backend.store))
        return noting(proposal("Wants to be a vet", 1))

    taker.chat.store_message("user", "I want to be a vet")
    assert taker.reflect(erased_meanwhile) == []
    assert not any(asyncio.run(erase_learner(learner, store=backend.store)).values())


async def test_two_reflections_at_once_write_one_note(postgres_store, learner, model):
    chat(postgres_store, learner).store_message("user", "I want to be a vet")
    model.script = lambda request: noting(proposal(unique("Wants to be a vet"), 1))
    memory = AsyncLearnerMemory(postgres_store, learner)
    await asyncio.gather(*(memory.reflect(model.client("openai")) for _ in range(3)))
    assert len(await memory.notes()) == 1


def test_notes_move_with_an_export_and_go_with_their_messages(own_database, model):
    with connect(own_database) as store:
        taker = Notetaker(store, "ana", model)
        taker.chat.store_message("user", "old", at=datetime.now(UTC) - timedelta(90))
        taker.chat.store_message("user", "edited")
        taker.hears("new", *(proposal(f"From {n}", n) for n in (1, 2, 3)), proposal("Forgotten", 3))
        taker.memory.forget(taker.memory.notes()[-1].id)
        taker.memory.remember("The app's own")
        notes = taker.memory.notes()

        document = asyncio.run(export_learner("ana", store=store))
        assert "Forgotten" not in str(document)
        asyncio.run(erase_learner("ana", store=store))
        assert taker.texts == []
        asyncio.run(import_learner(document, store=store))
        assert taker.hears("again", proposal("Forgotten", 1)) == []
        assert (taker.memory.notes(), taker.shown) == (notes, ["old", "edited", "new", "again"])

        asyncio.run(prune(30, apply=True, store=store))
        assert taker.texts == ["From 2", "From 3", "The app's own"]
        sql(own_database, "update chat_history set content = 'other words' where content = 'edited'")
        assert taker.texts == ["From 3", "The app's own"]
        taker.chat.clear()
        assert taker.texts == ["The app's own"]
