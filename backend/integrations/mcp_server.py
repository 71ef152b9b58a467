"""Starting the ContextManager MCP server."""

import logging
from collections.abc import Sequence
from typing import Any
from urllib.parse import SplitResult, urlsplit

from pydantic import AnyHttpUrl

from .. import __version__
from ..checks import check_optional_id, invalid
from ..config import Settings
from ..courses.uncharted import AnyCourse
from ..db.migrate import migrate
from ..errors import StudyMateError
from ..extras import needs_extra
from ..safety.alerting import Alerts
from .context_service import server_store

with needs_extra("mcp"):
    from mcp.server import MCPServer
    from mcp.server.auth.provider import AccessToken
    from mcp.server.auth.settings import AuthSettings
    from mcp.server.transport_security import TransportSecuritySettings
    from starlette.applications import Starlette
    from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
    from starlette.requests import Request
    from starlette.responses import JSONResponse, Response

    from ._mcp_tools import add_tools
    from .auth.accounts import Accounts
    from .auth.outage import Unavailable
    from .auth.tokens import SupabaseTokens, tokens_are_set_up

log = logging.getLogger(__name__)

_MAX_TRUSTED_REQUEST_BYTES = 16 << 20  # Two messages at their limit, escaped.
# The body names the tool, so it is parsed for anyone who has a token. They get what the HTTP API allows for messages.
_MAX_SIGNED_IN_REQUEST_BYTES = 1 << 20


class _Verifier:
    """Our check of a token, in the form that the SDK asks for."""

    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts

    async def verify_token(self, token: str) -> AccessToken | None:
        """A token that was issued to an app is taken, since that is how an MCP client signs in."""
        claims = await self._accounts.tokens.verify(token)
        if claims is None:
            return None
        sign_in = await self._accounts.admit(token, claims)
        if sign_in is None:
            return None
        return AccessToken(token=token, client_id=claims.client_id or "supabase", scopes=[], subject=sign_in.user_id)


class _Server(MCPServer):
    """Answers 503 when a token cannot be checked. After a 401, a client would throw a good token away."""

    def streamable_http_app(self, **options: Any) -> Starlette:
        app = super().streamable_http_app(**options)
        app.add_middleware(BaseHTTPMiddleware, dispatch=_explain_outage)
        return app


async def _explain_outage(request: Request, call_next: RequestResponseEndpoint) -> Response:
    try:
        return await call_next(request)
    except (Unavailable, StudyMateError) as error:
        log.warning("A token could not be checked: %s", error)
        return JSONResponse({"error": "temporarily_unavailable"}, 503, {"Retry-After": "10"})


def _is_loopback(host: str) -> bool:
    # The SDK switches its Host and Origin checks on for these three only.
    return host in ("127.0.0.1", "localhost", "::1")


def serve(
    *,
    user: str | None,
    courses: Sequence[AnyCourse],
    http: bool,
    host: str,
    port: int,
    auth: bool,
    public_url: str | None,
) -> None:
    """`public_url` is the address of /mcp as clients see it, where a proxy stands in front."""
    settings, user = Settings.load(), check_optional_id(user, "--user")
    needs_token = http and (auth or tokens_are_set_up(settings))
    public = _checked(public_url) if public_url else None
    if http and not needs_token and (public or not _is_loopback(host)):
        raise StudyMateError(
            f"Serving on {public.hostname if public else host} needs Supabase access tokens: pass --auth with "
            "SUPABASE_URL set, or set SUPABASE_JWKS_URL or SUPABASE_JWT_SECRET."
        )
    alerts = Alerts.of()
    if needs_token:
        alerts.require_a_choice()
    store = server_store()
    accounts = Accounts(settings, store) if needs_token else None
    if settings.database_url:
        migrate(settings.database_url)

    server = _Server(
        "ContextManager",
        instructions="Conversation memory and teaching decisions for StudyMate learners.",
        version=__version__,
        log_level="WARNING",
        token_verifier=_Verifier(accounts) if accounts else None,
        auth=_auth_settings(accounts.tokens, public or _own_address(host, port)) if accounts else None,
    )
    add_tools(server, courses, user, alerts, needs_token=needs_token)
    with alerts.watching(store):
        if not http:
            return server.run()
        server.run(
            "streamable-http",
            host=host,
            port=port,
            stateless_http=True,
            json_response=True,
            max_request_body_size=_MAX_SIGNED_IN_REQUEST_BYTES if accounts else _MAX_TRUSTED_REQUEST_BYTES,
            transport_security=_admitting(public) if public and _is_loopback(host) else None,
        )


def _checked(public_url: str) -> SplitResult:
    try:
        url = urlsplit(str(AnyHttpUrl(public_url)))
    except ValueError:
        raise invalid("--public-url", "must start https:// or http://, as in https://example.com/mcp") from None
    return url._replace(path="/mcp") if url.path == "/" else url


def _own_address(host: str, port: int) -> SplitResult:
    if host in ("0.0.0.0", "::"):
        log.warning("Clients cannot discover how to sign in until --public-url gives this server's address")
    return urlsplit(f"http://[{host}]:{port}/mcp" if ":" in host else f"http://{host}:{port}/mcp")


def _auth_settings(tokens: SupabaseTokens, address: SplitResult) -> AuthSettings:
    """From these the SDK serves the protected-resource metadata, and names it in each 401."""
    if not tokens.issuer:
        log.warning("Clients cannot discover where to sign in until SUPABASE_URL or SUPABASE_JWKS_URL is set")
    return AuthSettings.model_validate(
        {
            "issuer_url": tokens.issuer or f"{address.scheme}://{address.netloc}",
            "resource_server_url": address.geturl(),
            # Supabase's tokens name the audience `authenticated`, which `tokens` checks, and no resource.
            "validate_token_resource": False,
        }
    )


def _admitting(public: SplitResult) -> TransportSecuritySettings:
    """The SDK's checks for a loopback server, with the name that a proxy passes on."""
    loopback = ["127.0.0.1:*", "localhost:*", "[::1]:*"]
    return TransportSecuritySettings(
        allowed_hosts=[public.netloc, f"{public.hostname}:*", *loopback],
        allowed_origins=[f"{public.scheme}://{public.netloc}", *(f"http://{host}" for host in loopback)],
    )
