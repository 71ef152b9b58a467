"""Server-sent events."""

import json
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from fastapi import Request
from fastapi.encoders import jsonable_encoder
from fastapi.sse import EventSourceResponse, format_sse_event

from ...errors import StudyMateError
from ._errors import Failure, describe


class Event(NamedTuple):
    name: str
    data: Any


def wants_events(request: Request) -> bool:
    return "text/event-stream" in request.headers.get("accept", "").lower()


async def event_stream(events: AsyncIterator[Event]) -> EventSourceResponse:
    """It waits for the first event, so that a refusal gets its own status. A later failure is an `error` event."""
    first = await anext(events)

    async def encoded() -> AsyncIterator[bytes]:
        yield _encode(first)
        try:
            async for event in events:
                yield _encode(event)
        except Exception as cause:
            _, error = describe(cause)
            yield _encode(Event("error", Failure(error=error)))
            if not isinstance(cause, StudyMateError):
                raise  # For the server to log, as it does any other crash.

    # nginx would otherwise hold the events back until the last.
    return EventSourceResponse(encoded(), headers={"X-Accel-Buffering": "no"})


def _encode(event: Event) -> bytes:
    return format_sse_event(event=event.name, data_str=json.dumps(jsonable_encoder(event.data)))
