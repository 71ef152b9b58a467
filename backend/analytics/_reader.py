"""What reading a row takes in any layout: its learner, its grades, and a count of what gave no answer."""

from abc import ABC, abstractmethod
from collections import Counter
from functools import cache

from ..files.tables import as_seen
from ._cells import BadCell, CellGrade, as_item, read_id
from ._clock import TimeColumn
from ._placing import Placing
from ._sheet import Sheet
from .log import Row, Skip, Written

# 3 of 5 must reach a pass mark of 0.6, whatever floats make of them.
_ROUNDING = 1e-9


class Reader(ABC):
    def __init__(self, sheet: Sheet, clock: TimeColumn, placing: Placing, pass_mark: float) -> None:
        self._sheet, self._clock, self._placing, self._pass_mark = sheet, clock, placing, pass_mark
        self._blanks = sheet.layout.blanks
        # One copy of each of these, for a million rows' sake.
        self._learners: dict[str, tuple[str, str | None]] = {}
        self._item, self._written = cache(_item), cache(Written)
        self.rows: list[Row] = []
        self.set_aside: list[Row] = []
        self.names: dict[str, str] = {}
        self.skipped: Counter[Skip] = Counter()
        self.used_pass_mark = False

    def read(self) -> None:
        for line, cells in self._sheet.rows():
            if skip := self._read_row(line, cells):
                self.skipped[skip] += 1
        self._compare_rows()

    @abstractmethod
    def _read_row(self, line: int, cells: list[str]) -> Skip | None:
        """Adds the row's answers to `rows`, or says why the whole row is skipped."""

    @abstractmethod
    def _compare_rows(self) -> None:
        """Applies what only the rows together can show."""

    def _learner(self, line: int, cells: list[str]) -> tuple[str, str | None]:
        """The id, which is empty if there is none; and its spelling in the file, if that differs."""
        at = self._sheet.at
        if "learner" in at:
            column = at["learner"]
            cell = cells[column]
        else:
            column = at["first name"]
            names = (self._sheet.cell("first name", cells), self._sheet.cell("surname", cells))
            cell = " ".join(name for name in names if name not in self._blanks)
        if cell not in self._learners:
            written = self._id(line, column, cell)
            if written.endswith(".0") and written[:-2].isdigit():  # A numeric id that passed through a float.
                written = written[:-2]
            if written in self._blanks:
                written = ""
            seen = as_seen(written)
            self._learners[cell] = (seen, None if seen == written else written)
            if self._sheet.name_columns:
                self.names[seen] = " ".join(cells[place] for place in self._sheet.name_columns)
        return self._learners[cell]

    def _id(self, line: int, column: int, cell: str) -> str:
        try:
            return read_id(cell)
        except BadCell as error:
            raise self._sheet.bad_cell(line, column, cell, str(error)) from None

    def _passes(self, grade: CellGrade) -> bool:
        if 0 < grade.share < 1:
            self.used_pass_mark = True
        return grade.share > 0 and grade.share >= self._pass_mark - _ROUNDING


def _item(question: str, step: str = "") -> str | None:
    return as_item(" / ".join(filter(None, (question, step)))) or None
