"""Ids that hold a slash, such as the class `7/8`. Servers decode `%2F` before routing, which would split them."""

from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send


class RouteOnEncodedPath:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("raw_path"):
            segments = scope["raw_path"].decode(errors="replace").split("/")
            scope = {**scope, "path": "/".join(quote(unquote(segment), safe="") for segment in segments)}
        await self._app(scope, receive, send)


async def decode_path_parameters(request: Request) -> None:
    """The application's first dependency, so that every route gets plain ids."""
    request.scope["path_params"] = {name: unquote(str(value)) for name, value in request.path_params.items()}
