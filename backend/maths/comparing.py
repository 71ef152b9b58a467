"""Comparing a typed number or expression with a key: its value, its unit, and whether it is finished."""

import math
import re
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache

from . import expression as maths
from ._quantity import Quantity, Setting, read_quantity
from ._units import asked_unit, same_unit
from .text import as_typed

_FORMS = {"decimal": r"-?\d*\.\d+", "fraction": r"[-(\d)]+/[-(\d)]+", "mixed number": r"-?\d+ \d+/\d+"}


class Outcome(Enum):
    """From the best for the learner to the least informative. Only RIGHT and WRONG are grades."""

    RIGHT = auto()
    UNFINISHED = auto()
    UNCLEAR = auto()
    WRONG = auto()
    NO_ANSWER = auto()


@lru_cache(maxsize=4096)
def read_key(key: str) -> Quantity | None:
    """None for a key that is words, or maths beyond the grammar. Those are compared as text."""
    text = as_typed(key).rstrip(".")
    readings = read_quantity(text)
    if not readings:
        return None
    used = maths.letters(readings[0].expression)
    # The grammar would read any word as a product of letters, so letters need figures or signs beside them.
    is_words = re.search(r"^[a-z]+$|^[a-z -]*[a-z]{2}[a-z -]*$|[a-z]{4}|[a-z] ?\d|sin|cos|tan|log|pi", text)
    return None if used and is_words else readings[0]


def compare(typed: str, key: Quantity, prompt: str) -> Outcome:
    question, pieces = _read_prompt(prompt)
    setting = Setting(maths.letters(key.expression), f"{question} {'second' if key.unit == 's' else key.unit or ''}")
    readings = read_quantity(_in_the_gap(typed, question), setting)
    if not readings:
        return Outcome.NO_ANSWER
    if re.search(r"in words" if re.search(r"\d", typed) else r"in (digits|figures|numerals)", question):
        return Outcome.UNFINISHED
    outcomes = [_outcome(reading, key, question, pieces) for reading in readings]
    if readings[0].decimal_comma:
        # Where a whole number is wanted, "3,4" is more likely two guesses than 3.4.
        value = maths.values(key.expression)[0]
        maybe_list = value is not None and value.denominator == 1 and not re.match(r"-?0,", typed)
        return Outcome.UNCLEAR if maybe_list and outcomes[0] is Outcome.WRONG else outcomes[0]
    if any(r.decimal_comma and o is Outcome.RIGHT for r, o in zip(readings, outcomes, strict=True)):
        return Outcome.UNCLEAR  # 1,200 for 1.2
    return Outcome.RIGHT if Outcome.RIGHT in outcomes else outcomes[0]


_Pieces = frozenset[tuple[maths.Expression, bool]]


@lru_cache(maxsize=1024)
def _read_prompt(prompt: str) -> tuple[str, _Pieces]:
    """Its plain text; and the expressions that stand alone in it, with whether each is a percentage."""
    lines = [as_typed(line) for line in prompt.splitlines()]
    pieces = (piece for line in lines for piece in re.split(r"[^\W\d]{2,}|[:;?]|[.,](?!\d)", line))
    found = (reading for piece in pieces for reading in read_quantity(piece.strip(" ="))[:1])
    return " ".join(lines), frozenset((reading.expression, reading.unit == "%") for reading in found)


def _in_the_gap(typed: str, question: str) -> str:
    """Asked to fill in 2/3 = _/6, people type 4/6."""
    gap = re.search(r"[_?□]+/(\d+)|(\d+)/[_?□]+", question)
    filled = gap and re.fullmatch(
        rf"(?:[\d /]*= ?)?{gap[2] + '/' if gap[2] else ''}(-?\d+){'/' + gap[1] if gap[1] else ''}", typed
    )
    return filled[1] if filled else typed


def _outcome(given: Quantity, key: Quantity, question: str, pieces: _Pieces) -> Outcome:
    typed, wanted, unit = given.expression, key.expression, key.unit or asked_unit(question)
    if given.subject and key.subject and given.subject != key.subject:
        return Outcome.UNCLEAR
    if given.unit and unit and not same_unit(given.unit, unit):
        return Outcome.UNCLEAR
    numeric = maths.is_plain_number(wanted)
    # Whatever its value: saying that unfinished working is right would give the answer away.
    if numeric and not maths.is_plain_number(typed):
        return Outcome.UNFINISHED
    as_share = given.unit == "%" and not unit
    if not maths.equal(_hundredths(typed) if as_share else typed, wanted):
        nearly = numeric and (_is_rounded(typed, wanted) or (unit == "%" and maths.equal(typed, _hundredths(wanted))))
        return Outcome.UNFINISHED if nearly else Outcome.WRONG
    if not _is_in_the_form_asked(given, key, question):
        return Outcome.UNFINISHED
    if typed == wanted:
        return Outcome.RIGHT
    if (typed, given.unit == "%") in pieces:
        return Outcome.UNFINISHED
    finished = _is_reduced(typed, question) if numeric else _has_form_of(typed, wanted)
    return Outcome.RIGHT if finished else Outcome.UNFINISHED


def _hundredths(expression: maths.Expression) -> maths.Expression:
    return "div", expression, ("number", Fraction(100))


def _is_in_the_form_asked(given: Quantity, key: Quantity, question: str) -> bool:
    if re.search(r"with (a |the )?(denominator|numerator)", question):
        return maths.whole_fraction(given.expression) == maths.whole_fraction(key.expression)
    asked = re.findall(rf"\b(?:as|to|into) (?:an? )?(?:improper )?({'|'.join(_FORMS)})", question)
    forms = [_FORMS[form] for form in asked if re.fullmatch(_FORMS[form], key.written)]
    return all(re.fullmatch(form, given.written) and given.unit != "%" for form in forms)


def _is_rounded(typed: maths.Expression, wanted: maths.Expression) -> bool:
    """0.33 for 1/3."""
    given, exact = maths.values(typed)[0], maths.values(wanted)[0]
    if given is None or exact is None or maths.whole_fraction(typed) or 10**12 % exact.denominator == 0:
        return False
    return any(given in (round(exact, n), Fraction(math.trunc(exact * 10**n), 10**n)) for n in range(2, 13))


def _is_reduced(typed: maths.Expression, question: str) -> bool:
    """6/8 will do for 3/4, unless reducing is the task. 27/3 will not do for 9."""
    top, bottom = maths.whole_fraction(typed) or (1, 1)
    is_the_task = re.search(r"simplif|simplest|lowest terms|reduce", question)
    return math.gcd(top, bottom) == 1 or not (is_the_task or top % bottom == 0)


def _has_form_of(typed: maths.Expression, wanted: maths.Expression) -> bool:
    if not maths.letters(wanted):  # A product of primes, say.
        return maths.length(typed) == maths.length(wanted)
    same_brackets = maths.brackets_to_expand(typed) == maths.brackets_to_expand(wanted)
    return same_brackets and maths.length(typed) <= maths.length(wanted)
