"""Database URLs, and errors about them that leave the password out."""

import re

import psycopg
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ..errors import StudyMateError

# Supabase's and Vercel's ready-made URLs carry these for Prisma and the like. None means anything to libpq.
_OTHER_CLIENTS_OPTIONS = ("connection_limit", "pgbouncer", "pool_timeout", "schema", "supa", "workaround")
_URL_WITH_OPTIONS = re.compile(r"(postgres(?:ql)?://(?:[^@/]*@)?[^@?]*)\?([^@]*)")


def connection_string(url: str) -> str:
    """A libpq connection string. Neon insists on TLS, so it is asked for there."""
    try:
        parts = conninfo_to_dict(_with_libpq_options(re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url)))
    except (psycopg.Error, UnicodeError):
        parts = None
    # An unencoded @ or / in the password moves part of it into the host or port, which errors would show.
    if not parts or "@" in str(parts.get("host", "")) or not re.fullmatch(r"[\d,]*", str(parts.get("port", ""))):
        raise StudyMateError(
            "The database URL cannot be read. Expected postgresql://user:password@host:port/database, "
            "with special characters in the password percent-encoded."
        )
    if str(parts.get("host", "")).lower().endswith(".neon.tech"):
        parts.setdefault("sslmode", "require")
    # Probes keep an idle connection from being forgotten, silently, by a firewall on the way.
    return make_conninfo("", **{"keepalives_idle": 60, **parts, "client_encoding": "UTF8"})


def _with_libpq_options(url: str) -> str:
    # An @ after the ? may end a password, so such a URL is not matched, and no part of it is quoted.
    match = _URL_WITH_OPTIONS.fullmatch(url)
    if not match:
        return url
    address, query = match.groups()
    known = {option.keyword.decode() for option in pq.Conninfo.get_defaults()} | {"ssl", "requiressl"}
    kept = []
    for option in query.split("&"):
        name, equals, _ = option.partition("=")
        if name in _OTHER_CLIENTS_OPTIONS:
            continue
        if equals and name.isidentifier() and name not in known:
            raise StudyMateError(f"The database URL's option {name} is not one that PostgreSQL knows. Remove it.")
        kept.append(option)
    return f"{address}?{'&'.join(kept)}"


def describe(url: str) -> str:
    parts = conninfo_to_dict(connection_string(url))
    return f"{parts.get('host', 'localhost')}:{parts.get('port', 5432)}/{parts.get('dbname', '')}"


def cannot_connect(error: Exception) -> StudyMateError:
    """libpq's own reason names the host and the user, never the password."""
    reason = str(error).strip().partition("\n")[0].removeprefix("connection failed: ")
    return StudyMateError(f"Cannot connect to the database: {reason}", "DATABASE_ERROR")
