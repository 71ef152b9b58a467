"""The Supabase transport: the same SQL functions, through the Data API."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import httpx
from postgrest import APIError, SyncPostgrestClient
from supabase import AsyncClient, Client, SupabaseException, create_client

from ..config import Settings
from ..errors import StudyMateError
from ..process import PerProcess
from ._faults import Transient, database_error, timed_out
from .store import Call, Store

# supabase-py's default session is HTTP/2, which drops when idle or shared by threads, and it survives
# neither a fork nor a second event loop. This one carries no identity.
_http = PerProcess(lambda: httpx.Client(limits=httpx.Limits(max_connections=64, max_keepalive_connections=64)))


class _TimedBody(httpx.SyncByteStream):
    def __init__(self, body: httpx.SyncByteStream, deadline: float) -> None:
        self._body, self._deadline = body, deadline

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._body:
            if time.monotonic() > self._deadline:
                raise TimeoutError
            yield chunk

    def close(self) -> None:
        self._body.close()


class _TimedSession:
    """An HTTP session under a call's deadline. httpx's own timeouts start again with each piece of a reply."""

    def __init__(self, session: httpx.Client, deadline: float) -> None:
        self._session, self._deadline = session, deadline

    def __getattr__(self, name: str) -> Any:
        return getattr(self._session, name)

    def request(self, *arguments: Any, **options: Any) -> httpx.Response:
        options["timeout"] = max(self._deadline - time.monotonic(), 0.001)
        with self._session.stream(*arguments, **options) as response:
            response.stream = _TimedBody(cast(httpx.SyncByteStream, response.stream), self._deadline)
            response.read()
        return response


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
        session = _TimedSession(own_session if isinstance(own_session, httpx.Client) else _http.get(), deadline)
        with self._translated():
            # Read on every call, because signing in or out changes the client's identity.
            identity = self._client.postgrest
            rest = SyncPostgrestClient(
                str(identity.base_url),
                headers=dict(identity.headers),
                http_client=cast(httpx.Client, session),
            ).schema("public")
            return self._checked(rest.rpc(call.function, call.parameters).execute().data)

    async def _asend(self, call: Call[Any], deadline: float) -> Any:
        if not (isinstance(self._client, AsyncClient) and self._client.options.httpx_client):
            return await super()._asend(call, deadline)
        with self._translated():
            request = self._client.schema("public").rpc(call.function, call.parameters).execute()
            return self._checked((await asyncio.wait_for(request, deadline - time.monotonic())).data)

    def _checked(self, data: object) -> Any:
        if not isinstance(data, dict | list):
            raise StudyMateError("The reply is not from Supabase's API. Check SUPABASE_URL.", "DATABASE_ERROR")
        self._answered = True
        return data

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except APIError as error:
            code = str(error.code or ("401" if "api key" in str(error.message).lower() else "unknown"))
            raise database_error(code, str(error.message)) from None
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
