"""What a provider is asked, and what it gives back. Retries and the deadline are in `models`."""

import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True, kw_only=True)
class Request:
    step: str
    """What it is for, as logs and spans name it."""
    instructions: str
    data: str
    schema: dict[str, Any] | None
    """None asks for plain text, streamed."""

    @property
    def instructions_with_schema(self) -> str:
        """For a model that may not be held to the schema in any other way."""
        if self.schema is None:
            return self.instructions
        return f"{self.instructions}\n\nReply with one JSON object that fits this schema: {json.dumps(self.schema)}"

    @property
    def prompt(self) -> str:
        """All that the model reads."""
        return f"{self.instructions_with_schema}\n{self.data}"


@dataclass(frozen=True, kw_only=True)
class Part:
    """A whole reply, or one chunk of a stream. Counts are totals so far."""

    text: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    finish_reason: str | None = None
    fault: Exception | None = None
    """Why the reply cannot be used. It is not raised by the provider, so that its tokens are still counted."""


class Provider(Protocol):
    vendor: str
    """Its `gen_ai.provider.name`."""
    model: str

    @property
    def address(self) -> object:
        """Equal for those that share a rate limit, as far as can be told."""

    def send(self, request: Request, timeout: float) -> AsyncGenerator[Part, None]: ...
