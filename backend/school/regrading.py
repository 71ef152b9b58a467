"""Marking stored answers again, against the keys that a course has today."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from ..checks import check_flag
from ..courses.course import Course
from ..courses.topics import Problem, find_problem, named_mistakes
from ..db.connect import StoreLike, as_store
from ..db.store import Store
from ..learning.corrections import corrections, set_aside, with_correction
from ..learning.learner import rebuild
from ..learning.misconceptions import merged
from ..learning.state import Answer, Mark
from ..learning.work import Move, Work
from ..marking.as_asked import AsAsked
from ..storage.catalogue import CourseLike, resolve_whole
from ..storage.events import Events, class_events, load_events
from ..storage.learner_record import Enrolment, LearnerRecord
from ..storage.updating import update_record
from ..teaching.grader import KeyFinding, consult_key


@dataclass(frozen=True, kw_only=True)
class _Change:
    # As it stood before.
    answer: Answer
    words: str | None
    now: Answer
    set_aside: bool


@dataclass
class Review:
    """One learner's answers against today's keys."""

    changes: list[_Change] = field(default_factory=list)
    # The corrections to store.
    marks: list[Mark] = field(default_factory=list)
    # Answers that a key marked, and that cannot be marked again, by cause.
    left: Counter[str] = field(default_factory=Counter)
    # How many more topics they would have mastered, or fewer.
    mastery_gained: int = 0


async def regrade(*, course: CourseLike = None, apply: bool = False, store: StoreLike = None) -> dict[str, Any]:
    """Mark stored answers again against today's keys, where the question is still the one that was asked.

    Teachers' overrides stay, and so does each old mark, on record. Running it twice changes nothing more.

    Args:
        course: A `Course`, its file or its saved id. None means `STUDYMATE_COURSE`.
        apply: Without it, nothing is stored.
        store: A trusted store; by default the one from settings.

    Returns:
        `changed`, the answers whose mark changes; `set_aside`, the retries that a false mark forced, which stop
        counting; `learners`, how many are affected; `questions`, the same by question; `left`, the answers that
        could not be marked again, by cause; and `applied`.
    """
    apply, database = check_flag(apply, "apply"), as_store(store)
    found = await resolve_whole(course, database)
    reviews = list((await review_course(database, found, apply=apply)).values())
    return {"applied": apply, **_summary(found, reviews)}


async def review_course(store: Store, course: Course, *, apply: bool, item: str | None = None) -> dict[str, Review]:
    """By learner. With an `item`, only the answers to that question are marked again."""
    reviews = {}
    async for events in class_events(store, course.id, "all"):
        review = _review(course, events, item)
        if apply and review.changes:
            review = await _apply(course, Enrolment(store, events.user_id, course), item)
        reviews[events.user_id] = review
    return reviews


async def review_learner(enrolment: Enrolment, keyed: Course, item: str, *, apply: bool) -> Review:
    """One learner's answers to one question, against the key that it has in `keyed`."""
    if apply:
        return await _apply(keyed, enrolment, item)
    [events] = await load_events(enrolment.store, keyed.id, [enrolment.user_id], "all")
    return _review(keyed, events, item)


async def _apply(course: Course, enrolment: Enrolment, item: str | None) -> Review:
    async def correct(record: LearnerRecord) -> Review:
        review = _review(course, await record.stored_events("all"), item)
        now = record.progress.now
        await record.add_corrections([mark._replace(at=now, created_at=now) for mark in review.marks])
        forget_misses(record, {change.answer.item for change in review.changes if change.now.correct})
        return review

    return await update_record(lambda: LearnerRecord.load(enrolment), correct)


def forget_misses(record: LearnerRecord, cleared: set[str | None]) -> None:
    """The tutor may be waiting for a retry that should never have been asked for, on one of these questions."""
    helped = tuple(problem_id for problem_id in record.bookmark.helped if problem_id not in cleared)
    work = Work() if record.bookmark.problem in cleared else record.bookmark.work
    if (helped, work) != (record.bookmark.helped, record.bookmark.work):
        record.set_bookmark(replace(record.bookmark, helped=helped, work=work))


