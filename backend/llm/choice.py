"""What an app may pass as `llm`."""

import inspect
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, Union

from ..checks import invalid
from ..config import check_effort

if TYPE_CHECKING:
    from google.genai import client as genai
    from openai import AsyncOpenAI, OpenAI


class GenerativeModel(Protocol):
    """A model of the retired Gemini SDK, which need not be installed."""

    def generate_content(self, contents: Any) -> Any: ...


ModelFunction: TypeAlias = Callable[[str, str, dict[str, Any] | None], Awaitable[str]]
Client: TypeAlias = Union["OpenAI", "AsyncOpenAI", "genai.Client", "genai.AsyncClient", GenerativeModel, ModelFunction]
ClientKind: TypeAlias = Literal["openai", "gemini", "generativeai", "function"]


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What one request to a model used. A count is None where the provider gave none."""

    model: str
    """The name that was asked for."""
    input_tokens: int | None
    output_tokens: int | None
    """Hidden reasoning is included, since it is billed as output."""
    learner: str | None
    course: str | None
    """Its id. This and `learner` are None where the call had none."""
    step: str
    """What the request was for."""


@dataclass(frozen=True)
class Model:
    """A client with settings of its own, to pass as `llm`.

    `client` is an OpenAI or Gemini client, sync or async, or a function `async (instructions, data, schema) -> str`.
    `name` is the model to ask for and `effort` is how hard it reasons; each defaults to its setting.
    `on_usage`, sync or async, is given a `Usage` for each request that is answered. Its failure is only logged.

    Raises `StudyMateError`, naming the argument, if one cannot be used.
    """

    client: Client = field(repr=False)
    name: str | None = None
    effort: str | None = None
    on_usage: Callable[[Usage], object] | None = None

    def __post_init__(self) -> None:
        kind = kind_of(self.client, "client")
        if self.name is not None and not (isinstance(self.name, str) and self.name.strip()):
            raise invalid("name", "must be a model's name")
        if self.name and kind == "generativeai":
            raise invalid("name", "cannot be set for a GenerativeModel, which has its own")
        if check_effort(self.effort, "effort") and kind not in ("openai", "gemini"):
            raise invalid("effort", "can be set only for an OpenAI or Gemini client")
        if self.on_usage is not None and not callable(self.on_usage):
            raise invalid("on_usage", "must be a function")


# None means the settings, and False no model.
LLM: TypeAlias = Model | Client | Literal[False] | None


def kind_of(client: object, argument: str) -> ClientKind:
    """Which protocol `client` speaks. The error for anything else names `argument`."""
    if _is_a(client, "openai", "OpenAI", "AsyncOpenAI"):
        return "openai"
    if _is_a(client, "google.genai.client", "Client", "AsyncClient"):
        return "gemini"
    if _is_a(client, "google.generativeai", "GenerativeModel"):
        return "generativeai"
    if _takes_a_request(client):
        return "function"
    raise invalid(
        argument,
        "must be an OpenAI client, a Gemini client, a GenerativeModel or an async function of "
        f"(instructions, data, schema), not {type(client).__name__}",
    )


def _is_a(client: object, module: str, *names: str) -> bool:
    # A client's SDK is loaded already, so none is imported just to ask.
    if module not in sys.modules:
        return False
    return isinstance(client, tuple(getattr(sys.modules[module], name) for name in names))


def _takes_a_request(function: object) -> bool:
    if not callable(function) or inspect.isclass(function):
        return False
    try:
        inspect.signature(function).bind("instructions", "data", None)
    except (TypeError, ValueError):
        return False
    return True
