"""Beginning and ending sign-ins, against a stand-in for Supabase Auth."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.responses import JSONResponse, Response

from backend.integrations.auth import accounts, published_keys, supabase_auth
from backend.reports import erase_learner
from backend.school.accounts import known_teacher_at
from tests.support.auth_server import AUTHENTICATOR_CODE, LONG_AGO, refusal
from tests.support.servers import sql, wait_until
from tests.support.web import error_of

DOWN = Response("Bad gateway", 502)


@pytest.fixture
def web(serve, auth):
    return serve()


@pytest.fixture
def account(auth):
    return auth.add_account()


@pytest.fixture
def wait(database_url, monkeypatch):
    """Lets some seconds pass, for the stored sign-ins and for what a server remembers."""
    passed = [0]
    for module in (accounts, published_keys):
        monkeypatch.setattr(module, "monotonic", lambda: time.monotonic() + passed[0])

    def let_pass(seconds):
        passed[0] += seconds
        earlier = f"checked_at = checked_at - interval '{seconds} s', expires_at = expires_at - interval '{seconds} s'"
        sql(database_url, f"update studymate_sign_ins set {earlier}")

    return let_pass


def browser(web):
    client = web.client()
    client.headers["Origin"] = web.url
    return client


def secret_of(web, account):
    """What a browser's cookie holds, once it has signed in."""
    [secret] = web.client().post("/sign-in", data=account.form).cookies.values()
    return secret


def me(web, *, secret=None, token=None):
    headers = {"Cookie": f"studymate-{web.port}={secret}"} if secret else {}
    return web.client(token=token).get("/v1/me", headers=headers).status_code


def test_signing_out_ends_it_on_every_worker_and_at_supabase(web, serve, auth, account):
    other_worker, client, elsewhere = serve(), browser(web), secret_of(web, account)
    [secret] = client.post("/sign-in", data=account.form).cookies.values()
    session = list(auth.sessions)[-1]
    token = auth.token(account, session)
    assert me(other_worker, secret=secret) == me(other_worker, token=token) == 200

    client.post("/sign-out")
    assert session not in auth.sessions
    assert me(other_worker, secret=secret) == me(other_worker, token=token) == 401
    assert me(other_worker, secret=elsewhere) == 200


def test_an_ended_tokens_renewals_are_refused_though_supabase_never_heard(web, serve, auth, account):
    auth.faults["logout"] = DOWN
    client = web.client(token=auth.token(account, "phone"))
    assert client.delete("/v1/sessions/current").status_code == 204
    assert error_of(client.get("/v1/me")) == (401, "UNAUTHENTICATED")
    assert me(serve(), token=auth.token(account, "phone")) == 401
    assert me(web, token=auth.token(account, "tablet")) == 200


def test_signing_in_over_another_sign_in_ends_it(web, auth, account):
    client = browser(web)
    [first] = client.post("/sign-in", data=account.form).cookies.values()
    client.post("/sign-in", data=auth.add_account().form)
    assert me(web, secret=first) == 401


async def test_erasing_a_learner_ends_their_sign_ins_and_keeps_no_trace(serve, auth, account, backend):
    web = serve(backend.store)
    secret, token = secret_of(web, account), auth.token(account)
    assert me(web, secret=secret) == me(web, token=token) == 200
    await erase_learner(account.id, store=backend.store)
    assert me(web, secret=secret) == me(web, token=token) == 401
    assert account.id not in str(sql(backend.database_url, "table studymate_sign_ins"))
    assert me(web, secret=secret_of(web, account)) == 200


def test_the_cookie_is_short_and_the_store_holds_nothing_that_lets_anyone_in(web, auth, account, database_url):
    secret = secret_of(web, account)
    assert re.fullmatch(r"[\w-]{43}", secret)
    rows = sql(database_url, "select id, session, sealed from studymate_sign_ins where user_id = %s", [account.id])
    for private in (secret, account.email, *auth.sessions, *auth.refresh_tokens):
        assert private not in str(rows)
    assert {me(web, secret=value) for value in (*rows[0], auth.token(account))} == {401}


