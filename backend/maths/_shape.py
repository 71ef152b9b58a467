"""How an expression is written, whatever its value."""

from .expression import Expression, constant, letters, parts

_LEAVES = ("number", "letter", "pi")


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
    return is_number and sum(part[0] == "neg" for part in parts(expression)) < 2


def length(expression: Expression) -> int:
    """How many numbers and letters it is written with. A fraction is one number, and a factor of 1 is none."""
    if is_plain_number(expression) or expression[0] in _LEAVES:
        return 1
    return sum(length(part) for part in expression[1:] if expression[0] != "mul" or part != ("number", 1))


def brackets_to_expand(expression: Expression) -> int:
    def is_sum(part: Expression) -> bool:
        return part[0] in ("add", "sub")

    def multiplied(part: Expression) -> tuple[Expression, ...]:
        return {"mul": part[1:], "neg": part[1:], "pow": part[1:2], "sub": part[2:]}.get(part[0], ())

    return sum(is_sum(operand) for part in parts(expression) for operand in multiplied(part))


def kinds(expression: Expression) -> set[str]:
    """The operations and functions that it uses."""
    return {part[0] for part in parts(expression)}


def terms(expression: Expression) -> int:
    return 1 + sum(part[0] in ("add", "sub") for part in parts(expression))


def factor_count(expression: Expression) -> int:
    expression = _unsigned(expression)
    return sum(map(factor_count, expression[1:])) if expression[0] == "mul" else 1


def has_root_to_simplify(expression: Expression) -> bool:
    """√8 has, and 2√2 has not."""
    radicands = [constant(part[1]) for part in parts(expression) if part[0] == "sqrt"]
    return any(radicand % (factor * factor) == 0 for radicand in radicands if radicand for factor in range(2, 100))


def divides_by_root(expression: Expression) -> bool:
    return any(part[0] == "div" and "sqrt" in kinds(part[2]) for part in parts(expression))


def is_polynomial(expression: Expression) -> bool:
    for part in parts(expression):
        if part[0] in (*_LEAVES, "add", "sub", "mul", "neg"):
            continue
        if letters(part[-1]):  # An unknown as a divisor, as an exponent or inside a function.
            return False
    return True


def is_same_in_pieces(typed: Expression, wanted: Expression) -> bool:
    """Whether `typed` is longer only by giving each term its own divisor."""
    if "div" not in kinds(typed) or terms(typed) != terms(wanted):
        return False
    return _letters_used(typed) == _letters_used(wanted) and length(typed) <= length(wanted) + terms(wanted) - 1


def _letters_used(expression: Expression) -> list[str]:
    return sorted(part[1] for part in parts(expression) if part[0] == "letter")
