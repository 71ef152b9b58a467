"""Saving courses in the store, and loading them."""

import logging
from collections import Counter
from dataclasses import dataclass

from ..checks import check_id, check_optional_count, invalid
from ..courses import changes
from ..courses.course import Course
from ..courses.topics import Topic
from ..db.connect import StoreLike, as_store
from ..db.store import Store
from ..errors import StudyMateError
from ..languages.english import plural
from ..learning.learner import rebuild
from ..storage.catalogue import CourseLike, has_file_ending, resolve_without_store
from ..storage.events import class_events
from ..storage.saved_courses import course_use, load_edition, moves_on_saving, save_edition

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class CoursePreview:
    """What saving a course would do. Each dict gives a number of learners.

    Attributes:
        latest_version: The version that it was compared with, to pass as `expect_version`; 0 if none is saved.
        changed: Whether it differs from that version.
        lost: By topic that is gone, those whose progress on it would no longer show.
        carried: By former topic, those whose progress would move to another topic.
        rewritten: By topic whose problems are all new, those who have mastered it. They stay mastered.
        changed_keys: By problem whose key differs, those who have answered it. Their marks stay until a regrade.
        warnings: `lost`, `rewritten` and `changed_keys` in sentences, with what to do about each.
    """

    latest_version: int
    changed: bool
    lost: dict[str, int]
    carried: dict[str, int]
    rewritten: dict[str, int]
    changed_keys: dict[str, int]
    warnings: list[str]


async def save_course(course: CourseLike, expect_version: int | None = None, store: StoreLike = None) -> int:
    """Keep a course in the store, so that its id will do wherever a course is taken. Every version is kept.

    What the change does to learners is logged as warnings. `preview_course` returns it.

    Args:
        course: A `Course` or its file.
        expect_version: Save only if this is still the latest version; 0 if the course must be new.
        store: A trusted store; by default the one from settings.

    Returns:
        Its version, counted from 1. Content that is the same as the latest version's keeps that version.

    Raises:
        StudyMateError: `CONSTRAINT_VIOLATION` if the latest version is not the one expected; or for bad input or a
            database fault.
    """
    version, preview = await save_with_preview(course, expect_version, store)
    for warning in preview.warnings:
        log.warning("%s", warning)
    return version


async def save_with_preview(
    course: CourseLike, expect_version: int | None, store: StoreLike
) -> tuple[int, CoursePreview]:
    """`save_course`, for a caller that shows the warnings itself."""
    expected, new, database = check_optional_count(expect_version, "expect_version"), _savable(course), as_store(store)
    preview = await _preview(new, database)
    return await save_edition(database, new, expected), preview


async def preview_course(course: CourseLike, store: StoreLike = None) -> CoursePreview:
    """Say what saving this `Course`, or course file, would do to learners. It stores nothing.

    Raises `StudyMateError` for bad input or a database fault.
    """
    return await _preview(_savable(course), as_store(store))


async def load_course(course_id: str, version: int | None = None, store: StoreLike = None) -> Course:
    """Return a saved course, answer keys included: that version, or else the latest. Its `version` says which.

    `store` is a trusted one, or a signed-in teacher's of that course. Raises `StudyMateError`, with `NOT_FOUND` if
    there is no such course or version that the store may read.
    """
    course_id, version = check_id(course_id, "course_id"), check_optional_count(version, "version")
    edition = await load_edition(as_store(store), course_id, version)
    if edition is None:
        which = "" if version is None else f" with a version {version}"
        raise StudyMateError(f"There is no saved course {course_id!r}{which} that you may read", "NOT_FOUND")
    return edition.course


def _savable(course: CourseLike) -> Course:
    """As it will be when it is loaded again: one made in code may have stray spaces, for example."""
    found = None if isinstance(course, dict) else resolve_without_store(course)
    if not isinstance(found, Course):
        raise invalid("course", "must be a Course with topics, or a course file. For a dict, use Course.from_dict.")
    if has_file_ending(found.id):
        raise invalid("course", f"has the id {found.id!r}, which would be taken for the name of a file")
    return Course.from_dict(found.to_dict())


async def _preview(new: Course, store: Store) -> CoursePreview:
    latest = await load_edition(store, new.id)
    old = latest.course if latest else None
    if old and old.owner:
        raise invalid("course", f"has the id {new.id!r}, which is one learner's own. To share it, give it another.")
    use = await course_use(store, new.id)
    moves = await moves_on_saving(store, new)
    lost = changes.lost_topics(old, new, use, moves)
    changed_keys = changes.changed_keys(old, new, use)
    rewritten = await _count_masters(changes.rewritten_topics(old, new, use), new.id, store)
    warnings = [
        f"Topic {topic_id!r} is gone, and with it the progress of {plural(learners, 'learner')}. "
        f"To carry it over, save again with `replaces: [{topic_id}]` on the topic that takes its place."
        for topic_id, learners in lost.items()
    ]
    warnings += [
        f"Every problem of topic {topic_id!r} is new, and it stays mastered for {plural(learners, 'learner')}. "
        "To have it learnt afresh, give it a new id."
        for topic_id, learners in rewritten.items()
    ]
    warnings += [
        f"The key of problem {problem_id!r} has changed since {plural(learners, 'learner')} answered it. "
        f"To mark their answers again, run: {changes.regrade_command(new)}"
        for problem_id, learners in changed_keys.items()
    ]
    return CoursePreview(
        latest_version=(old and old.version) or 0,
        changed=old is None or old.to_dict() != new.to_dict(),
        lost=lost,
        carried=changes.carried_topics(use, moves),
        rewritten=rewritten,
        changed_keys=changed_keys,
        warnings=warnings,
    )


async def _count_masters(topics: list[Topic], course_id: str, store: Store) -> dict[str, int]:
    """From the answers themselves, since imported learners have no stored progress until they are served."""
    masters: Counter[str] = Counter()
    if not topics:
        return {}
    async for events in class_events(store, course_id):
        states = rebuild(events.answers, events.marks, events.predictors).topics
        for topic in topics:
            masters[topic.id] += any(states[topic_id].mastered for topic_id in (topic.id, *topic.replaces))
    return dict(+masters)
