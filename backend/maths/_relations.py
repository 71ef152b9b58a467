"""Answers that relate things: intervals, inequalities, equations and a bare `<`."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from ._lists import split_members
from ._shape import is_plain_number, is_polynomial
from .expression import Expression, Value, constant, letters, paired_values, same_value
from .findings import Finding, same_if
from .quantity import is_algebra, read_side
from .requirements import Notation, Requirements

_SIGN = re.compile(r" ?([<>≤≥=≠]) ?")
_TURNED = str.maketrans("<>≤≥", "><≥≤")


def _is_copied(typed: str, question: Requirements) -> bool:
    squeezed = re.escape(typed.replace(" ", "").lower())
    return bool(re.search(rf"(?<![\d+*/^-]){squeezed}(?![\d+*/^-])", question.text.replace(" ", "").lower()))


@dataclass(frozen=True, kw_only=True, order=True)
class _Span:
    low: Value = -math.inf
    high: Value = math.inf
    has_low: bool = False
    has_high: bool = False

    def matches(self, other: "_Span") -> bool:
        has_same_ends = (self.has_low, self.has_high) == (other.has_low, other.has_high)
        return has_same_ends and same_value(self.low, other.low) and same_value(self.high, other.high)


def _bound(text: str, notation: Notation) -> Value | None:
    if infinite := re.fullmatch(r"([-+]?) ?(∞|inf|infinity|oo)", text, re.I):
        return -math.inf if infinite[1] == "-" else math.inf
    readings = read_side(text, notation, set())
    if not readings:
        return None
    value = constant(readings[0].expression)
    is_sum_to_do = isinstance(value, Fraction) and not is_plain_number(readings[0].expression)
    return None if is_sum_to_do else value


def _interval(text: str, notation: Notation) -> _Span | None:
    """In France `]2; 5[` is what `(2, 5)` is elsewhere."""
    interval = re.fullmatch(r"(?:[a-zA-Z] ?(?:∈|in|=) ?)?([\[\](])(.+)([\[\])])", text)
    if not interval:
        return None
    ends = [_bound(end, notation) for end in split_members(interval[2].strip(), notation)]
    if len(ends) != 2 or ends[0] is None or ends[1] is None:
        return None
    has_low = interval[1] == "[" and math.isfinite(ends[0])
    has_high = interval[3] == "]" and math.isfinite(ends[1])
    return _Span(low=ends[0], high=ends[1], has_low=has_low, has_high=has_high)


def _inequality(text: str, notation: Notation) -> tuple[str, _Span] | None:
    """`x > 3`, `3 < x` or `2 ≤ x < 5`: its letter, and the numbers that it allows."""
    pieces = _SIGN.split(text)
    named = [place for place, piece in enumerate(pieces) if re.fullmatch("[a-zA-Z]", piece)]
    if len(named) != 1 or not (len(pieces) == 3 or (len(pieces) == 5 and named == [2])):
        return None
    place = named[0]
    limits = [(pieces[place + 1], pieces[place + 2])] if place + 1 < len(pieces) else []
    if place:
        limits.append((pieces[place - 1].translate(_TURNED), pieces[place - 2]))
    span: _Span | None = _Span()
    for sign, figures in limits:
        bound = _bound(figures, notation)
        if bound is None or sign in "=≠" or span is None:
            return None
        half = _Span(low=bound, has_low=sign == "≥") if sign in ">≥" else _Span(high=bound, has_high=sign == "≤")
        span = _between(span, half)
    return (pieces[place].lower(), span) if span else None


def _between(first: _Span, second: _Span) -> _Span | None:
    """A lower and an upper limit together. None if both limit the same end."""
    for lower, upper in ((first, second), (second, first)):
        if lower.high == math.inf and upper.low == -math.inf:
            return _Span(low=lower.low, high=upper.high, has_low=lower.has_low, has_high=upper.has_high)
    return None


@dataclass(frozen=True, kw_only=True)
class Range:
    """Part of the number line, written with intervals or with inequalities."""

    spans: tuple[_Span, ...]
    # None where it is written with intervals.
    letter: str | None

    @classmethod
    def read(cls, text: str, question: Requirements) -> "Range | None":
        notation = question.notation
        intervals = [_interval(each, notation) for each in re.split(r"(?<=[\[\])]) ?(?:∪|[uU]|or) ?(?=[\[\](])", text)]
        if all(intervals):
            return cls(spans=tuple(sorted(filter(None, intervals))), letter=None)
        members = split_members(text, notation) if len(_SIGN.findall(text)) > 1 else [text]
        inequalities = list(filter(None, (_inequality(member, notation) for member in members)))
        if len(inequalities) < len(members) or len({letter for letter, _ in inequalities}) > 1:
            return None
        spans = sorted(span for _, span in inequalities)
        both = _between(*spans) if len(spans) == 2 else None
        if both and both.low < both.high and not re.search(r"(?i)\bor\b", text):
            spans = [both]
        return cls(spans=tuple(spans), letter=inequalities[0][0])

    def compare(self, typed: str, question: Requirements) -> Finding:
        given = Range.read(typed, question)
        if not given:
            return Finding.NOTHING
        if len(given.spans) > len(self.spans):
            return Finding.HEDGED
        if given.letter and self.letter and given.letter != self.letter:
            return Finding.AMBIGUOUS
        if len(given.spans) < len(self.spans) or not all(map(_Span.matches, given.spans, self.spans)):
            return Finding.DIFFERENT
        is_other_notation = (given.letter is None) != (self.letter is None)
        if is_other_notation and ("notation" in question.asks or _is_copied(typed, question)):
            return Finding.OTHER_FORM
        return Finding.SAME


@dataclass(frozen=True, kw_only=True)
class Relation:
    """An equation or inequality, which may be rearranged or multiplied through."""

    left: Expression
    sign: str
    right: Expression

    @classmethod
    def read(cls, text: str, question: Requirements) -> "Relation | None":
        pieces = _SIGN.split(re.sub(r"^[fgh]\(x\)", "y", text))
        if len(pieces) != 3 or not all(len(side) == 1 or is_algebra(side) for side in pieces[::2]):
            return None
        left, right = (read_side(side, question.notation, set(side.lower())) for side in pieces[::2])
        if not left or not right:
            return None
        relation = cls(left=left[0].expression, sign=pieces[1], right=right[0].expression)
        return relation if letters(relation.difference) else None

    @property
    def difference(self) -> Expression:
        return "sub", self.left, self.right

    def compare(self, typed: str, question: Requirements) -> Finding:
        given = Relation.read(typed, question)
        unknowns = letters(self.difference)
        if not given or not letters(given.difference) <= unknowns:
            return Finding.NOTHING
        factor = _factor(given.difference, self.difference)
        if factor is None:
            # xy = 1 and y = 1/x say the same, though neither is a multiple of the other.
            has_same_subject = given.left == self.left and self.left[0] == "letter"
            is_sure = has_same_subject or (is_polynomial(given.difference) and is_polynomial(self.difference))
            return Finding.DIFFERENT if is_sure else Finding.AMBIGUOUS
        if (given.sign if factor > 0 else given.sign.translate(_TURNED)) != self.sign:
            return Finding.DIFFERENT
        is_laid_out_alike = _factor(given.left, self.left) is not None or _factor(given.right, self.left) is not None
        if _is_copied(typed, question):
            return Finding.NOT_WORKED_OUT
        if "arrangement" in question.asks and (self.left[0] == "letter" or not is_laid_out_alike):
            return Finding.OTHER_FORM
        if len(unknowns) == 1 and "letter" in (given.left[0], given.right[0]) and self.left[0] != "letter":
            return Finding.AMBIGUOUS  # Its solution, where the equation was wanted.
        return Finding.SAME


def _factor(first: Expression, second: Expression) -> Value | None:
    """The number other than 0 that `second` is multiplied by to give `first`, if there is one."""
    pairs = paired_values(first, second)
    ratios = [a / b for a, b in pairs if b]
    if len(ratios) < 2 or not ratios[0] or any(a and not b for a, b in pairs):
        return None
    return ratios[0] if all(math.isclose(ratio, ratios[0], rel_tol=1e-9) for ratio in ratios) else None


@dataclass(frozen=True, kw_only=True)
class Sign:
    """The sign that goes between two numbers."""

    sign: str

    @classmethod
    def read(cls, key: str, question: Requirements) -> "Sign | None":
        return cls(sign=key) if _SIGN.fullmatch(key) else None

    def compare(self, typed: str, question: Requirements) -> Finding:
        pieces = _SIGN.split(typed)
        if len(pieces) != 3:
            return Finding.NOTHING
        left, sign, right = pieces
        if not left and not right:
            return same_if(sign == self.sign)
        for first, second, meant in ((left, right, sign), (right, left, sign.translate(_TURNED))):
            in_the_prompt = rf"(?<![\d.-]){re.escape(first)}(?!\d)[^\d-]{{1,20}}{re.escape(second)}(?!\d)"
            if left and right and re.search(in_the_prompt, question.text):
                return same_if(meant == self.sign)
        return Finding.NOTHING
