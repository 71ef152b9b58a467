"""Reading a log of answers as teachers save it. A cell that cannot be read is refused, never guessed."""

import csv
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from ..checks import MAX_ID_CHARS
from ..errors import StudyMateError
from ..files import MIB, open_text
from ..learning.state import Answer, MasteryRule
from ._log_times import (
    BadTime,
    DateOrder,
    NeedsDateOrder,
    may_be_year_first,
    mistaken_for_seconds,
    read_time,
    shown_order,
)

MAX_LOG_BYTES = 200 * MIB
_MOST_LINES_ABOVE_HEADER = 100
# Where a log has several of a column's names, the earliest here wins.
_HEADERS = {
    "learner": "learner learnerid userid studentid anonstudentid student user pupilid pupil username studentname",
    "topic": "topic topicid skill skillname skillid topicname kc concept",
    "correct": "correct iscorrect outcome result score",
    "item": "item itemid problemid questionid problem question problemname",
    "timestamp": "timestamp datetime answeredat submittedat createdat starttime date time completedat datecompleted",
}
_YEAR = 365.25 * 86400
_REQUIRED = ("learner", "topic", "correct")
_OUTCOMES = dict.fromkeys(("1", "true", "yes", "correct", "right", "y", "t"), True)
_OUTCOMES |= dict.fromkeys(("0", "false", "no", "incorrect", "wrong", "n", "f"), False)


class Row(NamedTuple):
    learner: str
    topic: str
    item: str | None
    correct: bool
    at: float | None
    line: int


@dataclass
class Log:
    path: Path
    rows: list[Row] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)

    def topic_sizes(self) -> dict[str, int]:
        """The log stands in for the course, which is what says that a topic has only one question."""
        items: dict[str, set[str | None]] = defaultdict(set)
        for row in self.rows:
            items[row.topic].add(row.item)
        return {topic: len(seen) for topic, seen in items.items() if None not in seen}

    def by_learner(self) -> dict[str, list[int]]:
        """Each learner's row numbers in time order; rows with the same time, or none, keep the file's order."""
        grouped: dict[str, list[int]] = {}
        for number, row in enumerate(self.rows):
            grouped.setdefault(row.learner, []).append(number)
        for numbers in grouped.values():
            numbers.sort(key=lambda number: self.rows[number].at or 0)
        return grouped

    def answers(
        self, sizes: dict[str, int] | None = None, mastery: MasteryRule | None = None
    ) -> Iterator[list[Answer]]:
        """Each learner's answers in order, numbered by their row."""

        def answer(number: int) -> Answer:
            row = self.rows[number]
            size = sizes.get(row.topic) if sizes else None
            return Answer(
                row.topic, row.item, row.correct, row.at or 0, topic_size=size, number=number, mastery=mastery
            )

        for numbers in self.by_learner().values():
            yield list(map(answer, numbers))


def read_log(path: Path, date_order: DateOrder | None = None, *, to_store: bool = False) -> Log:
    """A log `to_store` may not be dated far ahead: its rows would count as the latest for ever."""
    table = _Table(path, open_text(path, MAX_LOG_BYTES))
    try:
        log = table.read(date_order)
    except NeedsDateOrder:
        if may_be_year_first(table.times()):
            raise table.bad_time(None, "could have its year first or last. Write it like 2026-01-31") from None
        # Any date in the column with a day above 12 settles it for all of them.
        log = table.read(next(filter(None, map(shown_order, table.times())), None), last_try=True)
    table.check_times(log, time.time() + _YEAR if to_store else None)
    return log


