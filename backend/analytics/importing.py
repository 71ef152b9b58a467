"""Bringing results into the store: read, checked against the course, uploaded in pieces and published."""

import asyncio
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath

from ..checks import check_id, storable
from ..courses.course import Course
from ..courses.topics import Topic, topic_size
from ..courses.uncharted import AnyCourse
from ..db.store import Store
from ..errors import StudyMateError
from ..files.reading import FileOrPath
from ..storage.catalogue import CourseLike, keep_outline, resolve_course
from ..storage.events import answer_counts
from ..storage.imports import ImportedAnswer, imported_answers
from ..storage.people import list_people
from ..storage.uploads import Upload, UploadedAnswer
from ..times import iso
from ._cells import as_item, look_alike
from ._keys import answer_keys
from ._people import FilePeople, find_people
from ._recognising import IN_QUIZ, KEY_REPEAT, Incoming, recognise, unused_name
from ._sheet import listed
from .log import Log, Row, answering_order
from .log_file import ReadOptions, read_log
from .preview import Preview, preview

_ROWS_PER_PIECE = 10_000
_LONGEST_NAME = 100
_CHANGES_SHOWN = 10
_CHANGES = {
    "topic": "moved to another topic",
    "item": "question renamed",
    "helped": "help or retry corrected",
    "at": "time corrected",
}
_Piece = dict[str, list[UploadedAnswer]]


@dataclass(frozen=True, kw_only=True)
class ChangedAnswer:
    line: int
    learner: str
    item: str | None
    # By `correct`, `topic`, `item`, `helped` or `at`: what it was, and what it will be.
    fields: dict[str, tuple[object, object]]


@dataclass(frozen=True, kw_only=True)
class Effects:
    """What importing a file would do. `added`, `changed` and `left` add up to its answers."""

    # What the import would be listed as.
    name: str
    added: int
    changed: int
    left: int
    # Changed answers, by each way in which they change.
    changes: dict[str, int]
    first_changes: list[ChangedAnswer]
    # The names of the imports that added those which are there already.
    earlier: list[str]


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
    effects: Effects
    # By learner: what has been imported, and by their place, the rows that are among it.
    stored: dict[str, list[ImportedAnswer]] = field(repr=False)
    found: dict[str, dict[int, ImportedAnswer]] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Imported:
    # To undo it by. None if it did nothing.
    id: str | None = field(default=None, compare=False)
    added: int
    changed: int = 0
    already_there: int


async def plan_import(
    source: FileOrPath, course: CourseLike, store: Store, options: ReadOptions | None = None, teacher: str | None = None
) -> ImportPlan:
    """Read a file of results for a course, and write nothing. Raises `StudyMateError` if it could not be imported."""
    found = await resolve_course(course, store, may_be_new=True)
    log = await asyncio.to_thread(read_log, source, options, found, to_store=True)
    return await plan_log(log, found, store, teacher, options)


async def plan_log(
    log: Log, course: AnyCourse, store: Store, teacher: str | None = None, options: ReadOptions | None = None
) -> ImportPlan:
    """`plan_import`, for a log that has been read."""
    with_records = await answer_counts(store, course.id)
    log = _with_stored_spellings(log, with_records)
    topics = _topics(log, course)
    people = await find_people(log, course.id, store, teacher)
    topic_ids, learner_ids = {topic.id for topic in topics.values()}, set(people.ids.values())
    shown = replace(preview(log), topics=len(topic_ids), learners=len(learner_ids))
    stored = await imported_answers(store, course.id, sorted(learner_ids))
    effects, found = await asyncio.to_thread(_compare, log, topics, people.ids, stored, options or ReadOptions())
    return ImportPlan(
        log=log,
        course=course,
        topics=topics,
        preview=shown,
        people=people,
        teacher=teacher,
        effects=effects,
        stored=stored,
        found=found,
    )


async def import_answers(plan: ImportPlan, store: Store, uploaded: Callable[[int], None] | None = None) -> Imported:
    """Do what the plan says. If it stops, a repeat does the rest. `uploaded` is told of each piece's size."""
    upload, sent, import_id = Upload(store), 0, secrets.token_hex(5)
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
        added = await upload.publish(plan.course, sent, {"id": import_id, "name": plan.effects.name})
    except BaseException:
        with suppress(StudyMateError):
            await upload.discard()
        raise
    changed = plan.effects.changed
    left = len(plan.log.rows) - added - changed
    return Imported(id=import_id if added or changed else None, added=added, changed=changed, already_there=left)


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


