"""Does a message suggest that someone is in danger?

The rules are in `rules/`, one file a language, and its README gives their notation. Every language always
runs, since a frightened child writes in their own. Rules miss things: they are a net, and need an adult behind them.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, get_args

from ..kinds import ConcernKind
from ..languages.language import known_codes
from ._patterns import NEAR, Choice, Grammar, Pattern
from ._words import Passage, Spelling, split_words

# A text is searched a stretch at a time, with only the rules whose words are in it. No match outruns the overlap.
_STRETCH = 40
_OVERLAP = 30


def find_concern(text: str) -> ConcernKind | None:
    """The kind of danger that `text` suggests, or None. Of several, the first in `ConcernKind` is given.

    It needs no database or model, and takes time in proportion to the text's length.
    """
    words = split_words(text)
    found = {kind for code in known_codes() for kind in _rules_of(code).concerns_in(words)}
    return next((kind for kind in get_args(ConcernKind) if kind in found), None)


def languages_of_concern(text: str) -> list[str]:
    """Those whose rules it meets, which the learner can be taken to read."""
    words = split_words(text)
    return [code for code in known_codes() if _rules_of(code).concerns_in(words)]


@dataclass(frozen=True, kw_only=True)
class _Rule:
    concern: ConcernKind
    pattern: Pattern
    unless_near: Choice | None
    """Words that give the match another meaning, such as a game's name."""
    needs: int
    """A bit for each set of words of which the text must hold one."""

    def is_met(self, passage: Passage, start: int) -> bool:
        ends = self.pattern.ends(passage, start)
        if not ends or self.unless_near is None:
            return bool(ends)
        nearby = passage.sentence_around(start, min(ends), NEAR)
        return not self.unless_near.is_at_any(passage, nearby)


class _LanguageRules:
    def __init__(self, source: dict[str, Any]) -> None:
        self._spelling = Spelling(**source["spelling"])
        grammar = Grammar(source["words"], self._spelling)
        self._bits: dict[frozenset[str], int] = {}
        self._rules = [rule for group in source["rules"] for rule in self._read(group, grammar)]
        self._needs_met_by: dict[str, int] = {}
        for words, bit in self._bits.items():
            for word in words:
                self._needs_met_by[word] = self._needs_met_by.get(word, 0) | bit

    def _read(self, group: dict[str, Any], grammar: Grammar) -> Iterator[_Rule]:
        unless_near = grammar.choice(group["unless_near"]) if "unless_near" in group else None
        for line in group["patterns"].strip().splitlines():
            pattern, needs = grammar.pattern(line), 0
            for words in pattern.needs:
                needs |= self._bits.setdefault(words, 1 << len(self._bits))
            yield _Rule(concern=group["concern"], pattern=pattern, unless_near=unless_near, needs=needs)

    def concerns_in(self, words: list[str]) -> set[ConcernKind]:
        passage = self._spelling.passage(words)
        found: set[ConcernKind] = set()
        for start in range(0, len(passage.words), _STRETCH):
            stretch = passage.words[start : start + _STRETCH]
            for rule in self._possible_in(passage.words[max(0, start - NEAR) : start + _STRETCH + _OVERLAP]):
                places = (place for place, word in enumerate(stretch, start) if word in rule.pattern.first_words)
                if rule.concern not in found and any(rule.is_met(passage, place) for place in places):
                    found.add(rule.concern)
        return found

    def _possible_in(self, words: list[str]) -> list[_Rule]:
        met = 0
        for word in set(words):
            met |= self._needs_met_by.get(word, 0)
        return [rule for rule in self._rules if rule.needs & met == rule.needs]


@cache
def _rules_of(code: str) -> _LanguageRules:
    source = files(__package__) / "rules" / f"{code}.toml"
    return _LanguageRules(tomllib.loads(source.read_text(encoding="utf-8")))
