"""Patterns over words, built from named vocabularies. `rules/README.md` gives the notation.

Nothing repeats without a bound, so the work at each word is bounded too. As regular expressions, the same rules
would copy each vocabulary into every rule that uses it, and take seconds to compile.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from ._words import STOP, Passage, Spelling

_MOST_REPEATS = 4
_LOOK_BACK = 6
NEAR = 16
_JOINER = re.compile(r"_(?!\w*>)")  # An underscore that is not in a vocabulary's name.
_ENDINGS = re.compile(r"\((?P<required>[^)]*)\)|\[(?P<optional>[^]]*)\]")


class Step(Protocol):
    def ends(self, passage: Passage, start: int) -> set[int]:
        """Each place at which a match that begins at `start` could end."""


@dataclass
class Choice:
    """Any one of some words and phrases."""

    words: set[str] = field(default_factory=set)
    phrases: list["Pattern"] = field(default_factory=list)
    or_clause_end: bool = False

    def add(self, other: "Choice") -> None:
        self.words |= other.words
        self.phrases += other.phrases
        self.or_clause_end |= other.or_clause_end

    def ends(self, passage: Passage, start: int) -> set[int]:
        word = passage.words[start]
        ends = {start + 1} if word in self.words else set()
        if self.or_clause_end and passage.ends_clause(start):
            ends.add(start)
        for phrase in self._phrases_by_first_word.get(word, ()):
            ends |= phrase.ends(passage, start)
        return ends

    def places_in(self, passage: Passage, places: range) -> Iterator[int]:
        first_words, words = self.first_words, passage.words
        return (place for place in places if words[place] in first_words and self.ends(passage, place))

    def is_at_any(self, passage: Passage, places: range) -> bool:
        return next(self.places_in(passage, places), None) is not None

    @cached_property
    def _phrases_by_first_word(self) -> dict[str, list["Pattern"]]:
        index = defaultdict(list)
        for phrase in self.phrases:
            for word in phrase.first_words:
                index[word].append(phrase)
        return index

    @cached_property
    def first_words(self) -> frozenset[str]:
        return frozenset(self.words).union(*(phrase.first_words for phrase in self.phrases))


@dataclass
class Pattern:
    """Steps, one after another."""

    steps: list[Step]

    def ends(self, passage: Passage, start: int) -> set[int]:
        if any(map(passage.distinct.isdisjoint, self._needs)):
            return set()
        places = {start}
        for step in self.steps:
            places = {end for place in places for end in step.ends(passage, place)}
            if not places:
                break
        return places

    @cached_property
    def first_words(self) -> frozenset[str]:
        words: frozenset[str] = frozenset()
        for step in self.steps:
            if isinstance(step, Choice):
                return words | step.first_words
            if isinstance(step, _Repeat):
                words |= step.choice.first_words
        raise ValueError("a pattern must require a word")

    @cached_property
    def _needs(self) -> list[frozenset[str]]:
        """A match holds a word from each of these sets, which rules out most patterns at a glance."""
        choices = [step.choice if isinstance(step, _AlsoNear) else step for step in self.steps]
        return [each.first_words for each in reversed(choices) if isinstance(each, Choice) and not each.or_clause_end]


@dataclass
class _Repeat:
    choice: Choice
    most: int

    def ends(self, passage: Passage, start: int) -> set[int]:
        ends, latest = {start}, {start}
        for _ in range(self.most):
            latest = {end for place in latest for end in self.choice.ends(passage, place)}
            if not latest:
                break
            ends |= latest
        return ends


@dataclass
class _Gap:
    least: int
    most: int
    stops_at: set[str]

    def ends(self, passage: Passage, start: int) -> set[int]:
        end, last = start, min(start + self.most, len(passage.words) - 1)
        while end < last and passage.words[end] not in self.stops_at:
            end += 1
        return set(range(start + self.least, end + 1))


@dataclass
class _NotBefore:
    choice: Choice

    def ends(self, passage: Passage, start: int) -> set[int]:
        is_followed = not passage.ends_clause(start) and self.choice.ends(passage, start)
        return set() if is_followed else {start}


@dataclass
class _NotAfter:
    choice: Choice

    def ends(self, passage: Passage, start: int) -> set[int]:
        earlier = range(max(0, start - _LOOK_BACK), start)
        ends = (self.choice.ends(passage, place) for place in self.choice.places_in(passage, earlier))
        is_preceded = start not in passage.pauses and any(start in each for each in ends)
        return set() if is_preceded else {start}


@dataclass
class _AlsoNear:
    choice: Choice

    def ends(self, passage: Passage, start: int) -> set[int]:
        nearby = range(max(0, start - NEAR), min(start + NEAR, len(passage.words)))
        return {start} if self.choice.is_at_any(passage, nearby) else set()


@dataclass
class _ClauseStart:
    is_wanted: bool

    def ends(self, passage: Passage, start: int) -> set[int]:
        return {start} if passage.starts_clause(start) == self.is_wanted else set()


class Grammar:
    """Reads one language's patterns."""

    def __init__(self, vocabularies: dict[str, str], endings: str, spelling: Spelling) -> None:
        self._vocabularies = vocabularies
        self._endings = endings
        self._spelling = spelling
        self._choices: dict[str, Choice] = {}

    def pattern(self, text: str) -> Pattern:
        return Pattern([self._step(term, is_first=place == 0) for place, term in enumerate(text.split())])

    def choice(self, term: str) -> Choice:
        if term not in self._choices:
            self._choices[term] = self._read_choice(term)
        return self._choices[term]

    def _step(self, term: str, *, is_first: bool) -> Step:
        if term in ("^", "!^"):
            return _ClauseStart(is_wanted=term == "^")
        if term == "@":
            return _Gap(1, 1, {STOP})
        if term == "..":
            return _Gap(0, 3, {STOP, *self.choice("<not>").words})
        if term.startswith("&"):
            return _AlsoNear(self.choice(term[1:]))
        if term.startswith("!"):
            return (_NotAfter if is_first else _NotBefore)(self.choice(term[1:]))
        if term.endswith(("?", "*")):
            return _Repeat(self.choice(term[:-1]), 1 if term.endswith("?") else _MOST_REPEATS)
        return self.choice(term)

    def _read_choice(self, term: str) -> Choice:
        if term == "$":
            return Choice(or_clause_end=True)
        if "|" in term:
            return self.any_of(term.replace("|", ","))
        if _JOINER.search(term):
            return self.any_of(_JOINER.sub(" ", term))
        if term.startswith("<"):
            return self.any_of(self._vocabularies[term[1:-1]])
        choice = Choice()
        for form in self._spelling.learn(_with_each_ending(term.replace("~", self._endings))).values():
            if len(form) == 1:
                choice.words.add(form[0])
            else:
                choice.phrases.append(Pattern([Choice({word}) for word in form]))
        return choice

    def any_of(self, entries: str) -> Choice:
        """From patterns that are separated by commas or lines."""
        choice = Choice()
        for entry in filter(None, map(str.strip, re.split(r"[,\n]", entries))):
            if " " in entry:
                choice.phrases.append(self.pattern(entry))
            else:
                choice.add(self.choice(entry))
        return choice


def _with_each_ending(word: str) -> list[str]:
    """`hit[s]` is hit and hits; `golpe(a/an)` is golpea and golpean."""
    group = _ENDINGS.search(word)
    if not group:
        return [word]
    endings = group["required"].split("/") if group["required"] else ["", *group["optional"].split("/")]
    rests = _with_each_ending(word[group.end() :])
    return [word[: group.start()] + ending + rest for ending in endings for rest in rests]