def test_behind_https_the_cookie_is_secure_and_for_this_host_only(serve, auth, account):
    client = serve(public_url="https://tutor.example.com").client()
    cookie = client.post("/sign-in", data=account.form).headers["set-cookie"]
    pair = re.fullmatch(r"(__Host-studymate=[\w-]+); HttpOnly; Path=/; SameSite=lax; Secure", cookie)[1]
    assert client.get("/v1/me", headers={"Cookie": pair}).status_code == 200
    removal = client.post("/sign-out", headers={"Cookie": pair, "Origin": "https://tutor.example.com"})
    assert re.fullmatch(r'__Host-studymate=""; .*Max-Age=0.*Secure', removal.headers["set-cookie"])


@pytest.mark.parametrize("change", ["password", "ban", "authenticator"])
def test_a_change_at_supabase_ends_sign_ins_within_five_minutes(web, auth, account, wait, change):
    secret, token = secret_of(web, account), auth.token(account)
    assert me(web, token=token) == 200
    asked = auth.asked.total()
    assert me(web, secret=secret) == me(web, token=token) == 200
    assert auth.asked.total() == asked

    if change == "password":
        auth.change_password(account, "a new one")
    elif change == "ban":
        account.facts["banned_until"] = "2999-01-01T00:00:00Z"
    else:
        account.add_authenticator()
    wait(299)
    assert me(web, secret=secret) == me(web, token=token) == 401


def test_an_expiring_token_is_renewed_once_and_a_dead_cookie_never_again(web, auth, account, wait):
    auth.token_seconds = 5
    secret = secret_of(web, account)
    for renewals in (1, 2):
        wait(299)
        with ThreadPoolExecutor(5) as pool:
            assert set(pool.map(lambda _: me(web, secret=secret), range(5))) == {200}
        assert auth.asked["refresh_token"] == renewals
    auth.change_password(account, "a new one")
    wait(299)
    assert {me(web, secret=secret) for _ in range(3)} == {401}
    assert auth.asked["refresh_token"] == 3


def test_a_sign_in_lapses_after_twelve_idle_hours_and_is_cleared_away(web, auth, account, wait, database_url):
    sql(database_url, "delete from studymate_sign_ins")
    used, idle = secret_of(web, account), secret_of(web, account)
    for _ in range(2):
        wait(7 * 3600)
        assert me(web, secret=used) == 200
    assert me(web, secret=idle) == 401
    secret_of(web, account)
    assert sql(database_url, "select count(*) from studymate_sign_ins") == [(2,)]


def test_an_outage_of_auth_shuts_nobody_out_for_an_hour_and_signs_nobody_out(web, auth, account, wait):
    secret, token, leaving = secret_of(web, account), auth.token(account), browser(web)
    [left] = leaving.post("/sign-in", data=account.form).cookies.values()
    assert me(web, token=token) == 200
    auth.faults = dict.fromkeys(("user", "logout"), DOWN)
    wait(299)
    asked = auth.asked["user"]
    assert me(web, token=token) == me(web, secret=secret) == 200
    assert auth.asked["user"] == asked + 1
    assert me(web, token=auth.token(account)) == 503

    wait(3600)
    assert me(web, secret=secret) == me(web, token=token) == 503
    assert leaving.post("/sign-out").status_code == 303
    auth.faults.clear()
    assert (me(web, secret=secret), me(web, token=token), me(web, secret=left)) == (200, 200, 401)


def test_sixty_who_sign_in_together_wait_for_supabases_allowance(web, auth, monkeypatch):
    monkeypatch.setattr(supabase_auth, "_SECONDS_BETWEEN_TRIES", 0.5)
    auth.allowance = 30
    forms = [auth.add_account().form for _ in range(60)]
    with ThreadPoolExecutor(60) as pool:
        replies = pool.map(lambda form: web.client().post("/sign-in", data=form).status_code, forms)
        wait_until(lambda: auth.asked["password"] > 60)
        auth.allowance = 30
        assert list(replies) == [303] * 60

    monkeypatch.setattr(supabase_auth, "_PATIENCE_SECONDS", 0.2)
    assert web.client().post("/sign-in", data=forms[0]).status_code == 429


