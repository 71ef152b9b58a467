"""Reading results as teachers save them and tools export them. A cell that cannot be read is refused, never guessed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import PurePath

from ..checks import check_id
from ..courses.uncharted import AnyCourse
from ..errors import Remedy, StudyMateError
from ..files.reading import FileOrPath, name_of
from ..zones import zone_named
from ._answer_rows import AnswerRows
from ._attempt_rows import AttemptRows
from ._cells import look_alike
from ._clock import TimeColumn
from ._log_times import DateOrder as DateOrder
from ._log_times import NeedsDateOrder
from ._placing import Placing
from ._reader import Reader
from ._sheet import Sheet, find_sheets, listed
from .log import Log, Skip

# "501: Half of 8?", "1.0", "Q. 3" and "Question 3, on halves".
_LIKE_A_QUESTION = re.compile(r"\d+:|\d+([.,]\d+)?$|(?i:q|question|item|problem|task|pregunta)\.? ?\d")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a file may leave unsaid. Raises `StudyMateError` for a value that cannot be used."""

    # For answers that neither the file nor the course gives a topic.
    topic: str | None = None
    # The least share of a question's maximum that counts as right.
    pass_mark: float = 0.5
    # For times that name none, such as "Europe/Madrid". None is UTC.
    zone: str | None = None
    date_order: DateOrder | None = None
    # What to list an import as. None is the file's name.
    name: str | None = None
    # The answers are all new, however like earlier ones they look.
    separate: bool = False

    def __post_init__(self) -> None:
        if self.topic is not None:
            check_id(self.topic, "topic")
        if not 0 < self.pass_mark <= 1:
            fault = "The pass mark is a share of the maximum, above 0 and at most 100%."
            raise StudyMateError(fault, details={"field": "pass_mark"}, remedy=Remedy.GIVE_PASS_MARK)
        if self.zone is not None and self.time_zone is None:
            fault = f"{self.zone[:40]!r} is not a known time zone."
            raise StudyMateError(fault, details={"field": "zone"}, remedy=Remedy.GIVE_ZONE)

    @property
    def time_zone(self) -> tzinfo | None:
        return None if self.zone is None else zone_named(self.zone)


def read_log(
    source: FileOrPath, options: ReadOptions | None = None, course: AnyCourse | None = None, *, to_store: bool = False
) -> Log:
    """Read a file of results, in any known layout. No database is involved.

    Args:
        source: A CSV, TSV or XLSX file.
        options: What the file leaves unsaid.
        course: Its questions give the topics where the file has none.
        to_store: The log must then have real topics, and no time far ahead. Otherwise a file with no topics is
            taken to be on one.

    Raises:
        StudyMateError: If it cannot be read or has no answers, naming the cause and its place.
    """
    options = options or ReadOptions()
    sheet, *other_sheets = find_sheets(source)
    file_name = name_of(source)
    topic = options.topic
    if topic is None and course is None and "topic" not in sheet.at and not to_store:
        topic = PurePath(file_name).name
    clock, placing = TimeColumn(sheet, options.date_order, options.time_zone), Placing(course, topic)
    kind = AttemptRows if sheet.questions else AnswerRows
    reader = kind(sheet, clock, placing, options.pass_mark)
    try:
        reader.read()
    except NeedsDateOrder:
        clock.settle_order()
        reader = kind(sheet, clock, placing, options.pass_mark)
        reader.read()
    if not reader.rows:
        raise _no_answers(file_name, reader, placing)
    clock.check(reader.rows, to_store=to_store)
    return Log(
        file_name=file_name,
        rows=reader.rows,
        layout=sheet.layout.name,
        sheet=sheet.table.sheet,
        columns=sheet.used_columns(),
        ignored_columns=sheet.ignored_columns(),
        pass_mark=options.pass_mark if reader.used_pass_mark else None,
        assumed_utc=clock.assumed_utc,
        skipped=reader.skipped,
        set_aside=reader.set_aside,
        names=reader.names,
        chosen_topics=placing.topics(),
        positions=frozenset(question.item for question in sheet.questions if question.is_position),
        warnings=list(_warnings(sheet, other_sheets, reader, placing)),
    )


def _no_answers(file_name: str, reader: Reader, placing: Placing) -> StudyMateError:
    if reader.skipped[Skip.NO_TOPIC]:
        fault = f"{file_name} does not say which topic it is on."
        if placing.unplaced():
            fault += f" No course question has these ids or prompts: {listed(placing.unplaced(), 3)}."
        return StudyMateError(fault, details={"field": "topic"}, remedy=Remedy.GIVE_TOPIC)
    skipped = ", ".join(f"{reason} ({count:,})" for reason, count in reader.skipped.items())
    return StudyMateError(f"{file_name} has a header but no answers" + (f". Skipped: {skipped}" if skipped else ""))


def _warnings(sheet: Sheet, other_sheets: list[Sheet], reader: Reader, placing: Placing) -> Iterator[str]:
    if sheet.layout.warning:
        yield sheet.layout.warning
    unread = [repr(name[:40]) for name in sheet.ignored_columns() if _LIKE_A_QUESTION.match(name)]
    if sheet.questions and unread:
        yield f"These columns look like a question's, but lack an id or a maximum, and are not read: {listed(unread)}."
    if other_sheets:
        names = listed([repr(other.table.sheet) for other in other_sheets])
        yield f"Only the sheet {sheet.table.sheet!r} was read. These look like results too: {names}."
    if "topic" not in sheet.at and placing.unplaced():
        yield f"These questions are not in the course, so choose a topic for them: {listed(placing.unplaced())}."
    if reader.used_pass_mark and not sheet.questions and "item" not in sheet.at:
        yield "No column names a question, so each score counts as one answer, even if it is a whole quiz's."
    if learners := _look_alikes({row.learner for row in reader.rows}):
        yield f"These learners' ids look alike, and are kept apart: {learners}."
    if topics := _look_alikes({row.topic for row in reader.rows}):
        yield f"These topics look alike, and are kept apart unless the course has only one of them: {topics}."


def _look_alikes(names: Iterable[str]) -> str:
    groups = defaultdict(list)
    for name in sorted(names):
        groups[look_alike(name)].append(repr(name))
    return listed([" and ".join(group[:4]) for group in groups.values() if len(group) > 1])
