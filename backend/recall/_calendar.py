"""A learner's own days, and the periods that are counted in them."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

DAY, WEEK, MONTH, YEAR, FORTNIGHT = 1, 7, 30, 365, 14
# A year further back than this is one of history, and not of the learner's own.
_LONGEST_MEMORY_YEARS = 10


@dataclass(frozen=True)
class Period:
    """From the start of `first` to the end of `last`. An open end is `date.min` or `date.max`."""

    first: date
    last: date
    # The later day that it was counted from, as in "the week before 3 May". It may well have been told of then.
    told_on: date = date.min
    # "Today" or "this week", which a plan names as often as a question about the past does.
    is_now: bool = False


class TimeRange(NamedTuple):
    """A period in seconds since the epoch."""

    start: float
    end: float
    # Up to when it was fresh news. None for a range with an open end, where a near miss is what was not asked for.
    told_by: float | None


@dataclass(frozen=True)
class Length:
    # Its unit, in days.
    unit: int
    count: int | None

    @property
    def whole(self) -> timedelta:
        return timedelta(self.unit * (self.count or 1))

    def around(self, middle: date) -> Period:
        """The longer the unit, the less exact."""
        either_side = timedelta(self.unit // 2)
        return Period(middle - either_side, middle + either_side)


class Weekday(NamedTuple):
    """One, or the weekend."""

    # Of its last day, from 0 for Monday.
    number: int
    days: int = 1

    def before(self, day: date) -> Period:
        last = day - timedelta((day.weekday() - self.number) % 7 or 7)
        return Period(last - timedelta(self.days - 1), last)


@dataclass(frozen=True, kw_only=True)
class PartialDate:
    """As much of a date as was written."""

    day: int | None = None
    month: int | None = None
    year: int | None = None

    def latest_begun(self, by: date) -> Period:
        """A day, a month or a year. Raises `ValueError` for one that there is not, such as 31 June."""
        if not self.month:
            if self.day is not None or not self.year:
                raise ValueError("A day needs a month")
            return Period(date(self.year, 1, 1), date(self.year, 12, 31))
        day = 1 if self.day is None else self.day
        year = self.year or by.year - ((self.month, day) > (by.month, by.day))
        first = date(year, self.month, day)
        if self.day:
            return Period(first, first)
        return Period(first, (first + timedelta(31)).replace(day=1) - timedelta(1))


Named = Period | PartialDate | Weekday


@dataclass(frozen=True, kw_only=True)
class Calendar:
    """The days from which a query's dates are counted."""

    today: date
    zone: tzinfo = UTC
    # The day of the newest message that could be recalled, and of the visit before this one.
    last_spoke: date = date.max
    last_visit: date | None = None

    def period(self, named: Named) -> Period:
        """Without a year, June is the latest one up to `last_spoke`, since a later one can hold no message."""
        if isinstance(named, PartialDate):
            return named.latest_begun(min(self.today, self.last_spoke))
        return self.bound(named)

    def bound(self, named: Named) -> Period:
        """One end of a range. "Before October" is this year's even if they last spoke in August, but not years ago."""
        if isinstance(named, PartialDate):
            is_recent = (self.today - self.last_spoke).days < YEAR
            return named.latest_begun(self.today if is_recent else self.last_spoke)
        return named.before(self.today) if isinstance(named, Weekday) else named

    def ends(self, start: Named, end: Named) -> list[tuple[Period, Period]]:
        """Both ends of a range. Each lends the other its month and year, as in "1 to 15 May"."""
        if isinstance(start, PartialDate) and isinstance(end, PartialDate):
            return self._written_ends(start, end)
        last = self.bound(end)
        if isinstance(start, Weekday):
            return [(start.before(last.first), last)]
        return [(self.bound(start), last)]

    def _written_ends(self, start: PartialDate, end: PartialDate) -> list[tuple[Period, Period]]:
        if start.day:
            start = replace(start, month=start.month or end.month)
        if end.day:
            end = replace(end, month=end.month or start.month)
        if start.year and not end.year:
            first = self.bound(start)
            return [(first, end.latest_begun(first.first + timedelta(YEAR - 1)))]
        last = self.bound(end)
        readings = [(start.latest_begun(last.last), last)]
        if not start.year and not end.year:
            # In December, "from November to February" is the winter that has begun, or the one before it.
            first = self.bound(start)
            readings.append((first, end.latest_begun(first.first + timedelta(YEAR - 1))))
        return readings

    def could_hold(self, year: int) -> bool:
        return min(self.today, self.last_spoke).year - _LONGEST_MEMORY_YEARS <= year <= self.today.year + 1

    def span(self, period: Period) -> TimeRange:
        start = datetime.combine(period.first, time.min, self.zone).timestamp()
        is_open = period.first == date.min or period.last == date.max
        told_by = None if is_open else self._end_of(max(period.last, period.told_on))
        return TimeRange(start, self._end_of(period.last), told_by)

    def _end_of(self, day: date) -> float:
        """Where the clocks go back at midnight, the day's last hour comes twice."""
        return datetime.combine(day, time.max.replace(fold=1), self.zone).timestamp()


def start_of(unit: int, day: date) -> date:
    starts = {WEEK: day - timedelta(day.weekday()), MONTH: day.replace(day=1), YEAR: day.replace(month=1, day=1)}
    return starts.get(unit, day - timedelta(unit - 1))
