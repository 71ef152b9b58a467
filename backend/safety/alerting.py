"""Telling each recipient of each stored concern, at least once.

The database knows who has been told, so any process can do it. Whichever thread last failed to deliver an alert tries
it again. If that process dies, the next call in the course takes over, or a server, or `studymate concerns --send`.
"""

import asyncio
import contextvars
import inspect
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, TypeAlias, TypeVar

from ..checks import check_callback
from ..config import Settings
from ..db.store import Call, Store, arun, run
from ..errors import StudyMateError
from ..metrics import OLDEST_OPEN_CONCERN, OLDEST_UNDELIVERED_ALERT
from ..process import PerProcess, running_loop, wait_in_background
from ..storage.concerns import Concern, Due, claim, mark_told, open_concerns
from .recipients import Recipient, callback_recipient, service_recipients

T = TypeVar("T")
OnConcern: TypeAlias = Callable[[Concern], object]
log = logging.getLogger(__name__)

# Where `studymate serve` listens by default.
_USUAL_CONSOLE = "http://127.0.0.1:8000"
# The learner is waiting for the reply. After this, the alert goes on by itself.
_MOST_SECONDS_WAITED = 2
# A script that has ended waits until a first try is this old.
_MOST_SECONDS_AT_EXIT = 20
# A try that has taken this long is given up for lost.
_LONGEST_TRY = 60
_FIRST_PAUSE = 5
_LONGEST_PAUSE = 60
_WATCH_SECONDS = 15

# The deadline of each alert that is on its way, by concern and recipient. A learner's next message does not repeat it.
_on_the_way: PerProcess[dict[tuple[str, str], float]] = PerProcess(dict)


@dataclass(frozen=True)
class Alerts:
    """The recipients of concerns, and the ways to reach them. A failure to deliver never raises."""

    recipients: tuple[Recipient, ...] = ()

    @classmethod
    def of(cls, on_concern: "OnConcern | Self | None" = None, *, served_at: str | None = None) -> Self:
        """`on_concern` and those in the settings. A server passes on its own `Alerts`, which are taken as they are.

        `served_at` is the console's address, for the link, if the settings give none.
        Raises `StudyMateError` if `on_concern` or the settings are wrong.
        """
        if isinstance(on_concern, Alerts):
            return cls(on_concern.recipients)
        settings = Settings.load()
        recipients = service_recipients(settings.alerts, settings.console_url or served_at or _USUAL_CONSOLE)
        if callback := check_callback(on_concern, "on_concern"):
            recipients.append(callback_recipient(callback))
        return cls(tuple(recipients))

    def require_a_choice(self) -> None:
        """For a server that learners can reach. Alerting nobody must be deliberate."""
        if not self.recipients and Settings.load().alerts is None:
            raise StudyMateError(
                "Learners can reach this server, and nobody would be alerted if one of them were in danger. "
                "Set STUDYMATE_ALERTS to an Apprise URL, such as mailtos://user:password@example.com, or to `none`."
            )

    def untold(self, concern: Concern) -> list[str]:
        """The names of the recipients whose alert of it is waiting."""
        if concern.for_review or concern.resolutions:
            return []
        return [each.name for each in self.recipients if each.name not in concern.told]

    async def send(self, store: Store, course_id: str, user_id: str) -> None:
        """Send what is due in a course, after a call of this learner's."""
        started = self._start(store, Due(course_id=course_id, user_id=user_id), running_loop())
        if started:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*map(asyncio.wrap_future, started)), _MOST_SECONDS_WAITED)

    def send_from_thread(self, store: Store, due: Due, loop: asyncio.AbstractEventLoop | None) -> None:
        """As `send`, for a caller that blocks. `loop` is the app's, on which an async `on_concern` runs."""
        futures.wait(self._start(store, due, loop), _MOST_SECONDS_WAITED)

    def send_all_once(self, store: Store, course_id: str | None) -> tuple[int, int]:
        """Try every alert that waits, however lately it was tried. Return how many were delivered, and how many not.

        Raises `StudyMateError` for a database fault.
        """
        outcomes: list[bool] = []
        for recipient in self.recipients:
            outcomes += _Courier(store, recipient, None).deliver(Due(course_id=course_id, seconds=0)).values()
        return outcomes.count(True), outcomes.count(False)

    @contextmanager
    def watching(self, store: Store) -> Iterator[None]:
        """For as long as a server runs, send what any process has left unsent in any course, and measure what waits."""
        stopped = threading.Event()

        def watch(courier: _Courier) -> None:
            while not stopped.is_set():
                courier.try_to_deliver(Due())
                stopped.wait(_WATCH_SECONDS)

        for recipient in self.recipients:
            _in_background(watch, _Courier(store, recipient, running_loop()))
        try:
            with (
                OLDEST_OPEN_CONCERN.reading(partial(_age_of_oldest, store, lambda concern: not concern.for_review)),
                OLDEST_UNDELIVERED_ALERT.reading(partial(_age_of_oldest, store, self.untold)),
            ):
                yield
        finally:
            stopped.set()

    def _start(self, store: Store, due: Due, loop: asyncio.AbstractEventLoop | None) -> list[futures.Future[None]]:
        """A thread for each recipient, so that one which hangs holds up no other, and none needs the caller's loop."""
        couriers = [_Courier(store, recipient, loop) for recipient in self.recipients]
        return [courier.start(due) for courier in couriers]


