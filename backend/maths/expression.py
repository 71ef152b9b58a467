"""Arithmetic and algebra, parsed by a grammar and worked out exactly where that can be done. Nothing is executed."""

import math
import operator
import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from string import ascii_lowercase
from typing import Any

from lark import Lark, LarkError, Token, Transformer, v_args

# ("number", Fraction), ("letter", "x"), ("pi",), (a name in _FUNCTIONS, a) or (a name in _OPERATIONS, a, b)
Expression = tuple[Any, ...]
Value = Fraction | float
MAX_CHARS = 200
FUNCTION_NAMES = "arcsin|arccos|arctan|sqrt|cbrt|sin|cos|tan|sec|csc|cot|abs|exp|log|ln"
_MAX_BITS = 4096
_LEAVES = ("number", "letter", "pi")

# In "sin 2x cos x" and "√2x" the brackets are left out: a function takes a number and letters, a root takes one thing.
_GRAMMAR = rf"""
?start: sum
?sum: product | sum "+" product -> add | sum "-" product -> sub
?product: signed | product "*" signed -> mul | product "/" signed -> div | product beside -> mul
?signed: power | "-" signed -> neg | "+" signed
?power: numeral | numeral "^" signed -> pow | beside
?beside: group | group "^" signed -> pow
?group: symbol | bracket | "√" radicand -> sqrt | "∛" radicand -> cbrt
    | FUNCTION argument -> call | FUNCTION "^" numeral argument -> raised_call
?radicand: numeral | symbol | bracket
?argument: bracket | run
?run: numeral | symbol | run symbol -> mul
?symbol: LETTER -> letter | "π" -> pi
?bracket: "(" sum ")"
?numeral: NUMBER -> number | MIXED -> mixed
FUNCTION.3: /{FUNCTION_NAMES}/
MIXED.2: /\d+ \d+\/[1-9]\d*/
NUMBER: /(\d+(\.\d+)?|\.\d+)(e[-+]?\d{{1,3}}(?!\d))?/
LETTER: /[a-z]/
%ignore " "
"""


def _sample_points() -> list[dict[str, Value]]:
    """Small values keep powers in range, and large ones keep roots real."""
    dice = random.Random(0)
    points = []
    for divisor in (67, 29, 17, 1, 1, 1):
        numbers = [Fraction(number, divisor) for number in dice.sample(range(2, 62), 26)]
        point: dict[str, Value] = dict(zip(ascii_lowercase, numbers, strict=True))
        points.append(point | {"e": math.e})
    # Each letter is negative at one of these, and each two have opposite signs at another.
    for signs in (0, 1, 2, 4, 8, 16):
        numbers = [Fraction(number if place & signs else -number) for place, number in enumerate(range(2, 28))]
        points.append(dict(zip(ascii_lowercase, numbers, strict=True)) | {"e": math.e})
    return points


# Two expressions that agree at all of these points are taken to be the same.
_POINTS = _sample_points()
_POSITIVE_POINTS = 6


def _bits(value: Value) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length()) if isinstance(value, Fraction) else 1


def _power(base: Value, exponent: Value) -> Value:
    if not isinstance(exponent, Fraction) or exponent.denominator != 1:
        return math.pow(base, exponent)
    if abs(exponent) * _bits(base) > _MAX_BITS:
        raise OverflowError
    return base**exponent.numerator


_OPERATIONS: dict[str, Callable[[Any, Any], Value]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": _power,
}
_FUNCTIONS: dict[str, Callable[[Any], Value]] = {
    "neg": operator.neg,
    "abs": abs,
    "sqrt": math.sqrt,
    "cbrt": math.cbrt,
    "exp": math.exp,
    "ln": math.log,
    "log": math.log10,
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "sec": lambda angle: 1 / math.cos(angle),
    "csc": lambda angle: 1 / math.sin(angle),
    "cot": lambda angle: 1 / math.tan(angle),
    "arcsin": math.asin,
    "arccos": math.acos,
    "arctan": math.atan,
}


@v_args(inline=True)
class _Builder(Transformer[Token, Expression]):
    def number(self, digits: str) -> Expression:
        return "number", Fraction(digits)

    def mixed(self, digits: str) -> Expression:
        return "number", sum(map(Fraction, digits.split()))

    def letter(self, name: str) -> Expression:
        return "letter", str(name)

    def call(self, name: str, argument: Expression) -> Expression:
        return str(name), argument

    def raised_call(self, name: str, exponent: Expression, argument: Expression) -> Expression:
        return "pow", (str(name), argument), exponent

    def __default__(self, operation: str, operands: list[Expression], _meta: Any) -> Expression:
        return str(operation), *operands


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression | None:
    """None for what is not an expression, is too large to work out, or has no value."""
    if len(text) > MAX_CHARS:
        return None
    try:
        expression = _Builder().transform(_parser().parse(text))
        return expression if any(value is not None for value in values(expression)) else None
    except (LarkError, RecursionError):
        return None


def _value(expression: Expression, point: dict[str, Value]) -> Value:
    kind, *operands = expression
    if kind == "number":
        value: Value = operands[0]
    elif kind == "letter":
        value = point[operands[0]]
    elif kind == "pi":
        value = math.pi
    elif kind in _FUNCTIONS:
        value = _FUNCTIONS[kind](_value(operands[0], point))
    else:
        value = _OPERATIONS[kind](_value(operands[0], point), _value(operands[1], point))
    if _bits(value) > _MAX_BITS or not math.isfinite(value):
        raise OverflowError
    return value


def _value_or_none(expression: Expression, point: dict[str, Value]) -> Value | None:
    try:
        return _value(expression, point)
    except (ArithmeticError, ValueError):
        return None


@lru_cache(maxsize=4096)
def values(expression: Expression) -> tuple[Value | None, ...]:
    """Its value at each sample point, or None where it has none."""
    if not letters(expression):
        return (_value_or_none(expression, {}),) * len(_POINTS)
    return tuple(_value_or_none(expression, point) for point in _POINTS)


def constant(expression: Expression) -> Value | None:
    """Its one value, if it has no unknowns."""
    return None if letters(expression) - {"e"} else values(expression)[0]


def same_value(first: Value, second: Value) -> bool:
    if isinstance(first, Fraction) and isinstance(second, Fraction):
        return first == second
    noise = 1e-12 if 0 in (first, second) else 0
    return math.isclose(first, second, rel_tol=1e-11, abs_tol=noise)


def paired_values(first: Expression, second: Expression) -> list[tuple[Value, Value]]:
    """Their values at each point where both have one."""
    pairs = zip(values(first), values(second), strict=True)
    return [(a, b) for a, b in pairs if a is not None and b is not None]


def equal(first: Expression, second: Expression) -> bool:
    pairs = paired_values(first, second)
    return bool(pairs) and all(same_value(a, b) for a, b in pairs)


def equal_where_positive(first: Expression, second: Expression) -> bool:
    """As `equal`, for unknowns that are positive, where √(x²) is x."""
    pairs = list(zip(values(first), values(second), strict=True))[:_POSITIVE_POINTS]
    agreements = [same_value(a, b) for a, b in pairs if a is not None and b is not None]
    return bool(agreements) and all(agreements)


def parts(expression: Expression) -> Iterator[Expression]:
    yield expression
    if expression[0] not in _LEAVES:
        for operand in expression[1:]:
            yield from parts(operand)


def letters(expression: Expression) -> set[str]:
    return {part[1] for part in parts(expression) if part[0] == "letter"}
