"""When capital letters matter: `CO` is a gas, and `Co` a metal."""

import re

from ..maths.findings import Finding
from ..maths.units import read_unit
from ._prompt import Prompt
from ._signs import is_code

_TOKEN = re.compile(r"[^\W_]+")
_FORMULA = re.compile(r"(?:[A-Z][a-z]?\d*)+")
_GENOTYPE = re.compile(r"(?:([a-z])\1)+", re.I)


def judge_case(typed: str, key: str, case: str, prompt: Prompt, *, is_maths: bool) -> Finding | None:
    """For an answer that is otherwise right: None if its capitals do not stand in the way."""
    if case == "any" or (is_maths and case != "exact"):
        return None
    pattern = re.compile(r"[^\W\d_]+") if is_maths else _TOKEN
    given = pattern.findall(typed)
    for token in pattern.findall(key):
        variants = [each for each in given if each.lower() == token.lower()]
        if token in variants:
            continue
        if case == "exact" and variants:
            return Finding.WRONG_CASE
        if case == "exact" and not is_maths:
            return Finding.DOUBTFUL_SPELLING
        if variants and _is_symbol(token, variants[0], key, prompt):
            return Finding.DOUBTFUL_CASE
        if variants and is_code(key):
            return Finding.OTHER_SIGNS
    return None


def _is_symbol(token: str, typed: str, key: str, prompt: Prompt) -> bool:
    if _GENOTYPE.fullmatch(token) and token.upper() != "II":
        return True
    if len(token) > 1 and read_unit(token) != read_unit(typed):  # mW and MW
        return True
    if prompt.wants("symbol") and (len(token) <= 2 or (_FORMULA.fullmatch(token) and not token.isupper())):
        return True
    if not _FORMULA.fullmatch(token) or len(token) == 1:
        return False
    if token.isupper() and token.isalpha():  # "dna" will do for DNA, and "uk" for UK.
        return len(token) == 2 and not typed.islower() and token == key
    return not token.istitle() or token == key or not token.isalpha()
