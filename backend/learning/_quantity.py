"""Reading one typed number or expression, with its `x =`, currency sign or unit."""

import re
from typing import NamedTuple

from ._expression import MAX_CHARS, Expression, equal, letters, parse

_NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
)
_UNIT_NAMES = """
    % percent | ° degree deg | mm millimeter millimetre | cm centimeter centimetre | m meter metre |
    km kilometer kilometre | in inch inches | ft foot feet | yd yard | mi mile | mg milligram | g gram |
    kg kilogram kilo | lb pound | oz ounce | ml milliliter millilitre | l liter litre | s second sec |
    min minute | h hour hr | mph | km/h kph | m/s | dollar usd | cent
"""
_UNITS = {alias: names.split()[0] for names in _UNIT_NAMES.split("|") for alias in names.split()}
# Words after a number that change it, deny it or offer another, and so are no unit.
_NO_UNIT = re.compile(
    r"or|not|no|nor|and|to|is|isn|was|but|if|than|more|less|over|under|ish|wrong|never|plus|minus|times|by|of|"
    r"squared|cubed|half|halves|thirds?|quarters?|\w+ths?(?<!month)(?<!months)|hundreds?|thousands?|\w+illions?|dozen|"
    r"negative|pi|sqrt|root|hints?|help|hard|easy|" + "|".join(_NUMBER_WORDS)
)
_WITH_UNIT = re.compile(r"(.*[\d)])( ?)(%|°[cf]?|[^\W\d]+(?:[ /][^\W\d]+){0,2}(?:\^[23])?)")


class Quantity(NamedTuple):
    expression: Expression
    subject: str | None = None
    unit: str | None = None
    decimal_comma: bool = False


def _unit(words: str, *, spaced: bool, variables: set[str] | None) -> str | None:
    """`variables` is None in an answer key, where any lone letter that touches a number is algebra."""
    parts = re.split(r"[ /]", re.sub(r"\^[23]$", "", words))
    known = _UNITS.get(words) or _UNITS.get(words.removesuffix("s")) or (len(parts[0]) > 1 and _UNITS.get(parts[0]))
    if any(_NO_UNIT.fullmatch(part) for part in parts):
        return None
    if words[0] in "%°":
        return words[0]
    if variables is not None and set("".join(parts)) <= variables:
        return None
    if known or parts[0] in _UNITS:
        is_algebra = variables is None and not spaced and len(parts[0]) == 1
        return None if is_algebra else known or parts[0]
    return words.removesuffix("s") if spaced and len(parts[0]) > 2 else None


def _side(text: str, variables: set[str] | None) -> list[Quantity]:
    text = re.sub(r"^(negative|minus) ", "-", re.sub(r"^(-?) ?[$€£¥₹] ?|[$€£¥₹]$", r"\1", text.strip()).strip())
    text = re.sub(
        r"^(-?)([a-z]+)\b", lambda m: m[1] + str(_NUMBER_WORDS.index(m[2])) if m[2] in _NUMBER_WORDS else m[0], text
    )
    text = re.sub(r"^(-?\d+) and (?=\d+/\d+)", r"\1 ", text).replace("[", "(").replace("]", ")")
    text = re.sub(r"(?<=\d) ?/ ?(?=\d)", "/", re.sub(r"(?<=\d) ?x ?(?=\d)", "*", text))
    unit = None
    if (match := _WITH_UNIT.fullmatch(text)) and (unit := _unit(match[3], spaced=bool(match[2]), variables=variables)):
        text = match[1]
    spellings = [(re.sub(r"(?<![\d.,])[1-9]\d{0,2}(,\d{3})+(?![\d,])", lambda m: m[0].replace(",", ""), text), False)]
    if re.fullmatch(r"-?\d+,\d+|-?[1-9]\d{0,2}(\.\d{3})+,\d+", text):
        spellings.append((text.replace(".", "").replace(",", "."), True))
    if variables is not None:  # People type 10/3n for 10/(3n).
        spellings.append((re.sub(r"/(\d*[a-z]+)", r"/(\1)", spellings[0][0]), False))
    found = [Quantity(expression, None, unit, comma) for each, comma in spellings if (expression := parse(each))]
    return list(dict.fromkeys(found))


def read_quantity(text: str, variables: set[str] | None = None) -> list[Quantity]:
    """Each way to read `text` (from `as_typed`), the likeliest first. `variables` are the letters it may use."""
    if len(text) > MAX_CHARS:
        return []
    sides = re.sub(r"^([a-z]) (is|equals) ", r"\1=", text).split("=")
    subject = None
    for end in (0, -1):
        if len(sides) > 1 and not subject and re.fullmatch(r" ?[a-z] ?", sides[end]):
            subject = sides.pop(end).strip()
    readings = [_side(side, variables) for side in sides]
    # Working may be shown, as in 7^2 = 49, but a chain of different values is a list of guesses.
    if not all(readings) or not all(equal(side[0].expression, readings[-1][0].expression) for side in readings):
        return []
    return [
        q._replace(subject=subject) for q in readings[-1] if variables is None or letters(q.expression) <= variables
    ]
