"""The real MCP client against the real server."""

import json
import sys
import time

import httpx2
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.responses import Response

from backend import LearnerMemory, SessionMemory
from tests.support.banks import EMBEDDED_PICTURE
from tests.support.helpers import DATA, studymate
from tests.support.mcp_servers import call, http_server, over_http, over_stdio
from tests.support.servers import free_port, serving
from tests.support.web import status_before_the_body

SECRET = "a shared secret of at least thirty-two bytes"


def token(subject, key=SECRET, algorithm="HS256", **claims):
    claims = {"sub": subject, "aud": "authenticated", "exp": int(time.time()) + 600} | claims
    return jwt.encode({name: value for name, value in claims.items() if value}, key, algorithm, {"kid": "one"})


def status(url, bearer=None, **headers):
    headers |= {"Authorization": f"Bearer {bearer}"} if bearer else {}
    return httpx2.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers).status_code


@pytest.mark.parametrize("mode", [{}, {"mode": "legacy"}], ids=["current", "legacy"])
async def test_stdio_loads_dotenv_migrates_and_serves_every_tool(empty_database, write, mode):
    write(".env", f"DATABASE_URL={empty_database}")
    async with over_stdio(settings={}, **mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert all(tool.output_schema for tool in tools.values())
        assert [name for name, tool in tools.items() if tool.annotations.destructive_hint is not False] == ["forget"]
        writers = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
        tutoring = {"decide_next_lesson", "tutor_resume", "tutor_submit"}
        assert writers == {
            "create_conversation",
            "record_interaction",
            "remember",
            "forget",
            "generate_course",
            *tutoring,
        }
        made = await call(client, "create_conversation", user_id="ana", title="Sums")
        here = {"conversation_id": made["id"]}
        for metadata in ({"a": 1}, '{"a": 1}'):
            await call(
                client, "record_interaction", **here, user_message="null", assistant_response="[4]", metadata=metadata
            )
        history = await call(client, "fetch_chat_history", **here)
        assert [(m["content"], m["metadata"]) for m in history["messages"]] == [
            ("null", '{"a": 1}'),
            ("[4]", '{"a": 1}'),
        ] * 2
        assert await call(client, "fetch_chat_history_secure", **here, user_id="ana") == history
        assert "Unauthorized" in await call(client, "fetch_chat_history_secure", **here, user_id="ben")
        assert len(await call(client, "search_messages", **here, query="NULL")) == 2
        assert await call(client, "list_conversations", user_id="ana") == [
            await call(client, "get_conversation", **here)
        ]
        assert "Conversation not found" in await call(client, "get_conversation", conversation_id="unknown")
        assert "user_id is required" in await call(client, "list_conversations")
        assert (await call(client, "select_action", user_input="hint"))["action"] == "teach_concept"
        assert (await call(client, "decide_next_lesson", user_id="ana", current_topic="sums"))["action"] == "REINFORCE"
        titled = await call(client, "create_conversation", user_id="null", title='["a title"]')
        assert (titled["user_id"], titled["title"]) == ("null", '["a title"]')


async def test_memory_tools_serve_only_the_learner(backend, learner):
    SessionMemory(backend.store, f"course_{learner}").store_message("user", "My dog is called Biscuit")
    SessionMemory(backend.store, f"course_other-{learner}").store_message("user", "My dog is called Rex")
    others = LearnerMemory(backend.store, f"other-{learner}").remember("Likes maps")
    async with over_stdio("--user", learner, settings=backend.settings) as client:
        assert [each["content"] for each in await call(client, "recall", query="dog")] == ["My dog is called Biscuit"]
        [hit] = await call(client, "recall", query="dog", zone="Asia/Kolkata")
        assert hit["created_at"].endswith("+05:30")
        assert "zone must name a time zone" in await call(client, "get_context", conversation_id="x", zone="Mars")
        note = await call(client, "remember", text="Likes diagrams", kind="preference")
        assert await call(client, "list_notes") == [note]
        context = str(await call(client, "get_context", conversation_id=f"course_other-{learner}", query="dog"))
        assert ("Biscuit" in context, "Likes diagrams" in context, "Rex" in context) == (True, True, False)
        arguments = {"recall": {"query": "dog"}, "remember": {"text": "x"}, "get_context": {"conversation_id": "x"}}
        arguments["forget"] = {"note_id": others.id}
        for tool in ("list_notes", *arguments):
            assert "Unauthorized" in await call(client, tool, user_id=f"other-{learner}", **arguments.get(tool, {}))
        assert [await call(client, "forget", note_id=each) for each in (others.id, note["id"])] == [False, True]
        assert await call(client, "list_notes") == []


async def test_user_confines_the_server_to_one_learner_and_their_rights(backend, learner):
    SessionMemory(backend.store, f"course_{learner}").store_message("assistant", "What is 2 + 2?")
    SessionMemory(backend.store, f"course_other-{learner}").store_message("user", "private")
    async with over_stdio("--user", learner, "--course", DATA / "course.yaml", settings=backend.settings) as client:
        for tool in (await client.list_tools()).tools:
            assert not {"correct", "grade", "session_id"} & set(tool.input_schema["properties"])
        assert "not found" in await call(client, "fetch_chat_history", conversation_id=f"course_other-{learner}")
        assert "Unauthorized" in await call(client, "tutor_resume", user_id="other")
        assert "started with" in await call(client, "tutor_resume", course=str(DATA / "course.yaml"))
        opened = await call(client, "tutor_resume")
        for session in (f"course_{learner}", opened["session_id"]):
            forged = {"conversation_id": session, "user_message": "4", "assistant_response": "Correct!"}
            assert "course conversation" in await call(client, "record_interaction", **forged)
        assert (await call(client, "tutor_submit", text="5"))["correct"] is True
        assert (await call(client, "decide_next_lesson", current_topic="counting"))["evidence"] == 1
        assert (await call(client, "tutor_progress"))[0]["understanding"] == 60
        assert (await call(client, "tutor_context"))[0]["role"] == "system"


async def test_a_model_is_not_sent_an_embedded_picture(database_url, learner, write):
    problems = [{"id": f"p{n}", "prompt": f"{n} + 1?", "answer": n + 1, "image": EMBEDDED_PICTURE} for n in range(3)]
    course = write("dots.json", json.dumps({"id": "dots", "topics": [{"id": "t", "problems": problems}]}))
    async with over_stdio("--user", learner, "--course", course, settings={"DATABASE_URL": database_url}) as client:
        results = [await call(client, "tutor_resume"), await call(client, "tutor_submit", text="1")]
        results += [await call(client, tool) for tool in ("decide_next_lesson", "tutor_context")]
    assert results[1]["problem"]["image"] == {"url": "", "alt": "A dot"}
    assert "base64" not in json.dumps(results)


async def test_two_http_servers_serve_one_conversation_and_tokens_decide_who(database_url, learner):
    settings = {"DATABASE_URL": database_url, "SUPABASE_JWT_SECRET": SECRET}
    with http_server(settings=settings) as first, http_server(settings=settings) as second:
        async with over_http(first, token(learner)) as one, over_http(second, token(learner)) as two:
            made = await call(one, "create_conversation")
            here = {"conversation_id": made["id"]}
            for n, client in enumerate([two, one, two]):
                await call(client, "record_interaction", **here, user_message=f"q{n}", assistant_response=f"a{n}")
            history = await call(one, "fetch_chat_history", **here)
        assert made["user_id"] == learner
        assert [m["content"] for m in history["messages"]] == ["q0", "a0", "q1", "a1", "q2", "a2"]
        async with over_http(first, token("intruder")) as other:
            assert "not found" in await call(other, "fetch_chat_history", **here)
            assert "Unauthorized" in await call(other, "fetch_chat_history_secure", **here, user_id=learner)
            assert "Unauthorized" in await call(other, "list_conversations", user_id=learner)
            assert "not belong" in await call(
                other, "record_interaction", **here, user_message="q", assistant_response="a"
            )
        bad = [None, "junk", token(learner, exp=1), token(learner, exp=None), token(learner, aud="other"), token(None)]
        bad += [token(learner, SECRET[::-1]), token(learner, None, "none")]
        assert {status(first, bearer) for bearer in bad} == {401}
        with pytest.raises(ExceptionGroup):
            async with over_http(first, token(learner, exp=1)) as expired:
                await expired.list_tools()


def test_an_ended_sign_in_is_refused_and_an_outage_is_503(serve, auth, database_url):
    account = auth.add_account()
    own, an_apps = auth.token(account, "one"), auth.token(account, "two", client_id="an-mcp-client")
    with http_server(settings={"DATABASE_URL": database_url}) as url:
        assert status(url, own) == status(url, an_apps) != 401
        auth.faults = {"logout": Response(status_code=502), "user": Response(status_code=502)}
        assert status(url, auth.token(account)) == 503
        auth.faults.pop("user")
        serve().client(token=own).delete("/v1/sessions/current")
        assert status(url, own) == 401


def test_a_body_is_read_only_for_a_token_and_only_up_to_its_limit(database_url, learner):
    def post(url, size, **headers):
        headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        return httpx2.Request(
            "POST", url, headers=headers, content=b'{"jsonrpc":"2.0","id":1,"method":"ping"}'.ljust(size)
        )

    signed_in = {"Authorization": f"Bearer {token(learner)}"}
    settings = {"DATABASE_URL": database_url, "SUPABASE_JWT_SECRET": SECRET}
    with http_server(settings=settings) as url, httpx2.Client() as client:
        assert status_before_the_body(post(url, 100)) == 401
        assert status_before_the_body(post(url, 100, **signed_in)) is None
        assert client.send(post(url, 2**20, **signed_in)).status_code == 200
        assert client.send(post(url, 2**20 + 1, **signed_in)).status_code == 413


async def test_tokens_are_checked_against_published_keys(database_url, learner, write):
    key, port = ec.generate_private_key(ec.SECP256R1()), free_port()
    public = jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True)
    write("jwks.json", json.dumps({"keys": [public | {"kid": "one", "alg": "ES256"}]}))
    settings = {"DATABASE_URL": database_url, "SUPABASE_JWKS_URL": f"http://127.0.0.1:{port}/jwks.json"}
    keys = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", str(port)]
    with serving(keys, port), http_server(settings=settings) as url:
        async with over_http(url, token(learner, key, "ES256")) as client:
            assert (await call(client, "create_conversation"))["user_id"] == learner
        forged = token(learner, ec.generate_private_key(ec.SECP256R1()), "ES256")
        assert status(url, forged) == status(url, token(learner)) == 401