@dataclass(frozen=True)
class _Courier:
    """Takes alerts to one recipient. Its methods block, but for `start`."""

    store: Store
    recipient: Recipient
    loop: asyncio.AbstractEventLoop | None

    def start(self, due: Due) -> futures.Future[None]:
        """Deliver in the background, until nothing is left. The future is done after the first try."""
        first_try: futures.Future[None] = futures.Future()
        first_try.set_running_or_notify_cancel()

        def keep_trying() -> None:
            try:
                left = self.try_to_deliver(due)
            finally:
                first_try.set_result(None)
            if left:
                replace(self, store=self.store.for_later())._retry(left)

        _in_background(keep_trying)
        # Python waits for this thread before it closes anything, so a script's alert is not cut off by its exit.
        threading.Thread(target=futures.wait, args=([first_try], _MOST_SECONDS_AT_EXIT), daemon=False).start()
        return first_try

    def _retry(self, left: Due | None) -> None:
        pause = _FIRST_PAUSE
        while left:
            time.sleep(pause)
            if not self._can_reach_store():
                return
            left = self.try_to_deliver(Due(course_id=left.course_id, ids=left.ids, seconds=pause))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _can_reach_store(self) -> bool:
        """The connections of an async engine belong to the app's loop."""
        return not self.store.is_closed and (self.store.can_block or bool(self.loop and self.loop.is_running()))

    def try_to_deliver(self, due: Due) -> Due | None:
        """Return what is left to try again."""
        try:
            failed = [concern_id for concern_id, is_taken in self.deliver(due).items() if not is_taken]
        except StudyMateError as error:
            log.warning("Concerns could not be fetched for %s: %s", self.recipient.name, error.code)
            return due
        return Due(course_id=due.course_id, ids=failed) if failed else None

    def deliver(self, due: Due) -> dict[str, bool]:
        """Return whether the recipient took each concern, by its id."""
        claimed = self._run(claim(self.recipient.name, due, with_words=self.recipient.needs_words))
        return {concern.id: self._tell(concern) for concern in claimed}

    def _tell(self, concern: Concern) -> bool:
        """False if it is this thread's to try again."""
        name, on_the_way = self.recipient.name, _on_the_way.get()
        if time.monotonic() < on_the_way.get((concern.id, name), 0):
            return True
        on_the_way[concern.id, name] = time.monotonic() + _LONGEST_TRY
        try:
            result = self.recipient.tell(concern)
            if inspect.isawaitable(result):
                self._wait_for(result)
            self._run(mark_told(concern.id, name))
        except Exception as error:  # Only its type is logged, since it may quote the learner or a URL.
            log.error(
                "%s failed with %s for concern %s, and will be tried again", name, type(error).__name__, concern.id
            )
            return False
        finally:
            on_the_way.pop((concern.id, name), None)
        return True

    def _run(self, call: Call[T]) -> T:
        return run(self.store, call) if self.store.can_block else self._wait_for(arun(self.store, call))

    def _wait_for(self, work: Awaitable[T]) -> T:
        """On the app's loop while that runs, since the app's async clients belong to it."""

        async def within_the_limit() -> T:
            return await asyncio.wait_for(work, _LONGEST_TRY)

        if self.loop is None or not self.loop.is_running():
            return wait_in_background(within_the_limit())
        return asyncio.run_coroutine_threadsafe(within_the_limit(), self.loop).result(_LONGEST_TRY)


def _age_of_oldest(store: Store, counts: Callable[[Concern], object]) -> float | None:
    """In seconds, among the open concerns that count. It is 0 with none, and None if the database does not say."""
    try:
        still_open = run(store, open_concerns(None, with_words=False))
    except StudyMateError:
        return None
    return max((time.time() - concern.at.timestamp() for concern in still_open if counts(concern)), default=0)


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    """With the caller's context variables, which tracing and an app's HTTP hooks rely on."""
    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(work, *arguments), daemon=True, name="studymate-alerts").start()
