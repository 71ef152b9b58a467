"""The keys that a project publishes. PyJWT's own client forgets them in an outage, and makes its callers queue."""

import asyncio
import logging
import math
from time import monotonic

import httpx
import jwt

from .outage import GRACE_SECONDS, Unavailable

log = logging.getLogger(__name__)

_FRESH_SECONDS = 300
_SECONDS_BETWEEN_FETCHES = 2
_TIMEOUT_SECONDS = 3


class PublishedKeys:
    def __init__(self, url: str) -> None:
        self._url = url
        self._tls = httpx.create_ssl_context()
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._fetched_at = self._tried_at = -math.inf
        self._fetching: asyncio.Task[None] | None = None

    async def find(self, key_id: str | None) -> jwt.PyJWK | None:
        """Return None if the project has no such key. Raise `Unavailable` if that cannot be known."""
        if self._holds(key_id, _FRESH_SECONDS):
            return self._keys[key_id]
        if self._fetching is None and monotonic() - self._tried_at >= _SECONDS_BETWEEN_FETCHES:
            self._fetching = asyncio.create_task(self._fetch())
        # Callers share one fetch. Once an outage is known, those whom the old keys serve do not wait for it.
        if self._fetching and not (self._is_failing and self._holds(key_id, GRACE_SECONDS)):
            await asyncio.shield(self._fetching)
        if self._is_failing and not self._holds(key_id, GRACE_SECONDS):
            raise Unavailable
        return self._keys.get(key_id)

    @property
    def _is_failing(self) -> bool:
        return self._tried_at > self._fetched_at

    def _holds(self, key_id: str | None, seconds: float) -> bool:
        return key_id in self._keys and monotonic() - self._fetched_at < seconds

    async def _fetch(self) -> None:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), httpx.AsyncClient(verify=self._tls) as client:
                published = (await client.get(self._url)).raise_for_status().json()["keys"]
            # A project that signs only with a shared secret publishes an empty list, which PyJWT refuses.
            keys = jwt.PyJWKSet(published).keys if published else []
            self._keys = {key.key_id: key for key in keys if key.public_key_use in ("sig", None)}
            self._fetched_at = self._tried_at = monotonic()
        except (httpx.HTTPError, TimeoutError, jwt.PyJWTError, ValueError, LookupError, TypeError) as error:
            log.warning("The keys that sign tokens could not be fetched: %s", type(error).__name__)
            self._tried_at = monotonic()
        finally:
            self._fetching = None
