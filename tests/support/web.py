"""The real web server on a loopback port, and tokens for it."""

import asyncio
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import jwt
import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from backend.integrations.auth.supabase_auth import Grant

from .servers import free_port, wait_until

JWT_SECRET = "a secret that only these tests use, of enough length"


def token_for(user_id, *, secret=JWT_SECRET, seconds=600, **claims):
    """As Supabase would sign it."""
    return jwt.encode({"sub": user_id, "aud": "authenticated", "exp": time.time() + seconds, **claims}, secret)


@dataclass
class Web:
    app: object
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def key(self):
        """The printed link's, on a server with no tokens set up."""
        return self.app.state.site.sign_ins.link_key

    @property
    def link(self):
        return f"{self.url}/enter?key={self.key}"

    def client(self, user_id=None, *, token=None):
        """Sends that user's token, or else none. Pages take a token too."""
        token = token_for(user_id) if user_id else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=30, verify=False)

    def cookie(self, user_id, **claims):
        """For a browser's `add_cookies`, in place of signing in."""
        beginning = self.app.state.site.sign_ins.begin_by_grant(Grant(token_for(user_id, **claims), ""))
        with ThreadPoolExecutor(1) as thread:  # The caller may be in an event loop.
            secret = thread.submit(asyncio.run, beginning).result()
        return {"name": f"studymate-{self.port}", "value": secret, "url": self.url}


@contextmanager
def running(app):
    port = free_port()
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_config=None, lifespan="off", access_log=False))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    try:
        yield Web(app, port)
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


@contextmanager
def other_site(pages):
    """Another origin on loopback. `pages` are (media type, content) by path. Yields its address."""

    async def answer(request):
        media_type, content = pages[request.url.path]
        return Response(content, media_type=media_type)

    with running(Starlette(routes=[Route(path, answer, methods=["GET", "POST"]) for path in pages])) as site:
        yield site.url


def status_before_the_body(request):
    """Sends only the head of an httpx request. None if the server waits for the body, and so has asked for it."""
    headers = {**request.headers, "content-length": "100", "expect": "100-continue"}
    head = [f"{request.method} {request.url.raw_path.decode()} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
    with socket.create_connection((request.url.host, request.url.port), timeout=30) as connection:
        connection.sendall("\r\n".join(head).encode())
        with connection.makefile("rb") as reply:
            status = int(reply.readline().split()[1])
    return None if status == 100 else status


def error_of(response):
    """Its status and code, once its form has been checked."""
    [(name, error)] = response.json().items()
    assert (name, list(error)) == ("error", ["code", "message", "details"])
    return response.status_code, error["code"]


def events_of(response):
    """Yields each event's name and data, as it arrives."""
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))
