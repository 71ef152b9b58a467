"""One request to one provider: held to its time, traced and counted."""

import asyncio
import inspect
import logging
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ._provider import Part, Provider, Request
from ._tracing import request_span
from .choice import Usage
from .replies import Prose, check_length

T = TypeVar("T")
log = logging.getLogger(__name__)
_LEAST_TIME_TO_REPORT = 1


@dataclass(kw_only=True)
class Attempt:
    provider: Provider
    request: Request
    deadline: float
    """The step's, on the event loop's clock."""
    on_usage: Callable[[Usage], object] | None
    on_text: Callable[[str], None] | None
    """Given each piece of a plain-text reply as it comes."""
    has_shown_text: bool = False
    _parts: list[Part] = field(default_factory=list)

    async def run(self, read: Callable[[str], T], share: float) -> T:
        """The reply as `read` makes it, within this share of the time that is left."""
        try:
            with request_span(self.provider, self.request) as learned:
                try:
                    return read(await self._receive(share))
                finally:
                    learned |= self._attributes()
        finally:
            await self._report_usage()

    async def _receive(self, share: float) -> str:
        allowed = self._seconds_left() * share
        prose, length = Prose(), 0
        parts = self.provider.send(self.request, self._seconds_left() if self.on_text else allowed)
        async with asyncio.timeout(allowed) as limit, aclosing(parts):
            async for part in parts:
                self._parts.append(part)
                if part.fault:
                    raise part.fault
                length += len(part.text)
                check_length(length)
                if self.on_text and (piece := prose.add(part.text)):
                    if not self.has_shown_text and not limit.expired():
                        limit.reschedule(self.deadline)  # No backup can take over now, so none needs time.
                    self.has_shown_text = True
                    self.on_text(piece)
        if self.on_text:
            prose.finish()
        return "".join(part.text for part in self._parts)

    def _seconds_left(self) -> float:
        return self.deadline - asyncio.get_running_loop().time()

    def _latest(self, name: str) -> Any:
        values = (getattr(part, name) for part in reversed(self._parts))
        return next((value for value in values if value is not None), None)

    def _attributes(self) -> dict[str, Any]:
        finish_reason = self._latest("finish_reason")
        return {
            "gen_ai.usage.input_tokens": self._latest("input_tokens"),
            "gen_ai.usage.output_tokens": self._latest("output_tokens"),
            "gen_ai.response.finish_reasons": [finish_reason.lower()] if finish_reason else None,
        }

    async def _report_usage(self) -> None:
        if self.on_usage is None or not self._parts:
            return
        usage = Usage(
            model=self.provider.model,
            input_tokens=self._latest("input_tokens"),
            output_tokens=self._latest("output_tokens"),
        )
        try:
            result = self.on_usage(usage)
            if inspect.isawaitable(result):
                await asyncio.wait_for(result, max(self._seconds_left(), _LEAST_TIME_TO_REPORT))
        except Exception as error:  # The app's accounting must not cost a learner the reply.
            log.warning("on_usage failed (%s)", type(error).__name__)
