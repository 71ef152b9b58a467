"""A course's settings in headless Chromium. Screenshots are left in the test's folder."""

from playwright.async_api import expect

from backend.reports import remove_class
from tests.acceptance.test_console import click, shows
from tests.support.browsers import check_page
from tests.support.school import open_school


async def test_a_teacher_opens_renames_and_archives_a_draft(web, tab, postgres_store, course, learner):
    school = await open_school(postgres_store, course)
    for name in ("7A", "7B"):
        await remove_class(name, course=school.course, store=postgres_store)
    head, pupil = await tab(web, school.head), await tab(web, learner)
    await pupil.goto(f"/learn/{school.course.id}")
    await shows(pupil, "Ask its teacher to add you")
    await pupil.goto("/teach")
    await check_page(pupil, "refused")

    await head.goto(f"/teach/{school.course.id}")
    await click(head, "open it to everyone", "link")
    await head.get_by_label("A colleague's email address").fill("una@school.example")
    await click(head, "Add")
    await shows(head, "una@school.example", "#teachers")
    await check_page(head, "settings")
    await click(head, "Try it", "link")
    await check_page(head, "trial")
    await head.go_back()
    await head.get_by_label("Everyone who can sign in").check()
    await click(head, "Save")
    await shows(head, "The settings are saved")
    await expect(head.locator("#closed")).to_have_count(0)
    await head.get_by_label("The course's name").fill("Number work")
    await click(head, "Rename")
    await shows(head, "Number work", ".course-name")
    await pupil.goto(f"/learn/{school.course.id}")
    await shows(pupil, "Number work", "h1")

    await click(head, "Archive this course")
    await shows(head, "archived", "#closed")
    await pupil.reload()
    await shows(pupil, "This course has been archived")
    await click(head, "Courses", "link")
    await head.get_by_text("1 archived course").click()
    await shows(head, "Number work", "#archived")
