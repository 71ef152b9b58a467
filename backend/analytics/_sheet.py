"""A table of results with its columns known: which cell holds what, and errors that say where."""

import re
from collections.abc import Iterator
from itertools import islice

from ..errors import Remedy, StudyMateError
from ..files.reading import FileOrPath, load_file, name_of
from ..files.tables import MAX_FILE_BYTES, NumberedRow, Table, read_tables
from ._cells import number
from ._columns import Columns, maximum_in, nearest_layout, no_header_advice, plain
from .layouts import PLAIN, Role

# Lines times questions, where each question has a column. A short line costs as much as a full one.
MAX_SCORES = 5_000_000
_ROWS_SAMPLED = 200
_ONE_COLUMN_ONLY: tuple[Role, ...] = ("learner", "topic", "correct", "item", "timestamp")


def find_sheets(source: FileOrPath) -> list["Sheet"]:
    """Those that hold results: one at least."""
    near_misses: list[Columns] = []

    def is_header(cells: list[str]) -> bool:
        columns = nearest_layout(cells)
        if len(columns.missing) == 1:
            near_misses.append(columns)
        return not columns.missing

    tables = read_tables(load_file(source, MAX_FILE_BYTES), is_header)
    if not tables:
        nearest = max(near_misses, key=lambda each: len(each.questions), default=None)
        raise StudyMateError(f"{name_of(source)} {no_header_advice(nearest)}")
    sheets = [Sheet(table) for table in tables]
    # A summary sheet may pass for a log of total scores. The fullest layout is the one that is meant.
    return sorted(sheets, key=lambda sheet: (not sheet.questions and "item" not in sheet.at, "topic" not in sheet.at))


class Sheet:
    def __init__(self, table: Table) -> None:
        columns = nearest_layout(table.header)
        if columns.layout is PLAIN and (other := nearest_layout(table.header, may_be_log=False)).questions:
            columns = other if _has_bare_totals(table, columns) else columns
        self.table, self.layout, self.questions = table, columns.layout, columns.questions
        if table.line_count * len(self.questions) > MAX_SCORES:
            raise StudyMateError(
                f"{table.file_name} has more than the limit of {MAX_SCORES:,} scores: {len(self.questions):,} "
                f"questions on {table.line_count:,} lines. Split it."
            )
        self.at: dict[Role, int] = {role: candidates[0] for role, candidates in columns.candidates.items()}
        self._names = [plain(cell) for cell in table.header]
        if self.questions or "key" in self.at:
            self._choose_filled_learner_column(columns.candidates.get("learner", []))
        self.name_columns = [self.at[role] for role in ("first name", "surname") if role in self.at]
        if len(self.name_columns) < 2:
            # Canvas gives a whole name, beside an id that no roster has.
            self.name_columns = [self._names.index("name")] if self.questions and "name" in self._names else []
        if "learner" in self.at:
            self.at.pop("first name", None)
            self.at.pop("surname", None)
        self.topic_columns = self._columns_like("topic")
        # DataShop repeats a model's column for each further skill.
        self.has_topic_lists = bool(self.layout.topic_separator and re.match("kc.", self._name("topic")))
        self._clock_column = None
        if self._name("timestamp") == "date" and "time" in self._names:
            self._clock_column = self._names.index("time")
        self._refuse_twin_columns()

    def rows(self) -> Iterator[NumberedRow]:
        return self.table.rows(stray_quotes=self.layout.stray_quotes)

    def cell(self, role: Role, cells: list[str]) -> str:
        return cells[self.at[role]].strip() if role in self.at else ""

    def time_text(self, cells: list[str]) -> str:
        text = self.cell("timestamp", cells)
        if self._clock_column is not None:
            text = f"{text} {cells[self._clock_column].strip()}".strip()
        return "" if text in self.layout.blanks else text

    @property
    def time_may_be_a_duration(self) -> bool:
        return self._name("timestamp") == "time"

    def used_columns(self) -> dict[str, str]:
        used: dict[str, str] = {role: self._header(column) for role, column in self.at.items()}
        if self._clock_column is not None:
            used["timestamp"] += f" and {self._header(self._clock_column)}"
        if self.questions:
            items = [question.item[:40] for question in self.questions]
            used["questions"] = listed(items)
        return used

    def ignored_columns(self) -> list[str]:
        used = {*self.at.values(), *self.topic_columns, self._clock_column}
        for question in self.questions:
            used |= {question.column, question.response_column, question.id_column}
        return [self._header(column) for column, name in enumerate(self._names) if name and column not in used]

    def bad_cell(self, line: int, column: int, cell: str, problem: str, remedy: Remedy | None = None) -> StudyMateError:
        name = self._header(column)
        place = f"{self.table.place(line)}, column {column + 1} ({name})"
        return StudyMateError(
            f"{place}: {cell[:40]!r} {problem}", details={"line": line, "column": name}, remedy=remedy
        )

    def _header(self, column: int) -> str:
        return " ".join(self.table.header[column].split())[:80]

    def _name(self, role: Role) -> str:
        return self._names[self.at[role]] if role in self.at else ""

    def _columns_like(self, role: Role) -> list[int]:
        wanted = self._name(role)
        return [column for column, name in enumerate(self._names) if wanted and name == wanted]

    def _choose_filled_learner_column(self, candidates: list[int]) -> None:
        """A tool writes its column of emails even where it has none."""
        sample = [cells for _, cells in islice(self.rows(), _ROWS_SAMPLED)]
        for column in candidates:
            if any(cells[column].strip() not in self.layout.blanks for cells in sample):
                self.at["learner"] = column
                return
        if "first name" in self.at:
            self.at.pop("learner", None)

    def _refuse_twin_columns(self) -> None:
        if self.questions:
            return
        for role in _ONE_COLUMN_ONLY:
            if len(self._columns_like(role)) > 1 and not (role == "topic" and self.has_topic_lists):
                place = self.table.place(self.table.header_line)
                raise StudyMateError(f"{place}: two columns are called {self._name(role)!r}")


def _has_bare_totals(table: Table, log: Columns) -> bool:
    """Scores above 1 with no maximum cannot be answers, so they sum up the questions beside them."""
    column = log.candidates["correct"][0]
    if "out of" in log.candidates or maximum_in(table.header[column]):
        return False
    return any((number(cells[column]) or 0) > 1 for _, cells in table.rows())


def listed(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
