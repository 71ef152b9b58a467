"""Finding the parts of dates in a query, by the patterns under `[dates]` in a language's file.

Each part that is found gives way to a mark of two private-use characters: its kind, and its number. A later pattern
names a kind, as in `since {bound}`, so patterns stay short however many ways there are to write a date.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..languages.language import any_of, date_words, without_dots
from ._terms import fold

_KINDS = (
    "length",
    "month",
    "weekday",
    "weekend",
    "year",
    "day",
    "whole_year",
    "date",
    "range",
    "since",
    "until",
    "words",
)
_SIGNS = {kind: chr(0xE000 + number) for number, kind in enumerate(_KINDS)}
# What a pattern's name for a date stands for.
_DATES = {
    "date": ("date", "whole_year"),
    "bound": ("date", "whole_year", "month", "year", "weekday"),
    "end": ("date", "whole_year", "month", "year", "weekday", "day"),
}
_PHRASES = ("last_visit", "two_days_ago", "yesterday", "today", "lately", "weekend")
_PAST_SIGN = "\ue0ff"
_FIRST_NUMBER = 0xF0000
_MARK = re.compile("[\ue000-\ue0fe].")
_OUR_SIGNS = re.compile("[\ue000-\ue0ff]")
# Chinese has no spaces, so a word may touch any other script.
_LETTER = r"[a-z0-9\u0900-\u0963\u0966-\u096f]"
_NOTHING = "(?!)"


class DateWords:
    """One language's. A pattern is compiled when a query first needs it."""

    def __init__(self, code: str) -> None:
        words = date_words(code)
        counts = {word: count for word, count in words["counts"].items() if 0 < count <= 30}
        self._counts = {without_dots(fold(word)): count for word, count in counts.items()}
        self._words = words | {
            "length": rf"((?P<count>\d{{1,3}}|{any_of(counts)}) (?P<latest>({words.get('latest', _NOTHING)}) )?)?"
            + _numbered(words["units"]),
            "month": _numbered(words["months"]) + r"(\.(?= \d))?",
            "weekday": _numbered(words["weekdays"]),
            "year": r"(?<!\d[./])\d{4}(?![./,]\d)",
            "day": rf"(?<!\d[./:])(?P<figure>\d\d?)({words.get('day_ending', '')})?(?![./:]\d)|{words['first_day']}",
        }
        # Most queries name no time, and this tells so at one look.
        parts = [
            *words["units"],
            *words["months"],
            *words["weekdays"],
            *(words.get(name, _NOTHING) for name in _PHRASES),
        ]
        self._words["any_part"] = "|".join([*parts, r"\d{4}"]).replace("{if_past}", "")
        self.may_put_month_first: bool = words.get("may_put_month_first", False)
        self._patterns: dict[str, re.Pattern[str]] = {}

    def count(self, word: str) -> int:
        return self._counts.get(without_dots(word)) or int(word)

    def pattern(self, name: str) -> re.Pattern[str]:
        """It matches whole words of a folded text."""
        if name not in self._patterns:
            either = _as_typed(self._with_marks(self._words.get(name, _NOTHING)))
            self._patterns[name] = re.compile(f"(?<!{_LETTER})(?:{either})(?!{_LETTER})")
        return self._patterns[name]

    def kinds_in(self, name: str) -> list[str]:
        """A query with none of these cannot match the pattern."""
        parts = re.findall(r"{([a-z_]+)}", self._words.get(name, ""))
        return [kind for part in set(parts) - {"if_past"} for kind in _DATES.get(part, [part])]

    def _with_marks(self, pattern: str) -> str:
        openings = f"(?:(?:{self._words.get('opening', _NOTHING)})(?:[ -]|(?<='))){{0,3}}"
        for name, kinds in _DATES.items():
            pattern = pattern.replace(f"{{{name}}}", openings + _mark_of(*kinds))
        pattern = pattern.replace("{whole_year}", openings + _mark_of("whole_year"))
        for kind in _KINDS:
            pattern = pattern.replace(f"{{{kind}}}", _mark_of(kind))
        return pattern.replace("{if_past}", f"(?=.*{_PAST_SIGN})")


def number_in(found: re.Match[str]) -> int:
    """Which member of a list, such as the months, was found."""
    return next(int(name[1:]) for name, words in found.groupdict().items() if words and name[1:].isdigit())


def _numbered(members: list[str]) -> str:
    return "(" + "|".join(f"(?P<n{number}>{ways})" for number, ways in enumerate(members)) + ")"


def _as_typed(pattern: str) -> str:
    """Hindi is typed with and without the dot under a letter, and with either sign for a nasal vowel."""
    return fold(pattern).replace("(?p<", "(?P<").replace("\u093c", "\u093c?").replace("\u0901", "[\u0901\u0902]")


def _mark_of(*kinds: str) -> str:
    return f"(?:[{''.join(_SIGNS[kind] for kind in kinds)}].)"


class MarkedQuery:
    """A folded query, with marks for the parts that have been found."""

    def __init__(self, folded: str, *, is_past: bool) -> None:
        self._text = _OUR_SIGNS.sub(" ", folded) + (f" {_PAST_SIGN}" if is_past else "")
        # By mark: the words that it stands for, and what they mean.
        self._words: dict[str, str] = {}
        self._values: dict[str, Any] = {}

    def has(self, *kinds: str) -> bool:
        return any(_SIGNS[kind] in self._text for kind in kinds)

    def mark(self, pattern: re.Pattern[str], read: Callable[[re.Match[str]], tuple[str, object]]) -> None:
        """`read` gives the kind and the meaning of a match, or raises `ValueError` to leave it as it is."""

        def replacement(found: re.Match[str]) -> str:
            with suppress(ValueError, OverflowError):
                kind, value = read(found)
                mark = _SIGNS[kind] + chr(_FIRST_NUMBER + len(self._words))
                self._words[mark], self._values[mark] = self._unmarked(found[0]), value
                return mark
            return found[0]

        self._text = pattern.sub(replacement, self._text)

    def values_in(self, found: re.Match[str]) -> list[Any]:
        return [self._values[mark] for mark in _MARK.findall(found[0])]

    def take(self, *kinds: str) -> list[Any]:
        """The meanings of the marks of these kinds, whose words leave the query."""
        pattern = re.compile(_mark_of(*kinds))
        values = [self._values[mark] for mark in pattern.findall(self._text)]
        self._text = pattern.sub(" ", self._text)
        return values

    @property
    def rest(self) -> str:
        return self._unmarked(self._text.removesuffix(f" {_PAST_SIGN}"))

    def _unmarked(self, text: str) -> str:
        return _MARK.sub(lambda mark: self._words[mark[0]], text)
