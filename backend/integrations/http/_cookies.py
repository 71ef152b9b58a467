"""The cookies that keep someone signed in. They last until the browser closes, since schools share computers."""

from starlette.requests import Request
from starlette.responses import Response

from ._site import site_of
from ._visitor import SessionTokens


def read_session(request: Request) -> SessionTokens:
    token_name, refresh_name = _names(request)
    return SessionTokens(request.cookies.get(token_name, ""), request.cookies.get(refresh_name, ""))


def write_session(request: Request, response: Response, session: SessionTokens | None) -> None:
    """Put the tokens in the response's cookies. None signs the browser out."""
    values = (session.token, session.refresh_token) if session else ("", "")
    for name, value in zip(_names(request), values, strict=True):
        max_age = None if value else 0
        response.set_cookie(name, value, max_age, secure=_is_https(request), httponly=True, samesite="lax")


def _names(request: Request) -> tuple[str, str]:
    # Browsers keep `__Host-` cookies from sibling sites. They share all others among a host's ports.
    stem = "__Host-studymate" if _is_https(request) else f"studymate-{request.url.port or 80}"
    return stem, f"{stem}-refresh"


def _is_https(request: Request) -> bool:
    return (site_of(request).public_origin or request.url.scheme).startswith("https")
