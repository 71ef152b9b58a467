"""Getting in, in Chromium: with the printed link, and through Supabase Auth on @supabase/lite."""

import secrets
from dataclasses import dataclass

import pytest
from playwright.async_api import expect

from tests.support.browsers import check_page
from tests.support.school import open_school
from tests.support.web import JWT_SECRET, other_site, token_for


@dataclass
class Account:
    id: str
    email: str
    password: str

    @property
    def form(self):
        return {"email": self.email, "password": self.password}


@pytest.fixture
def account(supabase):
    email, password = f"{secrets.token_hex(6)}@example.com", secrets.token_hex(12)
    user = supabase.anonymous().auth.sign_up({"email": email, "password": password}).user
    return Account(user.id, email, password)


@pytest.fixture
def hosted(serve, configure, supabase):
    """Its store is the same project, through the REST API."""
    configure(SUPABASE_URL=supabase.url, SUPABASE_KEY=supabase.secret_key, SUPABASE_JWT_SECRET=supabase.jwt_secret)
    return serve(None)


async def sign_in(page, email, password):
    await page.get_by_label("Email address").fill(email)
    await page.get_by_label("Password").fill(password)
    await page.keyboard.press("Enter")


async def test_the_printed_link_is_the_only_way_in(serve, tab, postgres_store, course):
    school, web = await open_school(postgres_store, course), serve()
    page = await tab(web)
    await page.goto("/")
    await expect(page.get_by_text("Open the link")).to_be_visible()
    await check_page(page, "no-link")
    await page.goto(web.link)
    assert page.url == f"{web.url}/"

    await expect(page.locator(f"a[href='/teach/{school.course.id}']")).to_be_visible()
    await page.get_by_text("Learning as guest").click()
    await page.get_by_label("Another learner's id").fill(school.ana)
    await page.get_by_role("button", name="Change").click()
    await page.locator(f"a[href='/learn/{school.course.id}']").click()
    await page.get_by_role("button", name="Hint").click()
    await expect(page.locator("#lines")).to_contain_text("Start at four.")
    assert (
        "Start at four." in web.client(token=web.key).get(f"/v1/courses/{school.course.id}/learners/{school.ana}").text
    )

    await page.get_by_role("button", name="Sign out").click()
    await page.goto("/")
    await expect(page.get_by_text("Open the link")).to_be_visible()


async def test_a_learner_signs_in_with_supabase_and_arrives_where_they_were_going(
    hosted, tab, supabase, account, course
):
    school = await open_school(supabase.trusted(), course, ana=account.id)
    page, address = await tab(hosted), f"{hosted.url}/learn/{school.course.id}"
    await page.goto(address)
    await sign_in(page, account.email, "not the password")
    await expect(page.get_by_role("alert")).to_contain_text("do not match")
    await check_page(page, "sign-in")
    await sign_in(page, account.email.upper(), account.password)
    await page.wait_for_url(address)
    await page.get_by_role("textbox").fill("5")
    await page.keyboard.press("Enter")
    await expect(page.locator("#lines")).to_contain_text("That's right.")
    assert (await school.student(account.id).progress("counting")).evidence == 1

    cookies = await page.context.cookies()
    assert [(cookie["httpOnly"], cookie["sameSite"]) for cookie in cookies] == [(True, "Lax")] * 2
    await page.goto("/")
    await expect(page.get_by_text(account.email)).to_be_visible()
    await check_page(page, "home")
    await page.goto("/learn/nothing")
    await check_page(page, "not-found")
    await page.get_by_role("button", name="Sign out").click()
    await page.wait_for_url("**/sign-in")
    assert await page.context.cookies() == []


def test_the_api_takes_supabases_own_access_token(hosted, supabase):
    client, user_id = supabase.sign_up()
    assert hosted.client(token=client.auth.get_session().access_token).get("/v1/me").json()["user_id"] == user_id
    for key in (supabase.publishable_key, supabase.secret_key):
        assert hosted.client(token=key).get("/v1/me").status_code == 401


def test_an_expired_session_is_renewed_until_it_is_signed_out(hosted, supabase, account):
    browser, name = hosted.client(), f"studymate-{hosted.port}"

    def me_once_expired(refresh_token):
        expired = token_for(account.id, secret=supabase.jwt_secret, seconds=-60)
        return browser.get("/v1/me", headers={"Cookie": f"{name}={expired}; {name}-refresh={refresh_token}"})

    first = browser.post("/sign-in", data=account.form).cookies[f"{name}-refresh"]
    renewed = me_once_expired(first)
    assert renewed.json()["user_id"] == account.id
    assert renewed.cookies[f"{name}-refresh"] != first
    browser.post("/sign-out", headers={"Origin": hosted.url})
    assert me_once_expired(renewed.cookies[f"{name}-refresh"]).status_code == 401


def test_signing_in_leads_only_to_this_site(hosted, account):
    for wanted in ("//example.com", "/\\example.com", "/\t/example.com", "https://example.com", ""):
        assert hosted.client().post("/sign-in", data=account.form | {"next": wanted}).headers["location"] == "/"


def test_attempts_are_limited_for_each_account(hosted, account):
    wrong = {"email": "nobody@example.com", "password": "wrong"}
    assert [hosted.client().post("/sign-in", data=wrong).status_code for _ in range(11)] == [401] * 10 + [429]
    assert hosted.client().post("/sign-in", data=account.form).status_code == 303


def test_a_fault_of_the_servers_is_not_blamed_on_the_password(serve, configure, supabase, account, caplog):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    assert "SUPABASE_KEY" in serve().client().get("/sign-in").text
    configure(SUPABASE_URL=supabase.url, SUPABASE_KEY=supabase.secret_key)
    assert serve().client().post("/sign-in", data=account.form).status_code == 503
    assert "Check SUPABASE_JWT_SECRET" in caplog.text
    with other_site({"/auth/v1/token": ("text/html", "<p>Parked")}) as elsewhere:
        configure(SUPABASE_URL=elsewhere)
        assert serve().client().post("/sign-in", data=account.form).status_code == 503
    assert account.password not in caplog.text


async def test_another_sites_form_changes_nothing(web, tab, learner, postgres_store, course):
    """It differs only in its port, so the browser does send the cookie."""
    school = await open_school(postgres_store, course, ana=learner)
    fields = "".join(
        f"<input name={n} value={v}>" for n, v in {"learner": learner, "key": 1, "seen": 0, "text": 5}.items()
    )
    form = f"<form method=post action={web.url}/learn/{school.course.id}>{fields}<button>Go</button></form>"
    page = await tab(web, learner)
    with other_site({"/": ("text/html", form)}) as elsewhere:
        await page.goto(elsewhere)
        await page.get_by_role("button").click()
        await expect(page.get_by_text("must come from this site")).to_be_visible()
    assert web.client(learner).get(f"/v1/courses/{school.course.id}/messages").json() == []
