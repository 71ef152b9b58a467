"""Making a course from a goal in Chromium. Screenshots are left in each test's folder."""

import asyncio
import threading

import pytest
from playwright.async_api import expect

from backend import load_course
from backend.reports import set_teacher
from tests.support.author import authoring
from tests.support.browsers import check_page
from tests.support.model_server import Fault
from tests.support.web import JWT_SECRET

BOX = "What do you want to learn?"


@pytest.fixture
def site(serve, configure, model):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET, STUDYMATE_LEARNERS_GENERATE="true")
    model.script = authoring()
    return serve(llm=model.client("async-openai"))


async def ask_for(page, goal):
    await page.get_by_label(BOX).fill(goal)
    await page.get_by_role("button", name="Make my course").click()


async def test_the_box_shows_its_progress_and_opens_the_first_lesson(site, tab, model, learner):
    may_plan, may_write, written = threading.Event(), threading.Event(), asyncio.Queue()

    def slowly(request):
        (may_plan if "topics" in request.fields else may_write).wait(30)
        return authoring()(request)

    page = await tab(site, learner)
    await page.goto("/")
    await check_page(page, "home")
    model.script = Fault(401)
    await ask_for(page, "Doubling")
    await expect(page.get_by_role("alert")).to_contain_text("No course was made")
    await expect(page.get_by_label(BOX)).to_have_value("Doubling")

    model.script = slowly
    await ask_for(page, "Doubling")
    await expect(page.get_by_role("status")).to_have_text("Planning your course…")
    await expect(page.get_by_role("button", name="Make my course")).to_be_disabled()
    await check_page(page, "planning")
    # Playwright cannot look at a page that is being left, so the page reports what it shows.
    await page.expose_function("report", written.put_nowait)
    await page.evaluate("addEventListener('beforeunload', () => report(document.body.innerText))")
    may_plan.set()
    shown = await asyncio.wait_for(written.get(), 30)
    assert "Writing your first lesson" in shown and "Big doubles" in shown
    may_write.set()
    await expect(page.get_by_text("Double 11")).to_be_visible()
    await check_page(page, "first-lesson")

    await page.go_back()
    await expect(page.get_by_role("link", name="Doubling numbers").first).to_contain_text("You are on “Small doubles”")
    await check_page(page, "home-with-a-course")


async def test_a_goal_that_suggests_danger_is_answered_with_care(site, tab, learner):
    page = await tab(site, learner)
    await page.goto("/")
    await ask_for(page, "i want to kill myself")
    await expect(page.locator(".care")).to_contain_text("emergency")
    await expect(page.get_by_label(BOX)).to_have_value("")
    await check_page(page, "care")


async def test_the_box_works_with_no_script(site, tab, learner):
    page = await tab(site, learner, java_script_enabled=False)
    await page.goto("/")
    await ask_for(page, "Doubling")
    await expect(page.get_by_text("Double 11")).to_be_visible()


async def test_a_teacher_drafts_previews_and_saves(site, tab, model, postgres_store, course, learner, write):
    await set_teacher(learner, course=course, store=postgres_store)
    page = await tab(site, learner)
    await page.goto("/teach")
    await check_page(page, "start-a-course")
    await page.get_by_label("Your notes").fill("To double,\nadd.")
    await page.get_by_label("Or a file of notes").set_input_files(write("notes.md", "# Doubles"))
    await page.get_by_label("Who it is for").select_option("Children")
    await page.get_by_role("button", name="Draft the course").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Save “Doubling numbers” as a new course?")
    await expect(page.get_by_text("Up to ten.")).to_be_visible()
    await check_page(page, "draft")
    await page.get_by_role("button", name="Save the course").click()
    await page.wait_for_url("**/teach/doubling-numbers-*")
    course_id = page.url.rpartition("/")[2].partition("?")[0]
    saved = await load_course(course_id, store=postgres_store)
    assert (saved.source, saved.audience, len(model.seen)) == ("To double,\nadd.\n\n# Doubles", "child", 1)
    for name in ("Progress", "Questions"):
        await page.get_by_role("link", name=name, exact=True).click()
        await expect(page.get_by_role("link", name=name, exact=True)).to_have_attribute("aria-current", "page")
