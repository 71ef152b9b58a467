"""Getting in, in Chromium: with the printed link, and through Supabase Auth on @supabase/lite."""

import hashlib
import secrets

import pytest
from playwright.async_api import expect

from tests.support.auth_server import AUTHENTICATOR_CODE, Account
from tests.support.browsers import check_page
from tests.support.school import open_school
from tests.support.servers import sql
from tests.support.web import JWT_SECRET, other_site


@pytest.fixture
def account(supabase):
    email, password = f"{secrets.token_hex(6)}@example.com", secrets.token_hex(12)
    user = supabase.anonymous().auth.sign_up({"email": email, "password": password}).user
    return Account(email, user.id, password)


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

    cookies = [cookie for cookie in await page.context.cookies() if cookie["name"] != "studymate_zone"]
    assert [(cookie["httpOnly"], cookie["sameSite"]) for cookie in cookies] == [(True, "Lax")]
    await page.goto("/")
    await expect(page.get_by_text(account.email)).to_be_visible()
    await check_page(page, "home")
    await page.goto("/learn/nothing")
    await check_page(page, "not-found")
    await page.get_by_role("button", name="Sign out").click()
    await page.wait_for_url("**/sign-in")
    assert [cookie["name"] for cookie in await page.context.cookies()] == ["studymate_zone"]


def test_the_api_takes_supabases_own_access_token(hosted, supabase):
    client, user_id = supabase.sign_up()
    assert hosted.client(token=client.auth.get_session().access_token).get("/v1/me").json()["user_id"] == user_id
    for key in (supabase.publishable_key, supabase.secret_key):
        assert hosted.client(token=key).get("/v1/me").status_code == 401


async def test_a_forgotten_password_is_replaced_with_an_emailed_code(hosted, tab, supabase, account):
    elsewhere, page = hosted.client(), await tab(hosted)
    elsewhere.post("/sign-in", data=account.form)
    await page.goto("/sign-in")
    await page.get_by_role("link", name="forgotten").click()
    await check_page(page, "forgotten")
    await page.get_by_label("Email address").fill(account.email)
    await page.keyboard.press("Enter")
    await page.get_by_label("Code from the email").fill("wrong")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("code is wrong")
    await check_page(page, "emailed-code")

    # Only a digest of the emailed code is stored, so the test tries each one until it matches.
    [(digest,)] = sql(supabase.database_url, "select recovery_token from auth.users where id = %s", [account.id])
    codes = (f"{number:06}" for number in range(10**6))
    code = next(each for each in codes if hashlib.sha256(f"{account.email}{each}".encode()).hexdigest() == digest)
    await page.get_by_label("Code from the email").fill(code)
    await page.keyboard.press("Enter")
    await page.get_by_label("New password").fill("z")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("at least 6 characters")
    await check_page(page, "new-password")
    assert elsewhere.get("/v1/me").status_code == 200
    await page.get_by_label("New password").fill("a longer one")
    await page.keyboard.press("Enter")
    await page.wait_for_url(f"{hosted.url}/")

    assert elsewhere.get("/v1/me").status_code == 401
    assert hosted.client().post("/sign-in", data=account.form).status_code == 401
    assert hosted.client().post("/sign-in", data=account.form | {"password": "a longer one"}).status_code == 303


async def test_a_teacher_gives_their_authenticators_code(serve, auth, tab):
    web, account = serve(), auth.add_account()
    account.add_authenticator()
    page = await tab(web)
    await page.goto("/")
    await sign_in(page, account.email, account.password)
    await page.get_by_label("authenticator app").fill(AUTHENTICATOR_CODE)
    await check_page(page, "second-factor")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("button", name="Sign out")).to_be_visible()


@pytest.mark.parametrize(("setting", "key"), [("SUPABASE_KEY", "publishable_key"), ("SUPABASE_AUTH_KEY", "secret_key")])
async def test_supabase_signs_in_while_a_database_url_is_the_store(
    serve, configure, supabase, account, database_url, postgres_store, course, setting, key
):
    configure(SUPABASE_URL=supabase.url, SUPABASE_JWT_SECRET=supabase.jwt_secret, DATABASE_URL=database_url)
    configure(**{setting: getattr(supabase, key)})
    school, web = await open_school(postgres_store, course, ana=account.id), serve(None)
    browser = web.client()
    browser.post("/sign-in", data=account.form)
    assert browser.post(f"/v1/courses/{school.course.id}/resume", headers={"Origin": web.url}).status_code == 200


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
