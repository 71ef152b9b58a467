"""The stretches of time that a query names, such as "in May 2023", "last week" or "antes de octubre"."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import Literal, NamedTuple

from ..languages.language import known_codes
from ._calendar import (
    DAY,
    FORTNIGHT,
    MONTH,
    WEEK,
    YEAR,
    Calendar,
    Length,
    Named,
    PartialDate,
    Period,
    Weekday,
    start_of,
)
from ._date_words import DateWords, MarkedQuery, number_in
from ._terms import fold

# English is first, and so wins a tie.
_LANGUAGES = [DateWords(code) for code in sorted(known_codes(), key=lambda code: code != "en")]
# The commonest words of languages that have no file.
_IN_ENGLISH = {
    fold(word): english
    for english, words in {
        "today": "今天 今日 오늘 วันนี้",
        "last time": "上次 前回 지난번",
        "2 days ago": "前天",
        "yesterday": "昨天 昨日 어제 เมื่อวาน",
        "last week": "上周 上週 先週 지난주 สัปดาห์ที่แล้ว",
        "last month": "上个月 先月 지난달 เดือนที่แล้ว",
        "last year": "去年 작년 ปีที่แล้ว",
    }.items()
    for word in words.split()
}
_ISO = re.compile(r"\b(?P<year>\d{4})[-/](?P<month>\d\d)(?:[-/](?P<day>\d\d))?\b", re.ASCII)
_IN_FIGURES = re.compile(r"\b(\d\d?)([./-])(\d\d?)\2(\d{4})\b", re.ASCII)
_UNITS = (DAY, WEEK, MONTH, YEAR, FORTNIGHT)
_ONE_DAY = timedelta(1)

_Order = Literal["day first", "month first"]
# The kind of a mark, and its meaning.
_Part = tuple[str, object]
# It looks like a date, but is what the query is about, as in "after 8 May 1945".
_JUST_WORDS: _Part = ("words", None)


class _Bound(NamedTuple):
    named: Named
    is_included: bool


class _Reading(NamedTuple):
    periods: list[Period]
    rest: str
    unread_letters: int


def take_periods(query: str, calendar: Calendar) -> tuple[list[Period], str]:
    """The periods that a folded query names, and the query without the words that name them."""
    for word, english in _IN_ENGLISH.items():
        query = query.replace(word, f" {english} ")
    query = " ".join(query.split())
    languages = [words for words in _LANGUAGES if words.pattern("any_part").search(query)]
    if not languages:
        return [], query
    is_past = any(words.pattern("past").search(query) for words in _LANGUAGES)
    readings = []
    for words in languages:
        reading, *others = (_Reader(query, words, calendar, is_past, order).read() for order in _orders(query, words))
        readings.append(reading._replace(periods=[period for each in (reading, *others) for period in each.periods]))
    best = min(readings, key=lambda reading: reading.unread_letters)
    return best.periods, best.rest


def _orders(query: str, words: DateWords) -> list[_Order]:
    """3/5/2025 is read both ways, where the language allows that and no other date in the query settles it."""
    figures = _IN_FIGURES.findall(query)
    if not figures or any(int(first) > 12 or sign == "." for first, sign, _, _ in figures):
        return ["day first"]
    if any(int(second) > 12 for _, _, second, _ in figures):
        return ["month first"]
    return ["day first", "month first"] if words.may_put_month_first else ["day first"]


class _Reader:
    """Reads a query in one language: first the parts of dates, then dates, and then ranges."""

    def __init__(self, query: str, words: DateWords, calendar: Calendar, is_past: bool, order: _Order) -> None:
        self._query = MarkedQuery(query, is_past=is_past)
        self._words, self._calendar, self._today, self._order = words, calendar, calendar.today, order
        self._is_past = is_past
        self._is_plan = not is_past and bool(words.pattern("present").search(query))

    def read(self) -> _Reading:
        self._find_parts()
        self._find_dates()
        self._find_ranges()
        periods, rest = self._take_periods(), self._query.rest
        self._query.take("words")
        return _Reading(periods, rest, len(self._query.rest.replace(" ", "")))

    def _find_parts(self) -> None:
        today, last_visit = self._today, self._calendar.last_visit or self._today
        self._find_words("last_visit", "date", Period(last_visit, last_visit))
        self._find_words("two_days_ago", "date", Period(today - 2 * _ONE_DAY, today - 2 * _ONE_DAY))
        self._find_words("yesterday", "date", Period(today - _ONE_DAY, today - _ONE_DAY))
        self._find_words("today", "date", Period(today, today, is_now=True))
        self._find_words("lately", "date", Period(today - timedelta(WEEK), today))
        self._find_words("weekend", "weekend", Weekday(6, days=2))
        mark, pattern = self._query.mark, self._words.pattern
        mark(_IN_FIGURES, self._in_figures)
        mark(_ISO, self._in_iso)
        mark(pattern("length"), self._length)
        mark(pattern("weekday"), lambda found: ("weekday", Weekday(number_in(found))))
        mark(pattern("month"), lambda found: ("month", PartialDate(month=number_in(found) + 1)))
        mark(pattern("year"), lambda found: ("year", PartialDate(year=int(found[0]))))
        if self._query.has("month"):
            mark(pattern("day"), lambda found: ("day", PartialDate(day=int(found["figure"] or 1))))

    def _find_dates(self) -> None:
        self._find("written", self._joined)
        self._find("some_time_before", self._some_time_before)
        self._find("weekday_before", self._weekday_before)
        self._find("some_time_after", self._some_time_after)
        self._find("before_last", lambda length: self._last(length, start_of(length.unit, self._today) - _ONE_DAY))
        self._find("ago", lambda length: ("date", length.around(self._today - length.whole)))
        self._find("up_to_now", self._up_to_now)
        self._find("last", lambda length: self._last(length, self._today))
        self._find("this", self._this)
        self._find("last_weekday", lambda weekday: ("date", weekday.before(self._today)))
        self._find("in_year", self._in_year)

    def _find_ranges(self) -> None:
        self._find("between", self._between)
        self._find("since", lambda *parts: self._open("since", parts, is_included=True))
        self._find("until", lambda *parts: self._open("until", parts, is_included=True))
        self._find("after", lambda *parts: self._open("since", parts, is_included=False))
        self._find("before", lambda *parts: self._open("until", parts, is_included=False))
        self._find("within", lambda *parts: self._written(_dates_in(parts)[0]))

    def _find_words(self, name: str, kind: str, meaning: object) -> None:
        self._query.mark(self._words.pattern(name), lambda _: (kind, meaning))

    def _find(self, name: str, read: Callable[..., _Part]) -> None:
        """`read` is given the meanings of the parts that the pattern holds."""
        if self._query.has(*self._words.kinds_in(name)):
            self._query.mark(self._words.pattern(name), lambda found: read(*self._query.values_in(found)))

    def _in_figures(self, found: re.Match[str]) -> _Part:
        first, second = int(found[1]), int(found[3])
        day, month = (first, second) if self._order == "day first" else (second, first)
        return self._written(PartialDate(day=day, month=month, year=int(found[4])))

    def _in_iso(self, found: re.Match[str]) -> _Part:
        return self._written(
            PartialDate(**{name: int(figures) for name, figures in found.groupdict().items() if figures})
        )

    def _length(self, found: re.Match[str]) -> _Part:
        count = self._words.count(found["count"]) if found["count"] else None
        length = Length(_UNITS[number_in(found)], count)
        return self._up_to_now(length) if found["latest"] else ("length", length)

    def _joined(self, *parts: object) -> _Part:
        written = [vars(part) for part in parts if isinstance(part, PartialDate)]
        known = {name: value for part in written for name, value in part.items() if value is not None}
        return self._written(PartialDate(**known))

    def _written(self, named: Named) -> _Part:
        with suppress(ValueError):  # Such as 31 June.
            if self._calendar.could_hold(self._calendar.period(named).first.year) or isinstance(named, Period):
                return "date", named
        return _JUST_WORDS

    def _some_time_before(self, *parts: object) -> _Part:
        length, anchor = _length_in(parts), self._calendar.period(_dates_in(parts)[0])
        start = anchor.first - length.whole
        period = length.around(start) if length.count else Period(start, anchor.first - _ONE_DAY)
        return "date", replace(period, told_on=anchor.first)

    def _some_time_after(self, *parts: object) -> _Part:
        length, anchor = _length_in(parts), self._calendar.period(_dates_in(parts)[0])
        end = anchor.last + length.whole
        return "date", length.around(end) if length.count else Period(anchor.last + _ONE_DAY, end)

    def _weekday_before(self, weekday: Weekday, *parts: object) -> _Part:
        anchor = self._calendar.period(_dates_in(parts)[0]).first
        return "date", replace(weekday.before(anchor), told_on=anchor)

    def _up_to_now(self, length: Length) -> _Part:
        return "date", Period(self._today - length.whole, self._today)

    def _last(self, length: Length, today: date) -> _Part:
        if length.count:
            return self._up_to_now(length)
        last = start_of(length.unit, today) - _ONE_DAY
        first = start_of(length.unit, last)
        if length.unit == WEEK and today == self._today:
            last = max(last, today - timedelta(3))  # By the weekend, people say this of the week's own first days.
        return "whole_year" if length.unit == YEAR else "date", Period(first, last)

    def _this(self, length: Length) -> _Part:
        if length.count:
            raise ValueError('As in "is this a week?"')
        period = Period(start_of(length.unit, self._today), self._today, is_now=True)
        return "whole_year" if length.unit == YEAR else "date", period

    def _in_year(self, *parts: object) -> _Part:
        """As in "March last year"."""
        [written] = [part for part in parts if isinstance(part, PartialDate) and part.month]
        [year] = [part.first.year for part in parts if isinstance(part, Period)]
        return self._written(replace(written, year=year))

    def _between(self, *parts: object) -> _Part:
        start, end = _dates_in(parts)
        readings = self._calendar.ends(start, end)
        if not any(self._calendar.could_hold(last.last.year) for _, last in readings) or self._is_ahead(end):
            return _JUST_WORDS
        return "range", [Period(min(a.first, b.first), max(a.last, b.last)) for a, b in readings]

    def _open(self, kind: str, parts: tuple[object, ...], *, is_included: bool) -> _Part:
        named = _dates_in(parts)[0]
        looks_back = kind == "since" and is_included
        if self._written(named) == _JUST_WORDS or (self._is_ahead(named) and not looks_back):
            return _JUST_WORDS
        return kind, _Bound(named, is_included)

    def _is_ahead(self, named: Named) -> bool:
        """In a plan, a date is still to come unless it is plainly over."""
        if not self._is_plan:
            return False
        is_fixed = isinstance(named, Period) or (isinstance(named, PartialDate) and named.month and named.year)
        return not is_fixed or self._calendar.bound(named).last >= self._today

    def _take_periods(self) -> list[Period]:
        periods = [self._calendar.period(named) for named in self._query.take("date", "whole_year")]
        # "Today I want to do fractions" does not ask for today's messages.
        if not self._is_past and any(map(str.isalpha, self._query.rest)):
            periods = [period for period in periods if not period.is_now]
        for readings in self._query.take("range"):
            periods += readings
        with suppress(ValueError):  # 29 February, in a year that has none.
            periods += self._ranges(self._query.take("since"), self._query.take("until"))
        return periods

    def _ranges(self, starts: list[_Bound], ends: list[_Bound]) -> list[Period]:
        if len(starts) == len(ends) == 1:  # "After March but before June" is one range.
            [start], [end] = starts, ends
            pairs = self._calendar.ends(start.named, end.named)
            closed = [Period(_first_day(start, first), _last_day(end, last)) for first, last in pairs]
            if closed := [period for period in closed if period.first <= period.last]:
                return closed
        since = [Period(_first_day(start, self._calendar.bound(start.named)), date.max) for start in starts]
        return since + [Period(date.min, _last_day(end, self._calendar.bound(end.named))) for end in ends]


def _first_day(start: _Bound, named: Period) -> date:
    return named.first if start.is_included else named.last + _ONE_DAY


def _last_day(end: _Bound, named: Period) -> date:
    return named.last if end.is_included else named.first - _ONE_DAY


def _dates_in(parts: tuple[object, ...]) -> list[Named]:
    """Without the length in "the month of May"."""
    return [part for part in parts if isinstance(part, Named)]


def _length_in(parts: tuple[object, ...]) -> Length:
    return next(part for part in parts if isinstance(part, Length))