def _review(course: Course, events: Events, item: str | None) -> Review:
    review, standing = Review(), corrections(events.marks)
    latest = max((answer.number for answer in events.answers), default=0)
    pairs = []
    for first in (answer for answer in events.answers if item in (None, answer.item)):
        current = with_correction(first, standing.get(first.number))
        today = _marked_again(course, events, first, current, review)
        pairs.append((current, today))
        if today.outcome != current.outcome:
            review.marks.append(
                Mark(first.topic, today.outcome, 0, 0, first.number, today.misconception, after_answer=latest)
            )
    if not review.marks:
        return review
    marks = events.marks + review.marks
    was_aside, aside = set_aside(events.answers, events.marks), set_aside(events.answers, marks)
    review.changes = [
        _Change(answer=current, words=events.words.get(current.number), now=today, set_aside=current.number in aside)
        for current, today in pairs
        if today.outcome != current.outcome or current.number in aside ^ was_aside
    ]
    review.mastery_gained = _topics_mastered(events, marks) - _topics_mastered(events, events.marks)
    return review


def _topics_mastered(events: Events, marks: list[Mark]) -> int:
    return sum(state.mastered for state in rebuild(events.answers, marks, events.predictors).topics.values())


def _marked_again(course: Course, events: Events, first: Answer, current: Answer, review: Review) -> Answer:
    """The answer as today's key marks it, or as it stands where that key cannot say."""
    topic = course.stored_topic(first.topic)
    problem = find_problem(topic, first.item)
    if current.graded_by not in ("key", "model") or problem is None:
        return current
    is_keyed = bool(problem.answers) and not current.gave_up
    if first.number not in events.words:
        review.left["words_removed"] += is_keyed
        return current
    if not events.askings.get(first.number, AsAsked()).asks(problem):
        review.left["question_changed"] += is_keyed
        return current
    found = _by_key(problem, events.grounds_of(first.number).turns or [events.words[first.number]], course.language)
    outcome = found.grade and found.grade.outcome
    # Where a model was needed before, the key decides only what it would have decided with a model there.
    is_for_a_model = first.graded_by == "model" and (found.job or outcome in (None, "partly"))
    if outcome != "right" and (first.gave_up or is_for_a_model):
        return first
    if found.grade is None or outcome is None:
        review.left["key_unsure"] += 1
        return current
    misconception = merged(found.grade.misconception, named_mistakes(topic)) if outcome == "wrong" else None
    return first._replace(correct=outcome == "right", partly=outcome == "partly", misconception=misconception)


def _by_key(problem: Problem, turns: list[str], language: str) -> KeyFinding:
    """What the key makes of the first turn that it would have found right, or else of the last."""
    parts: list[str] = []
    for turn in turns:
        found = consult_key(problem, turn, language, parts)
        if found.grade and found.grade.move is Move.RIGHT:
            break
        if found.grade and found.grade.move is Move.PARTLY:
            parts.append(turn)
    return found


def _summary(course: Course, reviews: list[Review]) -> dict[str, Any]:
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    left: Counter[str] = Counter()
    for review in reviews:
        left += review.left
        for item in {change.answer.item for change in review.changes}:
            counts[item]["learners"] += 1
        for change in review.changes:
            counts[change.answer.item]["set_aside"] += change.set_aside
            if change.now.outcome != change.answer.outcome:
                counts[change.answer.item]["now_right" if change.now.correct else "now_wrong"] += 1
    questions: list[dict[str, Any]] = [
        {
            "id": problem.id,
            "topic": topic.id,
            "prompt": problem.prompt,
            **{name: counts[problem.id][name] for name in ("now_right", "now_wrong", "set_aside", "learners")},
        }
        for topic in course.teaching_order
        for problem in topic.problems
        if problem.id in counts
    ]
    return {
        "changed": sum(question["now_right"] + question["now_wrong"] for question in questions),
        "set_aside": sum(question["set_aside"] for question in questions),
        "learners": sum(bool(review.changes) for review in reviews),
        "questions": questions,
        "left": {cause: left[cause] for cause in ("question_changed", "words_removed", "key_unsure")},
    }
