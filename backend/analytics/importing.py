"""Bringing a log into the store: uploaded in pieces, then published in one transaction."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import zip_longest

from ..checks import check_id
from ..courses.course import Course, Topic, topic_size
from ..courses.uncharted import AnyCourse
from ..db.store import Store
from ..errors import StudyMateError
from ..storage.catalogue import CourseLike, keep_outline, resolve_course
from ..storage.uploads import Upload, UploadedAnswer
from .log_file import Log, Row

_ROWS_PER_PIECE = 10_000
_Piece = dict[str, list[UploadedAnswer]]


async def import_answers(log: Log, course: CourseLike, store: Store, uploaded: Callable[[int], None]) -> dict[str, int]:
    """`uploaded` is told of each piece's size."""
    course = await resolve_course(course, store, may_be_new=True)
    upload, learners = Upload(store), log.by_learner()
    try:
        for piece in _pieces(log, learners, course):
            await upload.send(piece)
            uploaded(sum(map(len, piece.values())))
        if isinstance(course, Course):
            await keep_outline(course, store)
        added = await upload.publish(course, len(log.rows))
    except BaseException:
        with suppress(StudyMateError):
            await upload.discard()
        raise
    return {"rows": len(log.rows), "learners": len(learners), "added": added, "already_there": len(log.rows) - added}


def _topics(log: Log, course: AnyCourse) -> dict[str, Topic]:
    topics = {}
    for row in log.rows:
        if row.topic not in topics:
            try:
                topics[row.topic] = course.topic_named(check_id(row.topic, "topic"))
            except StudyMateError as error:
                raise StudyMateError(f"{log.path}, line {row.line}: {error}", error.code) from None
    return topics


def _pieces(log: Log, learners: dict[str, list[int]], course: AnyCourse) -> Iterator[_Piece]:
    topics = _topics(log, course)
    sizes: Mapping[str, int | None]
    if isinstance(course, Course):
        sizes = {name: topic_size(topic) for name, topic in topics.items()}
    else:
        sizes = log.topic_sizes()
    # Another file may name a topic by its title where this one has its id, or the other way about.
    other_names = {name: topic.title if name == topic.id else topic.id for name, topic in topics.items()}
    has_other_names = any(name != other for name, other in other_names.items())
    multiple_choice = {problem.id for topic in course.teaching_order for problem in topic.problems if problem.choices}
    piece: _Piece = {}
    size = 0
    for learner in sorted(learners):
        rows = [log.rows[number] for number in learners[learner]]
        other_keys = _keys(rows, other_names) if has_other_names else ()
        for row, key, other in zip_longest(rows, _keys(rows, {}), other_keys):
            is_choice = row.item in multiple_choice
            answer = UploadedAnswer(
                topics[row.topic].id, row.item, row.correct, row.at, key, is_choice, sizes.get(row.topic), other
            )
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
