"""Who gets in, and what every request meets on the way."""

import itertools
import logging
import re
from dataclasses import replace
from urllib.parse import quote

import httpx
import pytest
from fastapi import FastAPI

from backend import connect, save_course
from backend.errors import StudyMateError
from backend.integrations.http import create_app
from backend.integrations.http._events import Event, event_stream
from backend.integrations.http._limits import MODEL_REQUESTS, REQUESTS
from tests.support.helpers import DATA, refused, unique
from tests.support.school import open_school
from tests.support.web import JWT_SECRET, error_of, events_of, running, token_for

MIB = 1 << 20


def with_cookie(web, user_id):
    cookie = web.cookie(user_id)
    return {"Cookie": f"{cookie['name']}={cookie['value']}"}


@pytest.mark.parametrize(
    "claims", [{"seconds": -60}, {"aud": "anon"}, {"sub": " "}, {"secret": "another secret, of quite enough length"}]
)
def test_a_bad_token_is_refused_even_beside_a_good_cookie(web, claims):
    assert web.client("ana").get("/v1/me").json()["user_id"] == "ana"
    reply = web.client(token=token_for("ana", **claims)).get("/v1/me", headers=with_cookie(web, "ana"))
    assert error_of(reply) == (401, "UNAUTHENTICATED")
    assert reply.headers["www-authenticate"] == "Bearer"


def test_a_token_cannot_claim_to_be_the_operator(web):
    client = web.client(token=token_for("ana", operator=True, role="service_role"))
    assert client.get("/v1/me").json() == {"user_id": "ana", "is_operator": False, "posts": []}
    assert error_of(client.post("/v1/tokens", json={"learner": "bo"})) == (403, "FORBIDDEN")


def test_with_no_tokens_only_the_links_holder_gets_in(serve, capsys):
    web, other = serve(), serve()
    assert re.findall(r"/enter\?key=(\S+)", capsys.readouterr().err) == [web.key, other.key]
    for token in (None, other.key, web.key[:-1], token_for("ana")):
        assert error_of(web.client(token=token).get("/v1/courses")) == (401, "UNAUTHENTICATED")
    assert web.client().get("/enter", params={"key": "é"}).status_code == 401

    entered = web.client().get(web.link)
    assert (entered.status_code, entered.headers["location"]) == (303, "/")
    assert re.search(r"HttpOnly; Path=/; SameSite=lax$", entered.headers.get_list("set-cookie")[0])

    made = web.client(token=web.key).post("/v1/tokens", json={"learner": "ana"}).json()["access_token"]
    assert web.client(token=made).get("/v1/me").json() == {"user_id": "ana", "is_operator": False, "posts": []}
    assert web.client(token=made).post("/v1/tokens", json={"learner": "bo"}).status_code == 403
    assert other.client(token=made).get("/v1/me").status_code == 401


@pytest.mark.parametrize(("peer", "status"), [("127.0.0.1", 200), ("::1", 200), ("192.0.2.7", 401)])
async def test_the_link_works_only_from_this_machine(postgres_store, peer, status):
    """In process: the peer is only a name in the request's scope."""
    app = create_app(postgres_store)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app, client=(peer, 1))) as client:
        headers = {"Authorization": f"Bearer {app.state.site.sign_ins.link_key}"}
        assert (await client.get("http://localhost/v1/me", headers=headers)).status_code == status


def test_wrong_options_fail_at_the_start(postgres_store, configure):
    with refused(match="needs Supabase access tokens"):
        create_app(postgres_store, public_url="https://tutor.example.com")
    with refused(match="Checking tokens needs"):
        create_app(postgres_store, auth=True)
    with refused(match="llm"):
        create_app(postgres_store, llm="gpt")
    with refused(match="allow_origins must start https://"):
        create_app(postgres_store, allow_origins=["*"])


def test_the_host_is_checked(serve, configure):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    client = serve(public_url="https://Tutor.example.com/").client("ana")
    for host in ("localhost:1", "[::1]:8000", "tutor.example.com"):
        assert client.get("/v1/me", headers={"Host": host}).status_code == 200
    for host in ("example.com", "tutor.example.com.example.net", "localhost.example.com", "[", ""):
        assert error_of(client.get("/v1/me", headers={"Host": host})) == (421, "VALIDATION_ERROR")
        assert client.get("/sign-in", headers={"Host": host}).status_code == 421


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 201),
        ({"Origin": "OWN"}, 201),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "OWN"}, 403),
        ({"Origin": "http://127.0.0.1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Authorization": "Basic YTpi", "Origin": "null"}, 403),
        ({}, 403),
    ],
)
def test_a_change_by_cookie_must_come_from_our_own_pages(web, learner, headers, status):
    headers = {name: value.replace("OWN", web.url) for name, value in headers.items()} | with_cookie(web, learner)
    assert web.client().post("/v1/notes", json={"text": "Likes owls"}, headers=headers).status_code == status
    assert len(web.client(learner).get("/v1/notes").json()) == (status == 201)


