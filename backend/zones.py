"""Time zones, as callers, settings and files name them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from .checks import invalid
from .config import Settings
from .errors import StudyMateError

# Hours ahead of UTC. Those with several meanings, such as CST, IST and BST, are left out.
_ABBREVIATIONS: dict[str, float] = (
    {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3}
    | {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10}
    | {"JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_QUARTER_HOUR = 900
_LONGEST_NAME = 64
_RULE = "must name a time zone, such as America/Bogota or +05:30"


def learner_zone(given: object = None) -> tzinfo:
    """The zone of a learner's days: the one that is given, or else `STUDYMATE_ZONE`, or else UTC."""
    if isinstance(given, tzinfo):
        return given
    if given is None:
        if zone := zone_named(Settings.load().zone or "UTC"):
            return zone
        raise StudyMateError(f"STUDYMATE_ZONE {_RULE}")
    if isinstance(given, str) and (zone := zone_named(given)):
        return zone
    raise invalid("zone", _RULE)


def on_local_clock(time: datetime, zone: tzinfo) -> datetime:
    """The same moment, at a fixed offset. Times that share a zone would sort wrongly when its clocks go back."""
    return time.astimezone(timezone(time.astimezone(zone).utcoffset() or timedelta()))


def zone_named(name: str) -> tzinfo | None:
    """`Europe/Madrid`, `EST` or `+05:30`. None if it is unknown, or could be several."""
    return _look_up(name) if len(name) <= _LONGEST_NAME else None


@lru_cache(maxsize=256)
def _look_up(name: str) -> tzinfo | None:
    if name.upper() in _ABBREVIATIONS:
        return timezone(timedelta(hours=_ABBREVIATIONS[name.upper()]))
    if offset := _OFFSET.fullmatch(name.upper()):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError  # Only now, since most programs name none.

    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        return None


def in_zone(clock: float, zone: tzinfo) -> float:
    """Seconds since the epoch, for a time on that zone's clocks that was read as if it were UTC."""
    return clock - _seconds_ahead(clock // _QUARTER_HOUR, zone)


@lru_cache(maxsize=65_536)
def _seconds_ahead(quarter_hour: float, zone: tzinfo) -> float:
    local = datetime.fromtimestamp(quarter_hour * _QUARTER_HOUR, UTC).replace(tzinfo=zone)
    return (local.utcoffset() or timedelta()).total_seconds()
