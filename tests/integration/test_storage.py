"""The storage layer is the one way in and out."""

import codecs
import re

from backend import SessionMemory, Tutor, decide_next_lesson
from backend.agents.context_memory_agent import fetch_conversation_history, store_message
from backend.agents.conversation_memory_manager import ConversationMemoryManager
from backend.integrations.openai_agents import StudyMateSession
from backend.reports import erase_learner, export_learner, import_learner, why
from backend.storage import _message_text
from tests.support.learners import Student
from tests.support.programs import ROOT
from tests.support.servers import sql


def test_only_storage_names_an_sql_function():
    naming = {
        file.relative_to(ROOT / "backend").parts[0]
        for file in (ROOT / "backend").rglob("*.py")
        if re.search(r"(?<!class )\bCall(\[.*\])?\(", file.read_text())
    }
    assert naming == {"storage"}


async def test_message_text_passes_through_one_codec(
    database_url, postgres_store, course, learner, monkeypatch, configure
):
    configure(DATABASE_URL=database_url)
    monkeypatch.setattr(_message_text, "encode", lambda text: "~" + codecs.encode(text, "rot13"))
    monkeypatch.setattr(_message_text, "decode", lambda stored: codecs.decode(stored[1:], "rot13"))
    memory = SessionMemory(postgres_store, f"course_{learner}")
    assert memory.store_message("assistant", "What is 3 + 4?").content == "What is 3 + 4?"
    memory.store_message("user", "it is 7")
    assert memory.retrieve_history(1)[0]["content"] == memory.messages()[1].content == "it is 7"
    assert (await decide_next_lesson(learner, "addition", course=course, llm=False)).evidence == 1

    request = {"operation": "retrieve", "conversation_id": memory.session_id, "user_id": learner}
    assert (await ConversationMemoryManager().handle(request))["data"]["messages"][1]["content"] == "it is 7"
    session, item = StudyMateSession(f"agent-{learner}", user_id=learner), {"role": "user", "content": "hi", "id": "1"}
    await session.add_items([item])
    assert await session.get_items() == [item]
    number = int(learner[-8:], 16)
    await store_message(number, learner, "user", "numbered")
    assert (await fetch_conversation_history(number))[0].content == "numbered"

    student = Student(Tutor(course, llm=False), learner)
    await student.resume()
    assert await student.say("it is 5", key="k") == await student.say("it is 5", key="k")
    assert student.turn.correct
    export = await export_learner(learner)
    assert "it is 5" in {row["content"] for row in export["tables"]["chat_history"]}
    await erase_learner(learner)
    await import_learner(export)
    story = await why(learner, course=course, topic="counting")
    assert story["topics"][0]["answers"][0]["words"] == "it is 5"
    stored = "select content from chat_history h join chat_sessions s on s.id = session_id where user_id = %s"
    assert {content[0] for (content,) in sql(database_url, stored, [learner])} == {"~"}


async def test_stored_json_with_keys_from_a_later_release_still_opens(backend, course, learner):
    student = Student(Tutor(course, store=backend.store, llm=False), learner)
    await student.resume()
    first = await student.say("5", key="first")
    later = """'{"from_the_future": 1}'"""
    for change in (
        f"studymate_enrolments set place = place || {later}, overall = overall || {later}",
        f"studymate_progress set state = state || {later}",
        f"studymate_turns set result = jsonb_set(result, '{{lesson}}', result -> 'lesson' || {later}) || {later}",
    ):
        sql(backend.database_url, f"update {change} where user_id = %s", [learner])
    assert await student.say("5", key="first") == first
    assert (await student.say("19")).lesson.action == "ADVANCE"
