"""Who has mastered what: as a map, and as a gradebook."""

from dataclasses import dataclass
from typing import Literal

from ..files.writing import spreadsheet_rows
from ..learning.policy import status, understanding
from ..learning.state import Status, TopicState
from ..school.people import Group, Person, natural
from ._counts import count_answers
from ._history import LearnerHistory, load_histories, topics_shown


@dataclass(frozen=True, kw_only=True, slots=True)
class Cell:
    """One learner on one topic."""

    status: Status
    # From 0 to 100. None before their first answer.
    understanding: float | None
    # Set while a teacher's word stands in place of the evidence.
    set_by_teacher: Literal["mastered", "open"] | None


@dataclass(frozen=True, kw_only=True)
class TopicColumn:
    id: str
    title: str
    # Numbers of learners.
    mastered: int
    stuck: int
    started: int


@dataclass(frozen=True, kw_only=True)
class LearnerRow:
    learner: Person
    # Numbers of topics, and of answers.
    mastered: int
    answers: int
    right: int
    # In the order of the map's topics.
    cells: list[Cell]


@dataclass(frozen=True, kw_only=True)
class MasteryMap:
    topics: list[TopicColumn]
    rows: list[LearnerRow]


async def mastery_map(group: Group) -> MasteryMap:
    pupils = await load_histories(group)
    topics = topics_shown(group.course, pupils)
    rows = [_row(group.people[pupil.id], pupil, [topic.id for topic in topics]) for pupil in pupils]
    columns = []
    for place, topic in enumerate(topics):
        statuses = [row.cells[place].status for row in rows]
        columns.append(
            TopicColumn(
                id=topic.id,
                title=topic.title,
                mastered=statuses.count("mastered"),
                stuck=statuses.count("stuck"),
                started=len(statuses) - statuses.count("new"),
            )
        )
    return MasteryMap(topics=columns, rows=rows)


def in_order(mastery: MasteryMap, by: str, *, topic: str = "", reverse: bool = False) -> list[LearnerRow]:
    """Sort rows by `name`, `class`, how many topics are `mastered`, or standing on a `topic`. The weakest are first."""
    place = next((place for place, each in enumerate(mastery.topics) if each.id == topic), None)
    if by == "class":
        return sorted(mastery.rows, key=lambda row: natural(row.learner.class_name or ""), reverse=reverse)
    if by == "mastered":
        return sorted(mastery.rows, key=lambda row: row.mastered, reverse=reverse)
    if by == "topic" and place is not None:
        begun = [row for row in mastery.rows if row.cells[place].status != "new"]
        begun.sort(key=lambda row: _strength(row.cells[place]), reverse=reverse)
        return begun + [row for row in mastery.rows if row.cells[place].status == "new"]
    return mastery.rows[::-1] if reverse else mastery.rows


def _strength(cell: Cell) -> tuple[bool, float]:
    return cell.status in ("mastered", "read"), cell.understanding or 0


def cell_of(state: TopicState) -> Cell:
    score = understanding(state) if state.answers else None
    return Cell(status=status(state), understanding=score, set_by_teacher=state.teacher_says)


def gradebook(mastery: MasteryMap) -> bytes:
    """CSV, with a row for each learner."""
    header = ["Name", "Id", "Class", "Topics mastered", "Topics", "Answers", "Right answers", "Set by a teacher"]
    for topic in mastery.topics:
        header += [topic.title, f"{topic.title}: understanding"]
    rows: list[list[object]] = []
    for row in mastery.rows:
        by_teacher = [topic.title for topic, cell in zip(mastery.topics, row.cells, strict=True) if cell.set_by_teacher]
        rows.append([row.learner.name, row.learner.id, row.learner.class_name, row.mastered, len(mastery.topics)])
        rows[-1] += [row.answers, row.right, " | ".join(by_teacher)]
        for cell in row.cells:
            rows[-1] += [_in_words(cell), cell.understanding and int(cell.understanding)]
    # The byte order mark is how Excel knows UTF-8.
    return spreadsheet_rows([header, *rows]).encode("utf-8-sig")


def _row(person: Person, pupil: LearnerHistory, topic_ids: list[str]) -> LearnerRow:
    cells = [cell_of(pupil.state(topic_id)) for topic_id in topic_ids]
    counts = count_answers(pupil.answers)
    return LearnerRow(
        learner=person,
        mastered=sum(cell.status == "mastered" for cell in cells),
        answers=counts.answers,
        right=counts.right,
        cells=cells,
    )


def _in_words(cell: Cell) -> str:
    if cell.set_by_teacher == "mastered":
        return "mastered (set by a teacher)"
    if cell.set_by_teacher == "open":
        return f"{cell.status} (opened by a teacher)"
    return "no answers" if cell.status == "new" else cell.status
