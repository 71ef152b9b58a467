"""A teacher's word holds: on one mark, on an answer from anyone, and on where a learner is."""

import pytest

from backend import Course, Tutor, load_course
from backend.courses.topics import Problem
from backend.marking.checking import answer_form, check
from backend.reports import erase_learner, override, why
from backend.service.caller import Caller
from backend.service.oversight import TeacherService
from tests.support.helpers import refused
from tests.support.model_server import reads_as
from tests.support.school import open_school

LATER = [{"id": f"d{n}", "prompt": f"Double {n}", "answer": 2 * n} for n in range(2, 9)]
MISKEYED = {"prompt": "Solve x + 6 = 2", "answer": "4", "mistakes": {"-4": "drops a sign"}}
IN_WORDS = {"prompt": "What do leaves need to make food?", "answer": "sunlight"}
PRIMES = {"prompt": "Which are prime?", "choices": ["two", "three", "four", "five"], "select": "all"}


@pytest.fixture
def open_with(postgres_store):
    """A school whose course starts with this question, `q`. `school.teacher` teaches all of it."""

    async def opened(first):
        topics = [{"id": "t", "problems": [{"id": "q", **first}, *LATER]}]
        school = await open_school(postgres_store, Course.from_dict({"id": "c", "topics": topics}))
        school.teacher, school.id = TeacherService(Caller.teacher(school.head), school.store, []), school.course.id
        return school

    return opened


async def say(school, learner, *texts, llm=False):
    tutor = Tutor(school.id, store=school.store, llm=llm)
    await tutor.resume(learner)
    return [await tutor.submit(learner, text) for text in texts][-1]


async def topic_of(school, learner):
    return (await school.teacher.story(school.id, learner)).topics[0]


async def understanding(school, learner):
    """As the tutor has it stored."""
    return round((await Tutor(school.id, store=school.store, llm=False).progress(learner))["t"].understanding, 1)


async def confirmed(change, *arguments):
    return await change(*arguments, (await change(*arguments)).version)


async def test_marking_a_disputed_retry_right_is_as_if_the_key_had_accepted_it_at_first(open_with):
    school = await open_with(MISKEYED)
    await say(school, school.ana, "-4", "it is -4", "my answer was right", "4")
    tess = TeacherService(Caller.teacher(school.tess), school.store, [])
    [dispute] = [need for need in (await tess.today(school.id)).needs if need.reason == "dispute"]
    assert dispute.can_be_ruled_on
    before = await understanding(school, school.ana)
    await tess.overrule(school.id, school.ana, dispute.answer, True)
    topic = await topic_of(school, school.ana)
    assert [(each.correct, each.set_aside) for each in topic.answers] == [(True, False), (True, True), (True, False)]
    assert (await understanding(school, school.ana), topic.misconceptions) == (81.5, [])
    await tess.overrule(school.id, school.ana, 1, False)
    assert await understanding(school, school.ana) == before
    with refused("CONSTRAINT_VIOLATION", "Unauthorized"):
        await tess.rule(school.id, "q", "-4", True)


async def test_a_ruling_covers_the_same_answer_from_anyone_now_and_later_and_can_be_undone(open_with, web):
    school = await open_with(MISKEYED)
    await say(school, school.ana, "-4", "-4")
    await say(school, school.bo, "x = -4", "7", "4")
    before = await topic_of(school, school.bo)
    address = f"/teach/{school.id}/learners/{school.ana}/answers/2"
    preview = web.client(school.head).post(address, data={"mark": "right", "for_everyone": True})
    assert "<b>1 learner</b> would gain mastery" in preview.text and "Bo Li" in preview.text
    assert "copied into the course" in preview.text
    done = await confirmed(school.teacher.rule, school.id, "q", "-4", True)
    assert [person.name for person in done.gain_mastery] == ["Bo Li"]
    assert (await say(school, school.cy, "I think it's −4")).correct

    for row in (await school.teacher.mastery(school.id)).rows:
        counts = (await topic_of(school, row.learner.id)).counts
        [told] = (await why(row.learner.id, course=school.id, store=school.store))["topics"]
        assert row.answers == row.right == counts.answers == counts.right == told["evidence"]

    undone = await confirmed(school.teacher.rule, school.id, "q", "-4", None)
    assert [person.name for person in undone.lose_mastery] == ["Bo Li"]
    assert await topic_of(school, school.bo) == before and before.misconceptions == ["drops a sign"]
    with refused(match="in the key"):
        await school.teacher.rule(school.id, "q", "it's 4", False)


async def test_unmarked_answers_are_listed_until_they_are_called_right_or_wrong(open_with, web):
    school = await open_with(IN_WORDS)
    assert (await say(school, school.ana, "energy from the sun")).unmarked
    await say(school, school.ana, "i give up")
    await say(
        school, school.bo, "hint", "I think it's Energy from the sun.", "heat from the sun", "lots of light and soil"
    )
    await say(school, school.cy, "heat from the sun", "energy from the sun", "my secret")
    await erase_learner(school.cy, store=school.store)

    async def listed():
        return [(each.answer, len(each.learners)) for each in await school.teacher.unmarked(school.id)]

    assert await listed() == [("energy from the sun", 2), ("heat from the sun", 1), ("lots of light and soil", 1)]
    assert await TeacherService(Caller.teacher(school.tom), school.store, []).unmarked(school.id) == []
    head, questions = web.client(school.head), f"/teach/{school.id}/questions"
    page = head.get(questions).text
    assert "Call it right" in page and "copied into the course" in page
    for version, (answer, mark) in enumerate([("energy from the sun", "right"), ("heat from the sun", "wrong")], 1):
        head.post(f"{questions}/q/rulings", data={"answer": answer, "mark": mark, "version": version})
    assert await listed() == [("lots of light and soil", 1)]
    assert [answer.outcome for answer in (await topic_of(school, school.ana)).answers] == ["right"]
    assert (await say(school, school.cy, "Heat from the sun")).correct is False
    assert (await say(school, school.cy, "energy from the sun!")).correct


