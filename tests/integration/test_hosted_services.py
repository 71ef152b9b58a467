"""What hosted Supabase does and @supabase/lite does not: its settings, its gateway's replies and its URLs."""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from supabase import AsyncClientOptions, acreate_client, create_client

from backend import AsyncSessionMemory, SessionMemory, connect, record_answer
from backend.db.urls import connection_string
from backend.storage.events import load_events
from tests.support.helpers import refused, unique

HISTORY = (200, [["user", "x"]])


@contextmanager
def gateway(*replies):
    """Gives each (status, body) in turn, and then repeats the last. Yields its address and the requests seen."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = replies[min(len(seen), len(replies) - 1)]
            seen.append(self.path)
            self.send_response(status)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


@pytest.fixture(params=["our session", "the app's async session"])
async def read_through(request):
    async with httpx.AsyncClient() as http:

        async def read(url):
            if request.param == "our session":
                client = create_client(url, "key")
            else:
                client = await acreate_client(url, "key", AsyncClientOptions(httpx_client=http))
            return await AsyncSessionMemory(client, "session").retrieve_history()

        yield read


@pytest.mark.parametrize(
    "passing",
    [
        (401, {"code": "PGRST303", "message": "JWT issued at future", "details": None, "hint": None}),
        (429, {"message": "Too many requests"}),
        (429, {"code": "over_request_rate_limit", "message": "Slow down"}),
        (503, {"error": "upstream unavailable"}),
        (503, ["unavailable"]),
        (502, "<html>Bad gateway</html>"),
        (500, {"code": "55P03", "message": "canceling statement due to lock timeout"}),
    ],
    ids=str,
)
def test_a_passing_fault_is_waited_out(passing):
    with gateway(*[passing] * 6, HISTORY) as (url, _):  # Six take longer than an unknown fault is given.
        assert SessionMemory(create_client(url, "key"), "session").retrieve_history() == [
            {"role": "user", "content": "x"}
        ]


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (401, {"code": "PGRST303", "message": "JWT expired"}, "sign in again"),
        (401, {"message": "Invalid API key"}, "Check SUPABASE_KEY"),
        (540, "Project paused", "paused"),
        (540, {"message": "Project paused"}, "paused"),
        (402, {"message": "Service for this project is restricted"}, "restricted"),
        (405, {"code": "25006", "message": "cannot execute UPDATE in a read-only transaction"}, "read-only"),
        (406, {"code": "PGRST106", "message": "Invalid schema: public"}, "exposed schemas"),
        (404, {"message": "no Route matched with those values"}, "Check SUPABASE_URL"),
        (200, "<html>A home page</html>", "Check SUPABASE_URL"),
    ],
)
async def test_a_lasting_fault_is_named_at_once(read_through, status, body, advice):
    with gateway((status, body)) as (url, seen), refused("DATABASE_ERROR", advice):
        await read_through(url)
    assert seen == ["/rest/v1/rpc/studymate_history"]


def test_a_read_only_database_is_read_and_says_why_it_is_not_written(own_database):
    with connect(own_database) as store:
        SessionMemory(store, "session").store_message("user", "x")
    with connect(f"{own_database}&options=-c%20default_transaction_read_only%3Don") as store:
        assert len(SessionMemory(store, "session").messages()) == 1
        with refused("DATABASE_ERROR", "read-only"):
            SessionMemory(store, "session").store_message("user", "y")


@pytest.mark.parametrize(
    "options",
    ["pgbouncer=true", "pgbouncer=true&connection_limit=1&pool_timeout=20", "supa=base-pooler.x", "schema=public"],
)
def test_a_url_made_for_another_client_is_taken_as_it_is(database_url, options):
    for url in (f"{database_url}&{options}", f"{database_url.partition('?')[0]}?{options}"):
        with connect(url) as store:
            assert SessionMemory(store, unique("session")).store_message("user", "x").position == 1


def test_an_unknown_option_is_named_and_a_password_never_is():
    with refused(match="option sslmod "):
        connection_string("postgresql://u:hunter2@db.example.com/db?pgbouncer=true&sslmod=require")
    with refused(match="percent-encoded") as caught:
        connection_string("postgresql://u:a/b?hunter2=c@db.example.com/db")
    assert "hunter2" not in str(caught.value)
    assert "a?pgbouncer=b" in connection_string("postgresql://u:a?pgbouncer=b@db.example.com/db?pgbouncer=true")


async def test_floats_keep_their_digits_where_the_server_rounds_them(database_url, learner):
    at = datetime(2026, 1, 2, 3, 4, 5, 678901, UTC)
    with connect(f"{database_url}&options=-c%20extra_float_digits%3D0") as rounding:
        await record_answer(learner, "sums", "q", True, at=at, store=rounding)
        [events] = await load_events(rounding, "", [learner])
    assert events.answers[0].at == at.timestamp()
