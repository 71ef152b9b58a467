"""Reading a problem's prompt for what it wants of an answer."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ..languages.language import LETTER, WORD_START, Language, fold, without_dots, words_in
from ..maths import units
from ..maths.requirements import Requirements
from ..maths.text import with_plain_dollars, with_plain_signs
from ._figures import in_figures, in_signs
from ._spelling import are_forms, standard

# Of a long prompt only the end is read, where the question is.
_PROMPT_CHARS = 3000
_GAP = re.compile(r"__|\.\.\.|\[ ?\]|\[blank\]|(?<!\S)_(?!\S)")


@dataclass(frozen=True, kw_only=True, eq=False)
class Prompt:
    """A prompt as the rules read it."""

    language: Language
    requirements: Requirements
    words: frozenset[str]
    # The figures of each number in it, however that is written.
    numbers: frozenset[str]
    has_gap: bool

    def wants(self, *names: str) -> bool:
        """Whether its wording asks for any of these."""
        return not self.requirements.asks.isdisjoint(names)

    def supplies(self, word: str) -> bool:
        """Whether the prompt has this word, in any of its forms."""
        word = standard(word, self.language)
        return any(are_forms(word, other, self.language) for other in self.words if other[:2] == word[:2])


def plain_text(text: str) -> str:
    """On one line, with keyboard signs and ASCII digits, and without Markdown's emphasis."""
    text = re.sub(r"(?<![\w)*])(\*\*|\*)(?=[^\s*_])([^*_]{1,200})(?<!\s)\1(?![\w(*])", r"\2", text)
    text = with_plain_dollars(text)
    lines = [with_plain_signs(line.replace("º", "°").replace("→", "->")) for line in _whole_lines(text)]
    text = "; ".join(filter(None, lines)).replace("; =", " =").replace(",; ", ", ")
    return without_dots(re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text))


def _whole_lines(text: str) -> list[str]:
    """LaTeX may run over several lines."""
    return [text] if "\\" in text else text.splitlines()


def bare_figures(number: str) -> str:
    """A number's digits alone, so that `$1,500.00` and `1500` compare equal."""
    return re.sub(r"[.,]0{1,2}$|\D", "", number.rstrip("%)"))


@lru_cache(maxsize=2048)
def read_prompt(prompt: str, language: Language, tolerance: str, is_ordered: bool, *, guesses: bool = True) -> Prompt:
    """Without `guesses`, its wording is taken to ask for nothing in particular."""
    lines = with_plain_dollars(prompt[-_PROMPT_CHARS:]).splitlines()
    text = "\n".join(without_dots(with_plain_signs(line)) for line in lines)[-_PROMPT_CHARS:]
    asks = language.asks(text)
    implied_units = asks & {"degree", "year", "money", "length"}
    is_rewriting = bool(asks & {"decimal", "conversion"})
    if not guesses:  # "To two decimal places" can mean nothing else.
        asks &= {"rounding", "places"} if "places" in asks else set()
    currencies = set(re.findall(rf"(?<![a-zA-Z])({units.currency_signs()}) ?\d", text))
    requirements = Requirements(
        text=text.replace("<=", "≤").replace(">=", "≥"),
        notation=language.notation,
        asks=asks,
        unit=_asked_unit(text, asks, language),
        currency=units.read_unit(currencies.pop()) if len(currencies) == 1 else None,
        named_units=_named_units(text, language) | implied_units,
        tolerance=tolerance,
        is_ordered=is_ordered,
        is_rewriting=is_rewriting,
    )
    numbers = re.findall(r"\d+(?:[.,/]\d+)*", f"{text} {in_figures(text, language)}")
    return Prompt(
        language=language,
        requirements=requirements,
        words=frozenset(standard(word, language) for word in words_in(text)),
        numbers=frozenset(map(bare_figures, numbers)),
        has_gap=bool(_GAP.search(text)),
    )


def _named_units(prompt: str, language: Language) -> frozenset[str]:
    """A word of one or two letters is a unit only after a number or a stroke."""
    names = re.findall(rf"(?<=[\d/]) ?([^\s\d/^.,;?)]+)|({LETTER}{{3,}}|{units.currency_signs()})", prompt)
    found = [units.read_unit(in_signs(name, language, number_words=False)) for name in set(map("".join, names))]
    return frozenset("money" if units.is_money(unit) else name for unit in filter(None, found) for name, _ in unit)


def _asked_unit(prompt: str, asks: frozenset[str], language: Language) -> units.Unit | None:
    """The unit that the last sentence asks for, as in "convert to inches" or "how many cups"."""
    if ("percent" in asks or re.search(r"[_?] ?%", prompt)) and asks.isdisjoint({"decimal", "fraction"}):
        return units.PERCENT
    sentence = re.split(r"[.?!]\s+(?=[^\W\d])", prompt)[-1]
    named = []
    for lead in language.pattern("unit", f"{WORD_START}%s (?=\\D)", "asks").finditer(fold(sentence)):
        words = re.findall(rf"(?:{LETTER}|[/^°-])+|[^ ]", sentence[lead.end() :][:60])[:3]
        if unit := _unit_at_start(words, language):
            named.append(unit)
    # "How many minutes in a day" asks for the first, and "convert a length in feet to inches" for the last.
    return named[-1 if "conversion" in asks else 0] if named else None


def _unit_at_start(words: list[str], language: Language) -> units.Unit | None:
    if not words or fold(words[0]) in language.words("small", "prepositions"):
        return None
    for count in range(len(words), 0, -1):
        if fold(words[count - 1]) in language.words("small", "prepositions"):
            continue
        if unit := units.read_unit(in_signs(" ".join(words[:count]), language, number_words=False)):
            return unit
    return None
