"""Reading a spreadsheet that has a row for each question."""

import re
from collections.abc import Iterator
from itertools import islice
from string import ascii_lowercase

from ..courses.validation import TOLERANCE
from ..files.tables import Table
from ..languages.language import known_codes, texts
from ..maths.text import comparable
from ._numbers import is_number
from ._questions import (
    FULL_CREDIT,
    MOST_QUESTIONS,
    BankAnswer,
    BankQuestion,
    CannotCarry,
    Kind,
    Origin,
    Text,
    Unusable,
    other_type,
)
from ._sheet_columns import BankColumns, columns_of

_TYPES: dict[Kind, str] = {
    "choice": "(multiple |single |multi)?choice|mcq?",
    "select all": "select all( that apply)?|checkbox(es)?|multi(ple)? ?(select|response|answers?)",
    "true or false": "true ?(or )?false|t ?f",
    "short answer": "short( ?answer)?|text|fill in( the)? blanks?",
    "number": "number|numeric(al)?",
    "essay": "essay|open( ended)?|long answer|paragraph",
}
_TRUE = tuple(texts("labels", code)["true"].lower() for code in known_codes())
_FALSE = tuple(texts("labels", code)["false"].lower() for code in known_codes())
_WORKBOOK_DATE = re.compile(r"\d{4}-\d\d-\d\d( 00:00:00)?")


def read_sheet(table: Table, default_topic: str) -> Iterator[BankQuestion | Unusable]:
    columns = columns_of(table.header, table.place(table.header_line))
    topic = default_topic
    spellings: dict[str, str] = {}
    for line, cells in table.rows():
        row = _Row(table, columns, cells)
        # Merged cells, and people, give a topic only on its first row.
        topic = row.cell("topic") or topic
        # One topic may be typed in several ways.
        topic = spellings.setdefault(comparable(topic[:200]), topic)
        if row.cell("topic") and sum(bool(cell.strip()) for cell in cells) == 1:
            continue
        origin = Origin(line=line, name=row.cell("id"), id=row.cell("id"), category=(topic,) if topic else ())
        try:
            yield row.question(origin)
        except CannotCarry as reason:
            first_words = row.cell("question") or next(cell for cell in cells if cell.strip())
            yield Unusable(origin=origin, prompt=Text(first_words), why=str(reason))


def unread_columns(table: Table) -> list[str]:
    """A warning for each, since a mistyped heading would otherwise lose a choice."""
    unknown = columns_of(table.header, table.place(table.header_line)).unknown
    # A column with no heading may be only a margin.
    filled = {position for _, cells in islice(table.rows(), MOST_QUESTIONS) for position in unknown if cells[position]}
    named = [position for position in unknown if table.header[position] or position in filled]
    names = [repr(table.header[position][:40] or position + 1) for position in named]
    sheet = f" of sheet {table.sheet!r}" if table.sheet else ""
    return [f"Column {name}{sheet} was not read." for name in names]


def _listed(cell: str) -> list[str]:
    """Split at each |, unless it is maths, as in |x| and P(A|B)."""
    parts = [part.strip() for part in cell.split(" | " if " | " in cell else "|")]
    if all(part and part.count("(") == part.count(")") for part in parts):
        return parts
    return [cell] if cell else []


def _places_named(names: list[str], choices: dict[int, str]) -> set[int]:
    """Where these texts are among the choices. Empty unless all of them are there."""
    places: set[int] = set()
    for name in map(str.strip, names):
        exact = {place for place, text in choices.items() if text == name}
        alike = {place for place, text in choices.items() if text.casefold() == name.casefold()}
        if not exact and len(alike) != 1:
            return set()
        places |= exact or alike
    return places


def _as_span(answer: str, stated: Kind | None) -> BankAnswer | None:
    """A range, or a number with its tolerance. The marking rules would take 5-10 for a sum, and 5 ± 1 for two roots."""
    signs = r"\.\.|±|\+/-|(?<=[\d ])[-–]| to " if stated == "number" else r"\.\."
    parts = re.split(f"({signs})", answer, maxsplit=1)
    if len(parts) == 1 or not is_number(parts[0]) or not is_number(parts[2]):
        return None
    first, sign, second = parts
    if sign in ("±", "+/-"):
        return BankAnswer(text=Text(first), credit=FULL_CREDIT, tolerance=second)
    return BankAnswer(text=Text(f"{first}..{second}"), credit=FULL_CREDIT)


