"""OpenAI's chat completions, and the servers that imitate them."""

import logging
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from ..process import in_thread
from ._failures import ErrorInReply, Refused
from ._provider import Part, Request
from ._threads import each_in_thread
from .replies import UnusableReply

log = logging.getLogger(__name__)

# Compatible servers each have their own word for a reply that ended by itself.
_WHOLE = {"", "stop", "eos", "eos_token", "end", "end_turn", "stop_sequence"}
# What a request can do without, and how a server's error names it. The JSON formats are given up in this order.
_NAMED_AS = {
    "store": r"\bstore\b",
    "stream_options": r"stream_options|include_usage",
    "reasoning_effort": r"reasoning[_. ]effort",
    "json_schema": r"json_schema|response[_ ]format|structured output",
    "json_object": r"json_object|response[_ ]format|json mode",
}
# For each client and model, so that finding out costs requests only once.
_refused_before: WeakKeyDictionary[Any, dict[str, frozenset[str]]] = WeakKeyDictionary()


@dataclass(kw_only=True)
class OpenAIProvider:
    client: Any
    model: str
    effort: str | None
    vendor: str = "openai"

    @property
    def address(self) -> object:
        return self.client.base_url, self.client.api_key

    async def send(self, request: Request, timeout: float) -> AsyncGenerator[Part, None]:
        """Ask, and ask again without each option that the server refuses."""
        from openai import APIStatusError

        known = _refused_before.setdefault(self.client, {})
        refused = known.get(self.model, frozenset())
        while True:
            options = self._options(request, refused)
            try:
                async with aclosing(self._parts(self._body(request, options), timeout)) as parts:
                    async for part in parts:
                        known[self.model] = refused  # Only an answer proves that these were the trouble.
                        yield part
                return
            except APIStatusError as error:
                option = _refused_option(error, request, options)
                if option is None:
                    raise
                log.info("The server refused %s, so it is asked without it", option)
                refused |= {option}

    def _options(self, request: Request, refused: frozenset[str]) -> dict[str, dict[str, Any]]:
        """The optional fields to send, under the names in `_NAMED_AS`."""
        options: dict[str, dict[str, Any]] = {"store": {"store": False}}
        if self.effort:
            options["reasoning_effort"] = {"reasoning_effort": self.effort}
        if request.schema is None:
            options["stream_options"] = {"stream_options": {"include_usage": True}}
        elif "json_schema" in refused:
            options["json_object"] = {"response_format": {"type": "json_object"}}
        else:
            strict = {"name": request.step, "strict": True, "schema": request.schema}
            options["json_schema"] = {"response_format": {"type": "json_schema", "json_schema": strict}}
        return {name: fields for name, fields in options.items() if name not in refused}

    def _body(self, request: Request, options: dict[str, dict[str, Any]]) -> dict[str, Any]:
        instructions = request.instructions if "json_schema" in options else request.instructions_with_schema
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": request.data}],
        }
        if request.schema is None:
            body["stream"] = True
        for fields in options.values():
            body |= fields
        return body

    async def _parts(self, body: dict[str, Any], timeout: float) -> AsyncGenerator[Part, None]:
        from openai import AsyncOpenAI

        create = partial(self.client.with_options(timeout=timeout, max_retries=0).chat.completions.create, **body)
        is_async = isinstance(self.client, AsyncOpenAI)
        if "stream" not in body:
            yield _whole(await (create() if is_async else in_thread(create)))
            return
        has_ended = False
        async with await create() if is_async else aclosing(each_in_thread(create)) as chunks:
            async for chunk in chunks:
                part = _part(chunk, "delta")
                # A server that names no finish reason still ends with a chunk that holds only the count of tokens.
                is_closing_count = not chunk.choices and bool(part.output_tokens)
                has_ended |= part.finish_reason is not None or is_closing_count
                yield part
        if not has_ended:
            raise UnusableReply("the reply was cut short")


def _refused_option(error: Any, request: Request, options: dict[str, Any]) -> str | None:
    if error.status_code not in (400, 422):
        return None
    said = str(error.body)
    if request.instructions[:30] in said or request.data[:30] in said:
        said = ""  # An error that echoes the request names every option, and a learner may have typed "store".
    for complaint in (str(error.param), said):
        for option in options:
            if re.search(_NAMED_AS[option], complaint, re.IGNORECASE):
                return option
    return None


def _whole(completion: Any) -> Part:
    if not getattr(completion, "choices", None):
        raise ErrorInReply(getattr(completion, "error", None))
    return _part(completion, "message")


def _part(reply: Any, holder: str) -> Part:
    """The SDK checks nothing in a reply, so any field may be missing."""
    choice = reply.choices[0] if reply.choices else None
    message = getattr(choice, holder, None)
    finish_reason = str(getattr(choice, "finish_reason", None) or "").lower()
    fault: Exception | None = None
    if finish_reason == "content_filter" or getattr(message, "refusal", None):
        fault = Refused("the model refused")
    elif finish_reason not in _WHOLE:
        fault = UnusableReply("the reply was cut short")
    return Part(
        text=_text(getattr(message, "content", None)),
        input_tokens=getattr(reply.usage, "prompt_tokens", None),
        output_tokens=getattr(reply.usage, "completion_tokens", None),
        finish_reason=finish_reason or None,
        fault=fault,
    )


def _text(content: object) -> str:
    """Content is text, or a list of parts, of which some are the model's thinking."""
    if isinstance(content, list):
        return "".join(_text(part) for part in content)
    if isinstance(content, dict) and content.get("type", "text") in ("text", "output_text"):
        return _text(content.get("text"))
    return content if isinstance(content, str) else ""
