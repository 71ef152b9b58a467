"""Correcting a question's key, together with the marks that it gave."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..checks import check_text
from ..courses.course import Course
from ..courses.editing import with_key, with_lists
from ..db.store import Store
from ..errors import StudyMateError
from ..kinds import MarkOutcome
from ..marking.checking import MAX_ANSWER_CHARS, answer_form, as_given, check, chosen_text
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
    was_outcome: MarkOutcome
    outcome: MarkOutcome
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
    # Whose those are.
    left_learners: list[Person]
    # Those who would have mastered the topic, and those who no longer would.
    gain_mastery: list[Person]
    lose_mastery: list[Person]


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
    return await _repair(store, question, with_key(course, problem.id, answers), confirm_version)


async def rule(
    store: Store, question: PlacedQuestion, words: str, correct: bool | None, *, confirm_version: int | None
) -> KeyChange:
    """As `change_key`, but call one answer right or wrong, whoever gives it. None takes a ruling back."""
    course, problem = question.editable_course(), question.problem
    if not 0 < len(check_text(words, "answer").strip()) <= MAX_ANSWER_CHARS:
        raise StudyMateError(
            f"An answer to rule on has 1 to {MAX_ANSWER_CHARS:,} characters", details={"field": "answer"}
        )
    form = answer_form(problem, words, course.language)

    def listed(ruled: Sequence[str], verdict: bool) -> list[str]:
        others = [each for each in ruled if answer_form(problem, each, course.language) != form]
        return [*others, as_given(problem, words, course.language)] if correct is verdict else others

    right, wrong = listed(problem.ruled_right, True), listed(problem.ruled_wrong, False)
    corrected = with_lists(course, problem.id, ruled_right=right, ruled_wrong=wrong)
    if correct is False and check(question.as_in(corrected), words, course.language).finding.is_right:
        raise StudyMateError("That answer is in the key. To make it wrong for everyone, correct the key.")
    return await _repair(store, question, corrected, confirm_version)


async def _repair(store: Store, question: PlacedQuestion, corrected: Course, confirm_version: int | None) -> KeyChange:
    course, problem, version = question.course, question.problem, question.course.version or 0
    apply = confirm_version is not None
    if confirm_version is not None:
        version = await question.save(store, corrected, confirm_version)
    if learner := question.written_for:
        enrolment = Enrolment(store, learner, question.course)
        reviews = {learner: await review_learner(enrolment, corrected, problem.id, apply=apply)}
    else:
        reviews = await review_course(store, corrected, apply=apply, item=problem.id)
    people = await load_people(store, course.id, reviews.keys(), await load_members(store, course.id))
    by_name = sorted(reviews.items(), key=lambda pair: natural(people[pair[0]].name))
    marks = [
        MarkChange(
            learner=people[user_id],
            answer=change.answer.number,
            words=change.words,
            chose=chosen_text(problem, change.words or "", course.language),
            was_correct=change.answer.correct,
            correct=change.now.correct,
            was_outcome=change.answer.outcome,
            outcome=change.now.outcome,
            set_aside=change.set_aside,
        )
        for user_id, review in by_name
        for change in review.changes
    ]
    return KeyChange(
        applied=apply,
        version=version,
        prompt=problem.prompt,
        former_key=list(problem.answers),
        key=list(question.as_in(corrected).answers),
        marks=marks,
        left=sum(review.left.total() for review in reviews.values()),
        left_learners=[people[user_id] for user_id, review in by_name if review.left.total()],
        gain_mastery=[people[user_id] for user_id, review in by_name if review.mastery_gained > 0],
        lose_mastery=[people[user_id] for user_id, review in by_name if review.mastery_gained < 0],
    )
