"""The periods that a query names."""

import re
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.recall._calendar import Calendar, Period
from backend.recall._dates import take_periods
from backend.recall._terms import fold
from tests.support.helpers import DATA

TODAY = date(2026, 3, 18)
LINES = [line for line in (DATA / "dates.txt").read_text(encoding="utf-8").splitlines() if not line.startswith("#")]


def read(query, **days):
    periods, rest = take_periods(fold(query), Calendar(today=TODAY, last_visit=date(2026, 3, 11), **days))
    return set(map(shown, periods)), rest


def shown(period):
    if period.first == period.last:
        return str(period.first)
    return f"{period.first}..{period.last}".replace(str(date.min), "").replace(str(date.max), "")


@pytest.mark.parametrize("line", LINES, ids=range(len(LINES)))
def test_the_periods_that_are_named(line):
    expected, *queries = (part.strip() for part in line.split("|"))
    assert {query: read(query)[0] for query in queries} == {query: set(expected.split()) for query in queries}
    if not expected:
        assert [read(query)[1] for query in queries] == list(map(fold, queries))


def test_only_the_words_of_the_date_leave_the_query():
    _, rest = read("3 ratios a week between 1 and 30 October on Mars")
    assert " ".join(rest.split()) == "3 ratios a week on mars"


@pytest.mark.parametrize("query", ["Today I want angles", "hoy quiero ángulos", "आज कोण पढ़ना है", "angles this week"])
def test_a_plan_for_now_names_no_period(query):
    assert read(query)[0] == set()


def test_a_year_that_is_not_written_depends_on_when_they_last_spoke():
    assert read("before February", last_spoke=date(2025, 12, 1))[0] == {"..2026-01-31"}
    assert read("in February", last_spoke=date(2025, 12, 1))[0] == {"2025-02-01..2025-02-28"}
    assert read("since February", last_spoke=date(2023, 12, 1))[0] == {"2023-02-01.."}


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "America/Santiago", "America/Havana", "America/Nuuk"])
def test_days_meet_whenever_the_clocks_change(zone):
    calendar, first = Calendar(today=TODAY, zone=ZoneInfo(zone)), date(2025, 1, 1).toordinal()
    spans = [calendar.span(Period(day, day)) for day in map(date.fromordinal, range(first, first + 365))]
    assert [round(span.end) for span in spans[:-1]] == [span.start for span in spans[1:]]
    assert {round((span.end - span.start) / 3600) for span in spans} == {23, 24, 25}


WORDS = sorted({*re.split(r"[ |]+", " ".join(LINES)), "0", "00", "0000", "9999", "999", "years", "29", "\ue000"})
PHRASES = [query for line in LINES for query in line.split("|")[1:]]


@given(st.lists(st.sampled_from(WORDS) | st.sampled_from(PHRASES) | st.text(max_size=3)).map(" ".join))
def test_any_query_can_be_read(query):
    calendar = Calendar(today=TODAY, zone=ZoneInfo("Pacific/Kiritimati"))
    periods, rest = take_periods(fold(query), calendar)
    assert all(span.start < span.end for span in map(calendar.span, periods))
    assert not re.search("[\ue000-\ue0ff]", rest)
