"""Does a message suggest that someone is in danger?

The rules are in `rules/`, whose README explains them. Every language always runs, since a frightened child writes
in their own. Rules miss things: they are a net, and need an adult behind them.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, get_args

from ..kinds import ConcernKind
from ..languages.language import known_codes
from ._patterns import NEAR, Choice, Grammar
from ._words import Passage, Spelling, has_only_numbers, split_words


def find_concern(text: str) -> ConcernKind | None:
    """The kind of danger that `text` suggests, or None. Of several, the first in `ConcernKind` is given.

    It needs no database or model, and takes time in proportion to the text's length.
    """
    words = split_words(text)
    if has_only_numbers(words):
        return None
    found = {kind for code in known_codes() for kind in _rules_of(code).concerns_in(words)}
    return next((kind for kind in get_args(ConcernKind) if kind in found), None)


def languages_of_concern(text: str) -> list[str]:
    """Those whose rules it meets, which the learner can be taken to read."""
    words = split_words(text)
    return [code for code in known_codes() if _rules_of(code).concerns_in(words)]


@dataclass(frozen=True)
class _Rule:
    concern: ConcernKind
    patterns: Choice
    unless: Choice
    """Words that give a match another meaning, such as a game's name. A direct disclosure has none."""

    def is_met(self, passage: Passage) -> bool:
        if passage.distinct.isdisjoint(self.patterns.first_words):
            return False
        places = self.patterns.places_in(passage, range(len(passage.words)))
        return any(not self.unless.is_at_any(passage, passage.sentence_around(place, NEAR)) for place in places)


class _LanguageRules:
    def __init__(self, code: str) -> None:
        source = _read(code)
        self._spelling = Spelling(**source["spelling"])
        grammar = Grammar(source["words"], source["endings"], self._spelling)
        self._rules = [_Rule(concern, grammar.any_of(lines), Choice()) for concern, lines in source["direct"].items()]
        for signs in _read("signs")["signs"]:
            self._rules.append(
                _Rule(signs["concern"], grammar.any_of(signs["patterns"]), grammar.any_of(signs["unless"]))
            )

    def concerns_in(self, words: list[str]) -> set[ConcernKind]:
        passage = self._spelling.passage(words)
        return {rule.concern for rule in self._rules if rule.is_met(passage)}


_rules_of = cache(_LanguageRules)


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "rules" / f"{name}.toml").read_text(encoding="utf-8"))