def test_only_named_origins_may_read_replies_and_never_by_cookie(serve, configure):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    web, origin = serve(allow_origins=["http://localhost:5173/"]), "http://localhost:5173"
    asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "authorization,content-type"}
    assert web.client().options("/v1/notes", headers=asking | {"Origin": origin}).status_code == 200
    assert web.client().options("/v1/notes", headers=asking | {"Origin": "http://localhost:1"}).status_code == 400
    refusal = web.client().get("/v1/notes", headers={"Origin": origin})
    assert refusal.headers["access-control-allow-origin"] == origin
    assert "access-control-allow-credentials" not in refusal.headers


@pytest.mark.parametrize("path", ["/", "/sign-in", "/nothing", "/v1/me", "/v1/nothing", "/static/site.css"])
def test_every_reply_has_the_strict_policy(web, path):
    for client in (web.client(), web.client("ana")):
        headers = client.get(path).headers
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert not re.search(r"unsafe|\*|http", policy)
        assert (headers["cache-control"], headers["x-content-type-options"]) == ("no-store", "nosniff")


@pytest.mark.parametrize(
    ("path", "size", "limit"), [("/v1/notes", 64 * 1024, "64 KiB"), ("/v1/select-action", MIB, "1 MiB")]
)
def test_a_large_body_is_refused_with_the_limit(web, learner, path, size, limit):
    client, headers = web.client(learner), {"Content-Type": "application/json"}
    body = b'{"text": "Likes owls"}'.ljust(size)
    assert client.post(path, content=body, headers=headers).is_success
    for content in (body + b" ", iter([body, b" "])):  # With its length given, and in chunks.
        reply = client.post(path, content=content, headers=headers)
        assert error_of(reply) == (413, "TOO_LARGE")
        assert limit in reply.text


@pytest.mark.parametrize("size", [10 * MIB + 1, 20 * MIB])
async def test_a_teacher_is_told_one_limit_on_files(web, postgres_store, course, size):
    school = await open_school(postgres_store, course)
    reply = web.client(school.head).post("/v1/uploads/course", files={"file": b" " * size})
    assert error_of(reply) == (413, "TOO_LARGE")
    assert "10 MiB" in reply.text


def test_courses_and_forms_have_limits_of_their_own(web, learner):
    client = web.client(learner)
    assert "5 MiB" in client.put("/v1/courses/sums/content", json={"content": " " * 5 * MIB}).text
    assert "64 KiB" in client.post("/learn/sums", data={"text": "x" * MIB}).text
    assert "64 KiB" in web.client().post("/sign-in", data={"email": "x" * MIB}).text


@pytest.mark.parametrize(("rate", "most"), [(REQUESTS, 600), (MODEL_REQUESTS, 120)])
def test_rates_are_limited_for_each_caller(web, rate, most):
    for _ in range(most - 1):  # Directly, since a busy machine could take over a minute to send them.
        web.app.state.site.rates.spend(rate, "ana")
    ana, ask = web.client("ana"), {"url": "/v1/select-action", "json": {"text": "hint"}}
    assert ana.post(**ask).status_code == 200
    reply = ana.post(**ask)
    assert error_of(reply) == (429, "RATE_LIMITED")
    assert 1 <= int(reply.headers["retry-after"]) <= 60
    assert web.client("bo").post(**ask).status_code == 200
    assert ana.get("/v1/me").is_success == (rate is MODEL_REQUESTS)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (b"{}", "text"),
        (b'{"text": 5}', "text"),
        (b'{"text": "secret", "user_id": "bo"}', "user_id"),
        (b'{"text": "secret", "kind": "secret"}', "kind"),
        (b'{"text": "secret", "key": "\\u0000"}', "key"),
        (b'{"text": "secret', "body"),
        (b'["secret"]', "body"),
        pytest.param(b'{"text": "secret"' + b"".join(b', "f%d": 0' % n for n in range(999)) + b"}", "f0", id="many"),
        (b"", "body"),
    ],
)
def test_a_bad_body_names_the_field_and_is_not_quoted(web, body, field):
    reply = web.client("ana").post("/v1/notes", content=body, headers={"Content-Type": "application/json"})
    assert error_of(reply) == (400, "VALIDATION_ERROR")
    assert reply.json()["error"]["details"] == {"field": field}
    assert "secret" not in reply.text


