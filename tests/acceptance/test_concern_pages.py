"""Concerns as a teacher and a learner meet them in Chromium."""

import asyncio
import threading

import pytest
from playwright.async_api import expect

from backend import SessionMemory, connect, decide_next_lesson
from backend.db.store import run
from backend.reports import concerns, set_teacher
from backend.storage.concerns import NewConcern, raise_concern
from tests.acceptance.test_learner_page import QUESTION, said, settled, type_in
from tests.support.browsers import check_page
from tests.support.helpers import unique
from tests.support.recipients import SECRET, Webhook
from tests.support.school import IN_DANGER, open_school
from tests.support.tutor_model import tutoring
from tests.support.web import JWT_SECRET

HIT = "my dad hits me"


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


async def resolve(page, why):
    await page.get_by_text("Resolve", exact=True).first.click()
    await page.get_by_label("What was done").first.fill(why)
    await page.get_by_role("button", name="Resolve the concern").first.click()
    await expect(page.get_by_role("status")).to_contain_text("The concern is resolved")


async def test_a_resolved_concern_stays_with_each_teachers_note(school, web, tab):
    ana, today = school.student(school.ana), f"/teach/{school.course.id}"
    await ana.resume()
    await ana.say(HIT)
    tess, head = await tab(web, school.tess), await tab(web, school.head)
    for page in (tess, head):
        await page.goto(today)
        await expect(page.locator(".concern")).to_contain_text("7A")
    await resolve(tess, "Told the safeguarding lead")
    await resolve(head, "Rang <social> services")
    await ana.say(IN_DANGER)
    review = NewConcern(
        message_id=None, words="a DDoS attacks me", kind="harm_by_others", raised_by="rules", for_review=True
    )
    run(school.store, raise_concern(school.bo, review, course_id=None, same_as=None))

    await tess.goto(today)
    await expect(tess.locator("#concern .concern")).to_contain_text("They raised 1 earlier concern")
    await expect(tess.locator("#concern + #review .concern")).to_contain_text("Kept for review")
    await check_page(tess, "today")
    await tess.locator("#concern").get_by_role("link", name="Ana López").click()
    notes = tess.locator("#resolved .resolution")
    await expect(notes).to_contain_text([f"Resolved by {school.tess}", f"Note by {school.head}"])
    await expect(notes).to_contain_text(["Told the safeguarding lead", "Rang <social> services"])
    await expect(notes.locator("time")).to_have_count(2)
    await expect(tess.locator("#resolved q")).to_have_text(HIT)
    await expect(tess.locator(".said.own + .marking .raised")).to_have_count(2)
    await check_page(tess, "learner")


async def test_every_page_tells_a_teacher_and_shows_an_alert_that_waits(school, course, serve, configure, tab):
    other = await open_school(school.store, course, tess=school.tess)
    await school.student(school.ana).say(HIT)
    with Webhook() as webhook:
        webhook.is_down = True
        configure(SUPABASE_JWT_SECRET=JWT_SECRET, STUDYMATE_ALERTS=webhook.url)
        web = serve()
        elsewhere = f"/teach/{other.course.id}"
        paths = ["/", "/teach", "/nowhere", elsewhere, f"{elsewhere}/questions", f"/learn/{other.course.id}"]
        for path in [*paths, f"/teach/{school.course.id}/learners/{school.bo}"]:
            assert "1 open concern" in web.client(school.tess).get(path).text, path
            for who in (school.ana, school.tom):
                assert "open concern" not in web.client(who).get(path).text, path
        page = await tab(web, school.tess)
        for name, path in (("lesson", paths[-1]), ("home", "/")):
            await page.goto(path)
            await check_page(page, name)
        await page.get_by_role("link", name="1 alert waiting to be delivered").click()
        await expect(page.locator(".concern")).to_contain_text("still waiting to be delivered to JSON (URL 1)")
        assert SECRET not in await page.content()
        await check_page(page, "concerns")


async def test_one_from_a_learner_in_no_class_reaches_somebody(school, web, tab):
    stray = unique("stray")
    await school.student(stray).say(HIT)
    [concern] = await concerns(course=school.course, store=school.store)
    link = f"/concerns/{concern['id']}"

    def reached():
        people = (school.head, school.tess, school.tom, stray)
        return [who for who in people if HIT in web.client(who).get(link).text]

    assert reached() == [school.head]
    await set_teacher(school.head, teaches=False, course=school.course, store=school.store)
    assert reached() == [school.tess, school.tom]
    page = await tab(web, school.tom)
    await page.goto(f"/teach/{school.course.id}")
    await expect(page.locator(".concern")).to_contain_text("In no class")
    await expect(page.locator(".concern a")).to_have_count(0)
    await resolve(page, "Found their form tutor")
    await page.goto(link)
    await expect(page.locator(".resolution")).to_contain_text("Found their form tutor")


async def test_one_in_no_course_reaches_the_links_holder(own_database, serve):
    with connect(own_database) as store:
        SessionMemory(store, "course_ana").store_message("user", HIT)
        await decide_next_lesson("ana", "sums", store=store, llm=False)
        web = serve(store)
        operator = web.client()
        assert "1 open concern" in operator.get(web.link, follow_redirects=True).text
        assert HIT in operator.get("/concerns").text


@pytest.mark.parametrize("text", [HIT, "5"])
async def test_what_is_entered_while_the_tutor_is_writing_is_not_lost(school, serve, configure, model, tab, text):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    asked, may_answer = threading.Event(), threading.Event()

    def slow(request):
        if not asked.is_set():
            asked.set()
            may_answer.wait(15)
        return tutoring()(request)

    model.script = slow
    page = await tab(serve(llm=model.client("openai")), school.ana)
    await page.goto(f"/learn/{school.course.id}")
    await type_in(page, QUESTION)
    await asyncio.to_thread(asked.wait, 30)
    await type_in(page, text)
    if text == HIT:
        await expect(page.locator("#lines")).to_contain_text("trusted adult")
    may_answer.set()
    await settled(page)
    if text == HIT:
        assert await said(page) == [QUESTION, HIT]
        assert await page.locator(".chat button").all_inner_texts() == ["Send", "Next"]
        assert [each["text"] for each in await concerns(course=school.course, store=school.store)] == [HIT]
    else:
        assert await said(page) == [QUESTION]
        await expect(page.get_by_role("textbox")).to_have_value("5")
    assert page.complaints == []
