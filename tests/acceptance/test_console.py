"""The teacher's console in headless Chromium, with sign-in and store on @supabase/lite. A test to each job."""

import csv
import json
import re
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from backend import Course, LearnerMemory, SessionMemory, load_course
from backend.banks.importing import template
from backend.reports import concerns, list_classes, set_teacher, why
from backend.school.accounts import tie_account
from backend.service.caller import Caller
from backend.service.cards import CardService
from tests.acceptance.test_signing_in import sign_in
from tests.support.browsers import check_page
from tests.support.helpers import unique
from tests.support.learners import Clock
from tests.support.markdown import CODE, LESSON
from tests.support.school import IN_DANGER, open_school
from tests.support.workbooks import workbook

PASSWORD = "only for these tests"
SCRIPT = "<script>console.error('ran')</script><img src=x>"


@pytest.fixture
def teachers(supabase):
    """Email addresses by user id."""
    emails = [f"{unique(name)}@example.com" for name in ("head", "tess")]
    return {supabase.anonymous().auth.sign_up({"email": each, "password": PASSWORD}).user.id: each for each in emails}


@pytest.fixture
async def school(supabase, course, teachers):
    head, tess = teachers
    return await open_school(supabase.trusted(), course, head=head, tess=tess)


@pytest.fixture
def console(serve, configure, supabase, tab, teachers, school):
    configure(SUPABASE_URL=supabase.url, SUPABASE_KEY=supabase.secret_key, SUPABASE_JWT_SECRET=supabase.jwt_secret)
    web = serve(None)

    async def open_as(teacher, **options):
        page = await tab(web, **options)
        await page.goto("/teach")
        await sign_in(page, teachers[teacher], PASSWORD)
        await click(page, "Sums", "link")
        await shows(page, "Who needs you today", "h1")
        return page

    return open_as


async def say(student, *texts):
    await student.resume()
    for text in texts:
        await student.say(text)


async def click(within, name, role="button"):
    await within.get_by_role(role, name=name, exact=True).first.click()


async def shows(page, text, selector="main"):
    await expect(page.locator(selector)).to_contain_text(text)


async def choose(page, label, name, content):
    await page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


async def downloaded(page, link):
    async with page.expect_download() as waiting:
        await click(page, link, "link")
    download = await waiting.value
    return download.suggested_filename, (await download.path()).read_text("utf-8-sig")


async def press(page, name):
    """Reach it by Tab alone, see that it shows the focus, and press Enter."""
    await expect(page.locator("main")).to_contain_text(name)
    await page.wait_for_load_state()
    for _ in range(60):
        await page.keyboard.press("Tab")
        if await page.evaluate("name => document.activeElement.textContent.trim().startsWith(name)", name):
            assert await page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
            return await page.keyboard.press("Enter")
    pytest.fail(f"Tab never reaches {name}")


async def test_the_tutors_markdown_is_drawn_and_a_learners_is_not(school, console, supabase):
    await say(school.student(school.ana), "5")
    session = (await school.student(school.ana).resume()).session_id
    SessionMemory(supabase.trusted(), session).store_turn("if **a**:\n    $x$", LESSON)
    page = await console(school.head)
    await page.goto(f"{page.url.rstrip('/')}/learners/{school.ana}")
    assert await page.locator(".said.tutor pre").inner_text() == CODE
    assert (await page.locator(".said.own").last.inner_text()).endswith("if **a**:\n    $x$")
    await check_page(page, "markdown")


async def test_who_needs_me_today(school, console):
    await say(school.student(school.ana), IN_DANGER)
    await say(school.student(school.cy), IN_DANGER)
    await (await school.enrol("Stu")).answer("W" * 10)
    await say(await school.enrol("Dee"), "7", "my answer was right")
    await say(await school.enrol("Ida"), *["idk"] * 15)
    await say(await school.enrol("Hana"), "hint", "5", "hint", "19", "hint", "30")
    await say(await school.enrol("Quinn", clock=Clock(datetime.now(UTC) - timedelta(days=9, hours=1))), "5")

    page = await console(school.tess)
    sections = page.locator(".reasons section")
    wanted = [("Ana López", IN_DANGER), ("Stu", "0 of 9"), ("Dee", "7"), ("Ida", "idk"), ("Hana", "hint")]
    wanted += [("Quinn", "9 days"), ("Bo Li", "Has not opened")]
    await expect(sections).to_have_count(len(wanted))
    for section, (name, words) in zip(await sections.all(), wanted, strict=True):
        assert name in await section.inner_text() and words in await section.inner_text()
        assert await section.locator("time").count() == 1
    await expect(page.locator("main")).not_to_contain_text("Cy Young")
    await check_page(page, "today")

    await click(page, "Mark it right")
    await shows(page, "now counts as right")
    await expect(page.locator("#dispute")).to_have_count(0)

    page = await console(school.head)
    await click(page, "7B", "link")
    await shows(page, "Cy Young", "#concern")
    await shows(page, "1 other open concern")
    await click(page, "Progress", "link")
    await expect(page.locator("#map tbody th a")).to_have_text(["Cy Young"])


