"""Reading one typed number or expression, with its `x =`, currency sign or unit."""

import re
from typing import NamedTuple

from ._units import read_unit
from .expression import MAX_CHARS, Expression, equal, is_plain_number, letters, parse

_ONES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_TEENS = ("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_PARTS = ("half", "third", "quarter", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMBERS = {word: n for n, word in enumerate(_ONES + _TEENS)} | {"one hundred": 100}
_NUMBERS |= {
    f"{ten} {_ONES[n] if n else ''}".strip(): 20 + 10 * t + n for t, ten in enumerate(_TENS) for n in range(10)
}
_NUMBER_WORD = re.compile(rf"\b({'|'.join(sorted(_NUMBERS, key=len, reverse=True)).replace(' ', '[ -]')})\b")
_FRACTION_WORD = re.compile(rf"\b(\d+|an?)[ -]({'|'.join(_PARTS)})s?$")
_WITH_UNIT = re.compile(r"(.*[\d)])( ?)(%|° ?[cf]?|° ?(?:celsius|fahrenheit)|[^\W\d]+(?:[ /][^\W\d]+){0,2}(?:\^[23])?)")


class Quantity(NamedTuple):
    expression: Expression
    written: str
    subject: str | None = None
    unit: str | None = None
    decimal_comma: bool = False


class Setting(NamedTuple):
    """What a learner's answer is read against: the letters that it may use, and the question with its key."""

    variables: set[str]
    context: str


def _in_figures(text: str) -> str:
    text = _NUMBER_WORD.sub(lambda word: str(_NUMBERS[word[0].replace("-", " ")]), text)
    text = re.sub(r"\bfourth(?=s?$)", "quarter", text)
    text = _FRACTION_WORD.sub(lambda m: f"{m[1] if m[1].isdigit() else 1}/{_PARTS.index(m[2]) + 2}", text)
    text = re.sub(r"^(-?\d+) and (?=\d+/\d+)", r"\1 ", re.sub(r"^(negative|minus) ", "-", text))
    text = re.sub(r"(?<=\d) ?(/|over|out of) ?(?=\d)", "/", re.sub(r"(?<=\d) ?x ?(?=\d)", "*", text))
    return text.replace("[", "(").replace("]", ")")


def _side(text: str, setting: Setting | None) -> list[Quantity]:
    unit = "dollar" if "$" in text else None
    text = _in_figures(re.sub(r"^(-?) ?[$€£¥₹] ?|[$€£¥₹]$", r"\1", text.strip()).strip())
    match = _WITH_UNIT.fullmatch(text)
    if match and not (setting and set(re.findall(r"[^\d /^]", match[3])) <= setting.variables):
        named = read_unit(match[3], spaced=bool(match[2]), context=setting.context if setting else None)
        text, unit = (match[1], named) if named else (text, unit)
    spellings = [(re.sub(r"(?<![\d.,])[1-9]\d{0,2}(,\d{3})+(?![\d,])", lambda m: m[0].replace(",", ""), text), False)]
    if re.fullmatch(r"-?\d+,\d+|-?[1-9]\d{0,2}(\.\d{3})+,\d+", text):
        spellings.append((text.replace(".", "").replace(",", "."), True))
    if re.fullmatch(r"-?[1-9]\d{0,2}( \d{3})+", text):
        spellings = [(text.replace(" ", ""), True)]  # As doubtful as a decimal comma: it may be two guesses.
    if setting:  # People type 10/3n for 10/(3n).
        spellings.append((re.sub(r"/(\d*[a-z]+)", r"/(\1)", spellings[0][0]), False))
    found = [Quantity(tree, each, None, unit, comma) for each, comma in spellings if (tree := parse(each))]
    return list(dict.fromkeys(found))


def _is_working_for(step: Expression, result: Expression) -> bool:
    """7^2 = 49 shows working, and so does 7^2 = 14. But 48 = 49 is two guesses."""
    return equal(step, result) or (not letters(step) and not is_plain_number(step) and is_plain_number(result))


def read_quantity(text: str, setting: Setting | None = None) -> list[Quantity]:
    """Each way to read `text` (from `as_typed`), the likeliest first. A key is read with no `setting`."""
    if len(text) > MAX_CHARS:
        return []
    sides = re.sub(r"^([a-z]) (is|equals) ", r"\1=", text).split("=")
    subject = None
    for end in (0, -1):
        if len(sides) > 1 and not subject and re.fullmatch(r" ?[a-z] ?", sides[end]):
            subject = sides.pop(end).strip()
    *steps, result = (_side(side, setting) for side in sides)
    if not result or not all(step and _is_working_for(step[0].expression, result[0].expression) for step in steps):
        return []
    return [q._replace(subject=subject) for q in result if not setting or letters(q.expression) <= setting.variables]
