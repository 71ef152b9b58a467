"""Moodle's calculated questions. Each set of values makes a question, and its formulas are worked out, never run."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal

from ..maths.expression import constant, parse
from ._numbers import number_in, spelt
from ._questions import BankQuestion, CannotCarry, Text, in_parts

MOST_VARIANTS = 5
_LONGEST_FORMULA = 2000
_VARIABLE = re.compile(r"\{([^{}=]{1,100})\}")
_FORMULA_IN_TEXT = re.compile(r"\{=((?:[^{}]|\{[^{}]*\})*+)\}")
_INNERMOST_BRACKETS = re.compile(r"([a-z][a-z0-9_]*)?\s*\(([^()]*)\)")
_PHP_MATHS = "acos acosh asin asinh atan atan2 atanh ceil cos cosh exp expm1 floor fmod log log10 log1p pow"
_FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in f"{_PHP_MATHS} sin sinh sqrt tan tanh".split()},
    "": float,
    "abs": abs,
    "min": min,
    "max": max,
    "deg2rad": math.radians,
    "rad2deg": math.degrees,
    "pi": lambda: math.pi,
    "round": lambda number, places=0: float(_rounded(Decimal(repr(number)), int(places))),
}
Values = Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class Precision:
    """How one answer is shown, and what its tolerance means."""

    is_relative: bool
    digits: int
    # Otherwise they are decimal places.
    are_significant: bool

    def shown(self, number: Decimal) -> Decimal:
        return _rounded(number, self.digits - 1 - number.adjusted() if self.are_significant else self.digits)


def with_values(question: BankQuestion, precisions: Sequence[Precision], sets: Sequence[Values]) -> BankQuestion:
    variants: list[BankQuestion] = []
    fault = CannotCarry("it has no data set")
    for values in sets:
        if len(variants) == MOST_VARIANTS:
            break
        try:
            variant = _variant(question, precisions, values)
        except CannotCarry as reason:  # As when these values divide by zero.
            fault = reason
            continue
        if all(variant.prompt != other.prompt for other in variants):
            variants.append(variant)
    if not variants:
        raise fault
    return in_parts(question, variants)


def _variant(question: BankQuestion, precisions: Sequence[Precision], values: Values) -> BankQuestion:
    answers = []
    for answer, precision in zip(question.answers, precisions, strict=True):
        answer = replace(answer, feedback=_filled(answer.feedback, values))
        if question.kind != "number":
            answer = replace(answer, text=_filled(answer.text, values, precision))
        elif answer.text.source != "*":
            number = work_out(answer.text.source, values)
            reach = abs(number_in(answer.tolerance or "0") * (number if precision.is_relative else 1))
            key = _shortest(number, within=reach / 100)
            answer = replace(answer, text=Text(spelt(key)), tolerance=f"{_shortest(reach, within=reach / 100):f}")
        answers.append(answer)
    return replace(
        question,
        prompt=_filled(question.prompt, values),
        answers=tuple(answers),
        hints=tuple(_filled(hint, values) for hint in question.hints),
        general_feedback=_filled(question.general_feedback, values),
    )


def _filled(text: Text, values: Values, precision: Precision | None = None) -> Text:
    def result(formula: re.Match[str]) -> str:
        number = work_out(formula[1], values)
        return spelt(precision.shown(number) if precision else number)

    source = _FORMULA_IN_TEXT.sub(result, text.source)
    return replace(text, source=_VARIABLE.sub(lambda name: values.get(name[1], name[0]), source))


def work_out(formula: str, values: Values) -> Decimal:
    """PHP's functions are applied from the innermost outwards, and the maths grammar does the arithmetic."""
    text = _VARIABLE.sub(lambda name: f"[{values.get(name[1], '?')}]", formula)
    text = " ".join(re.sub(r"<[^<>]*>|&nbsp;", "", text).lower().replace("**", "^").split())
    with suppress(ArithmeticError, KeyError, TypeError, ValueError):
        while len(text) <= _LONGEST_FORMULA and _INNERMOST_BRACKETS.search(text):
            text = _INNERMOST_BRACKETS.sub(_applied, text)
        return Decimal(f"{_arithmetic(text):.12g}")
    raise CannotCarry(f"its formula {formula[:60]!r} cannot be worked out")


def _applied(call: re.Match[str]) -> str:
    """Square brackets mark what is worked out already."""
    arguments = [_arithmetic(argument) for argument in call[2].split(",") if argument.strip()]
    return f"[{_FUNCTIONS[call[1] or ''](*arguments):.15g}]"


def _arithmetic(text: str) -> float:
    expression = parse(text.replace("[", "(").replace("]", ")"))
    value = constant(expression) if expression else None
    if value is None:
        raise ValueError(text)
    return float(value)


def _rounded(number: Decimal, places: int) -> Decimal:
    return number.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)


def _shortest(number: Decimal, within: Decimal) -> Decimal:
    """With no more decimals than it takes to come this close, so that a key reads as a person would write it."""
    for places in range(-min(number.adjusted(), 0), 13 - number.adjusted()):
        if abs(_rounded(number, places) - number) <= within:
            return _rounded(number, places)
    return number