async def test_what_happened_with_this_learner_by_keyboard_alone(school, console):
    student = school.student(school.ana)
    await say(student, "6", IN_DANGER)
    memory = LearnerMemory(school.store, school.ana)
    memory.remember("Likes chess")
    page = await console(school.tess)
    await press(page, "Ana López")
    for fact in ("What comes after 4?", "✕ Wrong", "practise more. Understanding is 25 after 1 answer"):
        await shows(page, fact, "#conversation")
    await shows(page, "Likes chess", "#notes")
    await check_page(page, "learner")

    await press(page, "Resolve")
    await page.keyboard.press("Tab")
    await page.keyboard.type("Told the safeguarding lead\n")
    await shows(page, "The concern is resolved")
    assert await concerns(course=school.course, store=school.store) == []

    await press(page, "Overrule")
    await press(page, "Mark it right")
    await shows(page, "by a teacher", "#conversation")

    await press(page, "Remove")
    await shows(page, "The note is removed")
    assert memory.notes() == []

    await press(page, "Counting")
    await shows(page, "You marked answer 1 right", "#changes")
    await check_page(page, "topic")
    await press(page, "Mark it mastered")
    await shows(page, "Mastered", "h1")

    await press(page, "Ana López")
    await shows(page, "Ana López", "h1")
    await page.get_by_label("Move them to a topic").press_sequentially("Shapes")
    await press(page, "Move")
    await shows(page, "at their next message")
    assert (await student.resume()).problem.id.startswith("shape")
    story = await why(school.ana, course=school.course, store=school.store)
    assert {change["by"] for topic in story["topics"] for change in topic["overrides"]} == {school.tess}


async def test_an_answer_that_was_edited_after_it_was_marked_says_so(school, console):
    student = school.student(school.ana)
    await say(student, "6")
    lesson = SessionMemory(school.store, student.turn.session_id)
    [answer] = [message for message in lesson.messages() if message.role == "user"]
    lesson.update_message(answer.id, "5")
    page = await console(school.tess)
    await page.goto(page.url.rstrip("/") + f"/learners/{school.ana}")
    await shows(page, "The words were changed or deleted after they were marked", "#conversation")


async def test_a_long_course_lists_first_the_topic_that_a_learner_is_on(web, postgres_store):
    course = Course.from_dict({"id": "c", "title": "C", "topics": [{"id": f"t{n}"} for n in range(12)]})
    school = await open_school(postgres_store, course)
    tess, address = web.client(school.tess), f"/teach/{school.course.id}/learners/{school.ana}"
    assert tess.post(f"{address}/move", data={"topic": "t11"}).status_code == 303
    first, _, rest = tess.get(address).text.partition("All 12 topics")
    assert "/topics/t11" in first and "/topics/t10" not in first and "/topics/t10" in rest


