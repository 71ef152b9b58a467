"""Database failures as `StudyMateError`, the same on every transport."""

import re

from ..errors import ErrorCode, StudyMateError, Unauthorized

_RAISED_BY_OUR_SQL: dict[str, ErrorCode] = {
    "PT400": "VALIDATION_ERROR",
    "PT403": "CONSTRAINT_VIOLATION",
    "PT404": "NOT_FOUND",
    "PT409": "CONSTRAINT_VIOLATION",
}
_NO_SCHEMA = ("42883", "42P01", "3F000", "PGRST202", "PGRST205")
_UNAVAILABLE_STATES = ("08", "40001", "40P01", "53300", "55P03", "57P0", "PGRST00")
_UNAVAILABLE_STATUSES = (408, 429, 502, 503, 504, 520, 544)
_REFUSED_KEY = "Supabase refused the key or the access token. Check SUPABASE_KEY, or sign in again."
_PREPARED_BEHIND_A_POOLER = (
    "A prepared statement met a transaction pooler. Turn the engine's prepared statements off: see docs/sqlmodel.md."
)
# Faults that last until somebody acts.
_ADVICE_BY_CODE = {
    "25006": "The database is read-only. It may be a replica, or a Supabase project that is over its disk quota.",
    "26000": _PREPARED_BEHIND_A_POOLER,
    "42P05": _PREPARED_BEHIND_A_POOLER,
    "53100": "The database's disk is full.",
    "57014": "The database cancelled the call at its statement timeout. For bulk work, use a database URL.",
    "PGRST106": "Supabase's API does not serve the schema `public`. Add it to the project's exposed schemas.",
    "PGRST125": "SUPABASE_URL must be the project's address alone, without /rest/v1",
}
_ADVICE_BY_STATUS = {
    401: _REFUSED_KEY,
    402: "This Supabase project is restricted, for its quota or its bill. See its dashboard.",
    403: _REFUSED_KEY,
    540: "This Supabase project is paused. Restore it from its dashboard.",
}


class Transient(StudyMateError):
    """A failure that another attempt may not meet. Attempts go on for `patience` seconds, or to the deadline."""

    def __init__(self, message: str, patience: float = 60) -> None:
        super().__init__(message, "DATABASE_ERROR")
        self.patience = patience


def timed_out() -> StudyMateError:
    return StudyMateError(
        "The database did not answer in time (STUDYMATE_DB_TIMEOUT). A write may still have been stored: "
        "repeat it with the same key.",
        "DATABASE_ERROR",
    )


def database_error(code: str, message: str) -> StudyMateError:
    """`code` is a SQLSTATE or a PostgREST code.

    Only our own SQL's messages are passed on: the server's can quote the rejected row.
    """
    if code in _RAISED_BY_OUR_SQL:
        kind = Unauthorized if code == "PT403" else StudyMateError
        return kind(message, _RAISED_BY_OUR_SQL[code])
    if code in ("42883", "42P01") and not re.search("studymate_|chat_history|chat_sessions", message):
        return StudyMateError(
            f"A trigger on a StudyMate table names something that it cannot find (code {code}). "
            "Give its function a search path: alter function NAME set search_path = public",
            "DATABASE_ERROR",
        )
    if code in _ADVICE_BY_CODE:
        return StudyMateError(_ADVICE_BY_CODE[code], "DATABASE_ERROR")
    if code in _NO_SCHEMA:
        return StudyMateError(
            "The StudyMate schema is missing or out of date in this database. "
            "Run `studymate db migrate` (or `supabase db push --remote --include-all`).",
            "DATABASE_ERROR",
        )
    if code == "42501":
        return StudyMateError(
            "This key may not do that. On a server, use the secret key (SUPABASE_SECRET_KEY) or a database URL. "
            "With the anon or publishable key, sign in first; a signed-in user can store and read "
            "conversations, but deciding and tutoring need the secret key.",
            "CONSTRAINT_VIOLATION",
        )
    if code == "PGRST303" and "issued at future" in message:
        return Transient("Supabase's API finds the token issued in the future: its clock is behind", patience=10)
    if code.startswith("PGRST30"):
        return StudyMateError(_REFUSED_KEY, "DATABASE_ERROR")
    if code.startswith(_UNAVAILABLE_STATES):
        return Transient(f"The database is unavailable (code {code})")
    if code.startswith(("22", "54")):
        return _bad_value(code)
    if code.startswith("23"):
        return StudyMateError(f"The change conflicts with what is stored (code {code})", "CONSTRAINT_VIOLATION")
    return StudyMateError(f"The database refused the call (code {code})", "DATABASE_ERROR")


def gateway_error(status: int) -> StudyMateError:
    """For an HTTP reply that holds neither a result nor a code from the database."""
    if status in _ADVICE_BY_STATUS:
        return StudyMateError(_ADVICE_BY_STATUS[status], "DATABASE_ERROR")
    if status in _UNAVAILABLE_STATUSES:
        return Transient(f"The database is unavailable (code {status})")
    if status == 413:
        return _bad_value(str(status))
    if status >= 500:
        return Transient(f"The API in front of the database failed (code {status})", patience=1)
    return StudyMateError(
        f"The reply is not from Supabase's API (code {status}). Check SUPABASE_URL.", "DATABASE_ERROR"
    )


def _bad_value(code: str) -> StudyMateError:
    return StudyMateError(f"The database refused a value as malformed or too large (code {code})")
