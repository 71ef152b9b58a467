"""Reading a formula in words, such as "distance / time", whose signs matter as much as its words."""

import re
from dataclasses import dataclass
from functools import cache

from ..languages.language import Language, fold, words_in

_LONGEST_OPERAND = 3
# Each sign as it is typed, and the name of a language's words for it.
_SIGNS = {"times": r"\*| x[ -]", "over": "/", "minus": " - "}


@dataclass(frozen=True, kw_only=True)
class Formula:
    operands: list[str]
    # Empty for text that is no formula.
    operators: list[str]


def read_formula(text: str, language: Language) -> Formula:
    text = fold(text)
    operands, operators, start = [], [], 0
    for sign in _signs(language).finditer(text):
        operands.append(text[start : sign.start()].strip())
        operators.append(str(sign.lastgroup))
        start = sign.end()
    operands.append(text[start:].strip())
    if not all(_is_an_operand(operand, language) for operand in operands):
        return Formula(operands=[text], operators=[])
    return Formula(operands=operands, operators=operators)


@cache
def _signs(language: Language) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{name}>{sign}| {language.phrase(name)} )" for name, sign in _SIGNS.items()))


def _is_an_operand(text: str, language: Language) -> bool:
    """Whether the text can stand beside a formula's sign: a few words, not all of them small ones."""
    return 0 < len(set(words_in(text)) - language.words("small")) <= _LONGEST_OPERAND