async def test_which_question_is_broken(school, console):
    for learner, text in ((school.ana, "6"), (school.bo, "5"), (school.cy, "I think it's 6")):
        await say(school.student(learner), text)
    page = await console(school.head)
    await click(page, "Questions", "link")
    for fact in ("33% right", "6 from 2"):
        await shows(page, fact, ".question-list")
    await check_page(page, "questions")
    await click(page, "What comes after 4?", "link")
    await check_page(page, "question")

    await click(page, "Accept 6 too")
    await expect(page.locator("#marks li")).to_contain_text(["Ana López", "Cy Young"])
    await click(page, "Cancel", "link")
    await click(page, "Accept 6 instead")
    await expect(page.locator("#marks li")).to_have_count(3)
    await click(page, "Cancel", "link")
    await page.get_by_label("Accepted answers").fill("6\nsix")
    await click(page, "See whose marks would change")
    await expect(page.locator("#marks .tag")).to_have_text(["✓ Becomes right", "✕ Becomes wrong", "✓ Becomes right"])
    await check_page(page, "key")
    assert (await load_course(school.course.id, store=school.store)).version == 1
    await click(page, "Confirm the change")
    for fact in ("with any changes of mark that were listed", "The key accepts 6, six.", "67% of 3 learners"):
        await shows(page, fact)

    await page.goto(f"/teach/{school.course.id}/questions/shape-1")
    await page.get_by_role("checkbox", name="triangle").uncheck()
    await click(page, "See whose marks would change")
    await shows(page, "at least one accepted answer", "[role=alert]")
    await check_page(page, "choices")

    page = await console(school.tess)
    await page.goto(f"/teach/{school.course.id}/questions/count-1")
    await shows(page, "only a teacher of the whole course can change it")


async def test_how_the_class_is_doing(school, console):
    await school.student(school.ana).answer("RRRW")
    await school.student(school.bo).answer("W" * 10)
    page = await console(school.tess)
    await page.goto(f"/teach/{school.course.id}/learners/{school.ana}/topics/shapes")
    await click(page, "Mark it mastered")
    await click(page, "Progress", "link")
    # Each state can be told from its text alone.
    await expect(page.locator("#map tbody tr:not(.total) td:not(.fact)")).to_have_text(
        ["✓81", "44", "✓*", "! 11", "–", "–"]
    )
    await check_page(page, "progress")
    name, content = await downloaded(page, "Download the gradebook")
    rows = list(csv.DictReader(content.splitlines()))
    assert name.startswith("Sums gradebook")
    assert [(row["Name"], row["Counting"], row["Set by a teacher"]) for row in rows] == [
        ("Ana López", "mastered", "Shapes"),
        ("Bo Li", "stuck", ""),
    ]


async def test_uploading_results(school, console):
    page = await console(school.tess)
    await click(page, "Upload", "link")
    # Large enough that the page must carry more than a form's field holds by default.
    rows = [f"{school.ana},q{n},{3 + n % 2}/5,{'x' * 30_000}" for n in range(40)]
    await choose(page, "File of results", "quiz.csv", "\n".join(["learner,question,score,comment", *rows]).encode())
    await click(page, "Preview the results")
    await shows(page, "Which topic are these results on?")
    await check_page(page, "results-topic")
    await page.get_by_label("Topic, where").select_option("Shapes")
    await click(page, "Preview the results")
    await shows(page, "40 answers from 1 learner, on 1 topic. 100% are right.")
    await check_page(page, "results")

    await page.get_by_text("Change how it is read").click()
    await page.get_by_label("Pass mark").fill("70")
    await click(page, "Add 40 answers")
    await shows(page, "50% are right.")
    await click(page, "Add 40 answers")
    await shows(page, "40 answers added")

    await click(page, "List or undo uploads", "link")
    corrected = "\n".join(["learner,topic,question,score", *(f"{school.ana},Shapes,q{n},1" for n in range(40))])
    await choose(page, "File of results", "quiz.csv", corrected.encode())
    await click(page, "Preview the results")
    await shows(page, "0 answers will be added, 20 changed and 20 left as they are.")
    await check_page(page, "results-corrected")
    await click(page, "Change 20 answers")
    await click(page, "List or undo uploads", "link")
    await page.get_by_text("Undo", exact=True).first.click()
    await check_page(page, "results-listed")
    await click(page, "Yes, undo it")
    await shows(page, "The import is undone.")


async def test_results_that_need_no_option_are_added_at_the_first_press(school, console):
    page = await console(school.tess)
    await click(page, "Upload", "link")
    await choose(page, "File of results", "quiz.csv", f"learner,topic,correct\n{school.ana},counting,1".encode())
    await click(page, "Preview the results")
    await click(page, "Add 1 answer")
    await shows(page, "1 answer added")


