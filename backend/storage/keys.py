"""Idempotency keys."""

import os
import time

from ..checks import check_id


def change_key(key: object = None) -> str:
    """The caller's key, or a new one. Every change gets a key, which makes the transport's own retries safe."""
    if key is not None:
        return check_id(key, "key")
    # The time comes first, so that new keys sit together in their index.
    return f"{time.time_ns():x}{os.urandom(8).hex()}"
