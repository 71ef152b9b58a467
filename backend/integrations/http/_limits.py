"""How large a request may be, and how often one may come. docs/http.md states them."""

import math
import time

from limits import RateLimitItem, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.exceptions import HTTPException

from ...files.reading import MIB, InputFile

KIB = 1024

# A route that needs more than this passes one of the others as its `max_body_size`.
MAX_BODY_BYTES = 64 * KIB
# For messages, or a roster as JSON.
MAX_MESSAGES_BYTES = MIB
MAX_UPLOAD_BYTES = 10 * MIB
# For a form that carries such a file. It leaves room for base64 and the other fields, and no user is told it.
MAX_UPLOAD_BODY_BYTES = 2 * MAX_UPLOAD_BYTES
# In the box on the learner's page.
MAX_MESSAGE_CHARS = 4000

REQUESTS = RateLimitItemPerMinute(600, namespace="requests")
MODEL_REQUESTS = RateLimitItemPerMinute(120, namespace="requests that may ask a model")
SIGN_INS = RateLimitItemPerMinute(10, namespace="attempts to sign in")
CARD_TRIES = RateLimitItemPerMinute(10, namespace="tries of one card")
# From one address. Past it a wrong code gets 429, which a proxy can act on, and a right one still works.
WRONG_CODES = RateLimitItemPerMinute(60, namespace="wrong codes")


def too_large(max_body_size: int) -> HTTPException:
    limit = min(max_body_size, MAX_UPLOAD_BYTES)
    size = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // KIB} KiB"
    return HTTPException(413, f"That is larger than the limit of {size}.")


def uploaded_file(name: str, content: bytes) -> InputFile:
    if len(content) > MAX_UPLOAD_BYTES:
        raise too_large(MAX_UPLOAD_BYTES)
    return InputFile(name, content)


class RateLimiter:
    """Counts each caller's requests, in this process's memory."""

    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def spend(self, rate: RateLimitItem, *who: str) -> None:
        if self._limiter.hit(rate, *who):
            return
        free_at = self._limiter.get_window_stats(rate, *who).reset_time
        seconds = max(1, math.ceil(free_at - time.time()))
        message = f"The limit is {rate.amount} {rate.namespace} a minute. Try again in {seconds} s."
        raise HTTPException(429, message, {"Retry-After": str(seconds)})
