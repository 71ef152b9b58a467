"""Arithmetic and simple algebra, parsed by a grammar and worked out exactly. Nothing typed is ever executed."""

import random
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache
from string import ascii_lowercase
from typing import Any

from lark import Lark, LarkError, Token, Transformer, v_args

# ("number", Fraction), ("letter", "x"), ("neg", a), or ("add" | "sub" | "mul" | "div" | "pow", a, b)
Expression = tuple[Any, ...]
MAX_CHARS = 200
_MAX_BITS = 4096

_GRAMMAR = r"""
?start: sum
?sum: product | sum "+" product -> add | sum "-" product -> sub
?product: signed | product "*" signed -> mul | product "/" signed -> div | product beside -> mul
?signed: power | "-" signed -> neg | "+" signed
?power: numeral | numeral "^" signed -> pow | beside
?beside: group | group "^" signed -> pow
?group: LETTER -> letter | "(" sum ")"
?numeral: NUMBER -> number | MIXED -> mixed
MIXED.2: /\d+ \d+\/[1-9]\d*/
NUMBER: /\d+(\.\d+)?|\.\d+/
LETTER: /[a-z]/
%ignore " "
"""
_dice = random.Random(0)
# Two expressions that agree at all of these points are taken to be the same.
_POINTS = [dict(zip(ascii_lowercase, map(Fraction, _dice.sample(range(2, 62), 26)), strict=True)) for _ in range(6)]


@v_args(inline=True)
class _Builder(Transformer[Token, Expression]):
    def number(self, digits: str) -> Expression:
        return "number", Fraction(digits)

    def mixed(self, digits: str) -> Expression:
        return "number", sum(map(Fraction, digits.split()))

    def letter(self, name: str) -> Expression:
        return "letter", str(name)

    def __default__(self, operation: str, operands: list[Expression], _meta: Any) -> Expression:
        return str(operation), *operands


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression | None:
    """None for what is not an expression, is too large to work out, or divides by zero."""
    if len(text) > MAX_CHARS:
        return None
    try:
        expression = _Builder().transform(_parser().parse(text))
        return expression if any(value is not None for value in values(expression)) else None
    except (LarkError, OverflowError, RecursionError):
        return None


def _value(expression: Expression, point: dict[str, Fraction]) -> Fraction:
    kind, *operands = expression
    if kind == "number":
        return Fraction(operands[0])
    if kind == "letter":
        return point[operands[0]]
    a, b = _value(operands[0], point), _value(operands[-1], point) if kind != "neg" else Fraction(0)
    if kind == "pow":
        if b.denominator != 1 or abs(b) * max(a.numerator.bit_length(), a.denominator.bit_length(), 1) > _MAX_BITS:
            raise OverflowError
        return a**b.numerator
    return (
        -a
        if kind == "neg"
        else a + b
        if kind == "add"
        else a - b
        if kind == "sub"
        else a * b
        if kind == "mul"
        else a / b
    )


def values(expression: Expression) -> list[Fraction | None]:
    found: list[Fraction | None] = []
    for point in _POINTS if letters(expression) else _POINTS[:1]:
        try:
            found.append(_value(expression, point))
        except ZeroDivisionError:
            found.append(None)
    return found if len(found) > 1 else found * len(_POINTS)


def equal(first: Expression, second: Expression) -> bool:
    pairs = [pair for pair in zip(values(first), values(second), strict=True) if None not in pair]
    return bool(pairs) and all(a == b for a, b in pairs)


def _parts(expression: Expression) -> Iterator[Expression]:
    yield expression
    if expression[0] not in ("number", "letter"):
        for operand in expression[1:]:
            yield from _parts(operand)


def letters(expression: Expression) -> set[str]:
    return {part[1] for part in _parts(expression) if part[0] == "letter"}


def _unsigned(expression: Expression) -> Expression:
    return expression[1] if expression[0] == "neg" else expression


def whole_fraction(expression: Expression) -> tuple[int, int] | None:
    """The top and bottom of a fraction of whole numbers, without its sign."""
    kind, *operands = _unsigned(expression)
    sides = [_unsigned(operand) for operand in operands] if kind == "div" else []
    if sides and all(side[0] == "number" and side[1].denominator == 1 for side in sides):
        return int(sides[0][1]), int(sides[1][1])
    return None


def is_plain_number(expression: Expression) -> bool:
    """A number or a fraction, with one minus sign at most."""
    is_number = _unsigned(expression)[0] == "number" or whole_fraction(expression) is not None
    return is_number and sum(part[0] == "neg" for part in _parts(expression)) < 2


def length(expression: Expression) -> int:
    """How many numbers and letters it is written with. A fraction is one number, and a factor of 1 is none."""
    if is_plain_number(expression) or expression[0] == "letter":
        return 1
    return sum(length(part) for part in expression[1:] if expression[0] != "mul" or part != ("number", 1))


def brackets_to_expand(expression: Expression) -> int:
    def is_sum(part: Expression) -> bool:
        return part[0] in ("add", "sub")

    def multiplied(part: Expression) -> tuple[Expression, ...]:
        return {"mul": part[1:], "neg": part[1:], "pow": part[1:2], "sub": part[2:]}.get(part[0], ())

    return sum(is_sum(operand) for part in _parts(expression) for operand in multiplied(part))
