"""Every failure in one form: JSON for the API, and a page for a browser."""

from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ...errors import StudyMateError, Unauthorized
from ._rendering import add_safety_headers, is_api, render

_STATUS_BY_CODE = {"VALIDATION_ERROR": 400, "NOT_FOUND": 404, "CONSTRAINT_VIOLATION": 409, "DATABASE_ERROR": 503}
_CODE_BY_STATUS = {
    401: "UNAUTHENTICATED",
    403: "FORBIDDEN",
    404: "NOT_FOUND",
    413: "TOO_LARGE",
    429: "RATE_LIMITED",
    503: "UNAVAILABLE",
}
# The library's advice is for someone with a terminal and the course's file. Here a course is only an id.
_WITHOUT_A_TERMINAL = {
    " Save it with `studymate course save FILE`, or pass its file.": "",
    "is neither a course file nor the id of a course, saved or with answers,": "is not the id of a course",
    " `studymate why` lists their numbers.": "",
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
        response = render(request, "error.html", {"status": status, "message": error.message}, status=status)
    if isinstance(cause, HTTPException):
        response.headers.update(cause.headers or {})
    # A crash is answered outside every middleware.
    return add_safety_headers(response)


def describe(cause: Exception) -> tuple[int, Error]:
    """The status, and what the caller is told."""
    if isinstance(cause, Unauthorized):
        message = str(cause).replace("Unauthorized", "You do not have the right to do that.")
        return 403, Error(code="FORBIDDEN", message=message, details={})
    if isinstance(cause, StudyMateError):
        message = str(cause)
        for advice, instead in _WITHOUT_A_TERMINAL.items():
            message = message.replace(advice, instead)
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
