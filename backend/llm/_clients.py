"""Making a provider, from the settings or from what an app passed."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from ..config import ProviderSettings, Settings
from ..process import PerProcess, in_thread
from . import choice
from ._function import FunctionProvider
from ._gemini import GeminiProvider, LegacyGeminiProvider
from ._openai import OpenAIProvider
from ._provider import Part, Provider, Request

Vendor = Literal["openai", "gemini"]
_clients: PerProcess[dict[tuple[object, ...], Any]] = PerProcess(dict)


def from_choice(chosen: choice.Model, settings: Settings) -> Provider:
    client: Any = chosen.client
    kind = choice.kind_of(client, "llm")
    if kind == "function":
        return FunctionProvider(function=client, model=chosen.name or "function")
    if kind == "generativeai":
        return LegacyGeminiProvider(client=client, model=client.model_name.removeprefix("models/"))
    effort = chosen.effort or settings.model_effort
    if kind == "openai":
        return OpenAIProvider(client=client, model=chosen.name or settings.openai.model, effort=effort)
    return GeminiProvider(client=client, model=chosen.name or settings.gemini.model, effort=effort)


async def from_settings(vendor: Vendor, settings: ProviderSettings, effort: str | None) -> Provider:
    identity = (vendor, settings.key, settings.base_url)
    clients = _clients.get()
    if identity not in clients:
        try:
            clients.setdefault(identity, await in_thread(partial(_new_client, *identity)))
        except Exception as error:
            # It fails like any other attempt, and so leaves its backup working.
            return _Unusable(error=error, vendor=vendor, model=settings.model)
    if vendor == "openai":
        return OpenAIProvider(client=clients[identity], model=settings.model, effort=effort)
    return GeminiProvider(client=clients[identity], model=settings.model, effort=effort)


def _new_client(vendor: Vendor, key: str | None, url: str | None) -> Any:
    if vendor == "openai":
        from openai import OpenAI

        client = OpenAI(api_key=key, base_url=url or "https://api.openai.com/v1")
        client.chat.completions  # noqa: B018  Its modules load on first use, which should not eat the deadline.
        return client
    from google.genai import Client, types

    return Client(api_key=key, vertexai=False, http_options=types.HttpOptions(base_url=url))


@dataclass(kw_only=True)
class _Unusable:
    """A provider whose settings its SDK would not take."""

    error: Exception
    vendor: str
    model: str
    address: object = None

    def send(self, request: Request, timeout: float) -> AsyncGenerator[Part, None]:
        raise self.error
