"""The class report in headless Chromium."""

import asyncio
import dataclasses
import re

import pytest

from backend import Course, Tutor
from backend.cli._demo import COURSE_FILE
from backend.reports import report
from tests.support.browsers import chromium, take_screenshot
from tests.support.helpers import real_data, studymate, unique
from tests.support.learners import Student, simulate_class

SCRIPT = "<script>console.error('ran')</script><img src=x>"


@pytest.fixture
async def open_page(tmp_path):
    async with chromium() as launched:

        async def open_report():
            page, complaints, address = await launched.new_page(), [], (tmp_path / "report.html").as_uri()
            page.on("console", lambda message: complaints.append(message.text))
            page.on("pageerror", complaints.append)
            page.on("request", lambda request: request.url == address or complaints.append(request.url))
            await page.goto(address)
            for name, width in (("phone", 375), ("desktop", 1200)):
                await page.set_viewport_size({"width": width, "height": 900})
                assert await page.evaluate("document.documentElement.scrollWidth") <= width
                await take_screenshot(page, name)
            await page.pdf(path="print.pdf")
            assert complaints == []
            return page

        yield open_report


async def test_a_simulated_class(postgres_store, open_page):
    course = dataclasses.replace(Course.load(COURSE_FILE), id=unique("fractions"))
    await simulate_class(postgres_store, course, 18)
    picture = await report(course=course, store=postgres_store, out="report.html")
    page = await open_page()
    card, neediest = await page.locator("article").first.inner_text(), picture["needs_help"][0]
    for fact in (neediest["learner"], "Stuck", neediest["evidence"][0]["words"]):
        assert fact in card
    assert picture["misconceptions"][0]["misconception"] in await page.locator("#misconceptions").inner_text()
    assert await page.locator("#reviews li").count() > 0
    assert await page.locator("#map tbody td").count() == 18 * 4
    assert set(await page.locator("#map td.new").all_inner_texts()) == {"–"}
    assert await page.locator("svg").count() == 18
    assert await page.locator("svg .advance").count() > 0 < await page.locator("svg .simplify").count()


async def test_real_learners_known_only_from_an_import(database_url, open_page):
    course, settings = unique("forget_se"), {"DATABASE_URL": database_url}
    log = real_data("answers/forget_se_train.csv.gz")
    await asyncio.to_thread(studymate, "import", "answers", log, "--course", course, env=settings)
    await asyncio.to_thread(studymate, "report", "--course", course, "--out", "report.html", env=settings)
    page = await open_page()
    assert "5,319 answers" in await page.locator("header").inner_text()
    headings = await page.locator("#map th[title]").all_inner_texts()
    assert [re.search(r"KC\d+", heading)[0] for heading in headings] == [f"KC{n}" for n in range(1, 11)]


async def test_learners_text_stays_text(postgres_store, open_page, write):
    # The prompt differs from what is typed, since a pasted question is not marked.
    problems = f'[{{id: p, prompt: "Which word? <img src=y>", answer: right, mistakes: {{"{SCRIPT}": "{SCRIPT}"}}}}]'
    course = write(
        "c.yaml", f'id: {unique("c")}\ntitle: "{SCRIPT}"\ntopics: [{{id: "{SCRIPT}", problems: {problems}}}]'
    )
    student = Student(Tutor(course, store=postgres_store), f'"><b {SCRIPT}' + "x" * 150)
    await student.resume()
    for _ in range(10):
        await student.say(SCRIPT)
    await report(course=course, store=postgres_store, out="report.html")
    page = await open_page()
    assert await page.locator("script, img").count() == 0
    assert await page.locator("article q").first.inner_text() == SCRIPT
