"""Gemini, through its SDK or the retired one."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..process import in_thread
from ._failures import Refused
from ._provider import Part, Request
from ._threads import each_in_thread
from .replies import UnusableReply

_REFUSALS = {
    "SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "RECITATION", "ESCALATION", "MODEL_ARMOR",
    "PUP_LIMITED_DISABLED",
}  # fmt: skip


@dataclass(kw_only=True)
class GeminiProvider:
    client: Any
    model: str
    effort: str | None
    vendor: str = "gcp.gemini"

    @property
    def address(self) -> object:
        return id(self.client)

    async def send(self, request: Request, timeout: float) -> AsyncGenerator[Part, None]:
        from google.genai.client import AsyncClient

        is_async = isinstance(self.client, AsyncClient)
        arguments = {"model": self.model, "contents": request.data, "config": self._config(request, timeout)}
        if request.schema is not None:
            generate = partial(self.client.models.generate_content, **arguments)
            yield _whole(await (generate() if is_async else in_thread(generate)))
            return
        generate = partial(self.client.models.generate_content_stream, **arguments)
        finished = False
        async with aclosing(await generate() if is_async else each_in_thread(generate)) as chunks:
            async for chunk in chunks:
                part = _part(chunk)
                finished |= part.finish_reason is not None
                yield part
        if not finished:
            raise UnusableReply("the reply was cut short")

    def _config(self, request: Request, timeout: float) -> Any:
        from google.genai import types

        config = types.GenerateContentConfig(
            system_instruction=request.instructions,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            http_options=types.HttpOptions(
                # The SDK also sends this as a server deadline, which the service wants to be 10 s or more.
                timeout=int(1000 * max(timeout, 10)),
                retry_options=types.HttpRetryOptions(attempts=1),
            ),
        )
        if request.schema is not None:
            config.response_mime_type = "application/json"
            config.response_json_schema = request.schema
        if self.effort == "none":
            config.thinking_config = types.ThinkingConfig(thinking_budget=0)
        elif self.effort:
            level = "xhigh" if self.effort == "max" else self.effort
            config.thinking_config = types.ThinkingConfig(thinking_level=types.ThinkingLevel(level.upper()))
        return config


@dataclass(kw_only=True)
class LegacyGeminiProvider:
    """A `google.generativeai.GenerativeModel`. Its system instruction is fixed, so ours goes first in the turn."""

    client: Any
    model: str
    vendor: str = "gcp.gemini"

    @property
    def address(self) -> object:
        return id(self.client)

    async def send(self, request: Request, timeout: float) -> AsyncGenerator[Part, None]:
        config = {}
        if request.schema is not None:
            config = {"response_mime_type": "application/json", "response_schema": _legacy_schema(request.schema)}
        generate = partial(
            self.client.generate_content,
            [request.instructions, request.data],
            generation_config=config,
            request_options={"timeout": timeout, "retry": None},
        )
        yield _whole(await in_thread(generate))


def _legacy_schema(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {name: _legacy_schema(value) for name, value in schema.items() if name != "additionalProperties"}


def _whole(response: Any) -> Part:
    part = _part(response)
    if part.fault or part.finish_reason:
        return part
    why = "the reply was cut short" if response.candidates else "the reply is empty"
    return replace(part, fault=UnusableReply(why))


def _part(response: Any) -> Part:
    """Both SDKs give replies of this shape, and neither raises for a blocked one."""
    counted = _counts(response.usage_metadata)
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        return replace(counted, fault=Refused("the prompt was blocked"))
    if not response.candidates:
        return counted
    candidate = response.candidates[0]
    finish_reason = getattr(candidate.finish_reason, "name", None)
    fault: Exception | None = None
    if finish_reason in _REFUSALS:
        fault = Refused("the reply was blocked")
    elif finish_reason not in ("STOP", None):
        fault = UnusableReply("the reply was cut short")
    parts = getattr(candidate.content, "parts", None) or []
    text = "".join(part.text or "" for part in parts if not getattr(part, "thought", False))
    return replace(counted, text=text, finish_reason=finish_reason, fault=fault)


def _counts(usage: Any) -> Part:
    if not usage:
        return Part()
    thoughts = getattr(usage, "thoughts_token_count", None) or 0
    return Part(input_tokens=usage.prompt_token_count, output_tokens=(usage.candidates_token_count or 0) + thoughts)
