"""One request to one provider. Retries and the deadline are in `models`."""

import asyncio
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from ..errors import StudyMateError
from .replies import UnusableReply

T = TypeVar("T")


class Refused(UnusableReply):
    """The provider declined, or blocked the prompt or the reply."""


class Request(NamedTuple):
    name: str
    instructions: str
    data: str
    schema: dict[str, Any]


class Provider(Protocol):
    async def complete(self, request: Request, timeout: float) -> str: ...


async def in_thread(work: Callable[[], T]) -> T:
    """A daemon thread, so that a request abandoned at its deadline holds up neither the loop nor exit."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True, name="studymate-model").start()
    return await asyncio.wrap_future(future)


@dataclass
class OpenAIProvider:
    client: Any
    model: str

    async def complete(self, request: Request, timeout: float) -> str:
        from openai import AsyncOpenAI

        def send() -> Any:
            return self.client.with_options(timeout=timeout, max_retries=0).chat.completions.create(
                model=self.model,
                messages=[
                    {"role": "system", "content": request.instructions},
                    {"role": "user", "content": request.data},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": request.name, "strict": True, "schema": request.schema},
                },
                store=False,
            )

        completion = await (send() if isinstance(self.client, AsyncOpenAI) else in_thread(send))
        if not getattr(completion, "choices", None):
            raise ConnectionError("the reply has no choices")
        choice = completion.choices[0]
        if choice.finish_reason == "content_filter" or choice.message.refusal:
            raise Refused("the model refused")
        if choice.finish_reason not in ("stop", None):
            raise UnusableReply("the reply was cut short")
        return str(choice.message.content or "")


def _gemini_text(response: Any) -> str:
    """Both Gemini SDKs give replies of this shape, and neither raises for a blocked one."""
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        raise Refused("the prompt was blocked")
    if not response.candidates:
        raise UnusableReply("the reply is empty")
    candidate = response.candidates[0]
    finish = getattr(candidate.finish_reason, "name", None)
    if finish in ("SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "RECITATION"):
        raise Refused("the reply was blocked")
    if finish != "STOP":
        raise UnusableReply("the reply was cut short")
    parts = (candidate.content and candidate.content.parts) or []
    return "".join(part.text or "" for part in parts if not getattr(part, "thought", False))


@dataclass
class GeminiProvider:
    client: Any
    model: str

    async def complete(self, request: Request, timeout: float) -> str:
        from google.genai import client, types

        def send() -> Any:
            config = types.GenerateContentConfig(
                system_instruction=request.instructions,
                response_mime_type="application/json",
                response_json_schema=request.schema,
                automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
                http_options=types.HttpOptions(
                    # The SDK also sends this as a server deadline, which the service wants to be 10 s or more.
                    timeout=int(1000 * max(timeout, 10)),
                    retry_options=types.HttpRetryOptions(attempts=1),
                ),
            )
            return self.client.models.generate_content(model=self.model, contents=request.data, config=config)

        return _gemini_text(await (send() if isinstance(self.client, client.AsyncClient) else in_thread(send)))


def _legacy_schema(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {name: _legacy_schema(value) for name, value in schema.items() if name != "additionalProperties"}


@dataclass
class LegacyGeminiProvider:
    """A `google.generativeai.GenerativeModel`. Its system instruction is fixed, so ours goes first in the turn."""

    model: Any

    async def complete(self, request: Request, timeout: float) -> str:
        config = {"response_mime_type": "application/json", "response_schema": _legacy_schema(request.schema)}
        response = await in_thread(
            lambda: self.model.generate_content(
                [request.instructions, request.data],
                generation_config=config,
                request_options={"timeout": timeout, "retry": None},
            )
        )
        return _gemini_text(response)


def provider_for(client: object, openai_model: str, gemini_model: str) -> Provider:
    def is_a(module: str, *names: str) -> bool:
        # A client's SDK is loaded already, so none is imported just to ask.
        return module in sys.modules and isinstance(client, tuple(getattr(sys.modules[module], n) for n in names))

    if is_a("openai", "OpenAI", "AsyncOpenAI"):
        return OpenAIProvider(client, openai_model)
    if is_a("google.genai.client", "Client", "AsyncClient"):
        return GeminiProvider(client, gemini_model)
    if is_a("google.generativeai", "GenerativeModel"):
        return LegacyGeminiProvider(client)
    raise StudyMateError(
        f"llm must be an OpenAI client, a Gemini client, a GenerativeModel, None or False, not {type(client).__name__}",
        details={"field": "llm"},
    )
