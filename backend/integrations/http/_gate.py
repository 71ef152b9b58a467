"""Who is calling. Every path needs a visitor unless it is listed here, and no body is read before they are known."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response

from ...errors import StudyMateError
from ...service.concerns import ConcernService
from ._cookies import read_session, write_session
from ._errors import refusal
from ._events import wants_events
from ._limits import REQUESTS
from ._link import PrintedLink
from ._rendering import is_api, own_path, redirect, url
from ._site import site_of
from ._supabase_auth import SupabaseAuth
from ._visitor import SessionTokens, Visitor

_OPEN_PATHS = ("/sign-in", "/enter", "/openapi.json", "/health")


async def gate(request: Request, call_next: RequestResponseEndpoint) -> Response:
    path = own_path(request)
    if path in _OPEN_PATHS or path.startswith("/static/"):
        return await call_next(request)
    renewed = None
    try:
        visitor, renewed = await _identify(request)
        if visitor is None:
            return _ask_to_sign_in(request)
        request.state.visitor, request.state.session = visitor, renewed or read_session(request)
        site_of(request).rates.spend(REQUESTS, visitor.user_id)
        await _note_concerns(request, visitor)
        response = await call_next(request)
    except HTTPException as error:
        response = await refusal(request, error)
    # A refresh token works once, so the new one must reach the browser, unless the route has just signed it out.
    if renewed and "set-cookie" not in response.headers:
        write_session(request, response, renewed)
    return response


async def _note_concerns(request: Request, visitor: Visitor) -> None:
    """Every page tells a teacher of open concerns, a refusal included. A database fault is the page's own to report."""
    if not is_api(request) and not wants_events(request):
        with suppress(StudyMateError):
            request.state.concerns = await ConcernService(visitor.caller, site_of(request).store).urgent()


async def visitor_with(request: Request, token: str) -> Visitor | None:
    entrance = site_of(request).entrance
    if not token or (isinstance(entrance, PrintedLink) and not _is_from_this_machine(request)):
        return None
    return await entrance.visitor(token)


async def _identify(request: Request) -> tuple[Visitor | None, SessionTokens | None]:
    """The visitor, and their new session if the old one had expired."""
    token = bearer_token(request)
    if token is not None:
        return await visitor_with(request, token), None
    session, entrance = read_session(request), site_of(request).entrance
    visitor = await visitor_with(request, session.token)
    if visitor or not session.refresh_token or not isinstance(entrance, SupabaseAuth):
        return visitor, None
    renewed = await entrance.refresh(session)
    if renewed is None:
        return None, None
    return await entrance.visitor(renewed.token), renewed


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _is_from_this_machine(request: Request) -> bool:
    try:
        return request.client is not None and ip_address(request.client.host).is_loopback
    except ValueError:
        return False


def _ask_to_sign_in(request: Request) -> Response:
    if request.method == "GET" and not is_api(request):
        wanted = f"{request.scope['path']}?{request.url.query}".removesuffix("?")
        return redirect(f"{url(request, 'sign_in_page')}?{urlencode({'next': wanted})}")
    message = "Send a valid access token, as `Authorization: Bearer TOKEN`."
    raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
