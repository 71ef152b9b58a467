"""Turning a language's words for numbers, signs and units into the figures and signs that maths reads."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from operator import methodcaller

from ..languages.language import WORD_END, WORD_START, Language, any_of, fold, substitute
from ..maths.units import read_unit

_SIGNS = {"<=": "≤", "=<": "≤", ">=": "≥", "⩽": "≤", "⩾": "≥", "!=": "≠", "=/=": "≠", "+/-": "±", "+-": "±", "≈": "="}
_SIGNS |= {"^∘": "°", "=>": ";", "->": ";", "⇒": ";", "∴": ";"}
_SIGN = re.compile(any_of(_SIGNS))


@dataclass(frozen=True, kw_only=True)
class _Vocabulary:
    numbers: dict[str, int]
    scales: dict[str, int]
    fractions: dict[str, int]
    units: dict[str, str]
    # One number word, and a run of them with "and" or "point" between.
    word: re.Pattern[str]
    run: re.Pattern[str]
    scaled: re.Pattern[str]
    fraction: re.Pattern[str]
    mixed: re.Pattern[str]
    unit: re.Pattern[str]


@cache
def _vocabulary(language: Language) -> _Vocabulary:
    numbers, scales, fractions, units = map(language.table, ("numbers", "scales", "fractions", "units"))
    word = any_of([*numbers, *scales]).replace("\\ ", "[ -]") + WORD_END
    joiner, point, one = (language.phrase(name) for name in ("and", "point", "one"))
    # In French "350 cents" is money, though "trois cents" is 300.
    large = any_of(name for name in scales if not read_unit(name))
    run = rf"(?:{one} (?={any_of(scales)}{WORD_END})|{point} )?{word}(?:,?[ -](?:{joiner}[ -]|{point} )?{word})*"
    return _Vocabulary(
        numbers=numbers,
        scales=scales,
        fractions=fractions,
        units=units,
        word=re.compile(rf"{WORD_START}(?:{word}|{point}{WORD_END})|,"),
        run=re.compile(WORD_START + run),
        scaled=re.compile(rf"(?<![\d.,/])(\d{{1,9}}(?:[.,]\d\d?)?) ?({large}){WORD_END}"),
        fraction=re.compile(rf"{WORD_START}(?:(\d+|{one})[ -])?({any_of(fractions)})s?{WORD_END}"),
        mixed=re.compile(rf"(?<![\d/.,])(\d+) {joiner} (?=\d+/\d+)"),
        unit=re.compile(rf"{WORD_START}({any_of(units)})s?{WORD_END}"),
    )


def _whole_numbers(words: list[str], known: _Vocabulary) -> list[int]:
    """The numbers that these words name: one for "twenty five", and two for "five twenty"."""
    found: list[int] = []
    total = group = 0
    room = None  # What a word must stay below, to be part of the same number.
    for word in words:
        if word in known.scales:
            room = known.scales[word]
            group = (group or 1) * room
            if room > 100:
                total, group = (total + group, 0) if not total or total > group else (total * room + group, 0)
            continue
        value = known.numbers[word]
        if room is not None and not 0 < value < room:
            found.append(total + group)
            total = group = 0
        group += value
        room = _room_after(value)
    return [*found, total + group]


def _room_after(value: int) -> int:
    if value and value % 100 == 0:
        return 100
    return 10 if value >= 20 and value % 10 == 0 else 0


def _run_in_figures(run: str, language: Language) -> str:
    known = _vocabulary(language)
    words = [match[0].replace("-", " ") for match in known.word.finditer(run)]
    has_scale = any(word in known.scales for word in words)
    if "," in words and not has_scale:
        return ", ".join(_run_in_figures(piece, language) for piece in run.split(","))
    words = [word for word in words if word != ","]
    point = next((place for place, word in enumerate(words) if language.is_just("point", word)), len(words))
    decimals = [word for word in words[point + 1 :] if not language.is_just("point", word)]
    wholes = _whole_numbers(words[:point], known)
    if len(wholes) > 1 and language.has("and", run):
        return " and ".join(map(str, wholes))
    figures = " ".join(map(str, wholes))
    if not decimals:
        return figures
    scale = known.scales.get(decimals[-1], 1) if len(decimals) > 1 and len(wholes) == 1 else 1
    digits = "".join(map(str, _whole_numbers(decimals[:-1] if scale > 1 else decimals, known)))
    return _scaled(f"{figures}.{digits}", scale, language) if scale > 1 else figures + _point(language) + digits


def _point(language: Language) -> str:
    return "," if language.notation.decimal_comma else "."


def _scaled(figures: str, scale: int, language: Language) -> str:
    return f"{(Decimal(figures.replace(',', '.')) * scale).normalize():f}".replace(".", _point(language))


def in_figures(text: str, language: Language) -> str:
    """`two and a half` becomes `2 1/2`."""
    known = _vocabulary(language)

    def fraction(match: re.Match[str]) -> str:
        top, bottom = match[1], known.fractions[match[2]]
        if not top and bottom != 2:  # "Third" alone is a place in a line.
            return match[0]
        return f"{top if top and top.isdigit() else 1}/{bottom}"

    text = substitute(known.run, lambda run: _run_in_figures(run[0], language), text)
    text = substitute(known.fraction, fraction, text)
    return substitute(known.mixed, lambda whole: f"{whole[1]} ", text)


def in_signs(text: str, language: Language, prompt: str = "", *, number_words: bool = True) -> str:
    """`x is greater than three` becomes `x > 3`. Asked "how many million", `3 million` is 3."""
    known = _vocabulary(language)

    def scaled(match: re.Match[str]) -> str:
        is_the_unit = re.search(
            rf"(?<!\d ){WORD_START}{match[2].removesuffix('s')}(s{WORD_END}| [^\W\d])", fold(prompt)
        )
        return match[1] if is_the_unit else _scaled(match[1], known.scales[match[2]], language)

    text = _SIGN.sub(lambda sign: _SIGNS[sign[0]], text)
    text = substitute(known.scaled, scaled, text)
    if number_words:
        text = in_figures(text, language)
    text = substitute(known.unit, lambda unit: known.units[unit[1]], text)
    for pattern, signs in language.rewrites:
        text = substitute(pattern, methodcaller("expand", signs), text)
    return text.strip()
