"""Correcting a question's key, together with the marks that it gave."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..checks import check_text
from ..courses.editing import with_key
from ..db.store import Store
from ..errors import StudyMateError
from ..marking.checking import chosen_text
from ..storage.learner_record import Enrolment
from ..storage.rosters import load_members
from .people import Person, load_people, natural
from .questions import PlacedQuestion
from .regrading import review_course, review_learner


@dataclass(frozen=True, kw_only=True)
class MarkChange:
    learner: Person
    answer: int
    words: str | None
    # The choice that a letter stands for.
    chose: str | None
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
    store: Store, question: PlacedQuestion, key: Sequence[str], *, confirm_version: int | None
) -> KeyChange:
    """Say whose marks a new key would change. With `confirm_version`, save it and mark that question's answers again.

    Confirming again changes nothing more, and finishes the work if that was cut short.
    """
    course, problem = question.editable_course(), question.problem
    answers = [answer for answer in (check_text(each, "key").strip() for each in key) if answer]
    if not answers:
        raise StudyMateError("The key needs at least one accepted answer", details={"field": "answers"})
    corrected, version = with_key(course, problem.id, answers), course.version or 0
    apply = confirm_version is not None
    if confirm_version is not None:
        version = await question.save(store, corrected, confirm_version)
    if learner := question.written_for:
        enrolment = Enrolment(store, learner, question.course)
        reviews = {learner: await review_learner(enrolment, corrected, problem.id, apply=apply)}
    else:
        reviews = await review_course(store, corrected, apply=apply, item=problem.id)
    people = await load_people(store, course.id, reviews.keys(), await load_members(store, course.id))
    marks = [
        MarkChange(
            learner=people[user_id],
            answer=change.answer.number,
            words=change.words,
            chose=chosen_text(problem, change.words or "", course.language),
            was_correct=change.answer.correct,
            correct=change.now.correct,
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
        key=list(question.as_in(corrected).answers),
        marks=sorted(marks, key=lambda mark: natural(mark.learner.name)),
        left=sum(review.left.total() for review in reviews.values()),
    )
