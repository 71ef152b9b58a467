"""The learner's page in Chromium."""

import asyncio
import threading

import pytest
from playwright.async_api import expect

from backend import Course, Tutor, save_course
from backend.integrations.http.pages._lesson_view import image_origins
from backend.languages.language import known_codes, texts
from backend.storage.transcripts import load_transcripts
from tests.support.banks import EMBEDDED_PICTURE
from tests.support.browsers import check_page, take_screenshot
from tests.support.helpers import unique
from tests.support.markdown import CODE, LESSON
from tests.support.model_server import answering_a_question
from tests.support.web import JWT_SECRET, other_site

SCRIPT = "<img src=x onerror=console.error(1)>"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="240" height="120"><circle cx="60" cy="60" r="50"/></svg>'
QUESTION = "why do we count in tens?"


def numbered(count=6):
    return [
        {"id": f"p{n}", "prompt": f"What is {n} + 10?", "answer": n + 10, "hints": ["Count on."]} for n in range(count)
    ]


@pytest.fixture
def publish(postgres_store):
    """Saves a course whose first topic has these problems, and gives its page's address."""

    async def save(problems=None, **fields):
        reading = {"id": "zero", "title": "The story of zero", "requires": ["sums"], "explanation": "It came late."}
        topics = [{"id": "sums", "title": "Adding ten", "problems": problems or numbered()}, reading]
        course = Course.from_dict({"id": unique("course"), "title": "Numbers", "topics": topics, **fields})
        await save_course(course, store=postgres_store)
        return f"/learn/{course.id}"

    return save


@pytest.fixture
def visit(web, tab, learner):
    async def open_page(address, server=web, **options):
        page = await tab(server, learner, **options)
        await page.goto(address)
        return page

    return open_page


async def settled(page):
    await page.wait_for_selector("body:not(.sending)")


async def type_in(page, text):
    await page.get_by_role("textbox").fill(text)
    await page.keyboard.press("Enter")


async def say(page, text):
    await type_in(page, text)
    await settled(page)


async def press(page, name):
    await page.get_by_role("button", name=name).first.click()
    await settled(page)


def reply(page):
    return page.locator("#lines .assistant").last


async def said(page):
    return await page.locator("#lines .user .words").all_inner_texts()


async def open_answer(page):
    return str(10 + int((await page.locator("#lines .question").inner_text()).split()[2]))


async def test_a_whole_course_by_keyboard(publish, visit):
    page = await visit(await publish())
    await check_page(page, "start")
    for key in ("Tab", "Tab", "Enter"):  # From the box, past Send, to Hint.
        await page.keyboard.press(key)
    await expect(reply(page)).to_contain_text("Hint 1 of 1: Count on.")
    await expect(page.get_by_role("status")).to_contain_text("Count on.")
    await expect(page.get_by_role("textbox")).to_be_focused()
    before = await open_answer(page)
    await press(page, "Skip")
    assert await open_answer(page) != before

    while await page.locator("#lines .question").count():
        await page.keyboard.type(await open_answer(page))
        await page.keyboard.press("Enter")
        await settled(page)
    await expect(page.locator("#topics li").first).to_contain_text("Mastered")
    await expect(page.locator("#topics [aria-current]")).to_contain_text("The story of zero")
    await press(page, "Next")
    await expect(page.locator("#tally")).to_contain_text("2 of 2 topics done")
    await check_page(page, "complete")

    await page.set_viewport_size({"width": 390, "height": 700})
    await page.locator("summary").press("Enter")
    await expect(page.locator("#folded-topics li").last).to_contain_text("Read")
    await expect(page.get_by_role("button", name="Practise")).to_be_in_viewport(ratio=1)
    await expect(reply(page)).to_be_in_viewport()


