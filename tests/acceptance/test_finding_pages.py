"""The map, the questions and Today for a larger class, in headless Chromium."""

from playwright.async_api import expect

from backend.reports import set_roster
from tests.acceptance.test_console import click, shows
from tests.support.browsers import check_page
from tests.support.helpers import unique
from tests.support.school import open_school


async def test_a_teacher_finds_a_learner_and_a_question(web, tab, postgres_store, course):
    school = await open_school(postgres_store, course)
    others = {unique("pupil"): f"Pupil {number}" for number in range(1, 41)}
    await set_roster("7C", others, course=school.course, store=postgres_store)
    for learner, marks in zip((school.ana, school.bo, *others), ("RRR", "W" * 10, "WWW", "W"), strict=False):
        await school.student(learner).answer(marks)
    page = await tab(web, school.head)
    await page.goto(f"/teach/{school.course.id}")
    await shows(page, "Bo Li", "#shared")
    await check_page(page, "today")

    await click(page, "Progress", "link")
    names, heading = page.locator("#map tbody th a"), page.locator("#map thead a", has_text="Counting")
    await heading.click()
    await expect(names.first).to_have_text("Bo Li")
    await heading.click()
    await expect(names.first).to_have_text("Ana López")
    await check_page(page, "map")
    await names.last.scroll_into_view_if_needed()
    await expect(heading).to_be_in_viewport()
    await page.get_by_label("Find a learner").fill("lopez")
    await click(page, "Search")
    await expect(names).to_have_text(["Ana López"])
    await expect(page.locator("#map .fact")).to_have_text(["7A", "1"])
    await page.locator("#map td.mastered a").click()
    await shows(page, "Counting", "h1")

    await click(page, "Questions", "link")
    await check_page(page, "questions")
    await page.get_by_label("Find a question").fill("corners")
    await click(page, "Search")
    await expect(page.locator(".question-list li")).to_contain_text(["Key: circle"])
    await click(page, "Which has no corners?", "link")
    await page.get_by_text("Edit the question").click()
    await page.get_by_label("Choice A").fill("a circle")
    await check_page(page, "editing")
    await click(page, "Save the question")
    await shows(page, "The key accepts a circle.")
