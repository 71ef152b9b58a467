"""Making pages and their addresses."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ...languages.language import known_codes, texts
from ...reports.templating import template_environment
from ._markdown import as_html, as_html_line
from ._site import site_of, visitor_of

templates = template_environment(Path(__file__).parent / "templates")
templates.filters.update(markdown=as_html, markdown_line=as_html_line)
# Each one's name for itself, by code.
templates.globals["LANGUAGES"] = {code: texts("labels", code)["language"] for code in known_codes()}


def render(
    request: Request, template: str, values: Mapping[str, Any], *, status: int = 200, image_origins: Iterable[str] = ()
) -> HTMLResponse:
    """A template also gets `url`, `visitor`, `open_concerns`, `alerts` and `is_simulated`. It may hold no inline
    script or style.

    `image_origins` are the other sites from which this page may load pictures.
    """
    policy = _content_policy(image_origins)
    return HTMLResponse(render_text(request, template, values), status, {"Content-Security-Policy": policy})


def render_text(request: Request, template: str, values: Mapping[str, Any]) -> str:
    given = {
        "url": partial(url, request),
        "visitor": visitor_of(request),
        "open_concerns": getattr(request.state, "concerns", []),
        "alerts": site_of(request).alerts,
        "is_simulated": site_of(request).is_simulated,
    }
    return templates.get_template(template).render({**given, **values})


def url(request: Request, route: str, /, **ids: object) -> str:
    """The path of a route, which is named after its function. An id may hold any character."""
    encoded = {name: quote(str(value), safe="") for name, value in ids.items()}
    return f"{request.scope.get('root_path', '')}{_path_pattern(request.app, route, *ids).format_map(encoded)}"


@lru_cache(maxsize=256)
def _path_pattern(app: Starlette, route: str, *id_names: str) -> str:
    """Finding a route by its name tries every route, and a page may have hundreds of links."""
    return app.url_path_for(route, **{name: f"{{{name}}}" for name in id_names})


def redirect(path: str) -> RedirectResponse:
    """After a form, so that a reload does not send it again."""
    return RedirectResponse(path, 303)


def own_path(request: Request) -> str:
    """Without the prefix under which the application is mounted."""
    path: str = request.scope["path"]
    return path.removeprefix(request.scope.get("root_path", ""))


def is_api(request: Request) -> bool:
    return f"{own_path(request)}/".startswith(("/v1/", "/openapi.json", "/health", "/ready"))


def add_safety_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _content_policy(()))
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response


def _content_policy(image_origins: Iterable[str]) -> str:
    images = " ".join(["'self'", "data:", *sorted(image_origins)])
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self'; img-src {images}; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
