"""Starting the ContextManager MCP server."""

from ..checks import check_optional_id
from ..config import Settings
from ..courses.course import Course
from ..db.migrate import migrate
from ..errors import StudyMateError
from ..extras import needs_extra
from .context_service import server_store

with needs_extra("mcp"):
    from mcp.server import MCPServer
    from mcp.server.auth.settings import AuthSettings

    from ._mcp_tools import add_tools
    from ._tokens import SupabaseTokens

_MAX_REQUEST_BYTES = 16 << 20  # Two messages at their limit, escaped.


def _is_loopback(host: str) -> bool:
    # The SDK switches its Host and Origin checks on for these three only.
    return host in ("127.0.0.1", "localhost", "::1")


def serve(*, user: str | None, courses: list[Course], http: bool, host: str, port: int, auth: bool) -> None:
    settings, user = Settings.load(), check_optional_id(user, "--user")
    needs_token = http and bool(auth or settings.jwt_secret or settings.jwks_url)
    if http and not needs_token and not _is_loopback(host):
        raise StudyMateError(
            f"Serving on {host} needs Supabase access tokens: pass --auth with SUPABASE_URL set, "
            "or set SUPABASE_JWKS_URL or SUPABASE_JWT_SECRET."
        )
    tokens = SupabaseTokens(settings) if needs_token else None
    server_store()
    if settings.database_url:
        migrate(settings.database_url)

    issuer = (tokens and tokens.issuer) or "http://localhost"
    server = MCPServer(
        "ContextManager",
        instructions="Conversation memory and teaching decisions for StudyMate learners.",
        log_level="WARNING",
        token_verifier=tokens,
        auth=AuthSettings.model_validate({"issuer_url": issuer, "resource_server_url": None}) if tokens else None,
    )
    add_tools(server, courses, user, needs_token=needs_token)
    if http:
        server.run(
            "streamable-http",
            host=host,
            port=port,
            stateless_http=True,
            json_response=True,
            max_request_body_size=_MAX_REQUEST_BYTES,
        )
    else:
        server.run()
