"""Correcting a question's key, together with the marks that it gave."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..checks import check_count, check_id, check_text
from ..courses.course import Course
from ..courses.editing import with_key
from ..courses.topics import Problem, Topic, find_problem
from ..db.store import Store
from ..errors import StudyMateError
from ..storage.rosters import load_members
from ..storage.saved_courses import save_edition
from .people import Person, load_people, natural
from .regrading import review_course


@dataclass(frozen=True, kw_only=True)
class MarkChange:
    learner: Person
    answer: int
    words: str | None
    was_correct: bool
    correct: bool
    # It was a retry that the false mark forced, and stops counting.
    set_aside: bool


@dataclass(frozen=True, kw_only=True)
class KeyChange:
    applied: bool
    # The course's version. A preview gives the one to confirm with.
    version: int
    prompt: str
    former_key: list[str]
    key: list[str]
    # In the whole course, since all its classes share the key.
    marks: list[MarkChange]
    # Answers that cannot be marked again: their words are gone, the question was another, or the key is unsure.
    left: int


async def change_key(
    store: Store, course: Course, question_id: str, key: Sequence[str], *, confirm_version: int | None
) -> KeyChange:
    """Say whose marks a new key would change. With `confirm_version`, save it and mark that question's answers again.

    Confirming again changes nothing more, and finishes the work if that was cut short.
    """
    _, problem = find_question(course, question_id)
    if course.version is None:
        raise StudyMateError(
            "This course is read from a file on the server, so its keys cannot be changed here. "
            "Ask whoever runs the server to save it in the store."
        )
    answers = [answer for answer in (check_text(each, "key").strip() for each in key) if answer]
    if not answers:
        raise StudyMateError("The key needs at least one accepted answer", details={"field": "answers"})
    corrected, version = with_key(course, problem.id, answers), course.version
    apply = confirm_version is not None
    if apply:
        version = await save_edition(store, corrected, check_count(confirm_version, "confirm_version"))
    reviews = await review_course(store, corrected, apply=apply, item=problem.id)
    people = await load_people(store, course.id, reviews.keys(), await load_members(store, course.id))
    marks = [
        MarkChange(
            learner=people[user_id],
            answer=change.answer.number,
            words=change.words,
            was_correct=change.answer.correct,
            correct=change.correct,
            set_aside=change.set_aside,
        )
        for user_id, review in reviews.items()
        for change in review.changes
    ]
    return KeyChange(
        applied=apply,
        version=version,
        prompt=problem.prompt,
        former_key=list(problem.answers),
        key=list(find_question(corrected, problem.id)[1].answers),
        marks=sorted(marks, key=lambda mark: natural(mark.learner.name)),
        left=sum(review.left.total() for review in reviews.values()),
    )


def find_question(course: Course, question_id: str) -> tuple[Topic, Problem]:
    question_id = check_id(question_id, "question")
    for topic in course.topics:
        if problem := find_problem(topic, question_id):
            return topic, problem
    raise StudyMateError(f"This course has no question {question_id!r}", "NOT_FOUND")