async def test_uploading_a_bank_and_a_course(school, console):
    await school.student(school.ana).answer("R")
    page = await console(school.head)
    await click(page, "Upload", "link")
    await check_page(page, "upload")
    await choose(
        page, "Question bank", "more.gift", b"$CATEGORY: Money\n\n::p::1p + 1p? {#2}\n\n::m::Match. {=a -> 1 =b -> 2"
    )
    await click(page, "Preview the questions")
    await shows(page, "1 question that can be used, and 1 that cannot")
    await check_page(page, "bank")
    await click(page, "Save the course")
    await shows(page, "The course is saved")
    assert (await load_course(school.course.id, store=school.store)).topics[-1].title == "Money"

    await click(page, "Upload", "link")
    await choose(page, "Course file", "sums.yaml", b"id: x\ntitle: X\ntopics: [{id: a, requires: [b]}]")
    await click(page, "Preview the course")
    await shows(page, "sums.yaml", "[role=alert]")
    await choose(page, "Course file", "sums.yaml", f"id: {school.course.id}\ntitle: Sums\ntopics: [{{id: a}}]".encode())
    await click(page, "Preview the course")
    await shows(page, "“Counting” is gone, and with it the progress of 1 learner")

    await click(page, "Courses", "link")
    await check_page(page, "courses")
    assert (await downloaded(page, "this example"))[1].startswith("topic,")
    title = unique("Space")
    await choose(page, "Question bank", "space.csv", template())
    await page.get_by_label("The course's name").fill(title)
    await click(page, "Preview the questions")
    await click(page, "Save the course")
    await shows(page, title, ".course-name")
    await shows(page, "There are no learners here yet")


async def test_exporting_and_erasing_a_learner(school, console):
    await say(school.student(school.ana), IN_DANGER)
    page = await console(school.tess)
    await click(page, "Ana López", "link")
    await expect(page.locator("#data a")).to_have_count(0)
    await set_teacher(school.tess, class_name="7A", may_erase=True, course=school.course, store=school.store)
    await page.reload()
    await click(page, "Export or erase", "link")
    await shows(page, "the family may be their subject")
    await check_page(page, "data")
    assert json.loads((await downloaded(page, "Download the export"))[1])["learner"] == school.ana
    await page.get_by_label("I mean to erase Ana López").check()
    await click(page, "Erase everything")
    await shows(page, "has been erased")
    await expect(page.locator("main")).not_to_contain_text("Ana López")


async def test_arranging_classes_with_scripts_off(school, console):
    page = await console(school.head, java_script_enabled=False)
    await click(page, "Classes", "link")
    await page.get_by_label("Its name").fill("7/8")
    await page.get_by_label("Paste learners").fill("s1, Di\ns1, Ed")
    await click(page, "Check the list")
    await shows(page, "line 2: the id 's1' is given to two names", "[role=alert]")
    await expect(page.get_by_label("Paste learners")).to_have_value("s1, Di\ns1, Ed")
    await page.get_by_label("Paste learners").fill(f"s1, Di\n{school.ana}")
    await click(page, "Check the list")
    await shows(page, "Moves from 7A", "#changes")
    await click(page, "Save the roster")
    await choose(page, "Or choose a CSV", "7-8.xlsx", workbook(A=[["Name", "ID"], ["Di", "s1"], ["Ed", "s2"]]))
    await page.get_by_label("Take out anyone").check()
    await click(page, "Check the list")
    await shows(page, "Leaves the class", "#changes li:has-text('Ana López')")
    await page.get_by_label("own app knows them").check()
    await click(page, "Save the roster")
    await page.get_by_label("A colleague's email address").fill("una@school.example")
    await click(page, "Add")
    await shows(page, "una@school.example", "#teachers")
    await page.locator("summary", has_text="Take out Di").click()
    await click(page, "Yes, take out Di")
    await shows(page, "1 learner", "#roster")
    made = (await list_classes(course=school.course, store=school.store))[0]
    assert (made.name, made.learners, len(made.teachers)) == ("7/8", {"s2": "Ed"}, 1)
    await page.get_by_text("Remove this class").click()
    await click(page, "Remove 7/8")
    await expect(page.locator(".tiles a")).to_have_text(["7A", "7B"])


