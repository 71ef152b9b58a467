"""Reading a key as maths, and comparing typed maths with it. Words have been turned into signs by now."""

import re
from dataclasses import dataclass, replace
from typing import Protocol

from . import units
from ._amounts import compare_amount
from ._clock import Clock
from ._lists import Collection, Point, Ratio
from ._relations import Range, Relation, Sign
from .expression import MAX_CHARS, constant, letters
from .findings import Finding, best
from .quantity import Quantity, is_algebra, read_quantity
from .requirements import Requirements


class _Reading(Protocol):
    def compare(self, typed: str, question: Requirements) -> Finding: ...


@dataclass(frozen=True, kw_only=True)
class _Amount:
    quantity: Quantity

    def compare(self, typed: str, question: Requirements) -> Finding:
        return compare_amount(typed, self.quantity, question)


@dataclass(frozen=True, kw_only=True)
class Key:
    # `(2, 5)` is a point and an interval; `y = 2x` is an expression and an equation.
    readings: tuple[_Reading, ...]
    # The key, where it is one number.
    number: Quantity | None = None

    def compare(self, typed: str, question: Requirements) -> Finding:
        if len(typed) > MAX_CHARS:
            return Finding.NOTHING
        try:
            return best(reading.compare(typed, question) for reading in self.readings)
        except OverflowError:  # Each number fits a float, but their ratio does not.
            return Finding.NOTHING


def read_key(key: str, question: Requirements) -> Key | None:
    """None for a key that is words, or maths beyond the grammar."""
    if len(key) > MAX_CHARS:
        return None
    if whole := Sign.read(key, question) or Clock.read(key, question):
        return Key(readings=(whole,))
    quantity = _read_amount(key, question)
    if quantity and constant(quantity.expression) is not None:
        return Key(readings=(_Amount(quantity=quantity),), number=quantity)
    readings: list[_Reading | None]
    if quantity:
        readings = [_Amount(quantity=quantity), Relation.read(key, question)]
    else:
        readings = [kind.read(key, question) for kind in (Point, Range, Ratio)]
    if not any(readings):
        readings = [Collection.read(key, question) or Relation.read(key, question)]
    return Key(readings=tuple(filter(None, readings))) if any(readings) else None


def _read_amount(key: str, question: Requirements) -> Quantity | None:
    notation = question.notation
    # An author writes 3.142 with a point in any language, but would not end a decimal as 1.500 ends.
    if re.search(r"(?<![\d.])\d+\.\d\d[1-9](?![\d.,])", key):
        notation = replace(notation, dot_groups_thousands=False)
    readings = read_quantity(key, notation, _unknowns(key, question.text))
    if not readings:
        return None
    quantity = readings[0]
    if not letters(quantity.expression) or is_algebra(key.split("=")[-1]):
        return quantity
    is_formula = quantity.subject and re.fullmatch(r"[a-zA-Z]{1,3}", quantity.written)
    return quantity if is_formula else None


def _unknowns(key: str, prompt: str) -> set[str]:
    """The `m` of `5m` is metres, unless the prompt does algebra with it."""
    touching = re.search(r"\d([a-zA-Z])(?:\^\d)?$", key)
    if not touching:
        return set()
    letter = touching[1]
    unit = units.read_unit(letter)
    is_usual_unit = unit is not None and letter in "mgshlLNJWVAK"
    in_algebra = rf"(?<![a-zA-Z]){letter} ?[-+*=)]|[-+*=(] ?\d*{letter}\b|(?<![\w'/])(?<!\d ){letter}\b(?!\^)"
    is_unknown = not is_usual_unit or re.search(in_algebra, re.sub(r"^A ", "", prompt))
    return {letter.lower()} if is_unknown else set()