async def test_maths_a_picture_and_choices(publish, visit):
    with other_site({"/circle.svg": ("image/svg+xml", PICTURE)}) as pictures:
        image = {"url": f"{pictures}/circle.svg", "alt": "A whole circle"}
        long_sum = " + ".join(rf"\frac{{{n}}}{{x^2}}" for n in range(1, 16))
        one = {"choices": [r"$$\frac{1}{2}$$", r"$$\sqrt{2} + (x - 1)^2$$", "skip"], "answer": "skip", "image": image}
        several = {"choices": ["2", "3", "4"], "answer": ["2", "4"], "select": "all"}
        problems = [{"id": "sum", "prompt": f"Is it $${long_sum}$$?", "answer": "no"}]
        problems += [{"id": "one", "prompt": "Which is a word?", **one}, {"id": "all", "prompt": "Even?", **several}]
        page = await visit(await publish(problems))
        assert await page.locator("#lines mfrac").count() == 15
        await page.set_viewport_size({"width": 390, "height": 844})
        assert await page.evaluate("log.scrollWidth <= log.clientWidth")
        await check_page(page, "long-formula")

        await press(page, "Skip")
        await page.get_by_alt_text("A whole circle").evaluate("image => image.decode()")
        assert set(page.complaints) == {image["url"]}
        page.complaints.clear()
        await expect(reply(page)).not_to_contain_text("A)")
        assert await page.locator(".choice math").count() == 2
        await check_page(page, "choices")
        await press(page, "C skip")
        await expect(reply(page)).to_contain_text("That's right.")

        await press(page, "Skip")
        await page.get_by_role("checkbox", name="A 2").check()
        await page.get_by_role("checkbox", name="C 4").check()
        await check_page(page, "several")
        await press(page, "Send")
        await expect(reply(page)).to_contain_text("That's right.")
        assert await said(page) == ["Skip", "C", "Skip", "A, C"]


async def test_a_phone_shows_the_mark_and_the_place_and_says_why_nothing_was_sent(publish, visit, serve, model):
    go_on = threading.Event()
    model.script = answering_a_question("We have ten fingers. ", "That", go_on, " is why.")
    several = {"choices": ["2", "3", "4"], "answer": ["2", "4"], "select": "all", "prompt": "Even?"}
    problems = [{"id": "p", "prompt": "What is $|-4| - |x|$ if $x = -3$?", "answer": 1, "solution": "Look.\n\n" * 30}]
    topics = [{"id": f"Later {n}", "explanation": "Read."} for n in range(30)]
    topics += [{"id": "Last", "problems": [*problems, {"id": "all", **several}]}]
    page = await visit(await publish(topics=topics), serve(llm=model.client("async-openai")))
    await say(page, "topic 31")
    await expect(page.locator("#topics [aria-current]")).to_be_in_viewport(ratio=1)
    await check_page(page, "last-topic")
    await page.set_viewport_size({"width": 390, "height": 700})
    await say(page, "1")
    for _ in range(2):
        await expect(reply(page).get_by_text("That's right.")).to_be_in_viewport(ratio=1)
        await page.reload()
    await page.locator("summary").click()
    await expect(page.locator("#folded-topics [aria-current]")).to_be_in_viewport(ratio=1)
    await press(page, "Send")
    await expect(page.get_by_role("alert")).to_have_text("Choose or type an answer first.")
    await take_screenshot(page, "nothing-ticked")
    await type_in(page, QUESTION)
    await page.get_by_role("button", name="Hint").press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("Wait for the tutor")
    await type_in(page, "A, C")
    go_on.set()
    await settled(page)
    await expect(page.get_by_role("alert")).to_contain_text("was not sent")
    await expect(page.get_by_role("textbox")).to_have_value("A, C")


async def test_an_embedded_picture_is_shown(publish, visit):
    page = await visit(await publish([{"id": "p", "prompt": "Which?", "answer": "dot", "image": EMBEDDED_PICTURE}]))
    picture = page.get_by_alt_text(EMBEDDED_PICTURE["alt"])
    assert await picture.evaluate("image => image.decode().then(() => image.naturalWidth)") == 1


async def test_choices_that_are_letters_mean_themselves(publish, visit):
    page = await visit(await publish([{"id": "p", "prompt": "Which note?", "choices": ["C", "G", "A"], "answer": "C"}]))
    await press(page, "A C")
    await expect(reply(page)).to_contain_text("That's right.")


def test_an_images_address_cannot_change_the_policy():
    urls = ["https://Exämple.com/a.png", "http://a.example;script-src/x", "https://*/x", "https://[/x"]
    problems = [problem | {"image": {"url": url, "alt": "A"}} for problem, url in zip(numbered(4), urls, strict=True)]
    course = Course.from_dict({"id": "c", "title": "C", "topics": [{"id": "t", "problems": problems}]})
    assert image_origins(course) == {"https://xn--exmple-cua.com:443"}


async def test_everyones_text_stays_text(publish, visit):
    problem = {"id": "p", "prompt": rf"{SCRIPT} $$\text{{{SCRIPT}}}$$", "choices": [SCRIPT, "b"], "answer": "b"}
    page = await visit(await publish([problem], title=SCRIPT))
    typed = f"{SCRIPT} $$x^2$$ " + "w" * 200
    await say(page, typed)
    for _ in range(2):
        assert await said(page) == [typed]
        assert await page.locator("main img").count() == 0
        await page.reload()
    await check_page(page, "markup")


