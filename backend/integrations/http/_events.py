"""Server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from fastapi import Request
from fastapi.encoders import jsonable_encoder
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event

from ...errors import StudyMateError
from ...process import start_unattended
from ._errors import Failure, describe

# Long enough for the database to refuse a turn, and shorter than a model takes.
_SECONDS_FOR_A_REFUSAL = 0.5
# Proxies close a connection that stays silent.
_MOST_SILENT_SECONDS = 10


class Event(NamedTuple):
    name: str
    data: Any


def wants_events(request: Request) -> bool:
    return "text/event-stream" in request.headers.get("accept", "").lower()


async def event_stream(events: AsyncIterator[Event]) -> EventSourceResponse:
    """A refusal that comes before the headers are sent gets its own status. A later failure is an `error` event."""
    first = start_unattended(_next(events))
    await asyncio.wait([first], timeout=_SECONDS_FOR_A_REFUSAL)
    if first.done():
        first.result()

    async def encoded() -> AsyncIterator[bytes]:
        coming = first
        try:
            while True:
                await asyncio.wait([coming], timeout=_MOST_SILENT_SECONDS)
                if not coming.done():
                    yield KEEPALIVE_COMMENT
                elif event := coming.result():
                    yield _encode(event)
                    coming = start_unattended(_next(events))
                else:
                    return
        except Exception as cause:
            _, error = describe(cause)
            yield _encode(Event("error", Failure(error=error)))
            if not isinstance(cause, StudyMateError):
                raise  # For the server to log, as it does any other crash.

    # nginx would otherwise hold the events back until the last.
    return EventSourceResponse(encoded(), headers={"X-Accel-Buffering": "no"})


async def _next(events: AsyncIterator[Event]) -> Event | None:
    return await anext(events, None)


def _encode(event: Event) -> bytes:
    return format_sse_event(event=event.name, data_str=json.dumps(jsonable_encoder(event.data)))