async def test_names_and_words_stay_text_and_fit(school, console):
    name = f'"><b {SCRIPT}' + "x" * 120
    student = await school.enrol(name, class_name=SCRIPT)
    await say(student, f"7 {SCRIPT}", *[f"hint {SCRIPT}"] * 4, f"{IN_DANGER} {SCRIPT}")
    LearnerMemory(school.store, student.name).remember(SCRIPT)
    page = await console(school.head)

    async def check(picture):
        assert await page.locator("main script, main img").count() == 0
        await check_page(page, picture)

    await shows(page, SCRIPT, "#concern q")
    await check("today")
    await click(page, name, "link")
    await check("learner")
    await click(page, "Classes", "link")
    await check("classes")
    await click(page.locator(".tiles"), SCRIPT, "link")
    await check("class")
    await page.get_by_label("Paste learners").fill(f"s1\t{name}")
    await click(page, "Check the list")
    await check("roster")
    await click(page, "Progress", "link")
    await check("progress")


async def test_a_double_click_makes_one_change(school, console):
    await say(school.student(school.ana), IN_DANGER)
    page, sent = await console(school.head), []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))

    # The second press comes before the reply. The concern would then be one that is resolved already.
    await page.get_by_text("Resolve", exact=True).click()
    await page.get_by_label("What was done").fill("Spoke to her")
    await page.get_by_role("button", name="Resolve the concern").evaluate(
        "button => { button.click(); setTimeout(() => button.click()) }"
    )
    await shows(page, "The concern is resolved")
    assert len(sent) == 1

    # It comes after the reply, which has put another learner's button under the pointer.
    await page.goto(f"/teach/{school.course.id}/classes/7A")
    await page.locator("summary", has_text="Take out Ana López").click()
    await click(page, "Yes, take out Ana López")
    await shows(page, "1 learner", "#roster")
    await page.locator("summary", has_text="Take out Bo Li").click()
    await page.get_by_role("button", name="Yes, take out Bo Li").hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await click(page, "Classes", "link")
    await shows(page, "1 learner", ".tiles li:has-text('7A')")
    assert len(sent) == 2


async def test_from_pasted_names_to_one_record_and_no_bare_id(school, console):
    page, stray = await console(school.head), str(uuid.uuid4())
    await say(school.student(stray), IN_DANGER)
    await click(page, "Classes", "link")
    pasted = "Díaz, Di\ns1042, Ed Fox, ed@example.com\nAna López"
    await page.get_by_label("Its name").fill("7b")
    await page.get_by_label("Paste learners").fill(pasted)
    await click(page, "Check the list")
    await click(page, "Cancel")
    await expect(page.get_by_label("Paste learners")).to_have_value(pasted)
    await click(page, "Check the list")
    await shows(page, "There is a class called 7B already")
    await check_page(page, "roster")
    await click(page, "Use 7B")
    await click(page, "Save the roster")
    await shows(page, "4 learners", "#roster")
    cards = await CardService(Caller.teacher(school.head), school.store, []).make(school.course.id, "7B")
    assert "Ed Fox" in [card.name for card in cards]
    await page.locator("summary", has_text="Take out Ed Fox").click()
    await check_page(page, "class")

    await click(page, "Classes", "link")
    await check_page(page, "classes")
    await click(page, f"Match or put in a class {stray}", "link")
    await check_page(page, "details")
    await page.get_by_label("This is really").select_option(label="Díaz, Di")
    await click(page, "Check the match")
    await check_page(page, "match")
    await click(page, "Join their records")
    await click(page, "Rename, move or match", "link")
    await page.get_by_label("Name", exact=True).fill("Di Díaz")
    await click(page, "Save")
    await click(page, "Di Díaz", "link")
    await page.get_by_text("Resolve", exact=True).click()
    await page.get_by_label("What was done").fill("Spoke to her")
    await tie_account(school.store, school.head, "head@example.org")
    await click(page, "Resolve the concern")
    await shows(page, "Resolved by head@example.org")
    here = f"/teach/{school.course.id}"
    for path in (f"{here}/learners/{stray}", here, f"{here}/progress", f"{here}/classes", f"{here}/classes/7B", "/"):
        await page.goto(path)
        await expect(page.locator("main")).not_to_contain_text(re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-|\bp-\w{14}"))


async def test_erasing_the_last_pupil_of_a_class_leads_to_a_page(web, postgres_store, course):
    school = await open_school(postgres_store, course)
    await set_teacher(school.head, may_erase=True, course=school.course, store=school.store)
    di = await school.enrol("Di", "7C")
    erasing = f"/teach/{school.course.id}/learners/{di.name}/erase?class=7C"
    reply = web.client(school.head).post(erasing, data={"sure": "yes"}, follow_redirects=True)
    assert (reply.status_code, "has been erased" in reply.text) == (200, True)
