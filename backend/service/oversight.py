"""What a teacher may see of their learners, and change for them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from .. import reports
from ..courses.editing import Wording
from ..courses.uncharted import NO_COURSE
from ..db.store import arun
from ..errors import StudyMateError
from ..reports import attention, mastery, questions
from ..reports.questions import QuestionDetail, QuestionResult
from ..reports.story import Story, has_taken_part, story
from ..reports.unmarked import UnmarkedAnswer, unmarked_answers
from ..school import keys
from ..school.questions import PlacedQuestion, find_question, reword
from ..storage.concerns import Concern
from ..storage.conversations import list_conversations
from ..storage.notes import Notebook
from ..storage.people import load_identities
from ..storage.rosters import places_of
from .access import CourseAccess, CourseService, is_teacher
from .caller import Caller, unauthorized
from .concerns import ConcernService

_NO_REASON = "No reason was given."


class TeacherService(CourseService):
    """Reports and corrections, for a trusted caller or a teacher of a course or of some of its classes.

    Where `class_name` is None, it means every learner whom the caller teaches. A change is recorded as the caller's.
    """

    async def today(self, course_id: str, class_name: str | None = None) -> attention.Today:
        access = await self._access(course_id)
        return await attention.today(await access.group(class_name))

    async def story(self, course_id: str, user_id: str, before: int | None = None) -> Story:
        """Load a learner's history. `before` is a position in their conversation."""
        access = await self._access(course_id)
        return await story(self._store, access.course, await access.learner(user_id), before)

    async def overrule(
        self, course_id: str, user_id: str, answer: int, correct: bool | Literal["partly"], why: str = ""
    ) -> None:
        await self._override(course_id, user_id, why, answer=answer, correct=correct)

    async def mark_topic(
        self, course_id: str, user_id: str, topic: str, mark: Literal["mastered", "open", "undo"], why: str = ""
    ) -> None:
        await self._override(course_id, user_id, why, topic=topic, mark=mark)

    async def move(self, course_id: str, user_id: str, topic: str, why: str = "") -> None:
        """Reopen a topic, so that it is neither mastered nor stuck. The tutor goes there at their next message."""
        await self.mark_topic(course_id, user_id, topic, "open", why)

    async def concerns(self, course_id: str, class_name: str | None = None) -> list[Concern]:
        """List the open concerns: the urgent ones first, and then the oldest."""
        access = await self._access(course_id)
        return await (await access.group(class_name)).concerns()

    async def resolve_concern(self, course_id: str, concern_id: str, why: str) -> None:
        """Close a concern, or add a note to one that is closed. `why` is what was done about it."""
        access = await self._access(course_id)
        await ConcernService(self._caller, self._store).resolve(concern_id, why, access.course.id)

    async def remove_note(self, course_id: str, user_id: str, note_id: str) -> bool:
        """Remove a note about a learner. Return False if they have no such note."""
        access = await self._access(course_id)
        learner = await access.learner(user_id)
        if not await has_taken_part(self._store, access.course, learner.id):
            return False
        return await arun(self._store, Notebook(learner.id).forget(note_id))

    async def questions(
        self, course_id: str, class_name: str | None = None, *, unanswered: bool = False, search: str = ""
    ) -> list[QuestionResult]:
        access = await self._access(course_id)
        return await questions.questions(await access.group(class_name), unanswered=unanswered, search=search)

    async def question(
        self, course_id: str, question_id: str, class_name: str | None = None, learner: str | None = None
    ) -> QuestionDetail:
        """Here and below, `learner` is needed for a question that a model wrote for one."""
        access = await self._access(course_id)
        placed = await self._find_question(access, question_id, learner)
        group = await access.group(class_name)
        if placed.written_for:
            group = replace(group, people={placed.written_for: await access.learner(placed.written_for)})
        return await questions.question(group, placed)

    async def change_key(
        self,
        course_id: str,
        question_id: str,
        key: Sequence[str],
        confirm_version: int | None = None,
        learner: str | None = None,
    ) -> keys.KeyChange:
        """Preview a new key, or save it if the preview's version is passed back. Every class shares a key."""
        access = await self._access(course_id)
        access.require_whole_course()
        placed = await self._find_question(access, question_id, learner)
        return await keys.change_key(self._store, placed, key, confirm_version=confirm_version)

    async def unmarked(
        self, course_id: str, class_name: str | None = None, question_id: str | None = None
    ) -> list[UnmarkedAnswer]:
        access = await self._access(course_id)
        return await unmarked_answers(await access.group(class_name), question_id)

    async def rule(
        self, course_id: str, question_id: str, answer: str, correct: bool | None, confirm_version: int | None = None
    ) -> keys.KeyChange:
        """Preview or save a ruling on an answer from anyone. Like the key, it is shared by every class."""
        access = await self._access(course_id)
        access.require_whole_course()
        placed = await self._find_question(access, question_id, None)
        return await keys.rule(self._store, placed, answer, correct, confirm_version=confirm_version)

    async def reword(
        self, course_id: str, question_id: str, wording: Wording, version: int, learner: str | None = None
    ) -> int:
        """Save a question's new wording if the course is still at `version`, and return the version that it is at."""
        access = await self._access(course_id)
        access.require_whole_course()
        return await reword(self._store, await self._find_question(access, question_id, learner), wording, version)

    async def _find_question(self, access: CourseAccess, question_id: str, learner: str | None) -> PlacedQuestion:
        if learner is not None:
            learner = (await access.learner(learner)).id
        return await find_question(self._store, access.course_with_questions(), question_id, learner)

    async def mastery(self, course_id: str, class_name: str | None = None) -> mastery.MasteryMap:
        access = await self._access(course_id)
        return await mastery.mastery_map(await access.group(class_name))

    async def gradebook(self, course_id: str, class_name: str | None = None) -> bytes:
        """Return the mastery map as CSV."""
        return mastery.gradebook(await self.mastery(course_id, class_name))

    async def may_erase(self, course_id: str, user_id: str) -> bool:
        """Say whether the caller has the right to export and erase the learners of this learner's class."""
        access = await self._access(course_id)
        return access.may_erase(access.course.id, (await access.learner(user_id)).class_name)

    async def export(self, course_id: str, user_id: str) -> dict[str, Any]:
        """Return everything that is held about a learner, as `export_learner` does."""
        return await reports.export_learner(await self._erasable(course_id, user_id), store=self._store)

    async def erase(self, course_id: str, user_id: str) -> dict[str, int]:
        """Erase a learner, and return how many rows each table lost."""
        return await reports.erase_learner(await self._erasable(course_id, user_id), store=self._store)

    async def _erasable(self, course_id: str, user_id: str) -> str:
        """Return the learner's id if the caller may export and erase them in every course that they are in."""
        access = await self._access(course_id)
        learner = await access.learner(user_id)
        if not access.may_erase(access.course.id, learner.class_name):
            raise unauthorized()
        everywhere = await places_of(self._store, learner.id)
        places = [place for place in everywhere if place.course_id != NO_COURSE.id and not place.is_own]
        if not all(access.may_erase(place.course_id, place.class_name) for place in places):
            raise StudyMateError("This learner is also in a course where you lack that right. Ask the operator.")
        if self._caller.is_trusted:
            return learner.id
        if await is_teacher(Caller.teacher(learner.id), self._store):
            raise StudyMateError("This person is also a teacher. Ask the operator.")
        # A teacher can put any id on a roster, or import results for it. That must not open what else is held.
        is_kept = (await load_identities(self._store, [learner.id], self._caller.user_id))[learner.id].is_kept
        has_more = not is_kept or places != everywhere or await self._has_conversations_or_notes(learner.id)
        if has_more and not await has_taken_part(self._store, access.course, learner.id):
            raise StudyMateError(
                "This learner has not taken part in this course, and has other data. Ask the operator."
            )
        return learner.id

    async def _has_conversations_or_notes(self, user_id: str) -> bool:
        conversations = await arun(self._store, list_conversations(user_id, 1, None))
        return bool(conversations or await arun(self._store, Notebook(user_id).notes()))

    async def _override(self, course_id: str, user_id: str, why: str, **change: Any) -> None:
        access = await self._access(course_id)
        learner, reason = await access.learner(user_id), why.strip() or _NO_REASON
        await reports.override(
            learner.id, by=access.signature, why=reason, course=access.course, store=self._store, **change
        )
