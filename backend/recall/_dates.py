"""The stretches of time that a query names, such as "in May 2023" or "last week"."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from ._terms import fold


@dataclass(frozen=True, kw_only=True)
class Period:
    """From the start of `first` to the end of `last`."""

    first: date
    last: date


@dataclass(frozen=True, kw_only=True)
class Calendar:
    """A learner's own days."""

    today: date
    zone: tzinfo = UTC
    last_spoke: date = date.max
    last_visit: date | None = None

    @classmethod
    def at(cls, zone: tzinfo, **moments: float) -> "Calendar":
        days = {name: datetime.fromtimestamp(moment, zone).date() for name, moment in moments.items()}
        return cls(zone=zone, today=days.pop("now"), **days)

    def seconds(self, period: Period) -> tuple[float, float]:
        """Its start and its end, since the epoch."""
        start, end = (datetime.combine(day, time(), self.zone) for day in (period.first, period.last + timedelta(1)))
        return start.timestamp(), end.timestamp()


def _numbered(names: str, start: int) -> dict[str, int]:
    return {name: number for number, group in enumerate(names.split(), start) for name in group.split("|")}


_MONTHS = _numbered(
    """january|jan|enero|janvier|janeiro february|feb|febrero|fevrier|fevereiro march|mar|marzo|mars|marco
    april|apr|abril|avril may|mayo|mai|maio june|jun|junio|juin|junho july|jul|julio|juillet|julho
    august|aug|agosto|aout september|sept|sep|septiembre|septembre|setembro october|oct|octubre|octobre|outubro
    november|nov|noviembre|novembre|novembro december|dec|diciembre|decembre|dezembro""",
    start=1,
)
_WEEKDAYS = _numbered("monday tuesday wednesday thursday friday saturday sunday", start=0)
_COUNTS = _numbered("a|one two three four five six seven eight nine ten eleven twelve", start=1)
_COUNTS |= {"a couple of": 2, "a few": 3, "few": 3}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
# Other ways to say what the patterns below read.
_SAME_AS = {
    "today": "this morning|this afternoon|hoy|aujourd'hui|hoje|आज|今天|今日|오늘|วันนี้",
    "2 weeks ago": "a fortnight ago",
    "the last 7 days": "the other day|el otro dia|l'autre jour|outro dia",
    "last visit": "la vez pasada|clase pasada|la fois derniere|aula passada|पिछली बार|上次|前回|지난번",
    "2 days ago": "the day before yesterday|anteayer|avant-hier|anteontem|前天",
    "yesterday": "last night|ayer|hier|ontem|昨天|昨日|어제|เมื่อวาน",
    "last week": "semana pasada|semaine derniere|semana passada|पिछले हफ्ते|पिछले सप्ताह|上周|上週|先週|지난주|สัปดาห์ที่แล้ว",
    "last month": "mes pasado|mois dernier|mes passado|पिछले महीने|上个月|先月|지난달|เดือนที่แล้ว",
    "last year": "ano pasado|annee derniere|ano passado|पिछले साल|去年|작년|ปีที่แล้ว",
}
_REWORDINGS = [(re.compile(rf"(?<![a-z])(?:{fold(ways)})(?![a-z])"), f" {plain} ") for plain, ways in _SAME_AS.items()]

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_OPTIONAL_YEAR = rf"(?:,? ?(?:de )?{_YEAR})?"
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_IN_FIGURES = re.compile(rf"\b(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)(?P=mark){_YEAR}", re.ASCII)
# "When was the last time I swam?" asks of another time.
_LAST_VISIT = re.compile(
    r"\b(?:(?<!the )last time|(?:last|previous) (?:visit|lesson|session|class|chat|conversation))\b"
)
_WITHIN = r"(?:in|during|of|last|this|early|late|mid|en|em)"


def _on_the_calendar(found: re.Match[str], today: date) -> Period:
    """A day, a month or a year. Without a year, the latest one that has begun."""
    parts = found.groupdict()
    if not parts.get("month"):
        return Period(first=date(int(parts["year"]), 1, 1), last=date(int(parts["year"]), 12, 31))
    month = _MONTHS.get(parts["month"]) or int(parts["month"])
    day = int(parts.get("day") or 1)
    year = today.year
    if parts.get("year"):
        year = int(parts["year"])
    elif (month, day) > (today.month, today.day):
        year -= 1
    first = date(year, month, day)
    if parts.get("day"):
        return Period(first=first, last=first)
    return Period(first=first, last=(first + timedelta(31)).replace(day=1) - timedelta(1))


