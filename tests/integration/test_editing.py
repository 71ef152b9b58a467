"""Editing, deleting, renaming and forking: what each does, who may do it, and that a repeat is safe."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from uuid import uuid4

import pytest

from backend import AsyncSessionMemory, LearnerMemory, SessionMemory, connect
from backend.db.connect import as_store
from backend.service.caller import Caller
from backend.service.conversations import ConversationService
from tests.integration.test_faults import line  # noqa: F401
from tests.support.chats import PICTURE, assistant, calling, contents, result, text_part, user
from tests.support.helpers import refused, unique
from tests.support.pasts import chat
from tests.support.servers import sql

TALK = [user([text_part("one"), PICTURE]), calling("a", content="two"), result("a"), assistant("three"), user("four")]
TEXTS = ["one", "two", "three", "four"]


@pytest.fixture
def memory(store, learner):
    return chat(store, learner)


@pytest.fixture
def stored(memory):
    return memory.add(TALK)


def titles(store, learner):
    return {row.id: row.title for row in LearnerMemory(store, learner).conversations()}


def changes(memory, message_id):
    return (
        lambda: memory.update_message(message_id, "changed"),
        lambda: memory.update_message(message_id, metadata={"rating": 1}),
        lambda: memory.delete_message(message_id),
        lambda: memory.truncate(after=0),
        lambda: memory.rename("changed"),
        memory.delete,
    )


def test_metadata_is_merged_and_leaves_the_rest(memory, stored):
    memory.update_message(stored[0].id, metadata={"rating": "up", "by": "ana"})
    rated = memory.update_message(stored[0].id, metadata={"rating": "down"})
    assert rated == replace(stored[0], metadata={"rating": "down", "by": "ana"}) == memory.messages()[0]
    assert memory.context() == TALK
    memory.update_message(stored[0].id, metadata={"a": "x" * 40_000})
    with refused(match="64 KiB"):
        memory.update_message(stored[0].id, "lost", {"b": "x" * 40_000})
    assert contents(memory) == TEXTS


def test_ratings_at_the_same_time_are_all_kept(memory, stored):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: memory.update_message(stored[3].id, metadata={str(n): n}), range(12)))
    assert len(memory.messages()[2].metadata) == 12


def test_new_content_keeps_the_place_and_the_tool_calls_and_none_of_the_old_words(memory, stored, backend):
    assert memory.update_message(stored[0].id, "uno") == replace(stored[0], content="uno")
    memory.update_message(stored[1].id, "")
    assert memory.update_message(stored[2].id, "lost").content == "lost"
    memory.update_message(stored[4].id, [text_part("cuatro"), PICTURE])
    edited = [user("uno"), calling("a", content=""), result("a", "lost"), TALK[3], user([text_part("cuatro"), PICTURE])]
    assert (memory.context(), contents(memory)) == (edited, ["uno", "three", "cuatro"])
    rows = sql(
        backend.database_url, "select content, item from chat_history where session_id = %s", [memory.session_id]
    )
    assert [word for word in ("one", "two", "found", "four") if word in str(rows).replace("None", "")] == []
    memory.update_message(stored[1].id, "dos")
    assert (memory.context()[1], contents(memory)[1]) == (calling("a", content="dos"), "dos")


def test_unknown_things_and_bad_input(store, learner, memory, stored):
    elsewhere = chat(store, learner, "other").store_message("user", "x")
    for message_id in (uuid4(), "no uuid", elsewhere.id):
        with refused("NOT_FOUND"):
            memory.update_message(message_id, "x")
        assert memory.delete_message(message_id) is False
    for cause, call in {
        "content": lambda: memory.update_message(stored[0].id, 5),
        "id": lambda: memory.delete_message(None),
        "after": lambda: memory.truncate(None),
        "at": lambda: memory.fork(-1),
        "session_id": lambda: memory.fork(1, " "),
        "1,000": lambda: memory.rename("x" * 1001),
    }.items():
        with refused(match=cause):
            call()
    never = chat(store, learner, "never")
    for call in (never.fork, lambda: never.rename("x")):
        with refused("NOT_FOUND"):
            call()
    assert (never.truncate(0), never.delete(), len(titles(store, learner))) == (0, False, 2)
    assert memory.context() == TALK


def test_deleting_never_frees_a_position(memory, stored):
    assert [memory.delete_message(stored[4].id) for _ in range(2)] == [True, False]
    assert [memory.truncate(after=1) for _ in range(2)] == [3, 0]
    assert memory.store_message("assistant", "again").position == 6
    assert memory.context() == [TALK[0], assistant("again")]


def test_renaming_and_deleting_a_conversation(store, learner, memory, stored):
    for title in ("😀" * 1000, None, "Primes"):
        memory.rename(title)
        assert titles(store, learner) == {memory.session_id: title}
    assert [memory.delete() for _ in range(2)] == [True, False]
    assert (titles(store, learner), memory.messages()) == ({}, [])


def test_a_fork_is_a_copy_that_goes_its_own_way(store, learner, memory, stored):
    memory.rename("Primes")
    memory.update_message(stored[3].id, metadata={"rating": "up"})
    fork = SessionMemory(store, memory.session_id).fork(at=4)
    assert (fork.context(), titles(store, learner)[fork.session_id]) == (TALK[:4], "Primes")
    for copy, original in zip(fork.messages(), memory.messages()[:3], strict=True):
        assert copy.id != original.id
        assert copy == replace(original, id=copy.id, session_id=fork.session_id)
    assert fork.store_message("user", "five").position == 5
    assert (contents(memory), contents(memory.fork()), contents(memory.fork(at=0))) == (TEXTS, TEXTS, [])
    memory.delete()
    assert contents(fork) == ["one", "two", "three", "five"]


def test_a_named_fork_can_be_repeated_and_takes_no_other_conversation(store, learner, memory, stored):
    name, theirs = unique("fork"), chat(store, unique("other"))
    memory.fork(1, name).store_message("assistant", "more")
    assert contents(memory.fork(1, name)) == ["one", "more"]
    theirs.store_message("user", "mine")
    for at, taken in ((2, name), (1, memory.session_id), (1, theirs.session_id), (1, f"course_{learner}")):
        with refused("CONSTRAINT_VIOLATION"):
            memory.fork(at, taken)
    assert (set(titles(store, learner)), contents(theirs)) == ({name, memory.session_id}, ["mine"])


def test_a_fork_with_an_integer_id_has_numbered_messages(backend, memory, stored):
    number = uuid4().int >> 70
    memory.fork(session_id=number)
    numbered = "select content from studymate_numbered_messages where conversation_id = %s order by id"
    assert [text for (text,) in sql(backend.database_url, numbered, [number])] == TEXTS


async def test_all_of_it_awaited(store, learner):
    class Mine(AsyncSessionMemory):
        def __init__(self):
            super().__init__(store, unique("chat"), user_id=learner)

    memory = Mine()
    stored = await memory.add(TALK)
    fork = await memory.fork(at=4)
    assert (type(fork), await fork.context()) == (Mine, TALK[:4])
    assert (await memory.update_message(stored[0].id, "uno", {"a": 1})).metadata == {"a": 1}
    assert (await memory.delete_message(stored[4].id), await memory.truncate(after=1)) == (True, 3)
    assert await memory.retrieve_history() == [user("uno")]
    await memory.rename("Primes")
    assert await fork.delete()
    assert titles(store, learner) == {memory.session_id: "Primes"}


def test_a_lost_reply_is_retried_without_undoing_what_came_between(line, learner, memory, stored):  # noqa: F811
    def with_lost_reply(function, call, meanwhile):
        def cut(request):
            if f"studymate_{function}".encode() in request:
                line.relay.on_reply = lambda request: False
                meanwhile()
                return True

        line.relay.on_reply = cut
        outcome = call()
        assert line.relay.on_reply is not cut
        return outcome

    first = stored[0].id
    with connect() as relayed:
        mine = chat(relayed, learner)
        with_lost_reply(
            "update_message", lambda: mine.update_message(first, "mine"), lambda: memory.update_message(first, "later")
        )
        assert with_lost_reply("delete_messages", lambda: mine.truncate(1), lambda: memory.add([user("new")])) == 4
        with_lost_reply("rename", lambda: mine.rename("mine"), lambda: memory.rename("later"))
        fork = with_lost_reply("fork", mine.fork, lambda: memory.add([user("newer")]))
        assert contents(fork) == ["later", "new"]
        assert titles(relayed, learner) == {memory.session_id: "later", fork.session_id: "later"}
        assert with_lost_reply("delete_conversation", mine.delete, lambda: memory.add([user("anew")]))
    assert contents(memory) == ["anew"]


def test_words_that_go_while_a_fork_is_made_are_not_copied(line, learner, memory, stored):  # noqa: F811
    interruptions = [lambda: memory.delete_message(stored[4].id), lambda: memory.update_message(stored[0].id, "uno")]

    def interrupt(request):
        if b"studymate_transcript" in request and interruptions:
            interruptions.pop()()

    line.relay.on_reply = interrupt
    with connect() as relayed:
        assert contents(chat(relayed, learner).fork()) == ["uno", "two", "three"]
        assert len(titles(relayed, learner)) == 2


def test_another_learner_can_do_none_of_it(store, supabase, learner):
    for owner, intruder in (
        (chat(store, learner), SessionMemory(store, f"{learner}-chat", user_id="bo")),
        (chat(supabase.trusted(), learner, "b"), SessionMemory(supabase.sign_up()[0], f"{learner}-b")),
    ):
        stored = owner.add(TALK)
        for change in changes(intruder, stored[0].id):
            with refused("CONSTRAINT_VIOLATION", "does not belong"):
                change()
        with refused("NOT_FOUND"):
            intruder.fork()
        assert owner.messages() == [stored[0], stored[1], stored[3], stored[4]]


def test_a_signed_in_learner_changes_their_own_chats_but_no_course_conversation(supabase):
    client, name = supabase.sign_up()
    stored = SessionMemory(supabase.trusted(), f"course_{name}").add(TALK)
    lesson = SessionMemory(client, f"course_{name}")
    for change in changes(lesson, stored[0].id):
        with refused("CONSTRAINT_VIOLATION", "course conversation"):
            change()
    fork = lesson.fork()
    assert fork.context() == lesson.context() == TALK
    for change in changes(fork, fork.messages()[0].id):
        change()
    assert list(titles(client, name)) == [lesson.session_id]


def test_the_service_holds_a_caller_to_the_same_rules(backend, learner):
    trusted, own, other = (
        ConversationService(caller, as_store(backend.store))
        for caller in (Caller.trusted(), Caller.learner(learner), Caller.teacher("bo"))
    )
    lesson = f"course_{learner}"
    first = trusted.add(lesson, TALK, None)[0].id

    def service_changes(service):
        return (
            lambda: service.add(lesson, [assistant("Right!")], None),
            lambda: service.update_message(lesson, first, "changed", None),
            lambda: service.delete_message(lesson, first),
            lambda: service.truncate(lesson, 0),
            lambda: service.rename(lesson, "changed"),
            lambda: service.delete(lesson),
        )

    for change in service_changes(own):
        with refused("CONSTRAINT_VIOLATION", "course conversation"):
            change()
    for change in (*service_changes(other), lambda: other.fork(lesson, None, None)):
        with refused("NOT_FOUND"):
            change()
    fork = own.fork(lesson, 4, "k")
    assert (own.fork(lesson, 4, "k").id, fork.user_id) == (fork.id, learner)
    [added] = own.add(fork.id, [assistant("more")], None)
    assert own.update_message(fork.id, added.id, None, {"rating": 1}).metadata == {"rating": 1}
    assert (own.delete_message(fork.id, added.id), own.truncate(fork.id, 1)) == (True, 3)
    assert own.rename(fork.id, "Mine").title == "Mine"
    own.delete(fork.id)
    for change in service_changes(trusted):
        change()
    assert own.of_user(None, 10) == []


def test_a_fork_of_everything_can_be_repeated_after_the_conversation_has_gone_on(store):
    memory, fork_id = SessionMemory(store, unique("chat")), unique("fork")
    memory.store_turn("q", "a")
    copies = memory.fork(session_id=fork_id).messages()
    memory.store_message("user", "later")
    assert memory.fork(session_id=fork_id).messages() == copies