def _incoming(
    log: Log,
    topics: dict[str, Topic],
    ids: dict[str, str],
    wanted: Collection[str],
    stored: Mapping[str, list[ImportedAnswer]],
) -> Iterator[tuple[str, list[Incoming]]]:
    """The rows of each of the `wanted` people, in the order of answering."""
    # Another file may name a topic by its title where this one has its id, or the other way about.
    other_names = {name: topic.title if name == topic.id else topic.id for name, topic in topics.items()}
    namings = [{}, other_names] if stored and any(name != other for name, other in other_names.items()) else [{}]
    rows_of, set_aside = _by_learner(row for row in log.rows if ids[row.learner] in wanted), _by_learner(log.set_aside)
    spellings = defaultdict(list)
    for learner in sorted(rows_of):
        spellings[ids[learner]].append(learner)
    for user_id, learners in sorted(spellings.items()):
        other_topics = sorted({old.topic for old in stored.get(user_id, ())}) if log.chosen_topics else ()
        elsewhere = [dict.fromkeys(log.chosen_topics, other) for other in other_topics]
        # By key, since a file may list one person's answer twice, under two of their ids.
        own: dict[str, Incoming] = {}
        for learner in learners:
            rows = rows_of[learner]
            keys = list(
                zip(*(answer_keys(rows, set_aside[learner], each) for each in namings + elsewhere), strict=True)
            )
            for place in answering_order(rows):
                row, its = rows[place], keys[place]
                own.setdefault(its[0], Incoming(row, topics[row.topic].id, its[: len(namings)], its[len(namings) :]))
        yield user_id, list(own.values())


def _compare(
    log: Log,
    topics: dict[str, Topic],
    ids: dict[str, str],
    stored: dict[str, list[ImportedAnswer]],
    options: ReadOptions,
) -> tuple[Effects, dict[str, dict[int, ImportedAnswer]]]:
    """What the file would do, and which of its rows are stored already."""
    wanted = {*stored, *(user_id for user_id, ways in Counter(ids.values()).items() if ways > 1)}
    incoming = dict(_incoming(log, topics, ids, wanted, stored))
    name = storable(options.name or PureWindowsPath(log.file_name).stem)[:_LONGEST_NAME].strip() or "Results"
    found = {} if options.separate else recognise(incoming, stored, name)
    earlier = Counter(old.name for own in found.values() for old in own.values() if old.name)
    # A corrected file joins the import that it corrects, so that its questions stay the same ones.
    if earlier and not options.name and (log.positions or log.rows[0].at is None):
        name = earlier.most_common(1)[0][0]
    elif name not in earlier:
        name = unused_name(name, stored.values())
    changed = [
        ChangedAnswer(line=new.row.line, learner=new.row.learner, item=new.row.item, fields=fields)
        for user_id, own in found.items()
        for place, old in own.items()
        if (fields := _differences(log, new := incoming[user_id][place], old, name))
    ]
    distinct = sum(ids[row.learner] not in wanted for row in log.rows) + sum(map(len, incoming.values()))
    added = distinct - sum(map(len, found.values()))
    effects = Effects(
        name=name,
        added=added,
        changed=len(changed),
        left=len(log.rows) - added - len(changed),
        changes=dict(Counter(way for each in changed for way in _ways(each))),
        first_changes=sorted(changed, key=lambda each: each.line)[:_CHANGES_SHOWN],
        earlier=sorted(earlier),
    )
    return effects, found


def _item(log: Log, row: Row, name: str) -> str | None:
    return as_item(f"{name}{IN_QUIZ}{row.item}") if row.item in log.positions else row.item


def _differences(log: Log, new: Incoming, old: ImportedAnswer, name: str) -> dict[str, tuple[object, object]]:
    row = new.row
    fields: dict[str, tuple[object, object]] = {
        "correct": (old.correct, row.correct),
        "topic": (old.topic, new.topic),
        "item": (old.item, _item(log, row, name)),
        # An export of a quiz's last attempts does not show that they were retries.
        "helped": (old.helped, row.helped or (old.helped and "questions" in log.columns)),
    }
    if row.at is not None and abs(row.at - old.at) > 0.001:
        fields["at"] = (iso(old.at), iso(row.at))
    return {way: (was, now) for way, (was, now) in fields.items() if was != now}


def _ways(change: ChangedAnswer) -> Iterator[str]:
    for way, (_, now) in change.fields.items():
        yield _CHANGES.get(way) or ("now right" if now else "now wrong")


def _pieces(plan: ImportPlan) -> Iterator[_Piece]:
    log, course, name = plan.log, plan.course, plan.effects.name
    sizes: Mapping[str, int | None]
    if isinstance(course, Course):
        sizes = {written: topic_size(topic) for written, topic in plan.topics.items()}
    else:
        sizes = log.topic_sizes()
    multiple_choice = {problem.id for topic in course.teaching_order for problem in topic.problems if problem.choices}
    piece: _Piece = {}
    size = 0
    for user_id, rows in _incoming(log, plan.topics, plan.people.ids, set(plan.people.ids.values()), {}):
        found, keys_taken = plan.found.get(user_id, {}), {old.key for old in plan.stored.get(user_id, ())}
        for place, new in enumerate(rows):
            row, key, old = new.row, new.keys[0], found.get(place)
            if old:
                if not (fields := _differences(log, new, old, name)):
                    continue
                key = old.key
                row = row._replace(at=row.at if "at" in fields else None, helped=old.helped != ("helped" in fields))
            while not old and key in keys_taken:
                key += KEY_REPEAT
            item = _item(log, row, name)
            answer = UploadedAnswer(
                new.topic,
                item,
                row.correct,
                row.at,
                key,
                item in multiple_choice,
                sizes.get(row.topic),
                bool(old),
                row.helped,
            )
            piece.setdefault(user_id, []).append(answer)
            size += 1
            if size == _ROWS_PER_PIECE:
                yield piece
                piece, size = {}, 0
    if piece:
        yield piece
