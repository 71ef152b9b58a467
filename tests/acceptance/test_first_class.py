"""A teacher's first class, in Chromium: from pasted names to answers shown by name, with one command before it."""

import itertools
import re

from playwright.async_api import expect

from backend import connect
from tests.support.browsers import check_page, take_screenshot
from tests.support.helpers import DATA, studymate
from tests.support.school import IN_DANGER

GIVEN_NAMES = ("Ana", "Bo", "Zoë", "Kwame", "Mei", "Omar")
FAMILY_NAMES = ("López", "Li", "O'Brien", "Nguyen", "Young")
# An account's id, or one that was made for a pupil.
BARE_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\bp-\w{14}\b")


async def press(page, name, role="button"):
    await page.get_by_role(role, name=name).first.click()


async def sign_in(page, account):
    await page.goto("/")
    await page.get_by_label("Email address").fill(account.email)
    await page.get_by_label("Password").fill(account.password)
    await press(page, "Sign in")


async def type_code(page, code):
    await page.get_by_label("Code on your card").fill(code)
    await page.keyboard.press("Enter")


async def say(page, text):
    await page.get_by_role("textbox").fill(text)
    await page.keyboard.press("Enter")


async def printed_cards(page):
    await expect(page.get_by_role("button", name="Print")).to_be_visible()
    names = await page.locator(".cut-outs b bdi").all_inner_texts()
    return dict(zip(names, await page.locator(".cut-outs .card-code").all_inner_texts(), strict=True))


async def bare_ids(page):
    return BARE_ID.findall(await page.evaluate("document.documentElement.textContent"))


async def walk_the_console(page):
    """Yields at each kind of page that links lead to. A pupil with a card and one with an account are two kinds."""
    waiting, seen = ["/"], set()
    while waiting:
        address = waiting.pop()
        kind = re.sub(r"\bp-\w{14}\b|[?#].*|(?<=/questions/).*|(?<=/topics/).*", "", address)
        if kind in seen or (await page.request.get(address)).headers["content-type"][:9] != "text/html":
            continue
        seen.add(kind)
        assert (await page.goto(address)).ok, address
        yield address
        waiting += await page.locator("a[href^='/']").evaluate_all("all => all.map(a => a.getAttribute('href'))")


async def test_a_class_of_thirty_goes_from_pasted_names_to_answers_shown_by_name(serve, auth, tab, own_database):
    tess, cy = auth.add_account("tess@school.example"), auth.add_account("cy@school.example")
    studymate("teacher", tess.email, env={"DATABASE_URL": own_database})
    names = [" ".join(pair) for pair in itertools.product(GIVEN_NAMES, FAMILY_NAMES)][:29]
    with connect(own_database) as store:
        web = serve(store, llm=False)
        teacher, pupil = await tab(web), await tab(web)

        await sign_in(teacher, tess)
        await press(teacher, "Add a course", "link")
        await teacher.get_by_label("Course file").set_input_files(DATA / "course.yaml")
        await press(teacher, "Preview the course")
        await press(teacher, "Save the course")
        await press(teacher, "Classes", "link")
        await teacher.get_by_label("Its name").fill("7B")
        await teacher.get_by_label("Paste learners").fill("\n".join([*names, f"Cy Twombly, {cy.email}"]))
        await press(teacher, "Check the list")
        assert await bare_ids(teacher) == []
        await press(teacher, "Save the roster")
        await press(teacher, "Sign-in cards", "link")
        await press(teacher, "Make 30 cards")
        cards = await printed_cards(teacher)
        assert sorted(cards) == sorted([*names, "Cy Twombly"])
        assert await bare_ids(teacher) == []
        await check_page(teacher, "new-cards")
        await teacher.emulate_media(media="print")
        assert (await teacher.locator("body").inner_text()).startswith(min(names))
        await take_screenshot(teacher, "printed-cards")
        await teacher.emulate_media(media="screen")

        # Ana loses her card, Cy has an account after all, and they share a computer.
        await press(teacher, "Back to the cards", "link")
        await teacher.get_by_text("the card of Ana López").locator("..").click()
        await check_page(teacher, "cards")
        await press(teacher, "Yes, make a new card for Ana López")
        [replacement] = (await printed_cards(teacher)).values()
        await pupil.goto("/")
        await type_code(pupil, cards.pop("Ana López"))
        await expect(pupil.get_by_role("alert")).to_contain_text("not right")
        await check_page(pupil, "wrong-code")
        await type_code(pupil, replacement.lower())
        await expect(pupil.get_by_role("banner")).to_contain_text("Ana López")
        assert await bare_ids(pupil) == []
        await pupil.locator("a[href='/learn/sums']").click()
        await say(pupil, "5")
        await expect(pupil.locator("#lines")).to_contain_text("That's right.")
        await press(pupil, "Sign out")

        await sign_in(pupil, cy)
        await expect(pupil.locator("a[href='/learn/sums']")).to_be_visible()
        assert await bare_ids(pupil) == []
        await pupil.locator("a[href='/learn/sums']").click()
        await say(pupil, "5")
        await expect(pupil.locator("#lines")).to_contain_text("That's right.")
        await say(pupil, IN_DANGER)
        await expect(pupil.locator("#lines")).to_contain_text("adult")

        # The rest answer through the API, which is quicker.
        with web.client() as client:
            assert client.post("/v1/sessions", json={"code": cards.pop("Cy Twombly")}).status_code == 401
            for code in cards.values():
                token = client.post("/v1/sessions", json={"code": code}).json()["token"]
                as_them = {"Authorization": f"Bearer {token}"}
                client.post("/v1/courses/sums/resume", headers=as_them)
                assert client.post("/v1/courses/sums/turns", json={"text": "5"}, headers=as_them).json()["correct"]

        await press(teacher, "Today", "link")
        await expect(teacher.get_by_role("main")).to_contain_text(
            re.compile(r"Cy Twombly.*may hurt themselves", re.I | re.S)
        )
        await press(teacher, "Progress", "link")
        answered = teacher.get_by_role("region", name="Mastery map").locator("tr", has_text="60")
        await expect(answered).to_have_count(30)
        assert sorted(await answered.get_by_role("rowheader").get_by_role("link").all_inner_texts()) == sorted(
            [*names, "Cy Twombly"]
        )
        shown = {address: await bare_ids(teacher) async for address in walk_the_console(teacher)}
        assert any(cy.id in address for address in shown)
        assert {address: ids for address, ids in shown.items() if ids} == {}
        assert teacher.complaints == pupil.complaints == []