async def test_a_models_mark_is_kept_partly_right_or_overruled_for_everyone(open_with, web, model):
    school = await open_with({"prompt": "Why does ice float?", "reference": "It is less dense than water."})
    head, llm = web.client(school.head), model.client("openai")

    async def answer(learner, outcome, *texts):
        read = reads_as(outcome)
        model.script = lambda request: read(request) if "readings" in request.fields else "Think again."
        return await say(school, learner, *texts, llm=llm)

    async def disputes():
        return [need.outcome for need in (await school.teacher.today(school.id)).needs if need.reason == "dispute"]

    await answer(school.ana, "partly", "it is light", "it has air", "it is cold")
    await say(school, school.ana, "my answer was right")
    assert await disputes() == ["partly"] and "Keep it partly right" in head.get(f"/teach/{school.id}").text
    head.post(f"/teach/{school.id}/learners/{school.ana}/answers/1", data={"mark": "partly"})
    [kept] = (await topic_of(school, school.ana)).answers
    assert (await disputes(), kept.outcome, kept.graded_by) == ([], "partly", "teacher")

    lenient = "it floats because it is cold"
    await answer(school.bo, "right", lenient)
    await confirmed(school.teacher.rule, school.id, "q", lenient, False)
    assert (await topic_of(school, school.bo)).answers[0].outcome == "wrong"
    assert (await answer(school.cy, "right", lenient)).correct is False
    assert (await answer(school.cy, "right", "it floats because it is less dense")).correct
    await confirmed(school.teacher.rule, school.id, "q", lenient, None)
    [restored] = (await topic_of(school, school.bo)).answers
    assert (restored.outcome, restored.graded_by) == ("right", "model")


async def test_an_answer_is_accepted_with_its_capitals(open_with):
    school = await open_with({"prompt": "Name the side", "answer": "BC", "match": "exact"})
    await say(school, school.ana, "AB", "ab")
    result = (await school.teacher.question(school.id, "q")).result
    assert [each.answer for each in result.unaccepted] == ["AB", "ab"]
    await confirmed(school.teacher.change_key, school.id, "q", [result.unaccepted[0].answer])
    assert (await topic_of(school, school.ana)).answers[0].correct


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [("1.5 L", "it's 1.5 L", True), ("5 mW", "5 MW", False), ("Co", "CO", False), ("The Sun", "the sun.", True)],
)
def test_capitals_tell_only_symbols_apart(one, other, is_same):
    problem = Problem("q", "Which?", ("7",), ruled_wrong=(one,))
    assert (answer_form(problem, one) == answer_form(problem, other)) is is_same
    assert ("teacher" in check(problem, other).reason) is is_same


async def test_a_select_all_key_that_gains_a_choice_makes_incomplete_answers_partly_right(open_with):
    school = await open_with(PRIMES | {"answer": ["two"]})
    await say(school, school.ana, "A")
    change = await confirmed(school.teacher.change_key, school.id, "q", ["two", "three"])
    assert [(mark.learner.name, mark.outcome) for mark in change.marks] == [("Ana López", "partly")]
    await say(school, school.bo, "A", "B")
    assert (await school.teacher.change_key(school.id, "q", ["three", "two"])).marks == []
    await confirmed(school.teacher.change_key, school.id, "q", ["two", "three", "five"])
    assert not (await topic_of(school, school.bo)).answers[0].correct


async def test_those_whose_answers_a_new_key_cannot_mark_are_named(open_with):
    school = await open_with(IN_WORDS)
    await say(school, school.ana, "sunlight")
    change = await school.teacher.change_key(school.id, "q", ["light from the sun"])
    assert [person.name for person in change.left_learners] == ["Ana López"]


async def test_a_move_to_the_topic_of_a_detour_holds_and_a_move_can_be_undone(postgres_store, course):
    school = await open_school(postgres_store, course)
    ana, where = school.student(school.ana), {"course": await load_course(school.course.id, store=school.store)}

    async def mark(mark):
        await override(school.ana, by="Tess", why="So", topic="counting", mark=mark, store=school.store, **where)

    await ana.answer("RR")
    mastered = await ana.progress("counting")
    await mark("open")
    await mark("undo")
    assert await ana.progress("counting") == mastered
    assert (await ana.resume()).problem.id.startswith("add")
    with refused(match="nothing to undo"):
        await mark("undo")

    while ana.problem.id.startswith("add"):
        await ana.answer("W")
    assert ana.problem.id.startswith("count")
    await mark("open")
    assert all(turn.problem.id.startswith("count") for turn in await ana.answer("WRWR"))
