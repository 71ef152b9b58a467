"""Reading one typed number or expression, with its `x =`, currency sign or unit."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from . import units
from ._shape import is_plain_number
from .expression import FUNCTION_NAMES, MAX_CHARS, Expression, constant, equal, letters, parse
from .requirements import Notation

_COMMA_GROUPS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?![\d,])")
_DOT_GROUPS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})+(?![\d.])")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_UNIT_STARTS = re.compile(r"(?<=[\d)π]) ?(?=[^\W\d]|[%°$€£¥₹¢₦₵])|(?<=pi) ")
_SUBJECT = re.compile(r" ?([a-z])(?:'?\([a-z]\))? ?", re.I)
_MEASURE = re.compile(r"(\d+(?:\.\d+)?) ?([^\W\d]+)\.?(?:,? (?:and )?|(?=\d)|$)")


@dataclass(frozen=True, kw_only=True)
class Quantity:
    expression: Expression
    # The figures as they were given to the grammar, and the unit as it was typed.
    written: str
    written_unit: str = ""
    subject: str | None = None
    unit: units.Unit | None = None
    # As in "1 h 30 min". The unit is then the smallest.
    in_several_units: bool = False
    # Read in a way that the language does not write numbers, as "3,4" is for 3.4 in English.
    is_doubtful: bool = False


def for_the_grammar(text: str) -> str:
    text = re.sub(r"(?<![a-z])pi(?![a-z])", "π", text.lower())
    text = re.sub(r"(?<=[\d)]) ?x ?(?=\d)|(?<=[\d)]) x (?=[(√π])", "*", text)
    text = re.sub(r"(?<![\d.^/])(\d+(?:\.\d+)?) ?\* ?10 ?\^ ?(?:\(([-+]?\d+)\)|([-+]?\d+))(?![\d.])", r"\1e\2\3", text)
    text = re.sub(r"(?<=\d) ?/ ?(?=\d)", "/", text)
    text = re.sub(r"\|([^|]+)\|", r"abs(\1)", text)
    text = re.sub(r"sqrt ?(?![ (])", "√", text)
    return text.replace("^3√", "∛").replace("[", "(").replace("]", ")").strip()


def _spellings(text: str, notation: Notation) -> dict[str, bool]:
    """Each way to take the commas, dots and spaces, the likeliest first, and whether it is doubtful."""
    if re.fullmatch(r"-?[1-9]\d{0,2}( \d{3})+([.,]\d+)?", text):
        return {text.replace(" ", "").replace(",", "."): not notation.decimal_comma}
    with_point = _COMMA_GROUPS.sub(lambda number: number[0].replace(",", ""), text)
    with_comma = text
    if notation.dot_groups_thousands or "," in text:
        with_comma = _DOT_GROUPS.sub(lambda number: number[0].replace(".", ""), text)
    with_comma = _DECIMAL_COMMA.sub(".", with_comma)
    usual, other = (with_comma, with_point) if notation.decimal_comma else (with_point, with_comma)
    return {usual: False} if usual == other else {usual: False, other: True}


def _figures(text: str, notation: Notation) -> list[Quantity]:
    found = []
    for spelling, is_doubtful in _spellings(for_the_grammar(text), notation).items():
        if expression := parse(spelling):
            found.append(Quantity(expression=expression, written=spelling, is_doubtful=is_doubtful))
    return found


def _with_unit(text: str, notation: Notation, unknowns: set[str]) -> list[Quantity]:
    if priced := re.fullmatch(rf"(-?) ?({units.currency_signs()}) ?(-?[\d.,/ ]+?)(?:/-| ?([^\W\d]+))?", text, re.I):
        sign, currency, amount, name = priced.groups()
        if name and not units.is_money(units.read_unit(name) or ()):
            return []
        return [replace(each, unit=units.read_unit(currency)) for each in _figures(sign + amount, notation)]
    for start in _UNIT_STARTS.finditer(text):
        spelling = text[start.end() :]
        unit = units.read_unit(spelling)
        if not unit or set(re.findall(r"[^\d /^*()-]", spelling.lower())) <= unknowns:
            continue
        amounts = [each for each in _figures(text[: start.start()], notation) if not letters(each.expression)]
        return [replace(each, unit=unit, written_unit=spelling) for each in amounts]
    return []


def _in_several_units(text: str) -> list[Quantity]:
    measures = list(_MEASURE.finditer(text))
    named = [unit for measure in measures if (unit := units.read_unit(measure[2]))]
    if len(measures) < 2 or len(set(named)) < len(measures) or "".join(each[0] for each in measures) != text:
        return []
    total = Fraction(0)
    for measure, unit in zip(measures, named, strict=True):
        size = units.convert(Fraction(1), units.as_meant(unit, named[-1]), named[-1])
        if size is None or size < 1:
            return []
        total += Fraction(measure[1]) * Fraction(f"{float(size):.12g}")
    return [Quantity(expression=("number", total), written=text, unit=named[-1], in_several_units=True)]


def read_side(text: str, notation: Notation, unknowns: set[str]) -> list[Quantity]:
    """Each way to read one side of an equation, the likeliest first. The `unknowns` are never taken for units."""
    text = text.strip()
    if len(text) > MAX_CHARS:
        return []
    return read_measure(text, notation, unknowns) or _figures(text, notation)


def read_measure(text: str, notation: Notation, unknowns: set[str]) -> list[Quantity]:
    """As `read_side`, but only for text with a unit."""
    return _with_unit(text, notation, unknowns) or _in_several_units(text)


def is_algebra(text: str) -> bool:
    """The grammar would read any word as a product of letters, so letters need figures or signs beside them."""
    marked = re.sub(rf"(?:{FUNCTION_NAMES})(?![a-z]{{2}})(?=.)", "√", for_the_grammar(text))
    marked = re.sub(r"(?<=\d)e[-+]?\d+", "", marked)
    return not re.search(r"^[a-z]+$|^[a-z -]*[a-z]{2}[a-z -]*$|[a-z]{4}|[a-z] ?\d|^\d+(st|nd|rd|th)$", marked)


def _is_working_for(step: Quantity, result: Quantity) -> bool:
    if step.unit != result.unit and step.unit and result.unit:
        return constant(step.expression) is not None
    return equal(step.expression, result.expression)


def read_quantity(text: str, notation: Notation, unknowns: set[str]) -> list[Quantity]:
    """As `read_side`, for text that may also name its subject or show steps: `x = 14 - 3 = 11`."""
    if len(text) > MAX_CHARS:
        return []
    sides = text.split("=")
    subject = None
    for end in (0, -1):
        named = _SUBJECT.fullmatch(sides[end])
        if named and len(sides) > 1 and not subject:
            subject = named[1].lower()
            sides.pop(end)
    *steps, results = (read_side(side, notation, unknowns) for side in sides)
    if not results or not all(step and _is_working_for(step[0], results[0]) for step in steps):
        return []
    return [replace(result, subject=subject) for result in results]


def leads_to(step: str, result: str, notation: Notation) -> bool | None:
    """Whether plain arithmetic comes to `result`, give or take rounding. None where that cannot be told."""
    sides = [read_side(re.sub(units.currency_signs(), "", side), notation, set()) for side in (step, result)]
    if not all(sides) or sides[0][0].unit or sides[1][0].unit == units.PERCENT:
        return None
    worked, stated = (constant(side[0].expression) for side in sides)
    if worked is None or stated is None:
        return None
    if is_plain_number(sides[0][0].expression) and "/" not in step:
        return worked == stated
    last_place = Fraction(1, 10 ** len(sides[1][0].written.partition(".")[2]))
    return abs(Fraction(worked) - Fraction(stated)) < last_place
