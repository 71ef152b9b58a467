"""OpenTelemetry metrics, which docs/deploying.md lists. No attribute may name a learner or a course, or quote anyone.

They do nothing until the process has a meter provider, and the API need not be installed.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

# The bounds that the GenAI conventions advise.
_SECONDS = tuple(0.01 * 2**power for power in range(14))
_TOKENS = tuple(4**power for power in range(14))


@cache
def _api() -> Any:
    try:
        from opentelemetry import metrics
    except ImportError:
        return None
    return metrics


def _meter() -> Any:
    return _api().get_meter("studymate-memory")


@dataclass
class Counter:
    name: str
    unit: str

    def add_one(self) -> None:
        if _api():
            self._instrument.add(1)

    @cached_property
    def _instrument(self) -> Any:
        return _meter().create_counter(self.name, self.unit)


@dataclass
class Histogram:
    name: str
    unit: str
    bounds: tuple[float, ...]

    def record(self, value: float, attributes: Mapping[str, str]) -> None:
        if _api():
            self._instrument.record(value, attributes)

    @contextmanager
    def timing(self) -> Iterator[None]:
        """Record the block's seconds. If it fails, `error.type` is the exception's class."""
        started, attributes = time.perf_counter(), {}
        try:
            yield
        except Exception as error:
            attributes["error.type"] = type(error).__name__
            raise
        finally:
            self.record(time.perf_counter() - started, attributes)

    @cached_property
    def _instrument(self) -> Any:
        return _meter().create_histogram(self.name, self.unit, explicit_bucket_boundaries_advisory=self.bounds)


@dataclass
class Gauge:
    name: str
    unit: str
    _readers: list[Callable[[], float | None]] = field(default_factory=list)
    _instrument: Any = None

    @contextmanager
    def reading(self, read: Callable[[], float | None]) -> Iterator[None]:
        """During the block, `read` is called whenever metrics are collected. It gives None if it cannot tell."""
        if _api() and self._instrument is None:
            self._instrument = _meter().create_observable_gauge(self.name, [self._observe], self.unit)
        self._readers.append(read)
        try:
            yield
        finally:
            self._readers.remove(read)

    def _observe(self, _options: object) -> list[Any]:
        values = [read() for read in self._readers.copy()]
        known = [value for value in values if value is not None]
        return [_api().Observation(max(known))] if known else []


TURN_DURATION = Histogram("studymate.turn.duration", "s", _SECONDS)
HELD_MESSAGES = Counter("studymate.messages.held", "{message}")
MODEL_DURATION = Histogram("gen_ai.client.operation.duration", "s", _SECONDS)
MODEL_TOKENS = Histogram("gen_ai.client.token.usage", "{token}", _TOKENS)
OLDEST_OPEN_CONCERN = Gauge("studymate.concerns.oldest_open.age", "s")
OLDEST_UNDELIVERED_ALERT = Gauge("studymate.alerts.oldest_undelivered.age", "s")