class _Table:
    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file = path, file
        self._delimiter, self._header_line, self._header = self._find_header()
        names = [_plain(cell) for cell in self._header]
        self._columns: dict[str, int] = {}
        for column, aliases in _HEADERS.items():
            if alias := next((alias for alias in aliases.split() if alias in names), None):
                if names.count(alias) > 1:
                    raise StudyMateError(f"{path}, line {self._header_line}: two columns are called {alias!r}")
                self._columns[column] = names.index(alias)
        is_split = "time" in names and "date" in names and self._columns["timestamp"] == names.index("date")
        self._clock_column = names.index("time") if is_split else None

    def _find_header(self) -> tuple[str, int, list[str]]:
        nearest = list(_REQUIRED)
        for number, line in enumerate(islice(self._file, _MOST_LINES_ABOVE_HEADER), 1):
            for delimiter in ",;\t|":
                with suppress(csv.Error):
                    cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
                    names = set(map(_plain, cells))
                    missing = [column for column in _REQUIRED if names.isdisjoint(_HEADERS[column].split())]
                    if not missing:
                        return delimiter, number, cells
                    nearest = min(nearest, missing, key=len)
        raise StudyMateError(
            f"{self._path} has no column for {', '.join(nearest)}. "
            "The header needs learner, topic and correct; item and timestamp are optional."
        )

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        self._file.seek(0)
        # Files joined end to end each bring a byte order mark, and their header.
        below = (line.removeprefix("\ufeff") for line in islice(self._file, self._header_line, None))
        reader = csv.reader(below, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        width, line = len(self._header), self._header_line + 1
        try:
            for cells in reader:
                if "".join(cells).strip() and cells != self._header:
                    if len(cells) > width and "".join(cells[width:]).strip():
                        raise csv.Error(f"it has {len(cells)} cells and the header has {width}")
                    yield line, cells + [""] * (width - len(cells))
                line = self._header_line + reader.line_num + 1
        except csv.Error as error:
            problem = f"{self._path}, line {line}: cannot be read as a row ({error}). Check its quotes."
            raise StudyMateError(problem, details={"line": line}) from None

    def time_text(self, cells: list[str]) -> str:
        text = cells[self._columns["timestamp"]].strip() if "timestamp" in self._columns else ""
        return text if self._clock_column is None else f"{text} {cells[self._clock_column].strip()}".strip()

    def times(self) -> Iterator[str]:
        return (self.time_text(cells) for _, cells in self.lines())

    def read(self, order: DateOrder | None, *, last_try: bool = False) -> Log:
        used = {*self._columns.values(), self._clock_column}
        log = Log(
            self._path, [], [name.strip() for n, name in enumerate(self._header) if n not in used and name.strip()]
        )
        ids: dict[str, str] = {}  # One copy of each, for a million rows' sake.

        def identifier(column: str, cells: list[str], line: int) -> str:
            cell = cells[self._columns[column]]
            if cell not in ids:
                if not cell.strip():
                    raise self._bad(line, column, cell, "is empty")
                if len(cell) > MAX_ID_CHARS or "\x00" in cell:
                    raise self._bad(line, column, cell, f"has a NUL or more than {MAX_ID_CHARS} characters")
                ids[cell] = cell.strip()
            return ids[cell]

        for line, cells in self.lines():
            learner, topic = identifier("learner", cells, line), identifier("topic", cells, line)
            has_item = "item" in self._columns and cells[self._columns["item"]].strip()
            item = identifier("item", cells, line) if has_item else None
            correct = self._outcome(cells[self._columns["correct"]], line)
            when = self.time_text(cells)
            try:
                at = read_time(when[:100], order) if when else None
            except BadTime as error:
                if isinstance(error, NeedsDateOrder) and not last_try:
                    raise
                raise self._bad(line, "timestamp", when, str(error)) from None
            if log.rows and (at is None) != (log.rows[0].at is None):
                empty_line = line if at is None else log.rows[0].line
                raise self._bad(empty_line, "timestamp", "", "is empty, though other rows have a time")
            if learner.endswith(".0") and learner[:-2].isdigit():  # A numeric id that passed through a float.
                learner = learner[:-2]
            log.rows.append(Row(learner, topic, item, correct, at, line))
        if not log.rows:
            raise StudyMateError(f"{self._path} has a header but no answers")
        # Only where all are: "2.0" beside "2.1" is an id in its own right.
        if all(re.fullmatch(r"\d+\.0", item) for item in {row.item for row in log.rows} if item):
            for number, row in enumerate(log.rows):
                if row.item:
                    log.rows[number] = row._replace(item=ids.setdefault(row.item[:-2], row.item[:-2]))
        return log

    def check_times(self, log: Log, not_after: float | None) -> None:
        """Times that can each be read, but that make no sense together."""
        if log.rows[0].at is None:
            return
        times = [row.at or 0 for row in log.rows]
        earliest, latest = min(times), max(times)
        meant = mistaken_for_seconds(times)
        is_called_time = _plain(self._header[self._columns["timestamp"]]) == "time"
        if is_called_time and latest < 86400 and any(rows != sorted(rows) for rows in log.by_learner().values()):
            meant = "how long an answer took"
        if meant:
            raise self.bad_time(None, f"could be seconds since 1970 or {meant}. Write the column like 2026-01-31 14:05")
        if earliest < 2 * _YEAR and latest > 30 * _YEAR:
            raise self.bad_time(log.rows[times.index(earliest)].line, "would be about 1970, decades before other rows")
        if not_after and latest > not_after:
            raise self.bad_time(log.rows[times.index(latest)].line, "is more than a year in the future")

    def bad_time(self, line: int | None, problem: str) -> StudyMateError:
        """With no `line`, the first row stands for its column."""
        line, cells = next(each for each in self.lines() if line in (None, each[0]))
        return self._bad(line, "timestamp", self.time_text(cells), problem)

    def _outcome(self, cell: str, line: int) -> bool:
        outcome = _OUTCOMES.get(cell)
        if outcome is None:
            outcome = _OUTCOMES.get(re.sub(r"(?<=\d)[.,]0+$", "", cell.strip().lower()))
        if outcome is None:
            raise self._bad(line, "correct", cell, "is not 1/0, true/false, yes/no or correct/incorrect")
        return outcome

    def _bad(self, line: int, column: str, cell: str, problem: str) -> StudyMateError:
        index = self._columns[column]
        name = self._header[index].strip()
        place = f"{self._path}, line {line}, column {index + 1} ({name})"
        return StudyMateError(f"{place}: {cell[:40]!r} {problem}", details={"line": line, "column": name})


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())