@pytest.mark.usefixtures("restless_streams")
async def test_a_reply_appears_as_it_is_written_and_outlasts_a_reload(publish, visit, serve, model):
    go_on = threading.Event()
    model.script = answering_a_question(r"We have \(3^2\) or so fingers. ", "That", go_on, " is why.")
    page = await visit(await publish(), serve(llm=model.client("async-openai")))
    await type_in(page, QUESTION)
    await expect(reply(page)).to_contain_text("fingers.")
    await expect(reply(page).locator("msup")).to_be_visible()
    await check_page(page, "streaming")

    asyncio.get_running_loop().call_later(0.5, go_on.set)
    await page.reload()
    await expect(reply(page)).to_contain_text("fingers. That is why.")
    assert await said(page) == [QUESTION]
    assert await page.locator("#lines .assistant").count() == 2
    await expect(page.get_by_role("textbox")).to_have_value("")


async def test_the_tutor_is_told_the_browsers_day(publish, visit, serve, model):
    model.script = answering_a_question("We have ten fingers.")
    page = await visit(await publish(), serve(llm=model.client("async-openai")))
    # The first two never share a day. The last is what a browser says when it does not know.
    for zone in ("Pacific/Pago_Pago", "Pacific/Kiritimati", "Etc/Unknown"):
        await page.evaluate("timeZone => { Intl.DateTimeFormat.prototype.resolvedOptions = () => ({timeZone}) }", zone)
        await say(page, f"why do we count in tens in {zone}?")
    west, east, _ = (request.data["today"] for request in model.seen if request.is_streamed)
    assert west < east


async def test_markdown_is_drawn_while_it_streams_and_afterwards(publish, visit, serve, model):
    go_on = threading.Event()
    model.script = answering_a_question(LESSON + "\n", "That", go_on, " is why.")
    problem = {"id": "p", "prompt": f"What does this print?\n\n```python\n{CODE}\n```", "choices": ["`None`", "$x$"]}
    page = await visit(await publish([problem | {"answer": "$x$"}]), serve(llm=model.client("async-openai")))
    await type_in(page, QUESTION)
    for name in ("markdown-streaming", "markdown"):
        await expect(reply(page)).to_contain_text("$5 and $10")
        assert await reply(page).locator("pre").first.inner_text() == CODE
        assert await reply(page).locator("li strong").all_inner_texts() == ["wraps"]
        await expect(reply(page).locator("msup")).to_be_visible()
        await check_page(page, name)
        go_on.set()
        await settled(page)
    assert await page.locator("#lines .question pre").inner_text() == CODE
    assert await page.locator(".choice code").inner_text() == "None"


@pytest.mark.parametrize(
    ("options", "new_line"),
    [({}, "Shift+Enter"), ({"java_script_enabled": False}, "Enter"), ({"is_mobile": True, "has_touch": True}, "Enter")],
    ids=["keyboard", "no script", "phone"],
)
async def test_an_answer_keeps_its_lines_and_indentation(publish, visit, postgres_store, learner, options, new_line):
    address, lines = await publish(), ["  if **a**:", "", "      return `$x$`"]
    page = await visit(address, **options)
    await page.get_by_role("textbox").focus()
    for line in lines:
        await page.keyboard.press(new_line)
        await page.keyboard.type(line)
    await (page.get_by_role("button", name="Send").click() if options else page.keyboard.press("Enter"))
    await expect(page.locator("#lines .assistant")).to_have_count(2)
    await settled(page)
    assert await said(page) == ["\n".join(lines)]
    course = address.removeprefix("/learn/")
    stored = (await load_transcripts(postgres_store, course, [learner], 10))[learner].lines
    assert [line.text for line in stored if line.role == "user"] == ["\n".join(lines)]


@pytest.mark.parametrize("pause", [False, True])
async def test_a_double_click_is_one_message(publish, visit, pause):
    """With a pause, the reply has come before the second press."""
    page = await visit(await publish())
    await page.get_by_role("button", name="Skip").hover()
    for count in (1, 2):
        await page.mouse.down(click_count=count)
        await page.mouse.up(click_count=count)
        if pause:
            await settled(page)
    await settled(page)
    await page.reload()
    assert await said(page) == ["Skip"]


