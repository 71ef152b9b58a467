"""Whether a number that is not the key's is near enough: by the course's tolerance, or by rounding."""

import math
import re
from fractions import Fraction

from .expression import Value
from .findings import Finding
from .quantity import Quantity
from .requirements import Requirements

# Taking π as 3.14, or g as 9.81 and not 9.8, moves a result by less than this share.
_CONSTANTS_VARY_BY = 0.0015
_CONVERSIONS_VARY_BY = 0.005
_DECIMAL = re.compile(r"-?(\d*)(?:\.(\d+))?(?:e([-+]?\d+))?")


def is_within_tolerance(given: Value, wanted: Value, tolerance: str) -> bool:
    allowed = Fraction(tolerance.rstrip("% "))
    if tolerance.endswith("%"):
        allowed *= abs(Fraction(wanted)) / 100
    return abs(Fraction(given) - Fraction(wanted)) <= allowed


def places(quantity: Quantity) -> int | None:
    """The decimal place of its last figure; None unless it is written as a decimal or a whole number."""
    number = _DECIMAL.fullmatch(quantity.written)
    return len(number[2] or "") - int(number[3] or 0) if number else None


def _significant_figures(quantity: Quantity) -> int:
    return len(re.sub(r"e.*|\D", "", quantity.written).lstrip("0"))


def _rounds_to(exact: Value, rounded: Value, place: int) -> bool:
    return abs(Fraction(exact) - Fraction(rounded)) * 2 <= Fraction(10) ** -place


def _is_cut_to(exact: Value, cut: Value, place: int) -> bool:
    scale = Fraction(10) ** place
    return math.trunc(Fraction(exact) * scale) == Fraction(cut) * scale


def _never_ends(value: Value) -> bool:
    return not isinstance(value, Fraction) or 10**30 % value.denominator != 0


def judge_difference(given: Quantity, value: Value, key: Quantity, wanted: Value, question: Requirements) -> Finding:
    """`value` is the given one in the key's unit, and is not the one `wanted`."""
    if question.tolerance:
        is_near = is_within_tolerance(value, wanted, question.tolerance)
        return Finding.CLOSE_ENOUGH if is_near else Finding.DIFFERENT
    given_places, key_places = places(given), places(key)
    if "rounding" in question.asks and key_places is not None:
        is_near = _rounds_to(value, wanted, key_places)
    elif key_places is None:
        is_near = given_places is not None and _approximates(given, value, wanted, given_places)
    else:
        is_near = _is_another_rounding(given, value, key, wanted, key_places, question)
    if given.unit and key.unit and given.unit != key.unit:  # Few conversions come out exactly.
        is_near = is_near or _is_within(_CONVERSIONS_VARY_BY, value, wanted)
    return Finding.OTHER_PRECISION if is_near else Finding.DIFFERENT


def _is_within(share: float, value: Value, wanted: Value) -> bool:
    return math.fabs(value - wanted) <= share * math.fabs(wanted)


def _approximates(given: Quantity, value: Value, wanted: Value, place: int) -> bool:
    """0.33 for 1/3, and 28.26 for 9π."""
    if _significant_figures(given) < 2 or place < 1:
        return False
    if not _never_ends(wanted):
        return place > 1 and _rounds_to(wanted, value, place)
    is_shortened = _rounds_to(wanted, value, place) or _is_cut_to(wanted, value, place)
    return is_shortened or _is_within(_CONSTANTS_VARY_BY, value, wanted)


def _is_another_rounding(
    given: Quantity, value: Value, key: Quantity, wanted: Value, key_places: int, question: Requirements
) -> bool:
    """12.566, 12.56 and 12.6 for 12.57. A whole number is taken to be exact."""
    if key_places < 1 and "e" not in key.written:
        return False
    given_places = places(given)
    if given_places is None or given_places > key_places:
        is_same_rounded = _significant_figures(key) > 1 and _rounds_to(value, wanted, key_places)
    else:
        is_same_rounded = _significant_figures(given) > 2 and _rounds_to(wanted, value, given_places)
    return is_same_rounded or (not _is_plain_arithmetic(question) and _is_within(_CONSTANTS_VARY_BY, value, wanted))


def _is_plain_arithmetic(question: Requirements) -> bool:
    """Then there is no constant whose value could have been taken differently."""
    if re.search(r"π|\bpi\b|√", question.text):
        return False
    has_a_sum = re.search(r"\w ?[+*] ?\(?-?\d|\d ?[-x] ?\(?\d", question.text)
    return bool(has_a_sum or question.is_rewriting)
