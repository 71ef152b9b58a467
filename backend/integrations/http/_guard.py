"""What every request meets first: the Host check, the guard against other sites, and the response's headers.

Forms need no hidden token. Browsers say where a request comes from, in headers that no page can set.
"""

from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ._errors import refusal
from ._gate import CARD_SIGN_IN_PATH, bearer_token
from ._limits import too_large
from ._rendering import add_safety_headers, own_path
from ._site import site_of

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")


async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
    if not _is_own_host(request):
        message = "This server does not answer to that host name. Start it with --public-url to give its address."
        response = await refusal(request, HTTPException(421, message))
    elif request.method not in _READING_METHODS and _may_be_forged(request):
        response = await refusal(request, HTTPException(403, "A change must come from this site's own pages."))
    else:
        response = await call_next(request)
    return add_safety_headers(response)


def _is_own_host(request: Request) -> bool:
    """Check the Host header. A stranger could point their own name here, to get past the browser's rules."""
    own_names = [*LOOPBACK_NAMES]
    if listening_at := request.scope.get("server"):
        own_names.append(listening_at[0])
    if public_origin := site_of(request).public_origin:
        own_names.append(str(urlsplit(public_origin).hostname))
    try:
        return urlsplit("//" + request.headers.get("host", "")).hostname in own_names
    except ValueError:
        return False


def _may_be_forged(request: Request) -> bool:
    headers = request.headers
    if bearer_token(request) is not None:  # A browser never adds one by itself, and cookies are then ignored.
        return False
    if own_path(request) == CARD_SIGN_IN_PATH:  # It neither reads a cookie nor sets one.
        return False
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] != "same-origin"
    if "origin" in headers:
        return headers["origin"] not in (site_of(request).public_origin, f"{request.url.scheme}://{headers['host']}")
    return "cookie" in headers


class ExplainBodyLimit:
    """Starlette refuses a large body in plain text. This answers in our form instead, and names the limit."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_replaced = False

        async def send_or_replace(message: Message) -> None:
            nonlocal is_replaced
            if message.get("status") == 413:
                is_replaced = True
                response = await refusal(Request(scope), too_large(scope[MAX_BODY_SIZE_SCOPE_KEY]))
                await response(scope, receive, send)
            elif not is_replaced:
                await send(message)

        await self._app(scope, receive, send_or_replace)
