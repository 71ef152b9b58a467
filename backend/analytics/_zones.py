"""Time zones, as options and files name them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

# Hours ahead of UTC. Those with several meanings, such as CST, IST and BST, are left out.
_ABBREVIATIONS: dict[str, float] = (
    {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3}
    | {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10}
    | {"JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_QUARTER_HOUR = 900


@lru_cache(maxsize=256)
def zone_named(name: str) -> tzinfo | None:
    """`Europe/Madrid`, `EST` or `+05:30`. None if it is unknown, or could be several."""
    if name.upper() in _ABBREVIATIONS:
        return timezone(timedelta(hours=_ABBREVIATIONS[name.upper()]))
    if offset := _OFFSET.fullmatch(name.upper()):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def in_zone(clock: float, zone: tzinfo) -> float:
    """Seconds since the epoch, for a time on that zone's clocks that was read as if it were UTC."""
    return clock - _seconds_ahead(clock // _QUARTER_HOUR, zone)


@lru_cache(maxsize=65_536)
def _seconds_ahead(quarter_hour: float, zone: tzinfo) -> float:
    local = datetime.fromtimestamp(quarter_hour * _QUARTER_HOUR, UTC).replace(tzinfo=zone)
    return (local.utcoffset() or timedelta()).total_seconds()
