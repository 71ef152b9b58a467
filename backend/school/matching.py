"""Matching a stray id to a pupil, so that their records join."""

from dataclasses import dataclass

from ..checks import check_flag, check_id
from ..db.connect import StoreLike, as_store
from ..db.store import Store
from ..errors import StudyMateError
from ..storage.catalogue import CourseLike, resolve_course
from ..storage.events import answer_counts
from ..storage.joining import Join, join
from ..storage.people import Identity, load_identities
from .directory import Directory


@dataclass(frozen=True, kw_only=True)
class Match:
    """What joining two of a course's learners does.

    Attributes:
        applied: Whether it has been done. It cannot be undone.
        learner: The id that they have afterwards. An account keeps its own.
        stray_answers: How many answers the stray id has in this course. `pupil_answers` is the same for the pupil.
        is_whole: False if only this course's imported results move, since the stray id has records elsewhere too.
    """

    applied: bool
    learner: str
    stray_answers: int
    pupil_answers: int
    is_whole: bool


async def match_learner(
    stray: str, pupil: str, *, apply: bool = False, course: CourseLike = None, store: StoreLike = None
) -> Match:
    """Make one learner of two. From then on, rosters and imports may name them by either id.

    Args:
        stray: The id that is really the pupil's, such as the one in another tool's results.
        pupil: The id of someone in one of the course's classes.
        apply: Without it, this only says what would happen.
        course: A `Course`, its file or its id. None means `STUDYMATE_COURSE`.
        store: A trusted store; by default the one from settings.

    Raises:
        StudyMateError: For bad input, an id that is not in the course, two who cannot be joined or a database fault.
    """
    database = as_store(store)
    course_id = (await resolve_course(course, database)).id
    return await match(database, course_id, stray, pupil, apply=check_flag(apply, "apply"), teacher=None)


async def match(store: Store, course_id: str, stray: str, pupil: str, *, apply: bool, teacher: str | None) -> Match:
    """`match_learner`, on the word of a teacher of the whole course, or with None the operator's."""
    stray, pupil = check_id(stray, "stray"), check_id(pupil, "pupil")
    directory = await Directory.load(store, course_id, [], teacher)
    if not directory.has(stray):
        raise StudyMateError("That id has no record in this course, and is in none of its classes", "NOT_FOUND")
    if pupil not in directory.members:
        raise StudyMateError("That pupil is in none of this course's classes", "NOT_FOUND")
    if stray == pupil:
        raise StudyMateError("Those two are one learner already")
    people = await load_identities(store, [stray, pupil], teacher)
    plan = _plan(course_id, people[stray], people[pupil], teacher)
    answers = await answer_counts(store, course_id)
    if apply:
        await join(store, plan)
    return Match(
        applied=apply,
        learner=plan.target,
        stray_answers=answers.get(stray, 0),
        pupil_answers=answers.get(pupil, 0),
        is_whole=plan.only_results_in is None,
    )


def _plan(course_id: str, stray: Identity, pupil: Identity, teacher: str | None) -> Join:
    """An id goes only if all that it holds is the teacher's to hand on. One that someone signs in with stays."""

    def joining(source: Identity, target: Identity, only_results_in: str | None = None) -> Join:
        return Join(
            source=source.user_id,
            target=target.user_id,
            is_trusted=teacher is None,
            teacher=teacher,
            only_results_in=only_results_in,
        )

    if course_id not in stray.worked_in:
        return joining(stray, pupil, None if stray.is_kept and not stray.worked_in else course_id)
    may_lose_pupil = pupil.is_kept and (pupil.is_generated or not stray.is_kept)
    if may_lose_pupil and not stray.is_generated:
        return joining(pupil, stray)
    if not stray.is_kept:
        raise StudyMateError("Each of these two has an account, or work in another course, so they cannot be joined.")
    if teacher and not pupil.is_kept and course_id not in pupil.taken_part_in:
        raise StudyMateError("That pupil has yet to open this course. Match them once they have.")
    return joining(stray, pupil)
