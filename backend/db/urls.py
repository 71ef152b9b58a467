"""Database URLs, and errors about them that leave the password out."""

import re

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ..errors import StudyMateError


def connection_string(url: str) -> str:
    """A libpq connection string. Neon insists on TLS, so it is asked for there."""
    try:
        parts = conninfo_to_dict(re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url))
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


def describe(url: str) -> str:
    parts = conninfo_to_dict(connection_string(url))
    return f"{parts.get('host', 'localhost')}:{parts.get('port', 5432)}/{parts.get('dbname', '')}"


def cannot_connect(error: Exception) -> StudyMateError:
    """libpq's own reason names the host and the user, never the password."""
    reason = str(error).strip().partition("\n")[0].removeprefix("connection failed: ")
    return StudyMateError(f"Cannot connect to the database: {reason}", "DATABASE_ERROR")
