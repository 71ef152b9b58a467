"""Bringing a log into the store: uploaded in pieces, then published in one transaction."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from ..courses.course import Course, Topic, topic_size
from ..db.store import Call, Store, arun
from ..errors import StudyMateError
from ..storage.catalogue import as_topic
from ..storage.conversations import change_key
from .log_file import Log, Row

_ROWS_PER_PIECE = 10_000


async def import_answers(log: Log, course: Course, store: Store, uploaded: Callable[[int], None]) -> dict[str, int]:
    """`uploaded` is told of each piece's size."""
    import_id, learners = change_key(), log.by_learner()
    try:
        for number, piece in enumerate(_pieces(log, learners, course)):
            upload = {"import_id": import_id, "piece": number, "learners": piece}
            await arun(store, Call("upload", upload, writes=True, bulk=True))
            uploaded(sum(map(len, piece.values())))
        publish = {"import_id": import_id, "course_id": course.id, "rows": len(log.rows)}
        added = (await arun(store, Call[Any]("publish_upload", publish, writes=True, bulk=True)))["added"]
    except BaseException:
        with suppress(StudyMateError):
            await arun(store, Call("discard_upload", {"import_id": import_id}, writes=True))
        raise
    return {"rows": len(log.rows), "learners": len(learners), "added": added, "already_there": len(log.rows) - added}


def _topics(log: Log, course: Course) -> dict[str, Topic]:
    topics = {}
    for row in log.rows:
        if row.topic not in topics:
            try:
                topics[row.topic] = as_topic(course, row.topic)
            except StudyMateError as error:
                raise StudyMateError(f"{log.path}, line {row.line}: {error}", error.code) from None
    return topics


def _pieces(log: Log, learners: dict[str, list[int]], course: Course) -> Iterator[dict[str, list[Any]]]:
    topics = _topics(log, course)
    sizes = {name: topic_size(topic) for name, topic in topics.items()} if course.topics else log.topic_sizes()
    # Another file may name a topic by its title where this one has its id, or the other way about.
    other_names = {name: topic.title if name == topic.id else topic.id for name, topic in topics.items()}
    has_other_names = any(name != other for name, other in other_names.items())
    multiple_choice = {problem.id for topic in course.topics for problem in topic.problems if problem.choices}
    piece: dict[str, list[Any]] = {}
    size = 0
    for learner in sorted(learners):
        rows = [log.rows[number] for number in learners[learner]]
        other_keys = _keys(rows, other_names) if has_other_names else ()
        for row, key, other in zip_longest(rows, _keys(rows, {}), other_keys):
            is_choice = row.item in multiple_choice
            answer = (topics[row.topic].id, row.item, row.correct, row.at, key, is_choice, sizes.get(row.topic), other)
            piece.setdefault(learner, []).append(answer)
            size += 1
            if size == _ROWS_PER_PIECE:
                yield piece
                piece, size = {}, 0
    if piece:
        yield piece


def _keys(rows: list[Row], renamed: dict[str, str]) -> Iterator[str]:
    """What makes one of a learner's answers the same answer in another file.

    With a time, it is the row itself. Without, it is the row and all the learner's rows before it.
    """
    repeats: Counter[str] = Counter()
    key = ""
    for row in rows:
        identity = f"{renamed.get(row.topic, row.topic)}\0{row.item or ''}\0{row.correct:d}\0"
        if row.at is None:
            identity += key
        else:
            identity += f"{row.at:.3f}"
            repeats[identity] += 1
            identity += f"\0{repeats[identity]}"
        key = hashlib.blake2b(identity.encode(), digest_size=10).hexdigest()
        yield key
