"""An OpenTelemetry span and metrics for each request, named and labelled by the GenAI conventions.

No prompt, reply or provider's error text is recorded, since each can hold a learner's words.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from ..metrics import MODEL_DURATION, MODEL_TOKENS
from ._failures import failure_of
from ._provider import Provider, Request


@cache
def _api() -> Any:
    try:
        from opentelemetry import trace
    except ImportError:
        return None
    return trace


@contextmanager
def request_span(provider: Provider, request: Request) -> Iterator[dict[str, Any]]:
    """Yields the attributes that are set when it ends."""
    learned: dict[str, Any] = {}
    trace = _api()
    if trace is None:
        yield learned
        return
    operation = "generate_content" if provider.vendor == "gcp.gemini" else "chat"
    asked = {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": provider.vendor,
        "gen_ai.request.model": provider.model,
        "gen_ai.output.type": "text" if request.schema is None else "json",
        "studymate.step": request.step,
    }
    started = time.perf_counter()
    with trace.get_tracer("studymate-memory").start_as_current_span(
        f"{operation} {provider.model}",
        kind=trace.SpanKind.CLIENT,
        attributes=asked,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            yield learned
        except Exception as error:
            failure = failure_of(error)
            span.set_status(trace.StatusCode.ERROR, str(failure))
            learned["error.type"] = str(failure.code or failure.status or type(error).__name__)
            raise
        finally:
            span.set_attributes({name: value for name, value in learned.items() if value is not None})
            _measure(asked, learned, time.perf_counter() - started)


def _measure(asked: dict[str, str], learned: dict[str, Any], seconds: float) -> None:
    failure = {"error.type": learned["error.type"]} if "error.type" in learned else {}
    MODEL_DURATION.record(seconds, asked | failure)
    for kind in ("input", "output"):
        if tokens := learned.get(f"gen_ai.usage.{kind}_tokens"):
            MODEL_TOKENS.record(tokens, asked | {"gen_ai.token.type": kind})