@pytest.mark.parametrize(("key", "forwarded"), [("sb_secret_test", "192.0.2.7"), ("sb_publishable_test", None)])
def test_the_users_address_is_forwarded_with_a_secret_key(serve, configure, auth, account, key, forwarded):
    """The address is only a header's text, as a proxy on this machine would send it."""
    configure(SUPABASE_AUTH_KEY=key)
    serve().client().post("/sign-in", data=account.form, headers={"X-Forwarded-For": "192.0.2.7"})
    assert auth.forwarded == [forwarded]


def test_keys_are_rotated_and_revoked(web, auth, account, wait):
    old = auth.token(account)
    assert me(web, token=old) == 200
    auth.add_key()
    wait(2)
    assert me(web, token=auth.token(account)) == me(web, token=old) == 200
    del auth.keys[next(iter(auth.keys))]
    wait(300)
    assert (me(web, token=old), me(web, token=auth.token(account))) == (401, 200)


@pytest.mark.parametrize("fault", [DOWN, Response("<p>Parked"), JSONResponse({"keys": [{"kty": "none"}]})])
def test_the_last_good_keys_serve_for_an_hour_and_then_it_is_503(web, auth, account, wait, fault):
    token = auth.token(account)
    assert me(web, token=token) == 200
    auth.faults["jwks.json"] = fault
    wait(301)
    assert me(web, token=token) == 200
    auth.add_key()
    assert me(web, token=auth.token(account)) == 503
    wait(3300)
    assert error_of(web.client(token=token).get("/v1/me")) == (503, "UNAVAILABLE")
    auth.faults.clear()
    wait(2)
    assert me(web, token=token) == 200


def test_callers_share_one_fetch_of_keys_that_hangs(web, auth, account, monkeypatch):
    async def never_answer(scope, receive, send):
        while (await receive())["type"] != "http.disconnect":
            pass

    monkeypatch.setattr(published_keys, "_TIMEOUT_SECONDS", 1)
    auth.faults["jwks.json"] = never_answer
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda token: me(web, token=token), [auth.token(account)] * 4)) == [503] * 4
    assert auth.asked["jwks.json"] == 1


def test_what_a_token_must_say(web, serve, configure, auth, account):
    now, elsewhere = time.time(), "https://other.example/auth/v1"
    taken = [{}, {"iat": now + 20}, {"exp": now - 5}, {"is_anonymous": False}]
    refused = [{"iat": now + 300}, {"exp": now - 60}, {"iss": elsewhere}, {"iss": None}, {"is_anonymous": True}]
    refused += [{"client_id": "another-app"}, {"aud": "another-app"}, {"sub": "x" * 300}, {"sub": "a\x00"}]
    assert [claims for claims in taken + refused if me(web, token=auth.token(account, **claims)) == 401] == refused
    configure(SUPABASE_JWT_ISSUER=elsewhere)
    assert me(serve(), token=auth.token(account, iss=elsewhere)) == 200


def test_a_second_factor_is_asked_for_after_the_password(web, auth, account):
    account.add_authenticator()
    client = browser(web)
    assert "authenticator app" in client.post("/sign-in", data=account.form).text
    assert client.get("/v1/me").status_code == 401
    assert client.post("/sign-in/new-password", data={"password": "with no emailed code"}).status_code == 401
    assert "code is wrong" in client.post("/sign-in/second-factor", data={"code": "000000"}).text
    passed = client.post("/sign-in/second-factor", data={"code": AUTHENTICATOR_CODE, "next": "/v1/me"})
    assert client.get(passed.headers["location"]).json()["user_id"] == account.id

    assert [me(web, token=auth.token(account, "app", aal=aal)) for aal in ("aal1", "aal2", "aal1")] == [401, 200, 401]


