"""Reading a row for each attempt at a quiz, with a column for each question: Moodle, Canvas and Google Forms."""

from collections import defaultdict
from dataclasses import replace

from ._cells import BadCell, CellGrade, count, is_total, is_unfinished, number, read_grade
from ._columns import ScoreColumn
from ._placing import Placed
from ._reader import Reader
from .log import Row, Skip


class AttemptRows(Reader):
    def read(self) -> None:
        self._questions = self._completed_questions()
        self._ungraded = self._ungraded_cells()
        super().read()

    def _read_row(self, line: int, cells: list[str]) -> Skip | None:
        sheet = self._sheet
        learner, written_learner = self._learner(line, cells)
        has_time = any(map(str.isdigit, sheet.time_text(cells)))
        if not has_time and self._is_summary(learner, cells):
            return Skip.TOTAL
        if not learner:
            return Skip.NO_LEARNER
        if ("timestamp" in sheet.at and not has_time) or is_unfinished(sheet.cell("state", cells)):
            return Skip.UNFINISHED
        at, written_at = self._clock.read(line, cells)
        helped = count(sheet.cell("attempt", cells)) > 1
        filled = [question for question in self._questions if cells[question.column]]
        if len(filled) < len(self._questions):
            self.skipped[Skip.BLANK] += len(self._questions) - len(filled)
        for question in filled:
            grade = self._grade(line, cells, question)
            if isinstance(grade, Skip):
                self.skipped[grade] += 1
                continue
            placed = self._placing.place(question.item, question.prompt, is_position=question.is_position)
            if (written_topic := sheet.cell("topic", cells)) not in self._blanks:
                placed = Placed(self._id(line, sheet.at["topic"], written_topic), None)
            if placed is None:
                self.skipped[Skip.NO_TOPIC] += 1
                continue
            topic, item, correct = placed.topic, self._item(placed.problem or question.item), self._passes(grade)
            # Its time names an attempt, so one that is marked again and downloaded again is not a new one.
            written = self._written(question.item, "" if has_time else grade.written)
            row = Row(learner, topic, item, correct, at, line, helped, None, written, written_at, written_learner)
            self.rows.append(row)
        return None

    def _is_summary(self, learner: str, cells: list[str]) -> bool:
        """In any language, a row of averages has a label, then nothing, then scores."""
        if is_total(cells[0]) or is_total(learner):
            return True
        between = [cell.strip() for cell in cells[1 : self._questions[0].column - 1]]
        if len(between) < 2 or not self._blanks.issuperset(between):
            return False
        return any(number(cells[question.column]) is not None for question in self._questions)

    def _grade(self, line: int, cells: list[str], question: ScoreColumn) -> CellGrade | Skip:
        if (line, question.column) in self._ungraded:
            return Skip.NOT_MARKED
        cell = cells[question.column]
        try:
            grade = read_grade(cell, question.maximum)
        except BadCell as error:
            if not any(map(str.isdigit, cell)):  # Such as "Requires grading", in the site's language.
                return Skip.NOT_MARKED
            raise self._sheet.bad_cell(line, question.column, cell, str(error)) from None
        if isinstance(grade, CellGrade) and not grade.share and question.response_column is not None:
            return grade if cells[question.response_column].strip() else Skip.BLANK
        return grade

    def _ungraded_cells(self) -> set[tuple[int, int]]:
        """By line and column. Canvas scores an essay 0 until it is graded, but does not count it as wrong."""
        if "wrong count" not in self._sheet.at:
            return set()
        rows, scored = [], set()
        for line, cells in self._sheet.rows():
            scores = {
                question.column: number(cells[question.column]) for question in self._questions if question.maximum
            }
            scored |= {column for column, score in scores.items() if score}
            lengths = {column: len(cells[column - 1].strip()) for column, score in scores.items() if score == 0}
            if (wrong := number(self._sheet.cell("wrong count", cells))) is not None:
                rows.append((line, {column: length for column, length in lengths.items() if length}, int(wrong)))
        ungraded = set()
        for line, lengths, wrong in rows:
            # The essays are the likeliest to have no marks at all, and the longest answers.
            likeliest_last = sorted(lengths, key=lambda column: (column not in scored, lengths[column]))
            ungraded |= {(line, column) for column in likeliest_last[wrong:]}
        return ungraded

    def _completed_questions(self) -> list[ScoreColumn]:
        """With what only their cells can say."""
        questions = {question.column: question for question in self._sheet.questions}
        shape = self._sheet.layout.questions
        if shape is None or shape.response_at is None:
            return list(questions.values())
        for _, cells in self._sheet.rows():
            for column, question in questions.items():
                if not cells[column] and question.id_column is None:
                    continue
                score = number(cells[column].partition("/")[0]) or 0
                if score > 0 and question.response_column is not None and not cells[question.response_column].strip():
                    # Its choices are pictures, so an empty response does not mean that there was none.
                    question = replace(question, response_column=None)
                if shape.top_score_is_maximum and score > (question.maximum or 0):
                    question = replace(question, maximum=score)
                if question.id_column is not None and cells[question.id_column].strip():
                    question = replace(question, item=cells[question.id_column].strip(), id_column=None)
                questions[column] = question
        return list(questions.values())

    def _compare_rows(self) -> None:
        """A question that the learner has met in an earlier attempt is a retry."""
        places: dict[str, list[int]] = defaultdict(list)
        for place, row in enumerate(self.rows):
            places[row.learner].append(place)
        for own in places.values():
            met = set()
            for place in sorted(own, key=lambda place: (self.rows[place].at or 0, self.rows[place].helped)):
                row = self.rows[place]
                if (row.topic, row.item) in met:
                    self.rows[place] = row._replace(helped=True)
                met.add((row.topic, row.item))
