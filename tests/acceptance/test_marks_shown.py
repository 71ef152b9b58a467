"""What adults see of partly right answers, giving up, retries and a model's marks. Screenshots are left behind."""

import csv
import io

import pytest
from playwright.async_api import expect

from backend import Course, Tutor
from backend.reports import override, report, why
from tests.support.browsers import check_page
from tests.support.helpers import studymate
from tests.support.model_server import reads_as
from tests.support.school import open_school

PROBLEMS = [
    {"id": f"p{n}", "prompt": f"What goes into photosynthesis, and what comes out? ({n})", "reference": "In, and out."}
    for n in range(1, 7)
]
LEAVES = {"id": "leaves", "explanation": "Leaves make food.", "simpler": "Leaves cook.", "problems": PROBLEMS}
PLANTS = Course.from_dict({"id": "plants", "title": "Plants", "topics": [LEAVES]})
REASONING = "Both inputs are named, but <b>neither</b> sugar nor oxygen is."
PARTS = ["water goes in", "and carbon dioxide", "and some light"]


@pytest.fixture
async def school(postgres_store, model, configure):
    """Ana is wrong, is right at the retry, is partly right, gives up, and is wrong again. Bo is right."""
    configure(OPENAI_MODEL="careful-1")
    school = await open_school(postgres_store, PLANTS)
    tutor = Tutor(school.course, store=school.store, llm=model.client("openai"))
    school.where = {"course": school.course, "store": school.store}

    async def say(learner, text, outcome="none", **fields):
        read = reads_as(outcome, **fields)
        model.script = lambda request: read(request) if "readings" in request.fields else "Think of a leaf."
        await tutor.submit(learner, text)

    await tutor.resume(school.ana)
    await say(school.ana, "soil goes in and leaves come out", "wrong", reasoning="Soil is no input.")
    await say(school.ana, "air and water in, sugar and oxygen out", "right")
    for part in PARTS:
        await say(school.ana, part, "partly", reasoning=REASONING)
    await say(school.ana, "i give up", kind="give_up")
    await say(school.ana, "oxygen goes in", "wrong")
    configure(OPENAI_MODEL="hasty-2")
    tutor = Tutor(school.course, store=school.store, llm=model.client("openai"))
    await tutor.resume(school.bo)
    await say(school.bo, "air and water in, sugar and oxygen out", "right", reasoning="All four are there.")
    return school


async def test_the_report_counts_each_kind_of_answer_as_what_it_is(school, web):
    [topic] = (await why(school.ana, **school.where))["topics"]
    assert [each["retry"] for each in topic["answers"]] == [False, True, False, False, False]
    data = await report(**school.where)
    [ana] = data["needs_help"]
    assert (data["answers"], ana["answers"], topic["evidence"]) == (5, 4, 4)
    assert (ana["right"], ana["latest_marks"]) == (0, ["wrong", "partly", "gave_up", "wrong"])
    assert ana["summary"].startswith("0 of 4 answers right, 1 partly right, 1 given up.")

    wrong = ["oxygen goes in", "soil goes in and leaves come out"]
    assert sorted(quote["words"] for quote in ana["evidence"]) == wrong
    assert sorted(each["answer"] for question in data["questions"] for each in question["unaccepted"]) == wrong
    totals = [sum(question[name] for question in data["questions"]) for name in ("answers", "partly", "gave_up")]
    assert totals == [5, 1, 1]

    gradebook = web.client(school.head).get(f"/teach/{school.course.id}/gradebook.csv").content.decode("utf-8-sig")
    [row] = [row for row in csv.DictReader(io.StringIO(gradebook)) if row["Id"] == school.ana]
    assert (row["Answers"], row["Right answers"]) == ("4", "0")


async def test_only_a_changed_mark_counts_as_overruled(school):
    async def overruled_after(number, correct):
        await override(school.ana, by="Tess", why="I read it.", answer=number, correct=correct, **school.where)
        return [tuple(each.values()) for each in (await report(**school.where))["models"]]

    assert await overruled_after(1, False) == [("careful-1", 5, 0), ("hasty-2", 1, 0)]
    assert await overruled_after(3, False) == [("careful-1", 5, 1), ("hasty-2", 1, 0)]
    assert await overruled_after(1, True) == [("careful-1", 5, 2), ("hasty-2", 1, 0)]
    assert await overruled_after(1, False) == [("careful-1", 5, 1), ("hasty-2", 1, 0)]


async def test_giving_up_that_a_teacher_marks_right_is_no_longer_giving_up(school):
    await override(school.ana, by="Tess", why="She said it aloud.", answer=4, correct=True, **school.where)
    answer = (await why(school.ana, **school.where))["topics"][0]["answers"][3]
    assert (answer["outcome"], answer["gave_up"], answer["first_outcome"]) == ("right", False, "wrong")


async def test_the_commands_show_the_grounds_of_each_mark(school, database_url):
    await override(school.ana, by="Tess", why="Good enough.", answer=3, correct=True, **school.where)
    settings = {"DATABASE_URL": database_url, "COLUMNS": "300"}
    printed = studymate("why", school.ana, "--course", school.course.id, env=settings).stdout
    for words in (*PARTS, REASONING, "teacher (model careful-1 said partly right)", "gave up", "a retry"):
        assert words in printed
    assert (
        "overruled 1 of 5 marks by careful-1" in studymate("report", "--course", school.course.id, env=settings).stdout
    )


@pytest.mark.parametrize(("mark", "tag"), [("right", "✓ Right"), ("wrong", "✕ Wrong")])
async def test_a_teacher_reads_a_partly_right_mark_and_overrules_it(school, web, tab, tmp_path, mark, tag):
    page, course = await tab(web, school.head), f"/teach/{school.course.id}"
    learner = f"{course}/learners/{school.ana}"
    pages = {"question": f"{course}/questions/p2", "learner": learner, "topic": f"{learner}/topics/leaves"}
    for name, address in pages.items():
        await page.goto(address)
        for words in ("½ Partly right", "by careful-1", REASONING, " then ".join(PARTS)):
            await expect(page.locator("main")).to_contain_text(words)
        await check_page(page, name)
    for words in ("Gave up", "a retry"):
        await expect(page.locator("#answers")).to_contain_text(words)

    partly = page.locator(".answers li").filter(has_text=PARTS[0])
    await partly.get_by_text("Overrule").click()
    await partly.get_by_role("button", name=f"Mark it {mark}").click()
    await expect(partly).to_contain_text(f"{tag} by a teacher (first marked partly right)")

    await report(out=tmp_path / "report.html", **school.where)
    await page.goto((tmp_path / "report.html").as_uri())
    await expect(page.locator("#models")).to_contain_text("careful-1: 1 of 5 marks")
    page.complaints.clear()
    await check_page(page, "report")
