"""Database failures as `StudyMateError`, the same on every transport."""

import re

from ..errors import ErrorCode, StudyMateError

_RAISED_BY_OUR_SQL: dict[str, ErrorCode] = {
    "PT400": "VALIDATION_ERROR",
    "PT403": "CONSTRAINT_VIOLATION",
    "PT404": "NOT_FOUND",
    "PT409": "CONSTRAINT_VIOLATION",
}
_NO_SCHEMA = ("42883", "42P01", "3F000", "PGRST202", "PGRST205")
_UNAVAILABLE_STATES = ("08", "40001", "40P01", "53300", "57P0", "PGRST00")
_UNAVAILABLE_STATUSES = ("429", "502", "503", "504", "520", "544")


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
    """`code` is a SQLSTATE, a PostgREST code or an HTTP status.

    Only our own SQL's messages are passed on: the server's can quote the rejected row.
    """
    if code in _RAISED_BY_OUR_SQL:
        return StudyMateError(message, _RAISED_BY_OUR_SQL[code])
    if code in ("42883", "42P01") and not re.search("studymate_|chat_history|chat_sessions", message):
        return StudyMateError(
            f"A trigger on a StudyMate table names something that it cannot find (code {code}). "
            "Give its function a search path: alter function NAME set search_path = public",
            "DATABASE_ERROR",
        )
    if code == "PGRST125":
        return StudyMateError("SUPABASE_URL must be the project's address alone, without /rest/v1", "DATABASE_ERROR")
    if code in _NO_SCHEMA:
        return StudyMateError(
            "The StudyMate schema is missing or out of date in this database. "
            "Run `studymate db migrate` (or `supabase db push`).",
            "DATABASE_ERROR",
        )
    if code == "42501":
        return StudyMateError(
            "This key may not do that. On a server, use the secret key (SUPABASE_SECRET_KEY) or a database URL. "
            "With the anon or publishable key, sign in first; a signed-in user can store and read "
            "conversations, but deciding and tutoring need the secret key.",
            "CONSTRAINT_VIOLATION",
        )
    if code.startswith(("PGRST30", "401", "403")):
        return StudyMateError(
            "Supabase refused the key or the access token. Check SUPABASE_KEY, or sign in again.",
            "DATABASE_ERROR",
        )
    if code == "57014":
        return StudyMateError(
            "The database cancelled the call at its statement timeout. For bulk work, use a database URL.",
            "DATABASE_ERROR",
        )
    if code.startswith(_UNAVAILABLE_STATES) or code in _UNAVAILABLE_STATUSES:
        return Transient(f"The database is unavailable (code {code})")
    if code == "413" or (len(code) == 5 and code.startswith(("22", "54"))):
        return StudyMateError(f"The database refused a value as malformed or too large (code {code})")
    if code.startswith("23"):
        return StudyMateError(f"The change conflicts with what is stored (code {code})", "CONSTRAINT_VIOLATION")
    if len(code) != 5 and not code.startswith(("PGRST", "4")):
        return Transient(f"The API in front of the database failed (code {code})", patience=1)
    return StudyMateError(f"The database refused the call (code {code})", "DATABASE_ERROR")
