"""Telling a unit after a number from algebra, and from the rest of a sentence."""

import re

_NAMES = """
    % percent | ° degree deg | mm millimeter millimetre | cm centimeter centimetre | m meter metre |
    km kilometer kilometre | in inch inches | ft foot feet | yd yard | mi mile | mg milligram | g gram |
    kg kilogram kilo | lb pound | oz ounce | ml milliliter millilitre | l liter litre | cup | s second sec |
    min minute | h hour hr | mph | km/h kph | m/s | dollar usd | cent
"""
_UNITS = {alias: names.split()[0] for names in _NAMES.split("|") for alias in names.split()}
# Words that change a number, deny it or offer another.
_NO_UNIT = re.compile(
    r"or|not|no|nor|and|to|is|was|but|if|than|more|less|over|under|plus|minus|times|by|of|perhaps|guess|"
    r"halves|thirds?|quarters?|(?!month)\w+ths?|ones|tens|hundreds?|thousands?|\w+illions?|dozens?|hints?"
)
# "One sec" and "2 mins" are requests to wait, unless the question is about such things.
_CHATTY = re.compile(r"sec(ond)?s?|min(ute)?s?|moments?|questions?|tries")


def _known(word: str) -> str | None:
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


def read_unit(words: str, *, spaced: bool, context: str | None) -> str | None:
    """The unit's one name, or None if this is no unit. `context` is the question and its key; None for a key."""
    power = re.search(r"\^[23]$|^(square|sq|cubic) | (squared|cubed)$", words)
    name = words.replace(power[0], "") if power else words
    parts, known = re.split(r"[ /]", name), _known(name)
    if scale := re.fullmatch(r"(?:° ?|deg(?:ree)?s? )?(c(?:elsius|entigrade)?|f(?:ahrenheit)?)", name):
        is_about_heat = re.search(r"°|degree|celsius|fahrenheit|temperature", context or "")
        if len(name) > 1 or (spaced and is_about_heat):
            return f"°{scale[1][0]}"
    if name[0] in "%°":
        return name[0]
    if any(_NO_UNIT.fullmatch(part) for part in parts):
        return None
    is_mentioned = context is None or any(
        re.search(rf"\b{re.escape(alias.removesuffix('s'))}", context)
        for alias in (parts[-1], *(alias for alias, unit in _UNITS.items() if unit == known))
        if len(alias) > 1
    )
    if _CHATTY.fullmatch(name) and not is_mentioned:
        return None
    if known:
        # In a key, a lone letter that touches a number is algebra.
        is_algebra = context is None and not spaced and len(name) == 1
        return None if is_algebra else known + ("" if not power else "^3" if re.search("3|cub", power[0]) else "^2")
    is_counted = (
        is_mentioned
        or (len(parts) == 1 and re.search("s$|^(people|children|men|women|sheep|fish)$", name))
        or _known(parts[0])
    )
    return name.removesuffix("s") if spaced and len(parts[0]) > 2 and is_counted else None


def asked_unit(prompt: str) -> str | None:
    """The unit that a question asks for, as in "convert to inches" or "how many cups"."""
    if re.search(r"percent|[_?] ?%", prompt) and not re.search(r"\b(as|to|into) (a )?(decimal|fraction)", prompt):
        return "%"
    if scales := re.findall(r"\b(?:to|into|in) (?:degrees )?(celsius|fahrenheit)", prompt):
        return f"°{scales[-1][0]}"
    named = re.findall(r"\b(?:to|into|many) ([a-z]{3,})", prompt)
    # "In" counts only in the last sentence, and where nothing else is asked for.
    if not re.search(r"\b(?:many|convert)\b", prompt):
        last = re.split(r"[.?] (?=\w)", prompt)[-1]
        named += re.findall(r"\bin ([a-z]{3,})\b(?!/| per | an? | each | and )", last)
    asked = [_known(word) for word in named]
    return next(filter(None, reversed(asked)), None)


def same_unit(first: str, second: str) -> bool:
    """Plain degrees will do for either scale."""
    return first == second or ("°" in (first, second) and first[0] == second[0])
