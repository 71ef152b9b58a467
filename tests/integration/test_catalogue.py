"""However a course and a topic are named, they lead to one record."""

from dataclasses import replace

import pytest

from backend import Course, Tutor, decide_next_lesson, record_answer
from backend.courses.topics import Problem, Topic
from backend.reports import report, why
from tests.support.helpers import refused, unique


@pytest.mark.parametrize("prefix", ["sums", "maths/year-5"])
async def test_a_bare_course_id_and_a_topics_title_reach_the_same_record(store, learner, course, prefix):
    course = replace(course, id=unique(prefix))
    await record_answer(learner, "addition", "add-1", True, course=course, store=store)
    await record_answer(learner, "Addition", "add-2", True, course=course.id, store=store)
    lesson = await decide_next_lesson(learner, "Addition", course=course.id, store=store, llm=False)
    assert (lesson.action, lesson.evidence) == ("ADVANCE", 2)
    [topic] = (await why(learner, course=course.id, store=store))["topics"]
    assert (topic["topic"], topic["title"]) == ("addition", "Addition")


async def test_a_mistyped_course_id_or_file_is_named(store):
    with refused("NOT_FOUND", "'maths/yeer-5' is not the id of a course"):
        await report(course="maths/yeer-5", store=store)
    with pytest.raises(Exception, match=r"maths/missing\.yaml"):
        await report(course="maths/missing.yaml", store=store)


@pytest.mark.parametrize(
    ("topics", "fault"),
    [
        ((Topic("a", "A"), Topic("a", "B")), r"topics\[1\].id: duplicate id"),
        ((Topic("a", "A", requires=("b",)),), "unknown prerequisite 'b'"),
        ((Topic("a", "A", requires=("a",)),), "cycle"),
        ((Topic("a", "A", problems=(Problem("p", "Pick", ("x",), choices=("y", "z")),)),), "not one of the choices"),
    ],
)
def test_a_course_made_in_code_is_checked_as_a_file_is(topics, fault):
    with refused(match=fault):
        Course("c", "C", topics=topics)


async def test_a_course_without_topics_stands_for_its_id(store, learner, course):
    await record_answer(learner, "addition", "add-1", True, course=course, store=store)
    lesson = await decide_next_lesson(learner, "addition", course=Course(course.id, "Sums"), store=store, llm=False)
    assert lesson.evidence == 1


async def test_the_tutor_needs_a_whole_course(postgres_store, learner, course):
    with refused(match="must be a Course or a course file"):
        Tutor(None, store=postgres_store)
    await record_answer(learner, "addition", "add-1", True, course=course, store=postgres_store)
    with refused("NOT_FOUND", "no saved course 'sums'"):
        await Tutor("sums", store=postgres_store).resume(learner)
