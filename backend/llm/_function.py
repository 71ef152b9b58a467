"""Any other provider, behind an app's own function."""

import copy
import inspect
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..process import in_thread
from ._provider import Part, Request
from .replies import UnusableReply


@dataclass(kw_only=True)
class FunctionProvider:
    function: Any
    model: str
    vendor: str = "function"

    @property
    def address(self) -> object:
        return id(self.function)

    async def send(self, request: Request, timeout: float) -> AsyncGenerator[Part, None]:
        # The schema is shared between requests, and a function may adapt it in place.
        call = partial(self.function, request.instructions_with_schema, request.data, copy.deepcopy(request.schema))
        # A lambda or a decorator may hide an async function, or a blocking one, which must not hold up the loop.
        reply = call() if inspect.iscoroutinefunction(self.function) else await in_thread(call)
        if inspect.isawaitable(reply):
            reply = await reply
        if not isinstance(reply, str):
            raise UnusableReply(f"the function returned {type(reply).__name__}, not text")
        yield Part(text=reply)
