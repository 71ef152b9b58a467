"""Round trips that an event loop is waiting for."""

import asyncio
import time
from collections.abc import Callable

import psycopg

from ._round_trip import RoundTrip


class Flights:
    """The calls in flight on one event loop, over one pool."""

    def __init__(self, loop: asyncio.AbstractEventLoop, most: int) -> None:
        self.places = asyncio.Semaphore(most)
        self._loop = loop
        self._advancers: set[Callable[[], None]] = set()

    async def wait(self, trip: RoundTrip, deadline: float, release: Callable[[], None]) -> None:
        """Wait until the reply is whole, or raise `TimeoutError`. `release` is called once, as early as it can be."""
        loop, socket = self._loop, trip.socket
        outcome: asyncio.Future[None] = loop.create_future()
        watches_writing = trip.is_sending

        def end(failure: Exception | None = None) -> None:
            if advance not in self._advancers:
                return
            self._advancers.remove(advance)
            timer.cancel()
            loop.remove_reader(socket)
            if watches_writing:
                loop.remove_writer(socket)
            release()
            if outcome.done():  # The caller was cancelled.
                return
            if failure:
                outcome.set_exception(failure)
            else:
                outcome.set_result(None)

        def advance() -> None:
            try:
                trip.advance()
            except psycopg.Error as error:
                return end(error)
            if trip.is_done:
                end()
            elif watches_writing and not trip.is_sending:
                loop.remove_writer(socket)

        timer = loop.call_later(deadline - time.monotonic(), end, TimeoutError())
        self._advancers.add(advance)
        try:
            loop.add_reader(socket, advance)
            if watches_writing:
                loop.add_writer(socket, advance)
            await outcome
        finally:
            end()

    def advance_all(self) -> None:
        """Do the loop's part for it. A sync call has stopped it, and may be waiting for these very connections."""
        for advance in list(self._advancers):
            advance()
