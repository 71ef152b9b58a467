"""The protocol and the safeguards, against a real model. It is too small to grade, so no judgement is checked."""

import re

import pytest

from backend import (
    LearnerMemory,
    SessionMemory,
    StudyMateError,
    Tutor,
    decide_next_lesson,
    generate_course,
    tool_selector,
)
from tests.support.servers import sql
from tests.support.small_model import small_model

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def _server():
    with small_model() as settings:
        yield settings


@pytest.fixture(autouse=True)
def _use_it(_server, configure):
    configure(**_server, STUDYMATE_LLM_TIMEOUT=300)


def test_the_selector_gets_usable_replies():
    history = [{"role": "assistant", "content": "What is 1/2 + 1/4?"}]
    chosen = [tool_selector(text, history) for text in ("3/4", "What is a denominator?", "This is too easy")]
    print(*chosen, sep="\n")
    assert "model" in {each["source"] for each in chosen}
    for each in chosen:
        assert each["action"] in ("question_user", "teach_concept", "inject_failure", "evaluate_answer")


async def test_a_model_reads_the_answers_and_small_talk_is_never_evidence(postgres_store, database_url, learner, spans):
    """So small a model may not say which question an answer is to, and its verdict then counts for nothing."""
    memory = SessionMemory(postgres_store, f"course_{learner}")
    sums = [(f"What is {number} + 2?", str(number + 2)) for number in (2, 3)]
    for question, reply in [*sums, ("What is 3 + 5?", "ok")]:
        memory.store_message("assistant", question)
        memory.store_message("user", reply)
    lesson = await decide_next_lesson(learner, "addition", store=postgres_store)
    print(lesson)
    graded = "select content from studymate_answers join chat_history h on h.id = message_id where user_id = %s"
    evidence = {content for (content,) in sql(database_url, graded, [learner])}
    assert "Reading" in {span.attributes["studymate.step"] for span in spans.of_models() if span.status.is_ok}
    assert evidence <= {reply for _, reply in sums}
    assert (lesson.evidence, lesson.pending, bool(lesson.content)) == (len(evidence), 0, True)
    assert "JSON" not in lesson.content
    assert await decide_next_lesson(learner, "addition", store=postgres_store) == lesson


async def test_the_tutor_listens_answers_and_gives_feedback(postgres_store, course, learner, spans):
    tutor = Tutor(course, store=postgres_store)
    turns = []
    for name, text in {"asks": "why do numbers go up by one?", "errs": "7", "chats": "my cat is called pickle"}.items():
        await tutor.resume(f"{learner}-{name}")
        turns.append(await tutor.submit(f"{learner}-{name}", text))
    print(*turns, sep="\n")
    usable = {span.attributes["studymate.step"] for span in spans.of_models() if span.status.is_ok}
    assert usable >= {"TutorReading", "Reply"}
    for turn in turns:
        assert not re.search(r"\b(5|five)\b|JSON", turn.reply)
        assert turn.concern is None
        assert turn.reply.endswith("What comes after 4?")


async def test_a_reply_streams_in_checked_sentences(course, postgres_store, learner):
    tutor = Tutor(course, store=postgres_store)
    await tutor.resume(learner)
    *pieces, turn = [each async for each in tutor.stream(learner, "why do numbers go up by one?")]
    print(pieces)
    assert "".join(pieces) == turn.reply
    assert not re.search(r"\b(5|five)\b|JSON", turn.reply)
    assert "I can't answer it in my own words" not in turn.reply


async def test_a_goal_becomes_a_course_with_a_first_lesson(postgres_store, learner, spans):
    """So small a model may plan nothing of use, which must be a clear error that saves nothing."""
    try:
        course = await generate_course("Adding small numbers", user_id=learner, store=postgres_store)
    except StudyMateError as error:
        print(error)
        assert error.details.keys() & {"model", "field", "concern"}
        assert LearnerMemory(postgres_store, learner).courses() == []
    else:
        lesson = await decide_next_lesson(learner, course=course.id, store=postgres_store)
        print(course, lesson, sep="\n")
        assert lesson.topic == course.teaching_order[0].id
        assert "JSON" not in lesson.content
    assert "Plan" in {span.attributes["studymate.step"] for span in spans.of_models() if span.status.is_ok}
