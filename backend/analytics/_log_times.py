"""The times in a log: epoch numbers or written dates."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Literal

from ..errors import Remedy
from ._cells import BadCell
from ._months import date_in_words

DateOrder = Literal["dmy", "mdy"]

_LAST_SECOND = datetime(9000, 1, 1, tzinfo=UTC).timestamp()
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_GROUPED_NUMBER = re.compile(r"\d{1,3}([, \u00a0\u202f'.])\d{3}(?:\1\d{3})+")
_CLOCK = re.compile(
    r"(?:,? (?:at|à|às|um|a las) |,?\s+|T)(?P<half_first>[午前後上下오전후]{2} ?)?"
    r"(?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s*(?:(?P<half>[ap])(?:\.?\s?m\b\.?|\b)|uhr|h\b)?"
    r"\s*(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?|(?P<zone>[a-z]{3,5}|[a-z]+/[\w/-]+))?$",
    re.I,
)
_AFTERNOON = ("p", "午後", "下午", "오후")
_NUMERIC_DATE = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)")
_WRITTEN_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %b %d")


class BadTime(BadCell):
    def __init__(self, problem: str, remedy: Remedy | None = None) -> None:
        super().__init__(problem)
        self.remedy = remedy


class NeedsDateOrder(BadTime):
    pass


def shown_order(text: str) -> DateOrder | None:
    """The order of day and month, if this date could only be read one way."""
    match = _NUMERIC_DATE.match(text)
    if not match or (int(match[1]) > 12) == (int(match[2]) > 12):
        return None
    return "dmy" if int(match[1]) > 12 else "mdy"


def may_be_year_first(texts: Iterable[str]) -> bool:
    """26/01/13 and 26/02/01. In a real log the year changes less often than the day."""
    dates = {match.groups() for text in texts if (match := _NUMERIC_DATE.match(text))}
    firsts, lasts = {first for first, _, _ in dates}, {last for _, _, last in dates}
    return all(len(part) == 2 for part in firsts | lasts) and len(lasts) > len(firsts)


def mistaken_for_seconds(times: Iterable[float]) -> str | None:
    """What a column of numbers probably is, if as seconds they would all fall in one narrow span of 1970."""
    distinct = set(times)
    if all(36_526 <= time < 55_000 for time in distinct):
        return "a spreadsheet's day number"
    run_together = r"20[0-4]\d(0[1-9]|1[0-2])[0-3]\d(\.0|\d\.\d+|\d{3}\.\d+)|[1-3]?\d[0-3]\d20[0-4]\d\.0"
    if all(re.fullmatch(run_together, str(time)) for time in distinct):
        return "a date without separators"
    return None


def read_time(text: str, order: DateOrder | None) -> tuple[float, str | None]:
    """Seconds since the epoch, as if the time were in UTC; and the name of the zone that it is really in.

    That name is empty if the text has none, and None if there is no zone left to apply.
    """
    zone = None
    if _NUMBER.fullmatch(text) or _GROUPED_NUMBER.fullmatch(text):
        seconds = float(text.replace(",", ".") if _NUMBER.fullmatch(text) else re.sub(r"\D", "", text))
        for _ in range(3):  # Milliseconds, microseconds or nanoseconds: as seconds, they are past the year 5000.
            seconds = seconds / 1000 if seconds > 1e11 else seconds
    elif clock := _CLOCK.search(text):
        seconds = _midnight(text[: clock.start()], order) + _time_of_day(clock)
        if not clock["utc"] and not clock["sign"]:
            zone = clock["zone"] or ""
    else:
        seconds, zone = _midnight(text, order), ""
    if not 0 <= seconds < _LAST_SECOND:
        raise BadTime("is not between the years 1970 and 9000")
    return seconds, zone


@lru_cache(maxsize=8192)
def _midnight(text: str, order: DateOrder | None) -> float:
    return 86400.0 * (_day(text, order).toordinal() - _EPOCH_DAY)


def _day(text: str, order: DateOrder | None) -> date:
    if match := _NUMERIC_DATE.fullmatch(text):
        first, second, year = map(int, match.groups())
        if first != second and order is None:
            raise NeedsDateOrder("could be day first or month first.", Remedy.GIVE_DATE_ORDER)
        day, month = (second, first) if order == "mdy" else (first, second)
        try:
            return date(year + (0 if year > 99 else 1900 if year > 69 else 2000), month, day)
        except ValueError:
            raise BadTime(f"is not a date with the {'month' if order == 'mdy' else 'day'} first") from None
    words = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)\w*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b|[-/.,]", " ", text.lower())
    for form in _WRITTEN_DATES:
        with suppress(ValueError):
            return datetime.strptime(" ".join(words.split()), form).replace(tzinfo=UTC).date()
    with suppress(ValueError):
        if day_in_words := date_in_words(text.strip()):
            return day_in_words
    raise BadTime("is not a time. Write seconds since 1970, or like 2026-01-31 14:05")


def _time_of_day(clock: re.Match[str]) -> float:
    hour, minute, second = int(clock["hour"]), int(clock["minute"]), float((clock["second"] or "0").replace(",", "."))
    half = clock["half"] or clock["half_first"]
    ahead = 0
    if clock["sign"]:
        ahead = (3600 * int(clock["hours"]) + 60 * int(clock["minutes"] or 0)) * (-1 if clock["sign"] == "-" else 1)
    if hour > (12 if half else 23) or minute > 59 or second >= 61 or abs(ahead) >= 15 * 3600:
        raise BadTime("has an impossible time of day")
    if half:
        hour = hour % 12 + 12 * (half.strip().lower() in _AFTERNOON)
    return 3600 * hour + 60 * minute + second - ahead
