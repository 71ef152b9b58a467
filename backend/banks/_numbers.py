"""The answers of a number question, as a key with one tolerance."""

import re
from dataclasses import dataclass
from decimal import Context, Decimal

from ._questions import BankAnswer, CannotCarry

_NUMBER = re.compile(r"[-+]?([0-9]{1,40}([.,][0-9]{0,40})?|[.,][0-9]{1,40})([eE][-+]?[0-9]{1,2})?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_MOST_PLAIN_DIGITS = 15
_MOST_LEADING_ZEROS = 6


@dataclass(frozen=True)
class Span:
    """The numbers that one answer stands for."""

    middle: Decimal
    reach: Decimal

    def holds(self, other: "Span") -> bool:
        return abs(other.middle - self.middle) + other.reach <= self.reach


def is_number(written: str) -> bool:
    return bool(_NUMBER.fullmatch(written.strip().replace("−", "-")))


def span_of(answer: BankAnswer) -> Span:
    low, dots, high = answer.text.source.partition("..")
    if not dots:
        return Span(_number(low), abs(_number(answer.tolerance or "0")))
    ends = _number(low), _number(high)
    return Span(sum(ends) / Decimal(2), abs(ends[1] - ends[0]) / 2)


def widest(spans: list[Span]) -> list[Span]:
    """Without those that lie within another. Raises `CannotCarry` unless one tolerance suits all the rest."""
    distinct = list(dict.fromkeys(spans))
    kept = [span for span in distinct if not any(other != span and other.holds(span) for other in distinct)]
    if len({span.reach for span in kept}) > 1:
        raise CannotCarry("its right answers have different tolerances, and a problem has one")
    return kept


def spelt(number: Decimal) -> str:
    if number and not -_MOST_LEADING_ZEROS <= number.adjusted() <= _MOST_PLAIN_DIGITS:
        return format(number.normalize(), "e").replace("e+", "e")
    return format(number, "f")


def spelt_tolerance(reach: Decimal) -> str:
    """Empty for none, so that an answer that is only rounded differently is asked about."""
    if not reach:
        return ""
    return spelt(Context(prec=_MOST_PLAIN_DIGITS).normalize(reach))


def _number(written: str) -> Decimal:
    written = written.strip().replace("−", "-")
    if not is_number(written):
        raise CannotCarry(f"{written[:40]!r} is not a number")
    if _MAY_BE_THOUSANDS.fullmatch(written):
        raise CannotCarry(f"{written!r} may be thousands or a decimal; write it with a point, or with no comma")
    return Decimal(written.replace(",", "."))
