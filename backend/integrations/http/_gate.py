"""Who is calling. Every path needs a visitor unless it is listed here, and no body is read before they are known."""

from contextlib import suppress
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response

from ...errors import StudyMateError
from ...service.concerns import ConcernService
from ._cookies import read_cookie
from ._errors import refusal
from ._events import wants_events
from ._limits import REQUESTS
from ._rendering import is_api, own_path, redirect, url
from ._site import site_of
from ._visitor import Visitor

CARD_SIGN_IN_PATH = "/v1/sessions"
_OPEN_PATHS = (CARD_SIGN_IN_PATH, "/sign-in", "/sign-out", "/enter", "/openapi.json", "/health", "/ready")
_OPEN_FOLDERS = ("/sign-in/", "/static/")


async def gate(request: Request, call_next: RequestResponseEndpoint) -> Response:
    path = own_path(request)
    if path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS):
        return await call_next(request)
    try:
        visitor = await _identify(request)
        if visitor is None:
            return _ask_to_sign_in(request)
        request.state.visitor = visitor
        site_of(request).rates.spend(REQUESTS, visitor.user_id)
    except (HTTPException, StudyMateError) as error:
        return await refusal(request, error)
    await _note_concerns(request, visitor)
    return await call_next(request)


async def _note_concerns(request: Request, visitor: Visitor) -> None:
    """Every page tells a teacher of open concerns, a refusal included. A database fault is the page's own to report."""
    if not is_api(request) and not wants_events(request):
        with suppress(StudyMateError):
            request.state.concerns = await ConcernService(visitor.caller, site_of(request).store).urgent()


async def _identify(request: Request) -> Visitor | None:
    sign_ins, peer, token = site_of(request).sign_ins, peer_of(request), bearer_token(request)
    if not sign_ins.serves(peer):
        return None
    if token is None:
        return await sign_ins.by_secret(read_cookie(request), peer)
    return await sign_ins.by_bearer_token(token, peer)


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def peer_of(request: Request) -> str | None:
    """Return the caller's network address. uvicorn takes it from a proxy's headers, where it trusts the proxy."""
    return request.client.host if request.client else None


def _ask_to_sign_in(request: Request) -> Response:
    if request.method == "GET" and not is_api(request):
        wanted = f"{request.scope['path']}?{request.url.query}".removesuffix("?")
        return redirect(f"{url(request, 'sign_in_page')}?{urlencode({'next': wanted})}")
    message = "Send a valid access token, as `Authorization: Bearer TOKEN`."
    raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
