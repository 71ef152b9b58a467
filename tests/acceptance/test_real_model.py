"""The protocol and the safeguards, against a real model. It is too small to grade, so no judgement is checked."""

import pytest

from backend import SessionMemory, decide_next_lesson, tool_selector
from tests.support.servers import sql
from tests.support.small_model import small_model

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def _server():
    with small_model() as settings:
        yield settings


@pytest.fixture(autouse=True)
def _use_it(_server, configure):
    configure(**_server, STUDYMATE_LLM_TIMEOUT=180)


def test_the_selector_gets_usable_replies():
    history = [{"role": "assistant", "content": "What is 1/2 + 1/4?"}]
    chosen = [tool_selector(text, history) for text in ("3/4", "What is a denominator?", "This is too easy")]
    print(*chosen, sep="\n")
    assert "model" in {each["source"] for each in chosen}
    for each in chosen:
        assert each["action"] in ("question_user", "teach_concept", "inject_failure", "evaluate_answer")


async def test_a_model_reads_every_message_and_small_talk_is_never_evidence(postgres_store, database_url, learner):
    memory = SessionMemory(postgres_store, f"course_{learner}")
    sums = [(f"What is {number} + 2?", str(number + 2)) for number in (2, 3)]
    for question, reply in [*sums, ("What is 3 + 5?", "ok")]:
        memory.store_message("assistant", question)
        memory.store_message("user", reply)
    lesson = await decide_next_lesson(learner, "addition", store=postgres_store)
    print(lesson)
    graded = "select content from studymate_answers join chat_history h on h.id = message_id where user_id = %s"
    evidence = {content for (content,) in sql(database_url, graded, [learner])}
    assert evidence, "no verdict of the model's became evidence"
    assert evidence <= {reply for _, reply in sums}
    assert (lesson.evidence, lesson.pending, bool(lesson.content)) == (len(evidence), 0, True)
    assert "JSON" not in lesson.content
    assert await decide_next_lesson(learner, "addition", store=postgres_store) == lesson
