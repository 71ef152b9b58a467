"""A question as any bank has it, before it becomes a course's problem."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

# "auto" is Moodle's own format: typed text, in which HTML works too.
Markup = Literal["auto", "html", "markdown", "plain"]
Kind = Literal["choice", "select all", "true or false", "short answer", "number", "ordering", "essay", "description"]
FULL_CREDIT = 100.0
BLANK = "_____"
# A gap in a prompt, by its number. Unicode keeps these two characters for a program's own use.
GAP = re.compile("\ufdd0([0-9]+)\ufdd1")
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
    # The files that came with it: each one's path, and its content in base64.
    files: tuple[tuple[str, str], ...] = ()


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
    # Which of its question's problems this is, from 1. 0 if the question makes only one.
    part: int = 0


@dataclass(frozen=True, kw_only=True)
class BankQuestion:
    origin: Origin
    kind: Kind
    prompt: Text
    answers: tuple[BankAnswer, ...] = ()
    # What is asked in its place: a question for each gap, pair or set of values.
    parts: tuple["BankQuestion", ...] = ()
    # The descriptions that are shown before the prompt, and the item to match that is shown after it.
    passages: tuple[Text, ...] = ()
    item: Text = Text()
    # The gap of the prompt that it asks for.
    gap: int = 0
    reference: Text = Text()
    hints: tuple[Text, ...] = ()
    general_feedback: Text = Text()
    case: str = ""
    unit: str = ""
    needs_unit: bool = False
    # For a short answer that is a number, as a course file has it.
    tolerance: str = ""
    # Moodle compares a short answer literally, but for *, which stands for any text.
    is_from_moodle: bool = True
    image_url: str = ""
    image_alt: str = ""
    # The place on that picture that is asked about, in pixels from its top left corner.
    spot: tuple[int, int] | None = None
    # What its reader had to drop or assume.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Unusable:
    """An entry that its reader already knows to be of no use."""

    origin: Origin
    prompt: Text
    why: str


def other_type(name: str) -> CannotCarry:
    return CannotCarry(f"a course has no {name} questions")


def gap_mark(number: int) -> str:
    return f"\ufdd0{number}\ufdd1"


def in_parts(question: BankQuestion, parts: Sequence[BankQuestion]) -> BankQuestion:
    """A tutor asks one thing at a time, so each gap, pair or set of values is a question of its own."""
    if not parts:
        raise CannotCarry("it has nothing to answer")
    if len(parts) > MOST_ANSWERS:
        raise CannotCarry(TOO_MANY_ANSWERS)
    if len(parts) == 1:
        return parts[0]
    numbered = (replace(part, origin=replace(part.origin, part=number)) for number, part in enumerate(parts, 1))
    return replace(question, answers=(), parts=tuple(numbered))


def category_path(written: str) -> tuple[str, ...]:
    """The names in a path such as `$course$/top/Maths/Fractions`, without Moodle's roots. `//` is a slash in a name."""
    names = [name.replace("\0", "/").strip() for name in written.replace("//", "\0").split("/")]
    names = [name for name in names if name]
    if names and re.fullmatch(r"\$\w+\$", names[0]):
        del names[0]
    if names and names[0] == "top":
        del names[0]
    return tuple(names)
