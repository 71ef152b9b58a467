"""Putting the application together."""

import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware import Middleware
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import AnyHttpUrl
from starlette.exceptions import HTTPException
from starlette.middleware.base import BaseHTTPMiddleware

from ... import __version__
from ...checks import invalid
from ...config import Settings
from ...courses.course import Course
from ...db.connect import StoreLike, as_store
from ...errors import StudyMateError
from ...llm.choice import LLM
from ...llm.models import resolve_model
from ...process import finish_unattended
from ...reports.templating import REPORT_TEMPLATES
from ...safety.alerting import Alerts, OnConcern
from ...storage.catalogue import given_courses
from ...zones import learner_zone
from ..auth.accounts import Accounts
from ..auth.tokens import tokens_are_set_up
from . import console
from ._errors import Failure, refusal
from ._gate import gate
from ._guard import ExplainBodyLimit, guard
from ._limits import MAX_BODY_BYTES
from ._paths import RouteOnEncodedPath, decode_path_parameters
from ._readiness import Readiness
from ._sign_ins import SignIns
from ._site import Site
from ._strictness import refuse_unknown_fields
from .api import API_ROUTERS, OPEN_API_ROUTER
from .pages import entrance, home, learner, recovery

_PAGE_ROUTERS = [entrance.router, recovery.router, home.router, learner.router, console.router]
_MOST_SECONDS_TO_STOP = 60

NEEDS_TOKENS = (
    "needs Supabase access tokens: pass --auth with SUPABASE_URL set, or set SUPABASE_JWKS_URL or SUPABASE_JWT_SECRET."
)


def create_app(
    store: StoreLike = None,
    llm: LLM = None,
    *,
    courses: Sequence[Course | str] = (),
    auth: bool = False,
    public_url: str | None = None,
    allow_origins: Sequence[str] = (),
    on_concern: OnConcern | None = None,
) -> FastAPI:
    """Return the ASGI application: the API under `/v1`, the teacher's console and the learner's page.

    With no tokens set up it admits only the holder of a link, which it prints on standard error.

    Args:
        store: A trusted store; by default the one from settings.
        llm: A model's client. None means the one from settings, and False no model.
        courses: Courses, or their files, to serve beside the saved courses; by default `STUDYMATE_COURSE`.
        auth: Take Supabase's access tokens even if only `SUPABASE_URL` is set.
        public_url: The address that browsers use, where a proxy stands in front.
        allow_origins: Other sites whose scripts may call the API with a token.
        on_concern: As for `Tutor`. A server that takes tokens needs it, or `STUDYMATE_ALERTS`.

    Raises:
        StudyMateError: For bad input or wrong settings.
    """
    alerts = Alerts.of(on_concern, served_at=public_url)
    site = make_site(store, llm, alerts, courses=courses, auth=auth, public_url=public_url)
    if not site.has_tokens:
        print(f"StudyMate has no tokens set up. To get in, open /enter?key={site.sign_ins.link_key}", file=sys.stderr)
    return application(site, allow_origins)


def make_site(
    store: StoreLike, llm: LLM, alerts: Alerts, *, courses: Sequence[Course | str], auth: bool, public_url: str | None
) -> Site:
    settings = Settings.load()
    has_tokens = auth or tokens_are_set_up(settings)
    if public_url and not has_tokens:
        raise StudyMateError(f"Serving at a public address {NEEDS_TOKENS}")
    resolve_model(llm, "openai")  # A wrong `llm` should fail here, not in a learner's first turn.
    learner_zone()  # So should a wrong STUDYMATE_ZONE.
    store = as_store(store)
    site = Site(
        sign_ins=SignIns(store, Accounts(settings, store) if has_tokens else None),
        public_origin=_origin(public_url, "public_url") if public_url else None,
        courses=given_courses(courses),
        store=store,
        llm=llm,
        is_simulated=False,
        alerts=alerts,
        learners_generate=settings.learners_generate,
    )
    if has_tokens:
        alerts.require_a_choice()
    return site


def application(site: Site, allow_origins: Sequence[str] = ()) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with site.alerts.watching(site.store):
            yield
            # The server has waited for its requests, but not for a turn whose learner has gone.
            await finish_unattended(_MOST_SECONDS_TO_STOP)

    app = FastAPI(
        lifespan=lifespan,
        title="StudyMate",
        version=__version__,
        # Both of these pages load scripts from other sites.
        docs_url=None,
        redoc_url=None,
        # FastAPI's own spans hold each address, with its ids, searches or link's key. Its logs quote exceptions.
        telemetry={"tracing": False, "logs": False},
        generate_unique_id_function=lambda route: route.name,
        dependencies=[Depends(decode_path_parameters)],
        middleware=_middleware([_origin(origin, "allow_origins") for origin in allow_origins]),
        exception_handlers=dict.fromkeys((StudyMateError, RequestValidationError, HTTPException, Exception), refusal),
    )
    app.state.site = site
    # Included so, with a prefix or directly, each route is prepared at its first use. Otherwise a start is far slower.
    app.include_router(_api(), prefix="/v1")
    for router in _PAGE_ROUTERS:
        app.include_router(router, max_body_size=MAX_BODY_BYTES, include_in_schema=False)
    app.include_router(_pages(Readiness(site.store)), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"), name="static")
    return app


def _middleware(allow_origins: list[str]) -> list[Middleware]:
    """Outermost first."""
    return [
        Middleware(RouteOnEncodedPath),
        # Without credentials: another site's script must send a token, and cannot use the cookies.
        Middleware(
            CORSMiddleware,
            allow_origins=allow_origins,
            allow_methods=["*"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After"],
        ),
        Middleware(BaseHTTPMiddleware, dispatch=guard),
        Middleware(BaseHTTPMiddleware, dispatch=gate),
        Middleware(ExplainBodyLimit),
    ]


def _api() -> APIRouter:
    api = APIRouter(
        max_body_size=MAX_BODY_BYTES,
        dependencies=[Depends(refuse_unknown_fields)],
        responses={"4XX": {"model": Failure}, "5XX": {"model": Failure}},
    )
    api.include_router(OPEN_API_ROUTER)
    # This only describes the token in the OpenAPI document. The gate checks it.
    needs_token = Depends(HTTPBearer(auto_error=False, scheme_name="token"))
    for router in API_ROUTERS:
        api.include_router(router, dependencies=[needs_token])
    return api


def _pages(readiness: Readiness) -> APIRouter:
    pages = APIRouter(max_body_size=MAX_BODY_BYTES)

    @pages.get("/static/report.css")
    async def report_stylesheet() -> FileResponse:
        return FileResponse(REPORT_TEMPLATES / "report.css")

    @pages.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @pages.api_route("/ready", methods=["GET", "HEAD"])
    async def ready() -> dict[str, str]:
        if not await readiness.is_ready():
            raise HTTPException(503, "The server is not ready. Its log says why.")
        return {"status": "ok"}

    return pages


def _origin(address: str, field: str) -> str:
    try:
        parsed = AnyHttpUrl(address)
    except ValueError:
        raise invalid(field, "must start https:// or http://, as in https://tutor.example.com") from None
    is_default_port = (parsed.scheme, parsed.port) in (("http", 80), ("https", 443))
    port = "" if is_default_port else f":{parsed.port}"
    return f"{parsed.scheme}://{parsed.host}{port}"
