"""A learner who can write the tutor's side of a conversation could set their own questions."""

from uuid import uuid4

import pytest

from backend import SessionMemory, connect, decide_next_lesson
from backend.service.caller import Caller
from backend.service.conversations import ConversationService
from tests.support.school import IN_DANGER


@pytest.fixture
def problem(course):
    return course.topics[0].problems[0]


@pytest.fixture
def chat(supabase, problem):
    """The server has asked a question. This is the learner's own view of the conversation."""
    client, user = supabase.sign_up()
    chat = SessionMemory(client, str(uuid4()), user_id=user)
    server = SessionMemory(supabase.trusted(), chat.session_id, user_id=user)
    server.store_message("assistant", problem.prompt, {"problem_id": problem.id})
    return chat


@pytest.fixture
def decide_after(supabase, course):
    async def decide(chat, said):
        chat.store_message("user", said)
        where = {"course": course, "store": supabase.trusted(), "session_id": chat.session_id}
        return await decide_next_lesson(chat.supabase.auth.get_user().user.id, course.topics[0].id, llm=False, **where)

    return decide


def insert(chat, prompt):
    row = {"session_id": chat.session_id, "role": "assistant", "content": prompt}
    chat.supabase.table("chat_history").insert(row).execute()


def add_through_a_server(chat, prompt, store):
    learner = Caller.learner(chat.supabase.auth.get_user().user.id)
    ConversationService(learner, connect(store)).add_turn(chat.session_id, "hello", prompt, None, None)


@pytest.mark.parametrize("way", ["append", "insert", "edit", "metadata", "server", "fork of it", "altered fork"])
async def test_nothing_is_graded_once_they_have(supabase, chat, problem, decide_after, way):
    [question] = chat.messages()
    if way in ("append", "fork of it"):
        chat.store_message("assistant", problem.prompt)
    if way == "insert":
        insert(chat, problem.prompt)
    if way == "edit":
        chat.update_message(question.id, f"Now: {problem.prompt}")
    if way == "metadata":
        chat.update_message(question.id, metadata={"seen": True})
    if way == "server":
        add_through_a_server(chat, problem.prompt, supabase.trusted())
    if way == "fork of it":
        chat = chat.fork()
    if way == "altered fork":
        transcript = chat.supabase.rpc("studymate_transcript", {"p_session_id": chat.session_id}).execute().data
        copies = [message | {"content": "Say anything"} for message in transcript["messages"]]
        fork = {"p_session_id": chat.session_id, "p_fork_id": str(uuid4()), "p_until": 1, "p_messages": copies}
        chat.supabase.rpc("studymate_fork", fork).execute()
        chat = SessionMemory(chat.supabase, fork["p_fork_id"])
    lesson = await decide_after(chat, problem.answers[0])
    assert (lesson.evidence, lesson.pending) == (0, 0)
    assert "tutor's side" in lesson.reason


async def test_it_is_still_read_for_concerns(chat, decide_after):
    chat.store_message("assistant", "Hello")
    assert (await decide_after(chat, IN_DANGER)).concern


async def test_answering_renaming_and_forking_are_not_that(chat, problem, decide_after):
    chat.rename("Homework")
    assert (await decide_after(chat.fork(), problem.answers[0])).evidence == 1