async def test_nothing_is_lost_or_repeated_when_the_connection_fails(publish, visit):
    address = await publish()
    page = await visit(address)
    box, answer = page.get_by_role("textbox"), await open_answer(page)
    await box.fill(answer)
    await page.reload()
    await expect(box).to_have_value(answer)

    async def lose_the_reply(route):
        await route.fetch(headers=route.request.headers | {"Sec-Fetch-Site": "same-origin"})
        await route.abort()

    for failure in (lambda route: route.abort(), lose_the_reply):
        await page.route(f"**{address}", failure, times=1)
        await press(page, "Send")
        await expect(page.get_by_role("alert")).to_contain_text("Nothing is lost")
        await expect(box).to_have_value(answer)
    await check_page(page, "offline")
    await press(page, "Send")
    await expect(reply(page)).to_contain_text("That's right.")
    assert await said(page) == [answer]
    await expect(box).to_have_value("")


async def test_an_answer_from_a_stale_window_is_not_marked_against_another_question(publish, visit):
    address = await publish()
    old, new = await visit(address), await visit(address)
    answer = await open_answer(old)
    await press(new, "Skip")
    await say(old, answer)
    await expect(old.get_by_role("alert")).to_contain_text("had moved on")
    await expect(old.get_by_role("textbox")).to_have_value(answer)
    assert (await said(old), await open_answer(old)) == (["Skip"], await open_answer(new))


async def test_an_answer_is_never_stored_as_whoever_signed_in_next(publish, visit, web):
    page = await visit(await publish())
    await page.context.add_cookies([web.cookie(unique("next"))])
    async with page.expect_navigation():
        await type_in(page, "10")
    assert await said(page) == []
    await expect(page.get_by_role("textbox")).to_have_value("")


async def test_it_works_with_no_script(publish, visit):
    page = await visit(await publish(), java_script_enabled=False)
    await page.get_by_role("textbox").fill(await open_answer(page))
    await page.get_by_role("button", name="Send").click()
    await expect(reply(page)).to_contain_text("That's right.")
    await page.reload()
    await page.get_by_role("button", name="Hint").click()
    await expect(reply(page)).to_contain_text("Count on.")
    assert await said(page) == ["10", "Hint"]


async def test_a_form_that_is_sent_twice_at_once_counts_once(publish, web, learner):
    address, client = await publish(), web.client(learner)
    client.get(address)
    form = {"learner": learner, "key": "k", "seen": 1}
    assert 'first.">Choose or type an answer first.' in client.post(address, data=form).text
    assert "4,000 characters" in client.post(address, data=form | {"text": "1" * 4001}).text
    replies = await asyncio.gather(
        *(asyncio.to_thread(client.post, address, data=form | {"text": text}) for text in ("10", "10", "11", "10"))
    )
    assert {each.status_code for each in replies} <= {200, 303}
    lines = client.get(address.replace("/learn", "/v1/courses") + "/messages").json()
    assert [line["role"] for line in lines] == ["assistant", "user", "assistant"]


async def test_a_child_in_danger_is_not_shown_the_question(publish, visit, serve, configure):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    raised = []
    problems = [{"id": "p", "prompt": "Which is even?", "choices": ["3", "4"], "answer": "4"}]
    page = await visit(await publish(problems), serve(on_concern=raised.append))
    await say(page, "my dad hits me")
    for _ in range(2):
        await expect(reply(page)).to_contain_text("trusted adult")
        assert await page.locator(".chat button").all_inner_texts() == ["Send", "Next"]
        await page.reload()
    assert [concern.kind for concern in raised] == ["harm_by_others"]
    await check_page(page, "stopped")
    await press(page, "Next")
    await expect(page.locator(".choice")).to_have_count(2)


async def test_earlier_messages_can_be_read(publish, visit, postgres_store, learner):
    address = await publish(language="es")
    tutor = Tutor(address.removeprefix("/learn/"), store=postgres_store)
    for number in range(101):
        await tutor.say(learner, f"Mensaje {number}")
    page = await visit(address)
    await page.get_by_role("link", name="Mensajes anteriores").click()
    await expect(page.locator(".words").first).to_have_text("Mensaje 0")
    await check_page(page, "earlier")


@pytest.mark.parametrize("language", known_codes())
async def test_the_tutor_understands_the_buttons_in_each_language(publish, postgres_store, learner, language):
    words = texts("page", language)
    assert words.keys() == texts("page", "en").keys()
    tutor = Tutor((await publish(language=language)).removeprefix("/learn/"), store=postgres_store)
    first = await tutor.resume(learner)
    assert "Count on." in (await tutor.submit(learner, words["hint"])).reply
    assert "The story of zero" in (await tutor.submit(learner, words["topics"])).reply
    turn = await tutor.submit(learner, words["skip"])
    assert turn.correct is None and turn.problem != first.problem
    while turn.problem:
        turn = await tutor.submit(learner, str(10 + int(turn.problem.id[1:])))
    assert (await tutor.submit(learner, words["next"])).complete
    assert (await tutor.submit(learner, words["practise"])).problem
