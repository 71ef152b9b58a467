"""Comparing one number or expression with a key: its value, its unit, and whether it is finished."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from . import _shape as shape
from . import units
from ._precision import judge_difference, places
from .expression import (
    FUNCTION_NAMES,
    Expression,
    Value,
    constant,
    equal,
    equal_where_positive,
    letters,
    parse,
    parts,
    same_value,
)
from .findings import Finding
from .quantity import Quantity, read_quantity, read_side
from .requirements import Notation, Requirements

_FORMS = {
    "decimal": r"-?\d*\.\d+",
    "fraction": r"[-(\d)]+/[-(\d)]+",
    "mixed_number": r"-?\d+ \d+/\d+",
    "scientific": r"-?[1-9](\.\d+)?e[-+]?\d+",
}
_BETWEEN_EXPRESSIONS = re.compile(rf"(?<![^\W\d])(?!(?:{FUNCTION_NAMES}|pi)\b)[^\W\d]{{2,}}|[:;?]|[.,](?!\d)")
_MOST_PIECES = 40


def compare_amount(typed: str, key: Quantity, question: Requirements) -> Finding:
    unknowns = letters(key.expression)
    readings = read_quantity(_in_the_gap(typed, key, question.text), question.notation, unknowns)
    readings = [reading for reading in readings if letters(reading.expression) <= unknowns]
    if not readings:
        return Finding.NOTHING
    first, *others = (_judge(reading, key, question) for reading in readings)
    if first.is_right:
        return first
    if any(other.is_right for other in others):
        return Finding.AMBIGUOUS  # 1,200 for 1.2
    if any(_judge(each, key, question).is_right for each in _as_probably_meant(readings[0])):
        return Finding.SAME
    if first.is_wrong and readings[0].is_doubtful and _may_be_two_guesses(typed, key):
        return Finding.AMBIGUOUS
    return first


def _as_probably_meant(given: Quantity) -> list[Quantity]:
    """People type 10/3n for 10/(3n)."""
    regrouped = parse(re.sub(r"/(\d*[a-z]+)", r"/(\1)", given.written))
    return [replace(given, expression=regrouped)] if regrouped and letters(regrouped) else []


def _may_be_two_guesses(typed: str, key: Quantity) -> bool:
    """Where a whole number is wanted, "3,4" is more likely two guesses than 3.4."""
    wanted = constant(key.expression)
    return wanted is not None and wanted == int(wanted) and not re.match(r"-?0,", typed)


def _in_the_gap(typed: str, key: Quantity, prompt: str) -> str:
    """Asked to fill in 2/3 = _/6, people type 4/6."""
    gap = re.search(r"[_?□]/(\d+)|(?<!\d)(\d+)/[_?□]", prompt)
    if not gap or "/" in key.written:
        return typed
    top = f"{gap[2]}/" if gap[2] else ""
    bottom = f"/{gap[1]}" if gap[1] else ""
    filled = re.fullmatch(rf"(?:[\d /]*= ?)?{top}(-?\d+){bottom}", typed)
    return filled[1] if filled else typed


def _judge(given: Quantity, key: Quantity, question: Requirements) -> Finding:
    if given.subject and key.subject and given.subject != key.subject and not letters(key.expression):
        return Finding.AMBIGUOUS
    if _is_unfinished_working(given, key, question):
        # Whatever its value: saying that unfinished working is right would give the answer away.
        return Finding.NOT_WORKED_OUT
    value, wanted = constant(given.expression), constant(key.expression)
    if value is not None and wanted is not None:
        finding = _judge_value(given, value, key, wanted, question)
    elif equal_where_positive(given.expression, key.expression):
        has_same_bars = ("abs" in shape.kinds(given.expression)) == ("abs" in shape.kinds(key.expression))
        finding = Finding.SAME if has_same_bars and equal(given.expression, key.expression) else Finding.AMBIGUOUS
    else:
        finding = Finding.DIFFERENT
    if finding is Finding.SAME:
        return _judge_form(given, key, question)
    if finding.is_right and not _is_in_the_form_asked(given, key, question):
        return Finding.OTHER_FORM
    return finding


def _is_unfinished_working(given: Quantity, key: Quantity, question: Requirements) -> bool:
    if not shape.is_plain_number(key.expression) or shape.is_plain_number(given.expression):
        return False
    is_exact_form = shape.kinds(given.expression) & {"pi", "sqrt"} and not _is_in_the_prompt(given, question)
    return not (question.tolerance and is_exact_form)


def _judge_value(given: Quantity, value: Value, key: Quantity, wanted: Value, question: Requirements) -> Finding:
    unit = key.unit or question.unit
    if given.unit and not unit and units.is_money(given.unit):
        unit = question.currency
    if given.unit == units.PERCENT and not unit:
        value /= 100
        # 75% will do for 3/4, but 800% is no number of legs.
        if value == wanted == int(wanted) and "probability" not in question.asks and "%" not in question.text:
            return Finding.DOUBTFUL_UNIT
    elif given.unit and not unit and not _is_named(given.unit, question):
        return Finding.DOUBTFUL_UNIT
    elif given.unit and unit and (meant := units.as_meant(given.unit, unit)) != unit:
        return _judge_other_unit(replace(given, unit=meant), value, key, wanted, question)
    elif key.in_several_units and not given.unit:
        return Finding.DOUBTFUL_UNIT
    if same_value(value, wanted):
        return Finding.SAME
    if not given.unit and unit == units.PERCENT and same_value(value * 100, wanted):
        return Finding.OTHER_FORM
    if not given.unit and _may_be_in_another_unit(value, key, wanted, question):
        return Finding.DOUBTFUL_UNIT
    return judge_difference(given, value, key, wanted, question)


def _is_named(unit: units.Unit, question: Requirements) -> bool:
    """Whether the prompt has each part of the unit. 8 kg is no number of legs."""
    names = {"money"} if units.is_money(unit) else {name for name, _ in unit}
    if "length" in question.named_units:
        names = {name for name in names if not name.endswith(("meter", "inch", "foot", "yard", "mile"))}
    return names <= question.named_units


def _may_be_in_another_unit(value: Value, key: Quantity, wanted: Value, question: Requirements) -> bool:
    """A bare 1.5 for 150 cm."""
    if key.unit in (None, units.PERCENT) or _is_conversion(key, question):
        return False
    return any(same_value(value * step, wanted) or same_value(value, wanted * step) for step in (100, 1000))


def _is_conversion(key: Quantity, question: Requirements) -> bool:
    return "conversion" in question.asks or (question.unit is not None and question.unit == key.unit)


def _judge_other_unit(given: Quantity, value: Value, key: Quantity, wanted: Value, question: Requirements) -> Finding:
    # A unit that only the prompt names is a guess of ours, and no ground for a mark.
    if not key.unit or not given.unit:
        return Finding.DOUBTFUL_UNIT
    if given.written_unit and given.written_unit.lower() == key.written_unit.lower():
        return Finding.DOUBTFUL_CASE
    key_unit = units.as_meant(key.unit, given.unit)
    converted = units.convert(value, given.unit, key_unit)
    if converted is None:
        is_money = units.is_money(given.unit) and units.is_money(key_unit)
        return Finding.DOUBTFUL_UNIT if is_money and same_value(value, wanted) else Finding.WRONG_UNIT
    if not math.isfinite(converted):
        return Finding.DIFFERENT
    finding = Finding.SAME
    if not same_value(converted, wanted):
        finding = judge_difference(given, converted, key, wanted, question)
    is_copied = re.search(rf"(?<![\d.]){re.escape(given.written)} ?{re.escape(given.written_unit)}", question.text)
    if finding.is_right and (is_copied or _is_conversion(key, question)):
        return Finding.OTHER_FORM
    return finding


def _judge_form(given: Quantity, key: Quantity, question: Requirements) -> Finding:
    """For an answer of the right value."""
    typed, wanted = given.expression, key.expression
    if given.written == key.written:
        return Finding.SAME
    if not _is_in_the_form_asked(given, key, question):
        return Finding.OTHER_FORM
    if "places" in question.asks and given.unit in (None, key.unit or given.unit) and _drops_zeros(given, key):
        return Finding.OTHER_PRECISION
    if typed == wanted:
        return Finding.SAME
    if _is_in_the_prompt(given, question):
        return Finding.NOT_WORKED_OUT
    is_finished = (
        _is_reduced(typed, question) if shape.is_plain_number(wanted) else _has_form_of(typed, wanted, question)
    )
    return Finding.SAME if is_finished else Finding.NOT_WORKED_OUT


def _drops_zeros(given: Quantity, key: Quantity) -> bool:
    """8 for 8.00, or the reverse."""
    key_places = places(key)
    return key_places is not None and key_places > 0 and places(given) != key_places


def _is_in_the_form_asked(given: Quantity, key: Quantity, question: Requirements) -> bool:
    if "denominator" in question.asks and shape.whole_fraction(key.expression):
        return shape.whole_fraction(given.expression) == shape.whole_fraction(key.expression)
    if "conversion" in question.asks and given.in_several_units != key.in_several_units:
        return False
    if re.search(r"\de", given.written) and "e" not in key.written and re.search(r"10 ?\^|\de-?\d", question.text):
        return False
    forms = [form for name, form in _FORMS.items() if name in question.asks and re.fullmatch(form, key.written)]
    is_as_share = given.unit == units.PERCENT and key.unit != units.PERCENT
    return all(re.fullmatch(form, given.written) and not is_as_share for form in forms)


def _is_in_the_prompt(given: Quantity, question: Requirements) -> bool:
    return (given.expression, given.unit == units.PERCENT) in _pieces(question.text, question.notation)


@lru_cache(maxsize=1024)
def _pieces(prompt: str, notation: Notation) -> frozenset[tuple[Expression, bool]]:
    """The expressions that stand alone in a prompt, with whether each is a percentage."""
    pieces = [piece.strip(" =") for line in prompt.splitlines() for piece in _BETWEEN_EXPRESSIONS.split(line)]
    with_figures = [piece for piece in pieces if re.search(r"[\d+*/^-]", piece)]
    found = set()
    for piece in with_figures[-_MOST_PIECES:]:
        for reading in read_side(re.sub(r"^[a-z] ?=", "", piece), notation, set(piece.lower()) - {"%"})[:1]:
            found.add((reading.expression, reading.unit == units.PERCENT))
    return frozenset(found)


def _is_reduced(typed: Expression, question: Requirements) -> bool:
    """6/8 will do for 3/4, unless reducing is the task. 27/3 will not do for 9."""
    top, bottom = shape.whole_fraction(typed) or (1, 1)
    return math.gcd(top, bottom) == 1 or not ("simplest" in question.asks or top % bottom == 0)


def _has_form_of(typed: Expression, wanted: Expression, question: Requirements) -> bool:
    if isinstance(constant(wanted), Fraction):  # A product of primes, say.
        return _factors(typed) == _factors(wanted)
    if shape.has_root_to_simplify(typed) and not shape.has_root_to_simplify(wanted):
        return False
    if "rationalise" in question.asks and shape.divides_by_root(typed):
        return False
    if shape.terms(typed) > shape.terms(wanted):
        return False
    if constant(wanted) is not None:
        new_functions = shape.kinds(typed) - shape.kinds(wanted) - {"number", "mul", "div", "neg", "add", "sub"}
        is_short = shape.length(typed) <= shape.length(wanted) + ("div" in shape.kinds(typed))
        return is_short and not new_functions
    if "factorise" in question.asks and shape.factor_count(typed) < shape.factor_count(wanted):
        return False
    if shape.brackets_to_expand(typed) != shape.brackets_to_expand(wanted):
        return False
    # x/3 + 2/3 is as finished as (x + 2)/3.
    return shape.length(typed) <= shape.length(wanted) or shape.is_same_in_pieces(typed, wanted)


def _factors(expression: Expression) -> list[Value]:
    """The bases of a product of powers, each as often as it is multiplied: 2^2 * 3 and 2 * 2 * 3 have the same."""
    kind, *operands = expression
    if kind == "mul":
        return sorted(_factors(operands[0]) + _factors(operands[1]))
    exponent = constant(operands[1]) if kind == "pow" else None
    if exponent is not None and exponent in range(1, 64) and operands[0][0] == "number":
        return _factors(operands[0]) * int(exponent)
    return sorted(part[1] for part in parts(expression) if part[0] == "number")
