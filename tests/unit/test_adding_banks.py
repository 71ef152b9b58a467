"""A second bank joins a course, and only the same question takes a question's place."""

import pytest

from backend.banks.importing import read_bank
from backend.courses.editing import with_topics


@pytest.fixture
def course_of(write):
    return lambda text: read_bank(write("bank.gift", text)).course


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("What is 12 + 4?{#16}", "What is 12 - 4?{#8}"),
        ("What is 12 + 0?{#12}", "What is 12 - 0?{#12}"),
        ("::Q1::Capital of Austria?{=Vienna}", "::Q1::Capital of Australia?{=Canberra}"),
        ("::Q1::Mice are mammals.{T}", "::Q1::Moles are mammals.{T}"),
        ("// [id:7]\nWhich is right?{=a ~b ~c}", "// [id:7]\nWhich is right?{=a ~d ~e}"),
        (
            '::Q1::Who?<img src="https://example.org/1.png">{=Bo}',
            '::Q1::Who?<img src="https://example.org/2.png">{=Al}',
        ),
    ],
)
def test_another_question_is_added_once_under_an_id_of_its_own(course_of, first, second):
    course, bank = course_of(first), course_of(second)
    joined = with_topics(course, bank.topics)
    kept, added = joined.topics[0].problems
    assert (kept, added.prompt) == (course.topics[0].problems[0], bank.topics[0].problems[0].prompt)
    assert with_topics(joined, bank.topics) == joined


@pytest.mark.parametrize(
    "edited",
    [
        "::Q1::Captial of Peru?{=Cusco}",
        "::Q1::Capital of Peru?{=Lima}",
        "::Renamed::Capital of <b>Peru</b>?{=Cusco ####See the map.}",
    ],
)
def test_the_same_question_takes_its_own_place(course_of, edited):
    bank = course_of(edited)
    [problem] = with_topics(course_of("::Q1::Capital of Peru?{=Cusco}"), bank.topics).topics[0].problems
    [new] = bank.topics[0].problems
    assert (problem.id, problem.prompt, problem.answers, problem.solution) == (
        "q1",
        new.prompt,
        new.answers,
        new.solution,
    )
