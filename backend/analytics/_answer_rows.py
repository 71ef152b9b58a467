"""Reading a row for each answer: a plain log, Kahoot, DataShop and ASSISTments."""

import re

from ._cells import BadCell, CellGrade, count, is_total, is_unfinished, number, read_grade
from ._clock import TimeColumn
from ._columns import maximum_in
from ._placing import Placing
from ._reader import Reader
from ._sheet import Sheet
from .layouts import Role
from .log import Row, Skip

_SIGNS_OF_HELP: tuple[Role, ...] = ("attempt", "tries", "hints", "first action", "main question")


class AnswerRows(Reader):
    def __init__(self, sheet: Sheet, clock: TimeColumn, placing: Placing, pass_mark: float) -> None:
        super().__init__(sheet, clock, placing, pass_mark)
        self._may_show_help = any(role in sheet.at for role in _SIGNS_OF_HELP)
        self._maximum = maximum_in(sheet.table.header[sheet.at["correct"]])
        # Each learner and item whose latest row was a request for a hint.
        self._hinted: set[tuple[str, str | None]] = set()
        self._topic_names: dict[str, list[str]] = {}

    def _read_row(self, line: int, cells: list[str]) -> Skip | None:
        sheet = self._sheet
        learner, written_learner = self._learner(line, cells)
        question, step = sheet.cell("item", cells), sheet.cell("step", cells)
        written_topics = self._written_topics(line, cells)
        # A row with a learner and a topic is an answer, even if the learner is called Total.
        if not (learner and written_topics) and any(map(is_total, (learner, question, cells[0], *written_topics))):
            return Skip.TOTAL
        if not learner:
            return Skip.NO_LEARNER
        item = self._item(question, step)
        grade = self._grade(line, cells)
        if isinstance(grade, Skip):
            if grade is Skip.HINT and "later right" not in sheet.at:
                self._hinted.add((learner, item))
            return grade
        correct = self._passes(grade)
        helped = self._may_show_help and self._shows_help(cells, correct)
        if grade.written == "hint" or (learner, item) in self._hinted:
            self._hinted.discard((learner, item))
            helped = True

        skip = self._reason_to_set_aside(cells)
        topics = [topic for topic in written_topics if topic not in self._blanks]
        if not topics:
            placed = self._placing.place(question, None)
            if placed:
                topics, item = [placed.topic], self._item(placed.problem or question, step)
            else:
                skip = Skip.NO_TOPIC
        order = _whole_number(sheet.cell("order", cells))
        written = self._written(self._item(question), grade.written)
        at, written_at = (None, None) if skip else self._clock.read(line, cells)
        for topic in written_topics if skip else topics:
            row = Row(learner, topic, item, correct, at, line, helped, order, written, written_at, written_learner)
            (self.set_aside if skip else self.rows).append(row)
        return skip

    def _written_topics(self, line: int, cells: list[str]) -> list[str]:
        topics: list[str] = []
        for column in self._sheet.topic_columns:
            cell = cells[column]
            if cell not in self._topic_names:
                names = cell.split(self._sheet.layout.topic_separator) if self._sheet.has_topic_lists else [cell]
                self._topic_names[cell] = [self._id(line, column, name) for name in names if name.strip()]
            topics += self._topic_names[cell]
        return topics if len(topics) < 2 else list(dict.fromkeys(topics))

    def _grade(self, line: int, cells: list[str]) -> CellGrade | Skip:
        sheet, column = self._sheet, self._sheet.at["correct"]
        if "key" in sheet.at and not sheet.cell("key", cells):  # A poll.
            return Skip.NOT_MARKED
        try:
            grade = read_grade(cells[column], self._out_of(line, cells))
        except BadCell as error:
            raise sheet.bad_cell(line, column, cells[column], str(error)) from None
        if isinstance(grade, Skip):
            # The row sums up a step, which began with a hint and ended well.
            if grade is Skip.HINT and count(sheet.cell("later right", cells)):
                return CellGrade(1.0, "hint")
        elif "response" in sheet.at and not grade.share and not sheet.cell("response", cells):
            return Skip.BLANK
        return grade

    def _out_of(self, line: int, cells: list[str]) -> float | None:
        if "out of" not in self._sheet.at:
            return self._maximum
        cell = self._sheet.cell("out of", cells)
        maximum = number(cell)
        if maximum is None and cell not in self._blanks:
            raise self._sheet.bad_cell(line, self._sheet.at["out of"], cell, "is not a number")
        # A score out of nothing is still read, so that its row can be set aside.
        return maximum if maximum and maximum > 0 else 1.0

    def _reason_to_set_aside(self, cells: list[str]) -> Skip | None:
        sheet = self._sheet
        if "state" in sheet.at and is_unfinished(sheet.cell("state", cells)):
            return Skip.UNFINISHED
        if "out of" in sheet.at and number(sheet.cell("correct", cells)) is not None:
            maximum = number(sheet.cell("out of", cells))
            if maximum is None or maximum <= 0:
                return Skip.NOT_MARKED
        return None

    def _shows_help(self, cells: list[str], correct: bool) -> bool:
        cell = self._sheet.cell
        began_with_hint = cell("first action", cells) == "1"
        is_scaffolding = cell("main question", cells) == "0"
        if count(cell("attempt", cells)) > 1 or began_with_hint or is_scaffolding:
            return True
        # These are totals for the question. If it is marked wrong, they may have followed the wrong answer.
        return correct and (count(cell("hints", cells)) > 0 or count(cell("tries", cells)) > 1)

    def _compare_rows(self) -> None:
        self._unfloat_items()
        if "order" in self._sheet.at:
            self._set_repeats_aside()

    def _unfloat_items(self) -> None:
        """Only where all are floats: "2.0" beside "2.1" is an id in its own right."""
        written = {row.written for rows in (self.rows, self.set_aside) for row in rows}
        items = {each.item for each in written if each and each.item}
        if not items or not all(re.fullmatch(r"\d+\.0", item) for item in items):
            return
        for rows in (self.rows, self.set_aside):
            for place, row in enumerate(rows):
                if row.written and row.written.item:
                    whole = self._item(row.written.item[:-2])
                    item = whole if row.item == row.written.item else row.item
                    rows[place] = row._replace(item=item, written=self._written(whole, row.written.grade))

    def _set_repeats_aside(self) -> None:
        """ASSISTments lists some answers many times over, under one number and one skill."""
        by_learner: dict[str, list[Row]] = {}
        for row in self.rows:
            by_learner.setdefault(row.learner, []).append(row)
        repeats = []
        for rows in by_learner.values():
            seen = set()
            for row in rows:
                answer = (row.order, row.topic, row.item, row.correct, row.at)
                if row.order is not None and row.item is not None and answer in seen:
                    repeats.append(row)
                seen.add(answer)
        if repeats:
            dropped = set(map(id, repeats))
            self.rows = [row for row in self.rows if id(row) not in dropped]
            self.set_aside += repeats
            self.skipped[Skip.REPEATED] += len(repeats)


def _whole_number(cell: str) -> int | None:
    digits = cell.removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 30 else None
