"""A file's answers once they are read, whatever its layout."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ..learning.state import Answer, MasteryRule


class Skip(StrEnum):
    """Why a row, or a question's cell, gave no answer."""

    UNFINISHED = "unfinished attempts"
    TOTAL = "total rows"
    BLANK = "blank cells"
    NOT_MARKED = "answers with no mark"
    HINT = "hint requests"
    NO_LEARNER = "rows with no learner"
    NO_TOPIC = "answers with no topic"
    REPEATED = "rows listed twice"


class Written(NamedTuple):
    """An answer's question and grade as the file has them. Rows share these."""

    item: str | None
    grade: str


class Row(NamedTuple):
    """One answer, under one topic. A tuple, since there may be millions."""

    learner: str
    topic: str
    item: str | None
    correct: bool
    at: float | None
    line: int
    helped: bool = False
    # The tool's own number for the answer, which rises with time.
    order: int | None = None
    # The rest is what the file says, before any option or correction: an answer is recognised by it.
    # None is the same as the fields above.
    written: Written | None = None
    written_at: float | None = None
    written_learner: str | None = None


@dataclass(frozen=True, kw_only=True)
class Log:
    file_name: str
    # In the file's order. Not in the repr, which asyncio.run makes of its result: that would double the memory.
    rows: list[Row] = field(repr=False)
    layout: str = ""
    sheet: str | None = None
    # By role, such as "learner": the header of the column that was used.
    columns: dict[str, str] = field(default_factory=dict)
    ignored_columns: list[str] = field(default_factory=list)
    # The pass mark, if any score was neither full nor nothing.
    pass_mark: float | None = None
    # Some times had no zone from the file or the caller.
    assumed_utc: bool = False
    skipped: Counter[Skip] = field(default_factory=Counter)
    # Skipped rows that have a learner, a topic and a grade. Without times, later rows' keys depend on them.
    set_aside: list[Row] = field(default_factory=list, repr=False)
    # By learner, where the file has columns for a first name and a surname.
    names: dict[str, str] = field(default_factory=dict, repr=False)
    # Topics that came from the caller or the course, and not from the file.
    chosen_topics: frozenset[str] = frozenset()
    # Questions that are known only by their place in a quiz, such as Q1.
    positions: frozenset[str] = frozenset()
    warnings: list[str] = field(default_factory=list)

    def topic_sizes(self) -> dict[str, int]:
        """The log stands in for the course, which is what says that a topic has only one question."""
        items: dict[str, set[str | None]] = defaultdict(set)
        for row in self.rows:
            items[row.topic].add(row.item)
        return {topic: len(seen) for topic, seen in items.items() if None not in seen}

    def by_learner(self) -> dict[str, list[int]]:
        """Each learner's row numbers, in the order of answering."""
        grouped: dict[str, list[int]] = defaultdict(list)
        for number, row in enumerate(self.rows):
            grouped[row.learner].append(number)
        return {
            learner: [numbers[place] for place in answering_order([self.rows[number] for number in numbers])]
            for learner, numbers in grouped.items()
        }

    def answers(
        self, sizes: dict[str, int] | None = None, mastery: MasteryRule | None = None
    ) -> Iterator[list[Answer]]:
        """Each learner's answers in order, numbered by their row."""

        def answer(number: int) -> Answer:
            row = self.rows[number]
            return Answer(
                row.topic,
                row.item,
                row.correct,
                row.at or 0,
                row.helped,
                topic_size=sizes.get(row.topic) if sizes else None,
                graded_by="import",
                number=number,
                mastery=mastery,
                message_id=None if row.order is None else str(row.order),
            )

        for numbers in self.by_learner().values():
            yield list(map(answer, numbers))


def answering_order(rows: list[Row]) -> list[int]:
    """The places of one learner's rows: by time, then by the tool's numbering, then as the file has them.

    The rows that list one answer under several topics are brought together, which is how a replay knows them.
    """
    instants = [(row.at or 0, row.order or 0) for row in rows]
    places = range(len(rows))
    if len(set(instants)) == len(rows) or set(instants) == {(0, 0)}:
        return sorted(places, key=instants.__getitem__)
    listings: Counter[tuple[object, ...]] = Counter()
    first_places: dict[tuple[object, ...], int] = {}
    ranks = []
    for place, (row, instant) in enumerate(zip(rows, instants, strict=True)):
        question = place if row.item is None else row.item
        listings[instant, question, row.topic] += 1
        answer = (instant, question, listings[instant, question, row.topic])
        ranks.append((instant, first_places.setdefault(answer, place)))
    return sorted(places, key=ranks.__getitem__)
