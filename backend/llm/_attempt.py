"""One request to one provider: held to its time, traced and counted."""

import asyncio
import inspect
import logging
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ._failures import failure_of, is_timeout, wait_asked_for
from ._pauses import pause, wait_out_pause
from ._provider import Part, Provider, Request
from ._tracing import request_span
from .choice import Usage
from .replies import Prose, check_length

T = TypeVar("T")
log = logging.getLogger(__name__)
LEAST_TIME_TO_TRY = 0.05
_LEAST_TIME_TO_REPORT = 1
_LARGEST_COUNT = 10**9


@dataclass(kw_only=True)
class Attempt:
    provider: Provider
    request: Request
    deadline: float
    """The step's, on the event loop's clock."""
    on_usage: Callable[[Usage], object] | None
    learner: str | None
    course: str | None
    on_text: Callable[[str], None] | None
    """Given each piece of a plain-text reply as it comes."""
    has_shown_text: bool = False
    _is_abandoned: bool = False
    _parts: list[Part] = field(default_factory=list)

    async def run(self, read: Callable[[str], T], share: float) -> T:
        """The reply as `read` makes it, within this share of the time that is left."""
        # Where a backup is to have some of the time, it had better have it all.
        await wait_out_pause(self.provider, self.seconds_left() - LEAST_TIME_TO_TRY if share == 1 else 0)
        try:
            with request_span(self.provider, self.request) as learned:
                try:
                    return read(await self._receive(share))
                finally:
                    learned |= self._attributes()
        except asyncio.CancelledError:
            self._is_abandoned = True
            raise
        except Exception as error:
            self._is_abandoned = is_timeout(error)
            if (seconds := wait_asked_for(error)) and failure_of(error).retry_in:
                pause(self.provider, seconds)
            raise
        finally:
            await self._report_usage()

    @property
    def may_be_billed(self) -> bool:
        """A provider charges for a request that we gave up waiting for, and not for one that it turned away."""
        return bool(self._parts) or self._is_abandoned

    @property
    def sent(self) -> int | str:
        """The provider's count of tokens, or else the text."""
        return self._count("input_tokens") or self.request.prompt

    @property
    def received(self) -> int | str:
        return self._count("output_tokens") or self._text

    @property
    def _text(self) -> str:
        return "".join(part.text for part in self._parts)

    def _count(self, name: str) -> int | None:
        """Some servers send 0 for a count that they do not keep, and no SDK checks one."""
        count = self._latest(name)
        return count if type(count) is int and 0 < count < _LARGEST_COUNT else None

    async def _receive(self, share: float) -> str:
        allowed = self.seconds_left() * share
        prose, length = Prose(), 0
        parts = self.provider.send(self.request, self.seconds_left() if self.on_text else allowed)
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
        return self._text

    def seconds_left(self) -> float:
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
            learner=self.learner,
            course=self.course,
            step=self.request.step,
        )
        try:
            result = self.on_usage(usage)
            if inspect.isawaitable(result):
                await asyncio.wait_for(result, max(self.seconds_left(), _LEAST_TIME_TO_REPORT))
        except Exception as error:  # The app's accounting must not cost a learner the reply.
            log.warning("on_usage failed (%s)", type(error).__name__)
