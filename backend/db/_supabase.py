"""The Supabase transport: the same SQL functions, through the Data API.

The client gives the address and the identity. Its own `rpc()` is not used, because its errors drop the HTTP status.
"""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from supabase import AsyncClient, Client, SupabaseException, create_client

from ..config import Settings
from ..errors import StudyMateError
from ..process import PerProcess
from ._faults import Transient, database_error, gateway_error, timed_out
from ._replies import parse_reply
from .store import Call, Store

# supabase-py's default session is HTTP/2, which drops when idle or shared by threads, and it survives
# neither a fork nor a second event loop. This one carries no identity.
_http = PerProcess(lambda: httpx.Client(limits=httpx.Limits(max_connections=64, max_keepalive_connections=64)))
_DATABASE_CODE = re.compile(r"[0-9A-Z]{5}|PGRST\w+")


class SupabaseStore(Store):
    def __init__(self, client: Client | AsyncClient) -> None:
        super().__init__(Settings.load().database_timeout)
        self._client = client
        self._answered = False

    @classmethod
    def from_key(cls, url: str, key: str) -> "SupabaseStore":
        if not key.isascii() or not key.isprintable():
            raise StudyMateError("SUPABASE_KEY holds a character that no key has. Copy it again.")
        try:
            return cls(create_client(url, key))
        except (SupabaseException, ValueError):
            raise StudyMateError(
                "SUPABASE_URL must be the project's API address, starting https:// or http://"
            ) from None

    def _send(self, call: Call[Any], deadline: float) -> Any:
        own_session = self._client.options.httpx_client
        session = own_session if isinstance(own_session, httpx.Client) else _http.get()
        body = bytearray()
        with self._translated(), session.stream("POST", **self._request(call, deadline)) as response:
            for piece in response.iter_bytes():
                if time.monotonic() > deadline:  # httpx's own timeouts start again with each piece.
                    raise TimeoutError
                body += piece
        return self._value(response.status_code, body)

    async def _asend(self, call: Call[Any], deadline: float) -> Any:
        session = self._client.options.httpx_client
        if not isinstance(session, httpx.AsyncClient):
            return await super()._asend(call, deadline)
        with self._translated():
            sending = session.post(**self._request(call, deadline))
            response = await asyncio.wait_for(sending, deadline - time.monotonic())
        return self._value(response.status_code, response.content)

    def _request(self, call: Call[Any], deadline: float) -> dict[str, Any]:
        # Read on every call, because signing in or out changes the client's identity.
        identity = self._client.postgrest
        headers = httpx.Headers(identity.headers)
        headers["Accept-Profile"] = headers["Content-Profile"] = "public"
        return {
            "url": str(identity.base_url.joinpath("rpc", call.function)),
            "headers": headers,
            "json": call.parameters,
            "timeout": max(deadline - time.monotonic(), 0.001),
        }

    def _value(self, status: int, body: bytes | bytearray) -> Any:
        try:
            reply = parse_reply(body)
        except (ValueError, RecursionError):
            reply = None
        if httpx.codes.is_success(status) and isinstance(reply, dict | list):
            self._answered = True
            return reply
        if isinstance(reply, dict) and _DATABASE_CODE.fullmatch(code := str(reply.get("code"))):
            raise database_error(code, str(reply.get("message")))
        raise gateway_error(status)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (httpx.TimeoutException, TimeoutError):
            raise timed_out() from None
        except (UnicodeError, httpx.InvalidURL):  # These carry the whole key.
            raise StudyMateError("The Supabase address or key holds a character that cannot be sent") from None
        except RuntimeError:  # A session's connections from a finished event loop each fail once.
            raise Transient("The Supabase client's own HTTP session is closed or unusable", patience=1) from None
        except httpx.HTTPError as error:
            problem = f"Cannot reach Supabase at {self._client.supabase_url.host} ({type(error).__name__})"
            # An address that has never answered is a wrong setting, not an outage to wait out.
            if isinstance(error, httpx.ConnectError | httpx.LocalProtocolError) and not self._answered:
                raise StudyMateError(f"{problem}. Check SUPABASE_URL.", "DATABASE_ERROR") from None
            raise Transient(problem) from None
