"""The cookie that keeps someone signed in. It lasts until the browser closes, since schools share computers."""

from starlette.requests import Request
from starlette.responses import Response

from ._site import site_of


def read_cookie(request: Request) -> str:
    return request.cookies.get(_name(request), "")


def write_cookie(request: Request, response: Response, secret: str) -> None:
    """An empty secret removes the cookie."""
    max_age = None if secret else 0
    response.set_cookie(_name(request), secret, max_age, secure=_is_https(request), httponly=True, samesite="lax")


def _name(request: Request) -> str:
    # Browsers keep `__Host-` cookies from sibling sites. They share all others among a host's ports.
    return "__Host-studymate" if _is_https(request) else f"studymate-{request.url.port or 80}"


def _is_https(request: Request) -> bool:
    return (site_of(request).public_origin or request.url.scheme).startswith("https")