def test_an_emailed_code_does_not_get_round_a_second_factor(web, auth, account):
    account.add_authenticator()
    client, old = browser(web), account.password
    client.post("/sign-in/forgotten", data={"email": account.email})
    asked = client.post("/sign-in/emailed-code", data={"email": account.email, "code": account.emailed_code})
    assert "authenticator app" in asked.text
    assert client.post("/sign-in/new-password", data={"password": "too soon"}).status_code == 401
    assert account.password == old
    assert "new password" in client.post("/sign-in/second-factor", data={"code": AUTHENTICATOR_CODE}).text
    assert client.post("/sign-in/new-password", data={"password": "in good time"}).status_code == 303
    assert (account.password, client.get("/v1/me").status_code) == ("in good time", 200)


def test_asking_for_a_code_does_not_tell_who_has_an_account_and_guesses_are_limited(web, auth, account):
    def page_for(email):
        return web.client().post("/sign-in/forgotten", data={"email": email}).text.replace(email, "")

    usual = page_for(account.email)
    assert page_for("nobody@example.com") == usual
    auth.faults["recover"] = refusal(429, "over_email_send_rate_limit")
    assert page_for(account.email) == usual

    def guess(number):
        form, headers = {"email": account.email, "code": "wrong"}, {"X-Forwarded-For": f"192.0.2.{number}"}
        return web.client().post("/sign-in/emailed-code", data=form, headers=headers).status_code

    assert [guess(number) for number in range(11)] == [401] * 10 + [429]


@pytest.mark.parametrize(
    ("policy", "facts", "is_tied"),
    [
        ({}, {}, True),
        ({}, {"email_confirmed_at": None, "user_metadata": {"email_verified": True}}, False),
        ({"mailer_autoconfirm": True}, {}, False),
        ({"mailer_autoconfirm": True, "disable_signup": True}, {}, True),
        ({"mailer_autoconfirm": True, "disable_signup": True}, {"email_change_sent_at": LONG_AGO}, False),
    ],
)
async def test_an_address_is_tied_to_its_account_only_once_confirmed(web, auth, postgres_store, policy, facts, is_tied):
    auth.policy |= policy
    by_cookie, by_token = auth.add_account(**facts), auth.add_account(**facts)
    assert me(web, secret=secret_of(web, by_cookie)) == me(web, token=auth.token(by_token)) == 200
    for account in (by_cookie, by_token):
        assert await known_teacher_at(postgres_store, account.email) == (account.id if is_tied else None)


async def test_an_emailed_code_proves_an_address_once_the_account_is_theirs_alone(web, auth, account, postgres_store):
    auth.policy["mailer_autoconfirm"] = True
    whoever_signed_up, client = secret_of(web, account), browser(web)
    client.post("/sign-in/forgotten", data={"email": account.email})
    client.post("/sign-in/emailed-code", data={"email": account.email, "code": account.emailed_code})
    assert await known_teacher_at(postgres_store, account.email) is None
    client.post("/sign-in/new-password", data={"password": "mine alone"})
    assert await known_teacher_at(postgres_store, account.email) == account.id
    assert me(web, secret=whoever_signed_up) == 401


def test_each_refusal_is_named_for_what_it_is(web, auth, account):
    said = {
        "invalid_credentials": "do not match",
        "captcha_failed": "captcha",
        "user_banned": "suspended",
        "email_not_confirmed": "Confirm your email",
        "email_provider_disabled": "switched off",
        "of_next_year": "of_next_year",
    }
    for code, words in said.items():
        auth.faults["password"] = refusal(400, code)
        page = web.client().post("/sign-in", data=account.form).text
        assert [each for each in said.values() if each in page] == [words]


def test_the_printed_links_sign_ins_end_too(serve):
    web, restarted = serve(), serve()
    client = browser(web)
    [secret] = client.get(web.link).cookies.values()
    assert (me(web, secret=secret), me(restarted, secret=secret)) == (200, 401)
    token = client.post("/v1/tokens", json={"learner": "ana"}).json()["access_token"]
    client.post("/sign-out")
    assert web.client(token=token).delete("/v1/sessions/current").status_code == 204
    assert me(web, secret=secret) == me(web, token=token) == 401
    assert error_of(web.client(token=web.key).delete("/v1/sessions/current")) == (400, "VALIDATION_ERROR")
