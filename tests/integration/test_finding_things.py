"""Listing, searching and editing questions, and the words behind a choice."""

from dataclasses import replace
from urllib.parse import quote

import pytest

from backend import Tutor, load_course
from backend.courses.editing import Wording, with_wording
from backend.courses.topics import Problem, Topic
from backend.marking.checking import chosen_text
from tests.support.author import authoring
from tests.support.helpers import refused
from tests.support.school import open_school


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


async def test_every_question_is_listed_with_its_key_and_can_be_searched_for(web, school):
    await school.student(school.ana).answer("W")
    tess, path = web.client(school.tess), f"/v1/courses/{school.course.id}/questions"

    def listed(**query):
        return [each["id"] for each in tess.get(path, params=query).json()]

    assert listed() == ["count-1"]
    assert listed(unanswered=True) == [each.id for topic in school.course.teaching_order for each in topic.problems]
    assert listed(unanswered=True, search="SIDES hexagon") == ["shape-3"]
    assert listed(unanswered=True, search="addition 84") == ["add-4"]
    page = tess.get(f"/teach/{school.course.id}/questions", params={"topic": "shapes"}).text
    assert ("hexagon" in page, "What comes after" in page) == (True, False)


async def test_rewording_keeps_the_key_and_the_marks_and_loses_nothing_typed(web, school):
    await school.student(school.ana).answer("R")
    head, here = web.client(school.head), f"/teach/{school.course.id}"
    before = head.get(f"{here}/gradebook.csv").text
    form = {"prompt": "Which has\r\nthree corners?", "choices": ["a square", "a triangle"], "hints": ["Count.", ""]}
    assert head.post(f"{here}/questions/shape-1/wording", data=form | {"version": 1}).status_code == 303
    edited = (await load_course(school.course.id, store=school.store)).topics_by_id["shapes"].problems[0]
    assert (edited.prompt, edited.answers, edited.hints) == ("Which has\nthree corners?", ("a triangle",), ("Count.",))
    assert head.get(f"{here}/gradebook.csv").text == before

    stale = head.post(f"{here}/questions/shape-1/wording", data=form | {"prompt": "Typed with care", "version": 1})
    assert (stale.status_code, "Typed with care" in stale.text) == (400, True)
    blank = head.post(f"{here}/questions/count-1/wording", data={"prompt": " ", "version": 2})
    assert 'role="alert">prompt is required' in blank.text


def test_the_key_never_moves_to_another_choice(course):
    def key_after(*choices):
        return with_wording(course, "shape-1", Wording(choices=list(choices))).topics[2].problems[0].answers

    assert key_after("triangle", "square") == ("triangle",)
    for choices in (("square", "square"), ("triangle", "kite"), ("triangel", "square"), ("square",)):
        with refused():
            key_after(*choices)


async def test_a_question_that_a_model_wrote_is_one_learners_own(web, postgres_store, course, model):
    school = await open_school(postgres_store, replace(course, topics=(Topic("doubles", "Doubles"),)))
    model.script = authoring()
    tutor = Tutor(school.course.id, store=school.store, llm=model.client("openai"))
    for learner in (school.ana, school.cy):
        asked = (await tutor.resume(learner)).problem
        assert not (await tutor.submit(learner, "23")).correct
    head, tess, here = web.client(school.head), web.client(school.tess), f"/v1/courses/{school.course.id}"
    listed = tess.get(f"{here}/questions", params={"unanswered": True}).json()
    assert [(each["written_for"]["name"], each["learners"]) for each in listed] == [("Ana López", 1)] + [
        ("Ana López", 0)
    ] * 3
    assert (listed[0]["prompt"], listed[0]["key"]) == ("Double 11", ["22"])

    await tutor.submit(school.cy, "my answer was right")
    for path in ("", f"/learners/{school.cy}"):
        page = head.get(f"/teach/{school.course.id}{path}").text
        assert "Mark it right" in page and "for anyone who gives" not in page

    question, anas = f"{here}/questions/{quote(asked.id, safe='')}", {"learner": school.ana}
    assert tess.get(question, params={"learner": school.cy}).status_code == 403
    assert "A model wrote this" in tess.get(question.replace("/v1/courses", "/teach"), params=anas).text
    changed = head.put(f"{question}/key", params=anas, json={"answers": ["23"], "confirm_version": 1}).json()
    assert [(mark["learner"]["id"], mark["correct"]) for mark in changed["marks"]] == [(school.ana, True)]
    assert [row["right"] for row in head.get(f"{here}/mastery").json()["rows"]] == [1, 0, 0]

    reworded = {"prompt": "What is twice 11?", "confirm_version": 1}
    assert head.patch(question, params={"learner": school.cy}, json=reworded).json() == {"version": 1}
    assert (await tutor.resume(school.cy)).problem.prompt == "What is twice 11?"
    assert (await tutor.submit(school.cy, "22")).correct
    mine = head.get(question, params=anas).json()["problem"]
    assert (mine["prompt"], mine["answers"]) == ("Double 11", ["23"])


@pytest.mark.parametrize(
    ("typed", "select", "chose"),
    [
        ("C", "", "kite"),
        ("I think it's b", "", "circle"),
        ("a circle", "", None),
        ("A, C", "", None),
        ("A, C", "all", "square; kite"),
        ("c and a", "all", "square; kite"),
        ("D", "all", None),
    ],
)
def test_the_words_that_letters_stand_for(typed, select, chose):
    assert chosen_text(Problem("p", "Which?", choices=("square", "circle", "kite"), select=select), typed) == chose


async def test_a_choice_is_shown_with_its_words_on_every_page(web, postgres_store, course):
    school = await open_school(postgres_store, replace(course, topics=course.topics[2:]))
    ana = school.student(school.ana)
    await ana.resume()
    await ana.say("A")
    await ana.say("my answer was right")
    head, here = web.client(school.head), f"/teach/{school.course.id}"
    pages = [head.get(here), head.get(f"{here}/learners/{school.ana}/topics/shapes")]
    pages.append(head.post(f"{here}/questions/shape-1", data={"key": "square"}))
    for page in pages:
        assert "<bdi>A</bdi></q> <bdi>square</bdi>" in page.text
    assert "A · <bdi>square</bdi>" in head.get(f"{here}/learners/{school.ana}").text