class _Row:
    def __init__(self, table: Table, columns: BankColumns, cells: list[str]) -> None:
        self._table, self._columns, self._cells = table, columns, cells
        self._notes: list[str] = []

    def cell(self, name: str) -> str:
        position = self._columns.single.get(name)
        return "" if position is None else self._cells[position].strip()

    def _filled(self, positions: dict[int, int]) -> dict[int, str]:
        cells = {place: self._cells[position].strip() for place, position in sorted(positions.items())}
        return {place: text for place, text in cells.items() if text}

    def _texts(self, positions: list[int]) -> list[str]:
        return list(self._filled(dict(enumerate(positions))).values())

    def question(self, origin: Origin) -> BankQuestion:
        stated = self._stated_kind()
        if not self.cell("question"):
            raise CannotCarry("it has no question text")
        if not self.cell("answer") and stated != "essay":
            raise CannotCarry("it has no answer")
        kind, answers = (stated, ()) if stated == "essay" else self._answers(stated)
        self._note_what_is_doubtful(kind, answers)
        return BankQuestion(
            origin=origin,
            kind=kind,
            prompt=Text(self.cell("question")),
            answers=answers,
            hints=tuple(map(Text, self._texts(self._columns.hints))),
            reference=Text(self.cell("answer")),
            is_from_moodle=False,
            tolerance=self._tolerance() if kind == "short answer" else "",
            image_url=self.cell("image"),
            image_alt=self.cell("image text"),
            notes=tuple(self._notes),
        )

    def _stated_kind(self) -> Kind | None:
        stated = " ".join(re.findall(r"[^\W_]+", self.cell("type")[:40].lower()))
        kind = next((kind for kind, pattern in _TYPES.items() if re.fullmatch(pattern, stated)), None)
        if stated and not kind:
            raise other_type(stated)
        return kind

    def _answers(self, stated: Kind | None) -> tuple[Kind, tuple[BankAnswer, ...]]:
        """A typed answer goes into the course as it stands, so it may be anything that the marking rules read."""
        answer = self.cell("answer")
        choices = self._filled(self._columns.choices) or dict(enumerate(_listed(self.cell("choices"))))
        wrong = self._texts(self._columns.wrong)
        if stated in ("short answer", "number") or not (choices or wrong):
            return self._typed(stated, choices, wrong)
        if wrong:
            # In the columns' order, the right choice would always come first.
            choices = dict(enumerate(sorted({*choices.values(), *wrong, *_listed(answer)}, key=str.casefold)))
        right = self._right_places(choices, by_label=not wrong)
        feedback = {} if wrong else self._filled(self._columns.feedback)
        answers = tuple(
            BankAnswer(text=Text(text), credit=FULL_CREDIT * (place in right), feedback=Text(feedback.get(place, "")))
            for place, text in choices.items()
        )
        is_select_all = stated == "select all" or (stated is None and len(right) > 1)
        return "select all" if is_select_all else "choice", answers

    def _right_places(self, choices: dict[int, str], *, by_label: bool) -> set[int]:
        answer = self.cell("answer")
        named = _places_named([answer], choices) or _places_named(_listed(answer), choices)
        labelled = self._places_labelled(choices) if by_label else set()
        if named and labelled and named != labelled:
            raise CannotCarry("its answer is one choice's text and another's label; write it like 'choice A'")
        places = named or labelled or _places_named(re.split("[,;]", answer), choices)
        if not places:
            raise CannotCarry("its answer is not one of its choices")
        return places

    def _places_labelled(self, choices: dict[int, str]) -> set[int]:
        words = re.findall(r"[^\s,;|&()]+", self.cell("answer").lower())
        labels = [word.rstrip(".") for word in words if word not in ("and", "choice", "option")]
        places = {letter: place for place, letter in enumerate(ascii_lowercase) if place in choices}
        if self._columns.has_numbered_choices:
            places |= {str(place + 1): place for place in choices}
        if not all(label in places for label in labels):
            return set()
        return {places[label] for label in labels}

    def _typed(
        self, stated: Kind | None, choices: dict[int, str], wrong: list[str]
    ) -> tuple[Kind, tuple[BankAnswer, ...]]:
        """Choices on such a row are likely answers, there to have feedback."""
        answer = self.cell("answer")
        if stated in ("choice", "select all"):
            raise CannotCarry("it has no choices")
        if stated == "true or false" or (stated is None and answer.lower() in _TRUE + _FALSE):
            return "true or false", self._truths()
        span = _as_span(answer, stated)
        feedback = self._filled(self._columns.feedback)
        answers = [span] if span else [BankAnswer(text=Text(key), credit=FULL_CREDIT) for key in _listed(answer)]
        for place, text in choices.items():
            answers.append(BankAnswer(text=Text(text), credit=0, feedback=Text(feedback.get(place, ""))))
        if wrong or not choices.keys() <= feedback.keys():
            self._notes.append("its choices are not kept, since its type says that the answer is typed")
        return "number" if span else "short answer", tuple(answers)

    def _truths(self) -> tuple[BankAnswer, ...]:
        answer = self.cell("answer").lower()
        is_true = answer in (*_TRUE, "t", "yes", "1")
        if not is_true and answer not in (*_FALSE, "f", "no", "0"):
            raise CannotCarry("its answer is not true or false")
        feedback = self._filled(self._columns.feedback)
        true = BankAnswer(text=Text("true"), credit=FULL_CREDIT * is_true, feedback=Text(feedback.get(0, "")))
        false = BankAnswer(text=Text("false"), credit=FULL_CREDIT - true.credit, feedback=Text(feedback.get(1, "")))
        return true, false

    def _tolerance(self) -> str:
        written = self.cell("tolerance").removeprefix("±").removeprefix("+/-").strip()
        tolerance = re.sub(r"^(0|\d+(?!,\d{3}$)),", r"\1.", written)
        if tolerance and not TOLERANCE.fullmatch(tolerance):
            raise CannotCarry("its tolerance is not a number such as 0.05, or a share such as 2%")
        return tolerance

    def _note_what_is_doubtful(self, kind: Kind, answers: tuple[BankAnswer, ...]) -> None:
        if self.cell("tolerance") and kind != "short answer":
            self._notes.append("its tolerance is not used, since it has choices or a range")
        if len(self._filled(self._columns.feedback)) > sum(bool(answer.feedback.source) for answer in answers):
            self._notes.append("feedback that belongs to no one wrong answer is not kept")
        if self._table.sheet is None:
            return
        if any(_WORKBOOK_DATE.fullmatch(answer.text.source) for answer in answers):
            self._notes.append("an answer is a date, which is what a spreadsheet makes of 3/4 unless the cell is text")
        if re.fullmatch(r"0\.\d\d?", self.cell("tolerance")):
            self._notes.append("its tolerance is read as an amount; for a share, type 2% in a cell formatted as text")
