"""Finding the numbers in a sentence."""

import re
from dataclasses import dataclass
from functools import cache

from ..maths import units
from ..maths.quantity import read_measure
from ._prompt import Prompt, bare_figures

MOST_NUMBERS = 60
CLAUSE_END = re.compile(r"[;,.!?](?: |$)")


@dataclass(frozen=True, kw_only=True)
class Mention:
    """A number, or a sum of numbers, with its unit and its place in the message."""

    text: str
    start: int
    end: int
    figures: str


@cache
def _sum_pattern() -> re.Pattern[str]:
    currency = f"(?:(?:{units.currency_signs()}) ?)?"
    number = rf"[(√]*-?{currency}-?(?:\.?\d(?:[\d.,:]*\d)?(?:e-?\d+)?|π)(?: ?√\d+| ?π| ?pi\b)?%?\)*"
    return re.compile(rf"(?<![\w.]){number}(?: ?[-+*/^x] ?{number}|(?=\(){number}| \d+/\d+| \d{{3}}(?![\d.,]\d))*")


def find_mentions(text: str, prompt: Prompt) -> list[Mention]:
    """In order. It stops once there are more than `MOST_NUMBERS`."""
    found: list[Mention] = []
    for match in _sum_pattern().finditer(text):
        if len(found) > MOST_NUMBERS:
            break
        if not found or match.start() >= found[-1].end:
            end = _end_of_unit(text, match, prompt)
            written = text[match.start() : end]
            if written.count("(") != written.count(")"):  # It opens or closes an aside.
                written = written.removeprefix("(").removesuffix(")")
            found.append(Mention(text=written, start=match.start(), end=end, figures=bare_figures(match[0])))
    return found


def _end_of_unit(text: str, number: re.Match[str], prompt: Prompt) -> int:
    rest = CLAUSE_END.split(text[number.end() :][:60])[0]
    words = list(re.finditer(r"[^\s=]+", rest.split("=")[0]))[:5]
    if not words or not re.match(r"[^\W\d]|[%°$€£]", words[0][0]):
        return number.end()
    for word in reversed(words):
        # "12 in total" has no inches.
        if word[0] in prompt.language.words("small", "prepositions") and word is not words[-1]:
            continue
        if read_measure(number[0] + rest[: word.end()], prompt.requirements.notation, set()):
            return number.end() + word.end()
    return number.end()
