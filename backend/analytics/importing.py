"""Bringing results into the store: read, checked against the course, uploaded in pieces and published."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from ..checks import check_id
from ..courses.course import Course
from ..courses.topics import Topic, topic_size
from ..courses.uncharted import AnyCourse
from ..db.store import Store
from ..errors import StudyMateError
from ..files.reading import FileOrPath
from ..storage.catalogue import CourseLike, keep_outline, resolve_course
from ..storage.events import answer_counts
from ..storage.people import list_people
from ..storage.uploads import Upload, UploadedAnswer
from ._cells import look_alike
from ._keys import answer_keys
from ._people import FilePeople, find_people
from ._sheet import listed
from .log import Log, Row, answering_order
from .log_file import ReadOptions, read_log
from .preview import Preview, preview

_ROWS_PER_PIECE = 10_000
_Piece = dict[str, list[UploadedAnswer]]


@dataclass(frozen=True, kw_only=True)
class ImportPlan:
    """A file that has been read and checked. Nothing is stored yet."""

    log: Log
    course: AnyCourse
    # By the log's name for each.
    topics: dict[str, Topic]
    preview: Preview
    people: FilePeople
    # Whose file it is. None is the operator.
    teacher: str | None


@dataclass(frozen=True, kw_only=True)
class Imported:
    added: int
    already_there: int


async def plan_import(
    source: FileOrPath, course: CourseLike, store: Store, options: ReadOptions | None = None, teacher: str | None = None
) -> ImportPlan:
    """Read a file of results for a course, and write nothing. Raises `StudyMateError` if it could not be imported."""
    found = await resolve_course(course, store, may_be_new=True)
    log = await asyncio.to_thread(read_log, source, options, found, to_store=True)
    return await plan_log(log, found, store, teacher)


async def plan_log(log: Log, course: AnyCourse, store: Store, teacher: str | None = None) -> ImportPlan:
    """`plan_import`, for a log that has been read."""
    if any(row.written_learner for row in log.rows):
        log = _with_stored_spellings(log, await answer_counts(store, course.id))
    topics = _topics(log, course)
    people = await find_people(log, course.id, store, teacher)
    topic_ids, learner_ids = {topic.id for topic in topics.values()}, set(people.ids.values())
    shown = replace(preview(log), topics=len(topic_ids), learners=len(learner_ids))
    return ImportPlan(log=log, course=course, topics=topics, preview=shown, people=people, teacher=teacher)


async def import_answers(plan: ImportPlan, store: Store, uploaded: Callable[[int], None] | None = None) -> Imported:
    """Store the plan's new answers. If it stops, a repeat adds the rest. `uploaded` is told of each piece's size."""
    upload, sent = Upload(store), 0
    await list_people(store, plan.course.id, plan.people.newcomers, plan.teacher)
    try:
        await upload.list_learners(set(plan.people.ids.values()))
        for piece in _pieces(plan):
            await upload.send(piece)
            size = sum(map(len, piece.values()))
            sent += size
            if uploaded:
                uploaded(size)
        if isinstance(plan.course, Course):
            await keep_outline(plan.course, store)
        added = await upload.publish(plan.course, sent)
    except BaseException:
        with suppress(StudyMateError):
            await upload.discard()
        raise
    return Imported(added=added, already_there=len(plan.log.rows) - added)


def _with_stored_spellings(log: Log, stored: Collection[str]) -> Log:
    """A learner who has a record under the file's own spelling keeps it, or their answers would be stored twice."""
    kept = {row.written_learner for row in log.rows if row.written_learner and row.written_learner in stored}
    if not kept:
        return log

    def respelt(rows: list[Row]) -> list[Row]:
        return [row._replace(learner=row.written_learner) if row.written_learner in kept else row for row in rows]

    names = listed([ascii(name) for name in sorted(kept)])
    warning = f"These ids have unusual spaces or accents, and are kept so because they have records already: {names}."
    return replace(log, rows=respelt(log.rows), set_aside=respelt(log.set_aside), warnings=[*log.warnings, warning])


def _topics(log: Log, course: AnyCourse) -> dict[str, Topic]:
    alike: dict[str, set[str]] = defaultdict(set)
    for topic in course.teaching_order:
        for name in (topic.id, topic.title):
            alike[look_alike(name)].add(topic.id)
    topics = {}
    for row in log.rows:
        if row.topic not in topics:
            meant = alike[look_alike(row.topic)]
            try:
                topics[row.topic] = course.topic_named(min(meant) if len(meant) == 1 else check_id(row.topic, "topic"))
            except StudyMateError as error:
                raise StudyMateError(f"{log.file_name}, line {row.line}: {error}", error.code) from None
    return topics


def _by_learner(rows: Iterable[Row]) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.learner].append(row)
    return grouped


def _pieces(plan: ImportPlan) -> Iterator[_Piece]:
    log, course, topics = plan.log, plan.course, plan.topics
    sizes: Mapping[str, int | None]
    if isinstance(course, Course):
        sizes = {name: topic_size(topic) for name, topic in topics.items()}
    else:
        sizes = log.topic_sizes()
    # Another file may name a topic by its title where this one has its id, or the other way about.
    other_names = {name: topic.title if name == topic.id else topic.id for name, topic in topics.items()}
    has_other_names = any(name != other for name, other in other_names.items())
    multiple_choice = {problem.id for topic in course.teaching_order for problem in topic.problems if problem.choices}
    set_aside = _by_learner(log.set_aside)
    piece: _Piece = {}
    size = 0
    # A file may list one person's answer twice, under two of their ids.
    ids = plan.people.ids
    keys_sent: dict[str, set[str]] = {each: set() for each, ways in Counter(ids.values()).items() if ways > 1}
    for learner, rows in sorted(_by_learner(log.rows).items()):
        keys = answer_keys(rows, set_aside[learner], {})
        other_keys = answer_keys(rows, set_aside[learner], other_names) if has_other_names else None
        for place in answering_order(rows):
            if keys[place] in keys_sent.get(ids[learner], ()):
                continue
            row = rows[place]
            answer = UploadedAnswer(
                topics[row.topic].id,
                row.item,
                row.correct,
                row.at,
                keys[place],
                row.item in multiple_choice,
                sizes.get(row.topic),
                other_keys[place] if other_keys else None,
                row.helped,
            )
            piece.setdefault(ids[learner], []).append(answer)
            size += 1
            if size == _ROWS_PER_PIECE:
                yield piece
                piece, size = {}, 0
        if ids[learner] in keys_sent:
            keys_sent[ids[learner]].update(keys)
    if piece:
        yield piece
