"""Marking stored answers again, against the keys that a course has today."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from ..checks import check_flag
from ..courses.course import Course
from ..courses.topics import find_problem, named_mistakes
from ..db.connect import StoreLike, as_store
from ..db.store import Store
from ..learning.corrections import corrections, with_correction
from ..learning.misconceptions import merged
from ..learning.state import Answer, Mark
from ..learning.work import Work
from ..marking.as_asked import AsAsked
from ..marking.checking import Outcome
from ..storage.catalogue import CourseLike, resolve_whole
from ..storage.events import Events, class_events, load_events
from ..storage.learner_record import Enrolment, LearnerRecord
from ..storage.updating import update_record
from ..teaching.grader import consult_key

# A false mark is taken to mislead a learner for the rest of that sitting.
_MISLEADS_FOR = 12 * 3600


@dataclass(frozen=True, kw_only=True)
class _Change:
    # As it stood before.
    answer: Answer
    words: str | None
    correct: bool
    misconception: str | None
    set_aside: bool


@dataclass
class Review:
    """One learner's answers against today's keys."""

    changes: list[_Change] = field(default_factory=list)
    # Answers that a key marked, and that cannot be marked again, by cause.
    left: Counter[str] = field(default_factory=Counter)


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
        await record.add_corrections([_as_mark(change, record.progress.now) for change in review.changes])
        # The tutor may be waiting for a retry that should never have been asked for.
        cleared = {change.answer.item for change in review.changes if change.correct}
        helped = tuple(problem_id for problem_id in record.bookmark.helped if problem_id not in cleared)
        work = Work() if record.bookmark.problem in cleared else record.bookmark.work
        if (helped, work) != (record.bookmark.helped, record.bookmark.work):
            record.set_bookmark(replace(record.bookmark, helped=helped, work=work))
        return review

    return await update_record(lambda: LearnerRecord.load(enrolment), correct)


def _as_mark(change: _Change, now: float) -> Mark:
    return Mark(
        topic=change.answer.topic,
        kind="right" if change.correct else "wrong",
        at=now,
        created_at=now,
        answer=change.answer.number,
        misconception=change.misconception,
        set_aside=change.set_aside,
    )


def _review(course: Course, events: Events, item: str | None) -> Review:
    review, standing = Review(), corrections(events.marks)
    # When each question last had a right answer marked wrong.
    falsely_marked_at: dict[str | None, float] = {}
    answers = [answer for answer in events.answers if item in (None, answer.item)]
    for first in sorted(answers, key=lambda answer: answer.at):
        mark = standing.get(first.number)
        current = with_correction(first, mark)
        today = current if current.graded_by == "teacher" else _marked_again(course, events, current, review)
        misled_at = falsely_marked_at.get(first.item)
        is_misled = misled_at is not None and first.at - misled_at < _MISLEADS_FOR
        set_aside = is_misled and (first.helped or not today.correct)
        if current.graded_by == "teacher":
            continue
        if today.correct and not first.correct:
            falsely_marked_at[first.item] = first.at
        if (today.correct, set_aside) != (current.correct, bool(mark and mark.set_aside)):
            change = _Change(
                answer=current,
                words=events.words.get(first.number),
                correct=today.correct,
                misconception=today.misconception,
                set_aside=set_aside,
            )
            review.changes.append(change)
    return review


def _marked_again(course: Course, events: Events, answer: Answer, review: Review) -> Answer:
    """The answer as today's key marks it, or as it stands where that key cannot say."""
    topic = course.stored_topic(answer.topic)
    problem = find_problem(topic, answer.item)
    if answer.graded_by not in ("key", "model") or problem is None or not problem.answers or answer.gave_up:
        return answer
    if answer.number not in events.words:
        review.left["words_removed"] += 1
        return answer
    if not events.askings.get(answer.number, AsAsked()).asks(problem):
        review.left["question_changed"] += 1
        return answer
    # Where a model was needed before, the key decides only what it would have decided with a model there.
    text = events.words[answer.number]
    found = consult_key(problem, text, course.language)
    is_for_a_model = answer.graded_by == "model" and found.job is not None
    if is_for_a_model or found.grade is None or found.outcome not in (Outcome.RIGHT, Outcome.WRONG):
        review.left["key_unsure"] += answer.graded_by == "key"
        return answer
    correct = found.outcome is Outcome.RIGHT
    misconception = None if correct else merged(found.grade.misconception, named_mistakes(topic))
    return answer._replace(correct=correct, misconception=misconception)


def _summary(course: Course, reviews: list[Review]) -> dict[str, Any]:
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    left: Counter[str] = Counter()
    for review in reviews:
        left += review.left
        for item in {change.answer.item for change in review.changes}:
            counts[item]["learners"] += 1
        for change in review.changes:
            counts[change.answer.item]["set_aside"] += change.set_aside
            if change.correct != change.answer.correct:
                counts[change.answer.item]["now_right" if change.correct else "now_wrong"] += 1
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
