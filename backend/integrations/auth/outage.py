"""What a caller is told when Supabase Auth cannot say who they are."""

import logging

from starlette.exceptions import HTTPException

log = logging.getLogger(__name__)

# For this long after Supabase's last answer, an outage shuts nobody out.
GRACE_SECONDS = 3600


class Unavailable(HTTPException):
    def __init__(self) -> None:
        super().__init__(503, "Signing in is not working just now. Try again in a minute.", {"Retry-After": "10"})


def unavailable(cause: str) -> Unavailable:
    """Log the cause, which is for the operator and not the caller."""
    log.warning("Supabase Auth could not be used: %s", cause)
    return Unavailable()
