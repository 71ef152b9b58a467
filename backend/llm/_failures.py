"""What an error from any SDK means, and whether to ask again."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from .replies import UnusableReply

Kind = Literal["down", "rejected", "refused", "unusable", "over_budget"]
_PAUSE = 0.25
_OUT_OF_QUOTA = {"insufficient_quota", "billing_hard_limit_reached", "billing_error"}
# Narrow enough to hold neither a key nor a sentence.
_CODE = re.compile(r"[A-Za-z][A-Za-z_]{1,63}|\d{4,6}")


class Refused(UnusableReply):
    """The provider declined, or blocked the prompt or the reply."""


class ErrorInReply(Exception):
    """A reply with status 200 and no choices, which may hold an error."""

    def __init__(self, body: object) -> None:
        self.body = body


class ModelFailed(Exception):
    """No usable reply. The text quotes only the provider's code, since its errors can echo the key or the prompt."""

    def __init__(
        self, why: str, kind: Kind, *, status: int | None = None, code: str | None = None, retry_in: float | None = None
    ) -> None:
        super().__init__(f"{why} ({code})" if code else why)
        self.kind = kind
        self.status = status
        self.code = code
        # Seconds until the same provider might do better. None if it will not.
        self.retry_in = retry_in


def failure_of(error: Exception) -> ModelFailed:
    if isinstance(error, ModelFailed):
        return error
    if isinstance(error, Refused):
        return ModelFailed(str(error), "refused", retry_in=0)
    if isinstance(error, UnusableReply):
        return ModelFailed(str(error), "unusable", retry_in=0)
    body, status = _body(error), _status(error)
    codes = _codes(body)
    code = codes[0] if codes else None
    if "content_filter" in codes:
        return ModelFailed("the prompt was blocked", "refused", status=status)
    why = f"the provider answered HTTP {status}" if status else "the provider answered with an error"
    if _OUT_OF_QUOTA.intersection(codes) or _daily_quota_is_spent(body):
        return ModelFailed(f"{why}: the quota is used up", "down", status=status, code=code)
    if status in (400, 413, 422):
        return ModelFailed(why, "rejected", status=status, code=code)
    if status and status < 500 and status not in (408, 409, 429):
        return ModelFailed(why, "down", status=status, code=code)
    if status or body or isinstance(error, ErrorInReply):
        wait = max(_PAUSE, wait_asked_for(error))
        return ModelFailed(why, "down", status=status, code=code, retry_in=wait)
    if is_timeout(error):
        return ModelFailed("the model did not answer in time", "down", retry_in=_PAUSE)
    return ModelFailed(f"the provider could not be reached ({type(error).__name__})", "down", retry_in=_PAUSE)


def is_timeout(error: Exception) -> bool:
    return "Timeout" in type(error).__name__


def wait_asked_for(error: Exception) -> float:
    """The seconds for which the provider wants no more requests, or 0."""
    return max([0, *_waits_asked_for(error, _body(error))])


def _status(error: Exception) -> int | None:
    for name in ("status_code", "code"):
        status = getattr(error, name, None)
        if isinstance(status, int):
            return int(status)
    return None


def _body(error: Exception) -> dict[str, Any]:
    """The provider's error object. Each SDK keeps it in a place of its own, and some leave its wrapper on."""
    body = getattr(error, "body", None) or getattr(error, "details", None)
    if isinstance(body, list) and body:
        body = {"details": body} if _details({"details": body}, "") else body[0]
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    return body if isinstance(body, dict) else {}


def _details(body: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    """Google's typed details, such as RetryInfo."""
    details = body.get("details")
    if not isinstance(details, list):
        return []
    typed = [detail for detail in details if isinstance(detail, dict) and "@type" in detail]
    return [detail for detail in typed if str(detail["@type"]).endswith(kind)]


def _codes(body: dict[str, Any]) -> list[str]:
    """The provider's own names for the error, the most exact first."""
    reasons = [detail.get("reason") for detail in _details(body, "ErrorInfo")]
    given = [*reasons, body.get("code"), body.get("status"), body.get("type")]
    return [str(code) for code in given if code and _CODE.fullmatch(str(code))]


def _daily_quota_is_spent(body: dict[str, Any]) -> bool:
    """Gemini gives a spent day the same code as a busy minute, and even a short delay."""
    return "PerDay" in str(_details(body, "QuotaFailure"))


def _waits_asked_for(error: Exception, body: dict[str, Any]) -> Iterator[float]:
    """In seconds. What cannot be read is passed over."""
    for detail in _details(body, "RetryInfo"):
        with suppress(ValueError):
            yield float(str(detail.get("retryDelay")).removesuffix("s"))
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    with suppress(ValueError):
        yield float(headers.get("retry-after-ms", "")) / 1000
        return
    after = headers.get("retry-after", "")
    with suppress(ValueError):
        yield float(after)
    with suppress(ValueError, OverflowError):
        yield parsedate_to_datetime(after).timestamp() - time.time()
