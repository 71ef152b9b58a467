"""What was made of a file, for a person to check before or after it is stored."""

from collections import Counter
from dataclasses import dataclass

from ..times import iso
from .log import Log

_ANSWERS_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class ShownAnswer:
    line: int
    learner: str
    topic: str
    item: str | None
    correct: bool
    helped: bool
    at: str | None


@dataclass(frozen=True, kw_only=True)
class Preview:
    """Every text here may come from the file, so a page must escape it."""

    layout: str
    # None unless the file is a workbook.
    sheet: str | None
    # By role, such as "learner": the header of the column that was used.
    columns: dict[str, str]
    ignored_columns: list[str]
    # Answers. One that is listed under two topics counts twice.
    rows: int
    learners: int
    topics: int
    right: int
    helped: int
    # None unless some score was neither full nor nothing.
    pass_mark: float | None
    # In UTC. None if the file has no times.
    earliest: str | None
    latest: str | None
    # Some times had no zone.
    assumed_utc: bool
    skipped: int
    skipped_because: dict[str, int]
    warnings: list[str]
    first_answers: list[ShownAnswer]


def preview(log: Log) -> Preview:
    times = [row.at for row in log.rows if row.at is not None]
    grades = Counter((row.correct, row.helped) for row in log.rows)
    return Preview(
        layout=log.layout,
        sheet=log.sheet,
        columns=log.columns,
        ignored_columns=log.ignored_columns,
        rows=len(log.rows),
        learners=len({row.learner for row in log.rows}),
        topics=len({row.topic for row in log.rows}),
        right=grades[True, False] + grades[True, True],
        helped=grades[False, True] + grades[True, True],
        pass_mark=log.pass_mark,
        earliest=iso(min(times)) if times else None,
        latest=iso(max(times)) if times else None,
        assumed_utc=log.assumed_utc,
        skipped=log.skipped.total(),
        skipped_because={reason.value: count for reason, count in log.skipped.items()},
        warnings=log.warnings,
        first_answers=[
            ShownAnswer(
                line=row.line,
                learner=row.learner,
                topic=row.topic,
                item=row.item,
                correct=row.correct,
                helped=row.helped,
                at=None if row.at is None else iso(row.at),
            )
            for row in log.rows[:_ANSWERS_SHOWN]
        ],
    )
