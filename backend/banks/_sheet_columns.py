"""What each column of a spreadsheet of questions holds, by its heading."""

import re
from dataclasses import dataclass, field
from string import ascii_lowercase

from ..errors import StudyMateError

MOST_COLUMNS = 200
_SINGLE = {
    "question": "question( text)?|prompt|stem",
    "answer": "((correct|right) )?answer( ?s)?|(correct|right)( (choice|option|letter)s?)?|(answer )?key",
    "topic": "topic|category",
    "id": "(question )?(id|name)",
    "type": "(question )?type",
    "choices": "choices|options",
    "tolerance": "tolerance",
    "image": "image( (url|link))?",
    "image text": "image (text|alt|description)|alt( text)?",
}
_LABEL = "([a-z]|[1-9]|1[0-9]|2[0-6])"


@dataclass
class BankColumns:
    """Positions in a row. Choices and their feedback are keyed by their place in the question, from 0."""

    single: dict[str, int] = field(default_factory=dict)
    choices: dict[int, int] = field(default_factory=dict)
    feedback: dict[int, int] = field(default_factory=dict)
    wrong: list[int] = field(default_factory=list)
    hints: list[int] = field(default_factory=list)
    unknown: list[int] = field(default_factory=list)
    has_numbered_choices: bool = False


def is_header(cells: list[str]) -> bool:
    return {"question", "answer"} <= {_single_name(_simplified(cell)) for cell in cells[:MOST_COLUMNS]}


def columns_of(header: list[str], place: str) -> BankColumns:
    if len(header) > MOST_COLUMNS:
        raise StudyMateError(f"{place}: a bank may have {MOST_COLUMNS} columns at most")
    columns = BankColumns()
    for position, heading in enumerate(header):
        first_use = _assign(columns, _simplified(heading), position)
        if first_use != position:
            raise StudyMateError(f"{place}: columns {header[first_use]!r} and {heading!r} mean the same. Rename one.")
    return columns


def _assign(columns: BankColumns, heading: str, position: int) -> int:
    """Returns the position of the first column with this meaning."""
    if name := _single_name(heading):
        return columns.single.setdefault(name, position)
    if choice := re.fullmatch(rf"(?:(?:choice|option|answer) ?|(?=[a-z]$)){_LABEL}", heading):
        columns.has_numbered_choices |= choice[1].isdigit()
        return columns.choices.setdefault(_place(choice[1]), position)
    if feedback := re.fullmatch(rf"feedback ?{_LABEL}", heading):
        return columns.feedback.setdefault(_place(feedback[1]), position)
    if re.fullmatch(r"(wrong|incorrect|distractor)( (answer|choice))? ?\d*", heading):
        columns.wrong.append(position)
    elif re.fullmatch(r"hints? ?\d*", heading):
        columns.hints.append(position)
    else:
        columns.unknown.append(position)
    return position


def _simplified(heading: str) -> str:
    """Templates put advice after a heading, in brackets or after a dash."""
    bare = re.split(r"(?<=.)\(| - ", heading[:200].strip().lower())[0]
    return " ".join(re.findall(r"[^\W_]+|#", bare))


def _single_name(heading: str) -> str | None:
    return next((name for name, pattern in _SINGLE.items() if re.fullmatch(pattern, heading)), None)


def _place(label: str) -> int:
    return int(label) - 1 if label.isdigit() else ascii_lowercase.index(label)