@pytest.mark.parametrize("body", [b"\xff\xfe\xfd", b"[" * 50_000, b'{"\\ud800": 1}', b'{"text": ' + b"9" * 9000 + b"}"])
def test_a_body_that_cannot_be_read_is_no_crash(web, body):
    reply = web.client("ana").post("/v1/notes", content=body, headers={"Content-Type": "application/json"})
    assert error_of(reply) == (400, "VALIDATION_ERROR")


def test_other_failures_have_the_same_form(web, serve, empty_database, caplog):
    web.app.add_api_route("/v1/crash", lambda: 1 / 0)
    client = web.client("ana")
    assert error_of(client.get("/v1/nothing")) == (404, "NOT_FOUND")
    assert error_of(client.put("/v1/notes")) == (405, "VALIDATION_ERROR")
    with caplog.at_level(logging.CRITICAL):
        assert error_of(client.get("/v1/crash")) == (500, "INTERNAL_ERROR")
    with connect(empty_database) as store:
        assert error_of(serve(store).client("ana").get("/v1/notes")) == (503, "DATABASE_ERROR")


@pytest.mark.parametrize(
    ("cause", "code"), [(StudyMateError("Down", "DATABASE_ERROR"), "DATABASE_ERROR"), (KeyError(), "INTERNAL_ERROR")]
)
def test_a_failure_in_a_stream_is_an_error_event(web, caplog, cause, code):
    async def events():
        yield Event("text", {"text": "So far"})
        raise cause

    async def route():
        return await event_stream(events())

    web.app.add_api_route("/v1/failing-stream", route)
    with caplog.at_level(logging.CRITICAL), web.client("ana").stream("GET", "/v1/failing-stream") as reply:
        (first, _), (second, failure) = itertools.islice(events_of(reply), 2)
    assert (first, second, failure["error"]["code"]) == ("text", "error", code)


@pytest.mark.parametrize("name", ["only-a-file.yaml", "only-a-file", "ABSOLUTE"])
def test_a_course_is_never_a_path(serve, write, name):
    """The server's folder holds that very file, and the caller has every right."""
    file = write(name, (DATA / "course.yaml").read_text().replace("id: sums", f"id: {unique('file')}"))
    web, course = serve(), str(file).replace("/", "%2F") if name == "ABSOLUTE" else name
    client = web.client(token=web.key)
    for path in ("", "/content", "/report", "/progress", "/classes", "/today", "/messages"):
        assert client.get(f"/v1/courses/{course}{path}").status_code in (400, 404)
    assert client.post(f"/v1/courses/{course}/resume").status_code in (400, 404)
    assert client.put(f"/v1/courses/{course}/classes/7A", json={"learners": {"ana": None}}).status_code in (400, 404)
    assert client.get(f"/learn/{course}").status_code in (400, 404)


async def test_an_id_may_hold_any_character(web, postgres_store, course):
    school = await open_school(postgres_store, course)
    head, base = web.client(school.head), f"/v1/courses/{school.course.id}"
    learner = unique("2026/ñ 100%25?#")
    assert head.put(f"{base}/classes/7%2F8", json={"learners": {learner: "Ñ"}}).status_code == 200
    story = head.get(f"{base}/learners/{quote(learner, safe='')}").json()
    assert story["learner"] == {"id": learner, "name": "Ñ", "class_name": "7/8"}


async def test_it_can_be_mounted_in_another_application(postgres_store, configure, course):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    course = replace(course, id=unique("mounted"))
    await save_course(course, store=postgres_store)
    outer = FastAPI()
    outer.mount("/tutor", create_app(postgres_store))
    with running(outer) as web:
        assert error_of(web.client().get("/tutor/v1/me")) == (401, "UNAUTHENTICATED")
        assert web.client().get("/tutor/", follow_redirects=True).url.params["next"] == "/tutor/"
        page = web.client("ana").get(f"/tutor/learn/{course.id}").text
        addresses = set(re.findall(r'(?:href|src|action)="(/[^"]*)"', page)) - {"/tutor/sign-out"}
        assert {web.client("ana").get(address).status_code for address in addresses} == {200}
