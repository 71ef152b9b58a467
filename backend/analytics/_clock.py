"""A sheet's column of times: its order of day and month, its zone, and whether its times make sense together."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import tzinfo

from ..errors import Remedy, StudyMateError
from ..zones import in_zone, zone_named
from ._columns import plain
from ._log_times import (
    BadTime,
    DateOrder,
    NeedsDateOrder,
    may_be_year_first,
    mistaken_for_seconds,
    read_time,
    shown_order,
)
from ._sheet import Sheet
from .log import Row

_YEAR = 365.25 * 86400
_LONGEST_TIME = 100


class TimeColumn:
    def __init__(self, sheet: Sheet, order: DateOrder | None, zone: tzinfo | None) -> None:
        self._sheet, self._order, self._zone = sheet, order, zone
        self._is_settled = False
        self._date_of_all = self._labelled_date()
        # Whether some time had no zone from the file or the caller.
        self.assumed_utc = False

    def settle_order(self) -> None:
        """Any date in the column with a day above 12 settles it for all of them."""
        if may_be_year_first(self._texts()):
            raise self._bad(None, "could have its year first or last. Write it like 2026-01-31")
        self._order = next(filter(None, map(shown_order, self._texts())), None)
        self._is_settled = True

    def read(self, line: int, cells: list[str]) -> tuple[float | None, float | None]:
        """The time; and, if a zone has moved it, the time as it was written.

        Raises `NeedsDateOrder` if the caller should `settle_order` and start again.
        """
        text = self._sheet.time_text(cells) or self._date_of_all
        if not text:
            return None, None
        try:
            written, zone_name = read_time(text[:_LONGEST_TIME], self._order)
            if zone_name is None:
                return written, None
            zone = self._zone_for(zone_name or self._sheet.cell("zone", cells))
        except BadTime as error:
            if isinstance(error, NeedsDateOrder) and not self._is_settled:
                raise
            raise self._sheet.bad_cell(line, self._sheet.at["timestamp"], text, str(error), error.remedy) from None
        if zone is None:
            self.assumed_utc = True
            return written, None
        return in_zone(written, zone), written

    def check(self, rows: list[Row], *, to_store: bool) -> None:
        """Times that can each be read, but that make no sense together."""
        times = [row.at for row in rows if row.at is not None]
        if not times or self._date_of_all:
            return
        if len(times) < len(rows):
            raise self._bad(next(row.line for row in rows if row.at is None), "is empty, though other rows have a time")
        earliest, latest = min(times), max(times)
        meant = mistaken_for_seconds(times)
        if self._sheet.time_may_be_a_duration and latest < 86400 and not _rises_for_each_learner(rows):
            meant = "how long an answer took"
        if meant:
            raise self._bad(None, f"could be seconds since 1970 or {meant}. Write the column like 2026-01-31 14:05")
        if earliest < 2 * _YEAR and latest > 30 * _YEAR:
            raise self._bad(rows[times.index(earliest)].line, "would be about 1970, decades before other rows")
        # A stored row that is dated far ahead would count as the latest for ever.
        if to_store and latest > time.time() + _YEAR:
            raise self._bad(rows[times.index(latest)].line, "is more than a year in the future")

    def _zone_for(self, name: str) -> tzinfo | None:
        if name in self._sheet.layout.blanks:
            return self._zone
        zone = zone_named(name[:_LONGEST_TIME]) or self._zone
        if zone is None:
            raise BadTime(f"is in the zone {name[:40]!r}, which is unknown or could be several.", Remedy.GIVE_ZONE)
        return zone

    def _labelled_date(self) -> str:
        label = self._sheet.layout.date_label
        if label is None or self._sheet.table.sheet is None or "timestamp" in self._sheet.at:
            return ""
        for table in self._sheet.table.workbook_tables(lambda cells: plain(cells[0]) == label):
            for cell in table.header[1:]:
                with suppress(BadTime):
                    read_time(cell.strip()[:_LONGEST_TIME], self._order)
                    return cell.strip()
        return ""

    def _texts(self) -> Iterator[str]:
        return (self._sheet.time_text(cells) for _, cells in self._sheet.rows())

    def _bad(self, line: int | None, problem: str) -> StudyMateError:
        """With no `line`, the first row stands for its column."""
        line, cells = next(each for each in self._sheet.rows() if line in (None, each[0]))
        return self._sheet.bad_cell(line, self._sheet.at["timestamp"], self._sheet.time_text(cells), problem)


def _rises_for_each_learner(rows: list[Row]) -> bool:
    latest: dict[str, float] = defaultdict(float)
    for row in rows:
        if (row.at or 0) < latest[row.learner]:
            return False
        latest[row.learner] = row.at or 0
    return True