def _start_of(unit: str, day: date) -> date:
    starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": day.replace(month=1, day=1)}
    return starts.get(unit, day)


def _this(found: re.Match[str], today: date) -> Period:
    return Period(first=_start_of(found["unit"], today), last=today)


def _last(found: re.Match[str], today: date) -> Period:
    last = _start_of(found["unit"], today) - timedelta(1)
    first = _start_of(found["unit"], last)
    if found["unit"] == "week":
        last = max(last, today - timedelta(3))  # By the weekend, people say this of the week's own first days.
    return Period(first=first, last=last)


def _days_back(found: re.Match[str]) -> int:
    count = found["count"] or "1"
    return (_COUNTS.get(count) or int(count)) * _DAYS_IN[found["unit"]]


def _ago(found: re.Match[str], today: date) -> Period:
    middle = today - timedelta(_days_back(found))
    either_side = timedelta(_DAYS_IN[found["unit"]] // 2)
    return Period(first=middle - either_side, last=middle + either_side)


def _up_to_now(found: re.Match[str], today: date) -> Period:
    return Period(first=today - timedelta(_days_back(found)), last=today)


def _named_day(found: re.Match[str], today: date) -> Period:
    name = found["name"]
    days_back = {"today": 0, "yesterday": 1}.get(name)
    if days_back is None:
        days_back = (today.weekday() - _WEEKDAYS[name]) % 7 or 7
    day = today - timedelta(days_back)
    return Period(first=day, last=day)


def _weekend(_: re.Match[str], today: date) -> Period:
    sunday = _start_of("week", today) - timedelta(1)
    return Period(first=sunday - timedelta(1), last=sunday)


# The most exact first, since each takes its words out of the query.
_FORMS: list[tuple[str, Callable[[re.Match[str], date], Period]]] = [
    (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?\b", _on_the_calendar),
    (rf"{_DAY} (?:of |de )?{_MONTH}{_OPTIONAL_YEAR}", _on_the_calendar),
    (rf"{_MONTH} (?:the )?{_DAY}{_OPTIONAL_YEAR}", _on_the_calendar),
    (rf"{_MONTH},? (?:of |de )?{_YEAR}", _on_the_calendar),
    (rf"{_WITHIN}[ -]{_MONTH}", _on_the_calendar),
    (rf"{_WITHIN}[ -]{_YEAR}", _on_the_calendar),
    (rf"{_COUNT} {_UNIT} ago\b", _ago),
    (rf"(?:the last|past) (?:{_COUNT} )?{_UNIT}(?! of)", _up_to_now),
    (rf"last {_UNIT}(?! of)", _last),
    (rf"this {_UNIT}", _this),
    (r"(?:last|at the|over the) weekend\b", _weekend),
    (rf"(?:last|on) (?P<name>{'|'.join(_WEEKDAYS)})\b", _named_day),
    (r"(?P<name>today|yesterday)\b", _named_day),
]
_READERS = [(re.compile(rf"\b{form}", re.ASCII), read) for form, read in _FORMS]


def _as_iso_dates(found: re.Match[str]) -> str:
    """With dots the day comes first. With slashes either may, so both are tried."""
    first, second = int(found["first"]), int(found["second"])
    readings = [(second, first)]
    if found["mark"] != "." and first != second:
        readings.append((first, second))
    return " ".join(f"{found['year']}-{month:02}-{day:02}" for month, day in readings if month <= 12)


def take_periods(query: str, calendar: Calendar) -> tuple[list[Period], str]:
    """The periods that a folded query names, and the query without the words that name them.

    "In June" is the latest June up to `last_spoke`, since a later one can hold no message. "Last time" is the
    day of `last_visit`.
    """
    today, last_spoke, last_visit = calendar.today, calendar.last_spoke, calendar.last_visit or calendar.today
    query = _IN_FIGURES.sub(_as_iso_dates, query)
    for ways, plain in _REWORDINGS:
        query = ways.sub(plain, query)
    query, names_last_visit = _LAST_VISIT.subn(" ", query)
    periods = [Period(first=last_visit, last=last_visit)] if names_last_visit else []
    for form, read in _READERS:
        counted_from = min(today, last_spoke) if read is _on_the_calendar else today
        for found in form.finditer(query):
            with suppress(ValueError, OverflowError):  # Such as 31 June.
                periods.append(read(found, counted_from))
                query = query.replace(found[0], " ", 1)
    return periods, query
