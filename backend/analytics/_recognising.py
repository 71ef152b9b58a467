"""Which stored answer, if any, each row of a file is.

A row's key settles that where it holds a time. But a key changes with a corrected mark or another topic, and two
quizzes with no times may well begin alike. So the file as a whole is also compared with each earlier import.

A row with a time is already there if its learner, topic, question, score and time match, as the file writes them. A
Moodle, Canvas or Google Forms attempt need not match in score. Other rows are paired with an earlier import's by
learner, question and any time. They are the same answers if the file writes them all as before, or if two of these
hold: the imports have one name, they are on the same topics, the rows have times of day, and nearly all the marks
agree. Without times of day, the file must also cover most of what that import holds for its learners.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..storage.imports import ImportedAnswer
from .log import Row

# Between a quiz's name and a question's place in it.
IN_QUIZ = " · "
# After a key that another answer has, since rows that read alike may be different answers.
KEY_REPEAT = "."
_DAY = 86_400


class Incoming(NamedTuple):
    """One of a learner's rows, with its topic's id."""

    row: Row
    topic: str
    # Under its topic's id and title.
    keys: tuple[str, ...]
    # Had the file been given another of the learner's topics.
    keys_elsewhere: tuple[str, ...]


class _Pair(NamedTuple):
    learner: str
    place: int
    new: Incoming
    old: ImportedAnswer


@dataclass
class _Overlap:
    """Of the file and one earlier import."""

    pairs: list[_Pair] = field(default_factory=list)
    # The import's answers that the file would have, if it were the same results.
    expected: int = 0

    @property
    def other_marks(self) -> int:
        return sum(pair.new.row.correct != pair.old.correct for pair in self.pairs)

    def is_same_results(self, *, has_same_name: bool) -> bool:
        """It is, if nothing that the file writes has changed. Otherwise it takes two signs."""
        size, other_marks = len(self.pairs), self.other_marks
        if not size:
            return False
        has_same_topics = self._mostly(lambda pair: pair.new.topic == pair.old.topic)
        reads_alike = all(_key(old) in (*new.keys, *new.keys_elsewhere) for _, _, new, old in self.pairs)
        has_same_times = self._mostly(lambda pair: _has_time_of_day(pair.new.row))
        if not has_same_times and size * 2 <= self.expected:
            return False
        if reads_alike and (has_same_topics or not other_marks):
            return True
        # Two easy quizzes agree in most marks by chance, so the rarer mark is the measure.
        right = sum(pair.old.correct for pair in self.pairs)
        has_like_marks = other_marks <= min(size / 3, max(1, min(right, size - right) / 4))
        return has_same_name + has_same_topics + has_same_times + has_like_marks >= 2

    def _mostly(self, holds: Callable[[_Pair], bool]) -> bool:
        return sum(map(holds, self.pairs)) * 2 > len(self.pairs)


def recognise(
    incoming: Mapping[str, list[Incoming]], stored: Mapping[str, list[ImportedAnswer]], name: str
) -> dict[str, dict[int, ImportedAnswer]]:
    """By learner and place, the stored answers that these rows are."""
    chosen: list[_Pair] = []
    overlaps: dict[str | None, _Overlap] = defaultdict(_Overlap)
    for learner, answers in stored.items():
        rows = incoming[learner]
        times = {each.row.at and round(each.row.at) for each in rows}
        has_times = None not in times
        # Without times, a key is trusted alone only where no import is on record.
        chosen += _paired(learner, rows, [old for old in answers if has_times or old.name is None], keys_only=True)
        # Of imports that had no names, each gave its rows without a time one instant.
        imports = defaultdict(list)
        for old in answers:
            imports[old.name, None if has_times or old.name else old.at].append(old)
        own = {
            each: _Overlap(_paired(learner, rows, olds), sum(not has_times or round(old.at) in times for old in olds))
            for each, olds in imports.items()
        }
        likeliest = sorted(own, key=lambda each: len(own[each].pairs) - own[each].other_marks)
        for earlier, overlap in {each[0]: own[each] for each in likeliest}.items():
            overlaps[earlier].pairs += overlap.pairs
            overlaps[earlier].expected += overlap.expected
    for earlier, overlap in sorted(overlaps.items(), key=lambda each: each[1].other_marks - len(each[1].pairs)):
        if overlap.is_same_results(has_same_name=name in (earlier, re.sub(r" #\d+$", "", earlier or ""))):
            chosen += overlap.pairs
    found: dict[str, dict[int, ImportedAnswer]] = defaultdict(dict)
    taken = set()
    for learner, place, _, old in chosen:
        if place not in found[learner] and (learner, old.key) not in taken:
            found[learner][place] = old
            taken.add((learner, old.key))
    return found


def unused_name(name: str, stored: Iterable[list[ImportedAnswer]]) -> str:
    """Other results for the same learners get a number, since a name stands for one quiz."""
    used = {old.name for answers in stored for old in answers}
    names = (name, *(f"{name} #{number}" for number in range(2, len(used) + 2)))
    return next(each for each in names if each not in used)


def _paired(
    learner: str, rows: list[Incoming], answers: list[ImportedAnswer], *, keys_only: bool = False
) -> list[_Pair]:
    """Each row with at most one answer, in order, by the surest likeness first."""
    has_times = rows[0].row.at is not None

    def asked(item: str | None, at: float | None) -> Hashable:
        return (item or "").rpartition(IN_QUIZ)[2].casefold(), round(at or 0, 3) if has_times else None

    ways: list[tuple[Callable[[Incoming], Iterable[Hashable]], Callable[[ImportedAnswer], Hashable]]] = [
        (lambda new: new.keys, _key),
        (lambda new: new.keys_elsewhere, _key),
        (lambda new: [(new.topic, asked(new.row.item, new.row.at))], lambda old: (old.topic, asked(old.item, old.at))),
        (lambda new: [asked(new.row.item, new.row.at)] if new.row.item else [], lambda old: asked(old.item, old.at)),
    ]
    pairs: dict[int, _Pair] = {}
    for signs_of_row, sign_of_answer in ways[: 1 if keys_only else None]:
        taken = {pair.old.key for pair in pairs.values()}
        waiting: dict[Hashable, deque[ImportedAnswer]] = defaultdict(deque)
        for old in answers:
            if old.key not in taken:
                waiting[sign_of_answer(old)].append(old)
        for place, new in enumerate(rows if waiting else ()):
            if place not in pairs and (alike := next(filter(None, map(waiting.get, signs_of_row(new))), None)):
                pairs[place] = _Pair(learner, place, new, alike.popleft())
    return list(pairs.values())


def _key(old: ImportedAnswer) -> str:
    return old.key.partition(KEY_REPEAT)[0]


def _has_time_of_day(row: Row) -> bool:
    return bool((row.written_at or row.at or 0) % _DAY)
