"""Answers with several members: sets, several solutions, points and ratios."""

import math
import re
from dataclasses import dataclass, replace

from ._amounts import compare_amount
from .expression import constant, letters, same_value
from .findings import Finding, best, worst
from .quantity import Quantity, is_algebra, read_quantity
from .requirements import Notation, Requirements

_MOST_MEMBERS = 30


def split_members(text: str, notation: Notation) -> list[str]:
    """The members of a list without its brackets. A comma between digits separates only where nothing else does."""
    joiner = rf"(?<![-+*/=,;]),? (?:{notation.joiners}|&) (?![=+*/<>])"
    separator = rf"(?i){joiner}| ?; ?|, "
    if not notation.decimal_comma or not re.search(separator, text):
        separator += "|,(?!\\d{3}\\b)" if re.search(separator, text) else "|,"
    return [member.strip() for member in re.split(separator, text)]


def _read_members(members: list[str], notation: Notation) -> tuple[Quantity, ...] | None:
    if len(members) > _MOST_MEMBERS:
        return None
    found = []
    for member in members:
        member = re.sub(r"(?i)^([a-z])_?\d ?=", r"\1=", member)
        readings = read_quantity(member, notation, set())
        if not readings or not (readings[0].unit or is_algebra(member.split("=")[-1])):
            return None
        found.append(readings[0])
    return tuple(found)


def _compare_member(typed: str, key: Quantity, question: Requirements) -> Finding:
    # A member may well stand in the prompt, as when numbers are to be put in order.
    return compare_amount(re.sub(r"(?i)^([a-z])_?\d ?=", r"\1=", typed), key, replace(question, text=""))


def _with_both_signs(members: list[str]) -> list[str]:
    both = []
    for member in members:
        both += [member.replace("±", "+"), member.replace("±", "-")] if "±" in member else [member]
    return both


@dataclass(frozen=True, kw_only=True)
class Collection:
    """A set, a list, or the solutions of an equation."""

    members: tuple[Quantity, ...]
    in_braces: bool
    is_unordered: bool

    @classmethod
    def read(cls, key: str, question: Requirements) -> "Collection | None":
        in_braces = key.startswith("{") and key.endswith("}")
        texts = _with_both_signs(split_members(key[1:-1] if in_braces else key, question.notation))
        members = _read_members(texts, question.notation)
        if not members or (len(members) < 2 and not in_braces):
            return None
        if len({member.subject for member in members} - {None}) > 1:
            return None
        are_solutions = bool(re.search(r"[=±]", key))
        is_a_set = bool(re.search(r"[a-z]", key)) or "list" in question.asks
        is_unordered = in_braces or are_solutions or (is_a_set and "order" not in question.asks)
        return cls(members=members, in_braces=in_braces, is_unordered=is_unordered)

    def compare(self, typed: str, question: Requirements) -> Finding:
        typed = re.sub(r"^(?:[a-zA-Z] ?[=∈] ?)?\{(.*)\}$", r"\1", typed).strip()
        if question.is_ordered or "order" in question.asks:
            typed = re.sub(" ?[<>] ?", "; ", typed)
        splits = [split_members(typed, question.notation)]
        if len(splits[0]) == 1 and re.fullmatch(r"[-\d./]+( [-\d./]+)+", typed):
            splits = [typed.split()]
        if re.fullmatch(r"\([^()]*\)", typed):
            splits.append(split_members(typed[1:-1], question.notation))
        return best(self._compare_members(_with_both_signs(texts), question) for texts in splits)

    def _compare_members(self, texts: list[str], question: Requirements) -> Finding:
        if not _read_members(texts, question.notation):
            return Finding.NOTHING
        table = [[_compare_member(text, key, question) for key in self.members] for text in texts]
        poorest = worst(best(row) for row in table)
        if not poorest.is_right:
            return poorest
        missing = list(range(len(self.members)))
        places = []
        for row in table:
            place = next((place for place in missing if row[place].is_right), None)
            if place is None:
                return Finding.AMBIGUOUS  # One member was given twice.
            missing.remove(place)
            places.append(place)
        if missing:
            return Finding.DIFFERENT if self.in_braces and len(texts) > 1 else Finding.INCOMPLETE
        if places == sorted(places):
            return poorest
        if question.is_ordered:
            return Finding.WRONG_ORDER
        return poorest if self.is_unordered else Finding.OTHER_ORDER


@dataclass(frozen=True, kw_only=True)
class Point:
    """`(2, -3)`, or `x = 2, y = -3`."""

    members: tuple[Quantity, ...]

    @classmethod
    def read(cls, key: str, question: Requirements) -> "Point | None":
        in_brackets = re.fullmatch(r"\((.*)\)", key)
        texts = split_members(in_brackets[1] if in_brackets else key, question.notation)
        members = _read_members(texts, question.notation)
        if not members or len(members) < 2:
            return None
        subjects = {member.subject for member in members} - {None}
        return cls(members=members) if in_brackets or len(subjects) == len(members) else None

    def compare(self, typed: str, question: Requirements) -> Finding:
        inside = re.sub(r"^(?:\([a-z, ]+\) ?= ?|[A-Z] ?=? ?)?\((.*)\)$", r"\1", typed)
        texts = split_members(re.sub(r"(?<=\d) (?=[a-z] ?=)", "; ", inside), question.notation)
        given = _read_members(texts, question.notation)
        if not given or re.search(r"(?i)\bor\b", typed):
            return Finding.NOTHING
        if len(given) != len(self.members):
            return Finding.INCOMPLETE if len(given) < len(self.members) else Finding.AMBIGUOUS
        names = [member.subject or name for member, name in zip(self.members, "xyz", strict=False)]
        by_name = {member.subject: text for member, text in zip(given, texts, strict=True)}
        if set(by_name) == set(names) and len(names) == len(given):
            texts = [by_name[name] for name in names]
        elif set(by_name) != {None}:
            return Finding.AMBIGUOUS
        return worst(_compare_member(text, key, question) for text, key in zip(texts, self.members, strict=True))


@dataclass(frozen=True, kw_only=True)
class Ratio:
    members: tuple[Quantity, ...]

    @classmethod
    def read(cls, key: str, question: Requirements) -> "Ratio | None":
        members = _read_members(key.split(":"), question.notation)
        if not members or len(members) < 2 or any(letters(each.expression) or each.unit for each in members):
            return None
        return cls(members=members)

    def compare(self, typed: str, question: Requirements) -> Finding:
        given = Ratio.read(typed, question)
        if not given or len(given.members) != len(self.members):
            return Finding.NOTHING
        ours = [constant(member.expression) or 0 for member in self.members]
        theirs = [constant(member.expression) or 0 for member in given.members]
        if all(map(same_value, ours, theirs)):
            return Finding.SAME
        if not any(ours) or not any(theirs):
            return Finding.DIFFERENT
        largest, their_largest = max(ours, key=math.fabs), max(theirs, key=math.fabs)
        in_proportion = all(same_value(a / largest, b / their_largest) for a, b in zip(ours, theirs, strict=True))
        return Finding.OTHER_FORM if in_proportion else Finding.DIFFERENT
