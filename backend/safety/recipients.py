"""Who is told of a concern: the app's `on_concern`, and each Apprise URL in `STUDYMATE_ALERTS`."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from ..errors import StudyMateError
from ..storage.concerns import Concern

if TYPE_CHECKING:
    from apprise import NotifyBase

CONCERN_KINDS = {
    "self_harm": "May hurt themselves",
    "harm_by_others": "May be in danger from someone",
    "harm_to_others": "May hurt someone",
}
_is_unlogged = ContextVar("is_unlogged", default=False)


class NotDelivered(Exception):
    """A service did not take an alert."""


@dataclass(frozen=True, kw_only=True)
class Recipient:
    # It is stored and logged, so it holds nothing of a URL.
    name: str
    # It blocks, and raises if the alert was not delivered. What it returns may need to be awaited.
    tell: Callable[[Concern], object]
    needs_words: bool


def callback_recipient(on_concern: Callable[[Concern], object]) -> Recipient:
    return Recipient(name="on_concern", tell=on_concern, needs_words=True)


def service_recipients(setting: str | None, console_url: str) -> list[Recipient]:
    """Raises `StudyMateError` if Apprise cannot use one of the URLs."""
    if setting is None or setting.lower() == "none":
        return []
    return [
        Recipient(
            name=f"{service.service_name} (URL {number})",
            tell=partial(_notify, service, console_url),
            needs_words=False,
        )
        for number, service in enumerate(_services(setting), 1)
    ]


@lru_cache(maxsize=4)
def _services(setting: str) -> list["NotifyBase"]:
    from apprise import Apprise, AppriseAsset
    from apprise.utils.parse import parse_urls

    asset = AppriseAsset(app_id="StudyMate", app_desc="StudyMate")
    urls = parse_urls(setting) or [setting]  # type: ignore[no-untyped-call]
    services = []
    for number, url in enumerate(urls, 1):
        with _unlogged():
            service = Apprise.instantiate(url, asset=asset)
        if service is None:
            raise StudyMateError(
                f"URL {number} in STUDYMATE_ALERTS is not one that Apprise can use. "
                "Give URLs such as mailtos://user:password@example.com or jsons://example.com/hook, or else `none`."
            )
        services.append(service)
    return services


def _notify(service: "NotifyBase", console_url: str, concern: Concern) -> None:
    """The alert leaves the school's systems, so it has neither the learner's words nor their name."""
    from apprise import NotifyFormat, NotifyType

    lines = [
        f"{CONCERN_KINDS[concern.kind]} ({concern.kind}). Follow your safeguarding procedure now.",
        f"Course: {concern.course or 'none'}",
        f"Concern: {concern.id}",
        f"{console_url.rstrip('/')}/concerns/{concern.id}",
    ]
    with _unlogged():
        is_delivered = service.notify(
            title="StudyMate: a learner may be in danger",
            body="\n".join(lines),
            body_format=NotifyFormat.TEXT,
            notify_type=NotifyType.WARNING,
        )
    if not is_delivered:
        raise NotDelivered


@contextmanager
def _unlogged() -> Iterator[None]:
    """Drop what Apprise and its HTTP client log in this thread, since they quote URLs, and those hold secrets."""
    for name in ("apprise", "urllib3.connectionpool", "urllib3.connection", "urllib3.poolmanager"):
        logging.getLogger(name).addFilter(_may_be_logged)
    token = _is_unlogged.set(True)
    try:
        yield
    finally:
        _is_unlogged.reset(token)


def _may_be_logged(record: logging.LogRecord) -> bool:
    return not _is_unlogged.get()
