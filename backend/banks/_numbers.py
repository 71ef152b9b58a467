"""The answers of a number question, as a key with one tolerance.

Moodle gives each number its own tolerance, so several keys are made to cover the same numbers. If that takes more than
about 30, all get the narrowest tolerance.
"""

import math
import re
from dataclasses import dataclass
from decimal import Context, Decimal

from ._questions import BankAnswer, CannotCarry

_NUMBER = re.compile(r"[-+]?([0-9]{1,40}([.,][0-9]{0,40})?|[.,][0-9]{1,40})([eE][-+]?[0-9]{1,3})?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_MOST_PLAIN_DIGITS = 15
_MOST_LEADING_ZEROS = 6
_MOST_KEYS = 30


@dataclass(frozen=True)
class NumberRange:
    """The numbers that one answer stands for."""

    middle: Decimal
    reach: Decimal

    def holds(self, other: "NumberRange") -> bool:
        return abs(other.middle - self.middle) + other.reach <= self.reach

    def without(self, other: "NumberRange") -> list["NumberRange"]:
        """What is left on either side of the other."""
        if abs(other.middle - self.middle) > other.reach + self.reach:
            return [self]
        # The other's ends are not left either.
        cut = other.reach + self.reach / 1000
        sides = (self.middle - self.reach, other.middle - cut), (other.middle + cut, self.middle + self.reach)
        return [NumberRange((low + high) / 2, (high - low) / 2) for low, high in sides if low < high]

    def covered(self, reach: Decimal) -> list["NumberRange"]:
        """By narrower spans, from its middle outwards."""
        if reach == self.reach:
            return [self]
        steps = range(1, math.ceil((self.reach - reach) / (2 * reach)) + 1)
        offsets = [min(2 * reach * step, self.reach - reach) * sign for step in steps for sign in (-1, 1)]
        return [NumberRange(self.middle + offset, reach) for offset in [Decimal(0), *offsets]]


def is_number(written: str) -> bool:
    return bool(_NUMBER.fullmatch(written.strip().replace("−", "-")))


def span_of(answer: BankAnswer) -> NumberRange:
    low, dots, high = answer.text.source.partition("..")
    if not dots:
        return NumberRange(number_in(low), abs(number_in(answer.tolerance or "0")))
    ends = number_in(low), number_in(high)
    return NumberRange(sum(ends) / Decimal(2), abs(ends[1] - ends[0]) / 2)


def with_one_reach(spans: list[NumberRange]) -> tuple[list[NumberRange], bool]:
    """A problem has one tolerance. Returns spans that share it, and whether they still stand for all the numbers."""
    distinct = list(dict.fromkeys(spans))
    kept = [span for span in distinct if not any(other != span and other.holds(span) for other in distinct)]
    reach = min(span.reach for span in kept)
    is_whole = all(span.reach == reach for span in kept) or sum(span.reach for span in kept) <= _MOST_KEYS * reach
    if not is_whole:
        return [NumberRange(span.middle, reach) for span in kept], False
    return [narrower for span in kept for narrower in span.covered(reach)], True


def spelt(number: Decimal) -> str:
    if number and not -_MOST_LEADING_ZEROS <= number.adjusted() <= _MOST_PLAIN_DIGITS:
        return format(number.normalize(), "e").replace("e+", "e")
    return format(number, "f")


def spelt_tolerance(reach: Decimal) -> str:
    """Empty for none, so that an answer that is only rounded differently is asked about."""
    if not reach:
        return ""
    return spelt(Context(prec=_MOST_PLAIN_DIGITS).normalize(reach))


def number_in(written: str) -> Decimal:
    written = written.strip().replace("−", "-")
    if not is_number(written):
        raise CannotCarry(f"{written[:40]!r} is not a number")
    if _MAY_BE_THOUSANDS.fullmatch(written):
        raise CannotCarry(f"{written!r} may be thousands or a decimal; write it with a point, or with no comma")
    return Decimal(written.replace(",", "."))
