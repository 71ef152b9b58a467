"""A provider's `Retry-After`, kept for every request that this process would send it."""

import asyncio
import time

from ._failures import ModelFailed
from ._provider import Provider

# A wrong header must not switch a model off until the process ends.
_LONGEST_PAUSE = 3600
# When each pause ends. The provider is kept too, so that no other object takes the id in its address.
_pauses: dict[tuple[object, str], tuple[float, Provider]] = {}


def pause(provider: Provider, seconds: float) -> None:
    now = time.monotonic()
    for key, (until, _) in _pauses.copy().items():
        if until <= now:
            _pauses.pop(key, None)
    seconds = max(min(seconds, _LONGEST_PAUSE), _seconds_paused(provider))
    _pauses[provider.address, provider.model] = (now + seconds, provider)


async def wait_out_pause(provider: Provider, patience: float) -> None:
    """Raises `ModelFailed` at once if that would take more than `patience` seconds."""
    give_up_at = time.monotonic() + patience
    while (seconds := _seconds_paused(provider)) > 0:
        if time.monotonic() + seconds > give_up_at:
            raise ModelFailed(f"the provider asked for a pause, of which {seconds:.0f} s are left", "down")
        await asyncio.sleep(seconds)


def _seconds_paused(provider: Provider) -> float:
    until, _ = _pauses.get((provider.address, provider.model), (0, provider))
    return until - time.monotonic()
