"""The concerns that reach a caller, in every course that they teach."""

from ..db.store import Store, arun
from ..errors import StudyMateError
from ..school.concerns import as_concern_id, resolve_concern
from ..school.people import staff_names
from ..storage.concerns import Concern, find_concerns
from .access import OPERATOR, covers, posts_of
from .caller import Caller, Role, unauthorized


class ConcernService:
    """A teacher is reached by their own learners' concerns, and by those that would otherwise reach no teacher."""

    def __init__(self, caller: Caller, store: Store) -> None:
        if caller.role is Role.LEARNER:
            raise unauthorized()
        self._caller, self._store = caller, store

    async def urgent(self) -> list[Concern]:
        """List the open, urgent ones without their words. It is empty for someone who teaches nothing."""
        found = await arun(self._store, find_concerns(teacher=self._caller.user_id, with_words=False))
        return [concern for concern in found if not concern.for_review]

    async def still_open(self) -> list[Concern]:
        """List the open ones. Refuse anyone who teaches nothing."""
        if not self._caller.is_trusted and not await posts_of(self._caller, self._store):
            raise unauthorized()
        return await arun(self._store, find_concerns(teacher=self._caller.user_id))

    async def find(self, concern_id: str, course_id: str | None = None) -> Concern:
        """Find one, open or resolved. One that does not reach the caller looks the same as one that does not exist."""
        found = []
        if wanted := as_concern_id(concern_id):
            call = find_concerns(teacher=self._caller.user_id, course_id=course_id, concern_id=wanted)
            found = await arun(self._store, call)
        if not found:
            raise StudyMateError("None of your learners has that concern.", "NOT_FOUND")
        return found[0]

    async def resolve(self, concern_id: str, why: str, course_id: str | None = None) -> Concern:
        """Close one, or add a note if it is closed already. Return it as it was before."""
        concern = await self.find(concern_id, course_id)
        await resolve_concern(concern.id, by=self._caller.user_id or OPERATOR, why=why, store=self._store)
        return concern

    async def staff(self, concerns: list[Concern]) -> dict[str, str]:
        """Return what to call those who resolved these, by id."""
        return await staff_names(self._store, [note.by for concern in concerns for note in concern.resolutions])

    async def of_own_learners(self, concerns: list[Concern]) -> list[Concern]:
        """Keep those whose learner's page the caller may open."""
        posts = await posts_of(self._caller, self._store)
        return [
            each
            for each in concerns
            if each.course
            and (self._caller.is_trusted or any(covers(post, each.course, each.class_name) for post in posts))
        ]
