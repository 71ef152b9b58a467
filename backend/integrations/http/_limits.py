"""How large a request may be, and how often one may come. docs/http.md states them."""

import math
import time

from limits import RateLimitItem, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.exceptions import HTTPException

from ...files import MIB

KIB = 1024

# A route that needs more than this passes one of the others as its `max_body_size`.
MAX_BODY_BYTES = 64 * KIB
# For messages, or a roster as JSON.
MAX_MESSAGES_BYTES = MIB
# For a course as JSON, which may be as large as a course file.
MAX_COURSE_BYTES = 5 * MIB
MAX_UPLOAD_BYTES = 20 * MIB
# In the box on the learner's page.
MAX_MESSAGE_CHARS = 4000

REQUESTS = RateLimitItemPerMinute(600, namespace="requests")
MODEL_REQUESTS = RateLimitItemPerMinute(120, namespace="requests that may ask a model")
SIGN_INS = RateLimitItemPerMinute(10, namespace="attempts to sign in")


class Rates:
    """Counted in this process's memory."""

    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def spend(self, rate: RateLimitItem, *who: str) -> None:
        if self._limiter.hit(rate, *who):
            return
        free_at = self._limiter.get_window_stats(rate, *who).reset_time
        seconds = max(1, math.ceil(free_at - time.time()))
        message = f"The limit is {rate.amount} {rate.namespace} a minute. Try again in {seconds} s."
        raise HTTPException(429, message, {"Retry-After": str(seconds)})
