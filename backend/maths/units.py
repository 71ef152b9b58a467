"""Reading a unit as people write it, and converting with pint, which is loaded only when two units differ."""

import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from .expression import Value

# Each unit's name and power, in order of name: m/s² is (("meter", 1), ("second", -2)).
Unit = tuple[tuple[str, int], ...]
_MAX_UNIT_CHARS = 60
_FACTOR = re.compile(r"(/)? ?(?:(square|sq|cubic) )?([^\s/*^()\d-]+)(?:\^?\(?(-?[1-4])\)?| (squared|cubed))?[ *]*")
_POWERS = {"square": 2, "sq": 2, "squared": 2, "cubic": 3, "cubed": 3}


def simple(name: str) -> Unit:
    return ((name, 1),)


PERCENT = simple("percent")
DEGREE = simple("degree")
CELSIUS = simple("degree_Celsius")
FAHRENHEIT = simple("degree_Fahrenheit")
_TEMPERATURES = (CELSIUS, FAHRENHEIT, simple("kelvin"))
# What "C" and "F" are where a temperature is wanted.
_SCALES_BY_LETTER = {simple("coulomb"): CELSIUS, simple("farad"): FAHRENHEIT}
# Where one spelling has two meanings: what it is read as, and what it is when that is the unit wanted.
_HOMONYMS = {
    (simple("pound"), simple("sterling")),
    (simple("pound"), simple("penny")),
    (DEGREE, CELSIUS),
    (DEGREE, FAHRENHEIT),
    (CELSIUS, DEGREE),
    (FAHRENHEIT, DEGREE),
}


@dataclass(frozen=True, kw_only=True)
class _Spellings:
    symbols: dict[str, str]
    # In lower case: names, and the symbols that no other one differs from by case alone.
    words: dict[str, str]
    compounds: dict[str, str]
    money: dict[str, dict[str, str]]


@cache
def _spellings() -> _Spellings:
    table = tomllib.loads(files(__package__).joinpath("units.toml").read_text(encoding="utf-8"))
    symbols: dict[str, str] = {}
    names: dict[str, str] = {}
    for unit, entry in (table["units"] | table["money"]).items():
        prefixes = {letter: table["prefixes"][letter] for letter in entry.get("prefixes", "")}
        for letter, prefix in ({"": ""} | prefixes).items():
            symbols |= {letter + symbol: prefix + unit for symbol in entry.get("symbols", "").split()}
            names |= {prefix + name: prefix + unit for name in entry.get("names", "").split()}
    # In lower case, "mw" is taken for the milliwatt, which is listed first. "12k" is twelve thousand.
    lowered = {symbol.lower(): unit for symbol, unit in reversed(symbols.items()) if symbol not in ("K", "T")}
    plurals = {f"{name}s": unit for name, unit in names.items()}
    words = lowered | plurals | names
    return _Spellings(symbols=symbols, words=words, compounds=table["compounds"], money=table["money"])


@cache
def currency_signs() -> str:
    """A pattern for the signs that may stand before an amount."""
    signs = [sign for entry in _spellings().money.values() for sign in entry.get("symbols", "").split()]
    return "|".join(map(re.escape, sorted(signs, key=len, reverse=True)))


@lru_cache(maxsize=4096)
def read_unit(text: str) -> Unit | None:
    """None unless all of `text` is one unit, such as `kg`, `m s^-2` or `miles per hour`."""
    if not text or len(text) > _MAX_UNIT_CHARS:
        return None
    known = _spellings()
    text = known.compounds.get(text) or known.compounds.get(text.lower(), text)
    text = re.sub(r"(?i)^(?:° ?|deg(?:ree)?s? )([cf])(?:el[sc]ius|entigrade|ah?renheit)?$", r"°\1", text)
    text = re.sub(r"(?i)\bper cent\b", "%", text)
    text = re.sub(r"(?i) (?:per|an?) ", "/", text)
    powers: Counter[str] = Counter()
    position, sign = 0, 1
    while position < len(text):
        factor = _FACTOR.match(text, position)
        if not factor:
            return None
        slash, before, spelling, exponent, after = factor.groups()
        name = known.symbols.get(spelling) or known.words.get(spelling.lower().rstrip("."))
        if not name or (position and spelling == "in"):
            return None
        if slash:
            sign = -1
        powers[name] += sign * int(exponent or _POWERS.get(before or after, 1))
        position = factor.end()
    return tuple(sorted(powers.items()))


def as_meant(unit: Unit, wanted: Unit) -> Unit:
    """Pounds are money where money is wanted, and plain degrees will do for either scale."""
    if wanted in _TEMPERATURES and unit in _SCALES_BY_LETTER:
        return _SCALES_BY_LETTER[unit]
    if (unit, wanted) not in _HOMONYMS:
        return unit
    return simple("sterling") if is_money(wanted) else wanted


def is_money(unit: Unit) -> bool:
    return any(name in _spellings().money for name, _ in unit)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def convert(value: Value, unit: Unit, wanted: Unit) -> Value | None:
    """None if the two measure different things."""
    if unit == wanted:
        return value
    if is_money(unit) or is_money(wanted):
        return _convert_money(value, unit, wanted)
    if PERCENT in (unit, wanted):
        return None
    from pint import PintError

    registry = _registry()
    source, target = (registry.UnitsContainer(dict(each)) for each in (unit, wanted))
    try:
        return float(registry.convert(float(value), source, target))
    except (PintError, ArithmeticError):
        return None


def _convert_money(value: Value, unit: Unit, wanted: Unit) -> Value | None:
    def hundredth(currency: Unit) -> Unit:
        return simple(_spellings().money.get(currency[0][0], {}).get("hundredth", ""))

    if unit == hundredth(wanted):
        return value / 100
    return value * 100 if wanted == hundredth(unit) else None
