"""A question as any bank has it, before it becomes a course's problem."""

import re
from dataclasses import dataclass
from typing import Literal

# "auto" is Moodle's own format: typed text, in which HTML works too.
Markup = Literal["auto", "html", "markdown", "plain"]
Kind = Literal["choice", "select all", "true or false", "short answer", "number"]
FULL_CREDIT = 100.0
BLANK = "_____"
MOST_QUESTIONS = 10_000
MOST_ANSWERS = 100
TOO_MANY_ANSWERS = f"it has more than the limit of {MOST_ANSWERS} answers"
MAX_MARKUP_CHARS = 500_000
TOO_LONG = f"it is longer than the limit of {MAX_MARKUP_CHARS:,} characters"


class CannotCarry(Exception):
    """One question cannot become a problem. The text says why."""


@dataclass(frozen=True)
class Text:
    source: str = ""
    markup: Markup = "plain"


@dataclass(frozen=True, kw_only=True)
class BankAnswer:
    # In a true-or-false question, "true" or "false". In a number question, a number or a range such as "1..5".
    text: Text
    # In per cent. It may be negative.
    credit: float
    feedback: Text = Text()
    tolerance: str = ""


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a question is in its bank."""

    line: int
    # Empty if its author gave it none.
    name: str = ""
    id: str = ""
    category: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class BankQuestion:
    origin: Origin
    kind: Kind
    prompt: Text
    answers: tuple[BankAnswer, ...]
    hints: tuple[Text, ...] = ()
    general_feedback: Text = Text()
    case: str = ""
    unit: str = ""
    # For a short answer that is a number, as a course file has it.
    tolerance: str = ""
    # Whether a * in a short answer stands for any text, as it does in Moodle.
    has_wildcards: bool = True
    image_url: str = ""
    image_alt: str = ""
    # What its reader had to drop or assume.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Unusable:
    """An entry that its reader already knows to be of no use."""

    origin: Origin
    prompt: Text
    why: str


def other_type(name: str) -> CannotCarry:
    if name == "description":
        return CannotCarry("it is a description, with nothing to answer")
    return CannotCarry(f"a course has no {name} questions")


def category_path(written: str) -> tuple[str, ...]:
    """The names in a path such as `$course$/top/Maths/Fractions`, without Moodle's roots. `//` is a slash in a name."""
    names = [name.replace("\0", "/").strip() for name in written.replace("//", "\0").split("/")]
    names = [name for name in names if name]
    if names and re.fullmatch(r"\$\w+\$", names[0]):
        del names[0]
    if names and names[0] == "top":
        del names[0]
    return tuple(names)