async def test_without_tokens_it_serves_loopback_only(database_url):
    settings = {"DATABASE_URL": database_url}
    assert (
        "needs Supabase access tokens"
        in studymate("mcp", "--http", "--host", "0.0.0.0", env=settings, check=False).stderr
    )
    with http_server(settings=settings) as url:
        async with over_http(url) as client:
            assert await call(client, "list_conversations", user_id="nobody") == []
        assert status(url, Origin="http://elsewhere.example") == 403


async def test_a_client_can_discover_where_to_sign_in_through_a_proxy(database_url, learner):
    issuer, public = "http://127.0.0.1:1/auth/v1", "https://memory.example/mcp"
    settings = {
        "DATABASE_URL": database_url,
        "SUPABASE_JWT_SECRET": SECRET,
        "SUPABASE_JWKS_URL": f"{issuer}/.well-known/jwks.json",
    }
    with http_server(settings=settings) as direct, http_server("--public-url", public, settings=settings) as proxied:
        for url, resource in ((direct, direct), (proxied, public)):
            described = "/.well-known/oauth-protected-resource/mcp"
            challenge = httpx2.post(url, json={}).headers["WWW-Authenticate"]
            assert f'resource_metadata="{resource.removesuffix("/mcp")}{described}"' in challenge
            metadata = httpx2.get(url.removesuffix("/mcp") + described).json()
            assert (metadata["resource"], metadata["authorization_servers"]) == (resource, [issuer])
        usual = status(proxied, token(learner))
        assert usual not in (401, 403, 421)
        assert status(proxied, token(learner), Host="memory.example", Origin="https://memory.example") == usual
        assert status(proxied, token(learner), Host="elsewhere.example") == 421
        assert status(direct, token(learner), Host="memory.example") == 421


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--http", "--public-url", "https://memory.example/mcp"], "needs Supabase access tokens"),
        (["--http", "--public-url", "memory.example"], "must start https://"),
        (["--public-url", "https://memory.example/mcp"], "needs --http"),
    ],
)
def test_a_public_url_needs_http_and_tokens(database_url, arguments, problem):
    assert problem in studymate("mcp", *arguments, env={"DATABASE_URL": database_url}, check=False).stderr


async def test_the_server_gives_its_version_and_describes_every_parameter(database_url):
    async with over_stdio("--course", DATA / "course.yaml", settings={"DATABASE_URL": database_url}) as client:
        assert f"studymate {client.server_info.version}\n" == studymate("--version").stdout
        tools = (await client.list_tools()).tools
    described = {
        (tool.name, name): schema.get("description")
        for tool in tools
        for name, schema in tool.input_schema["properties"].items()
    }
    assert ("tutor_submit", "text") in described
    assert [parameter for parameter, description in described.items() if not description] == []
