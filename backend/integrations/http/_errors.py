"""Every failure in one form: JSON for the API, and a page for a browser."""

import logging
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ...errors import Remedy, StudyMateError, Unauthorized, in_words
from ._rendering import add_safety_headers, is_api, own_path, render

log = logging.getLogger(__name__)

_OUTAGE = "StudyMate cannot use its database. Nothing that was saved is lost. Please try again in a few minutes."
_STATUS_BY_CODE = {"VALIDATION_ERROR": 400, "NOT_FOUND": 404, "CONSTRAINT_VIOLATION": 409, "DATABASE_ERROR": 503}
_CODE_BY_STATUS = {
    401: "UNAUTHENTICATED",
    403: "FORBIDDEN",
    404: "NOT_FOUND",
    413: "TOO_LARGE",
    429: "RATE_LIMITED",
    503: "UNAVAILABLE",
}
# The other remedies need a terminal, so they are left unsaid.
ADVICE = {
    Remedy.SEE_TEMPLATE: "Download the example to see one.",
    Remedy.GIVE_TOPIC: "Choose its topic, and try again.",
    Remedy.GIVE_ZONE: "Give its time zone, such as America/Chicago or +05:30.",
    Remedy.GIVE_DATE_ORDER: "Choose how its dates are written.",
}


class Error(BaseModel):
    code: str = Field(description="Stable, such as VALIDATION_ERROR, UNAUTHENTICATED, FORBIDDEN or NOT_FOUND.")
    message: str
    details: dict[str, Any] = Field(description="More about the cause, such as the `field` at fault.")


class Failure(BaseModel):
    error: Error


async def refusal(request: Request, cause: Exception) -> Response:
    status, error = describe(cause)
    response: Response
    if is_api(request):
        response = JSONResponse(Failure(error=error).model_dump(mode="json"), status)
    else:
        if error.code == "DATABASE_ERROR":  # Its cause names hosts and settings, which a pupil can do nothing about.
            log.error("A page could not use the database: %s", error.message)
            error.message = _OUTAGE
        is_console = f"{own_path(request)}/".startswith("/teach/")
        values = {"status": status, "message": error.message, "is_console": is_console}
        response = render(request, "error.html", values, status=status)
    if isinstance(cause, HTTPException):
        response.headers.update(cause.headers or {})
    # A crash is answered outside every middleware.
    return add_safety_headers(response)


def describe(cause: Exception) -> tuple[int, Error]:
    """The status, and what the caller is told."""
    if isinstance(cause, Unauthorized):
        gives_no_reason = str(cause) == "Unauthorized"
        message = "You do not have the right to do that." if gives_no_reason else str(cause)
        return 403, Error(code="FORBIDDEN", message=message, details={})
    if isinstance(cause, StudyMateError):
        message = in_words(cause, ADVICE)
        if "model" in cause.details:  # The request was sound, and may work later.
            return 503, Error(code="UNAVAILABLE", message=message, details=cause.details)
        return _STATUS_BY_CODE[cause.code], Error(code=cause.code, message=message, details=cause.details)
    if isinstance(cause, RequestValidationError):
        return 400, _first_fault(cause)
    if isinstance(cause, HTTPException):
        code = _CODE_BY_STATUS.get(cause.status_code, "VALIDATION_ERROR")
        return cause.status_code, Error(code=code, message=cause.detail, details={})
    return 500, Error(code="INTERNAL_ERROR", message="Something went wrong on the server.", details={})


def _first_fault(cause: RequestValidationError) -> Error:
    """Without the input, which pydantic would quote."""
    fault = cause.errors()[0]
    source, *path = fault["loc"]
    if fault["type"] == "json_invalid" or (source == "body" and not path):
        message = "The body must be a JSON object, sent with Content-Type: application/json"
        return Error(code="VALIDATION_ERROR", message=message, details={"field": "body"})
    field = ".".join(map(str, path)).encode(errors="replace").decode()
    return Error(code="VALIDATION_ERROR", message=f"{field}: {fault['msg']}", details={"field": field})
