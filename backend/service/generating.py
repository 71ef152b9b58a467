"""Who may have a model make a course: a learner for themselves, or a teacher as a draft."""

from dataclasses import dataclass

from ..agents.course_generation.generating import draft_course, generate_course
from ..courses.course import Course
from ..db.store import Store
from ..errors import Unauthorized
from ..kinds import Audience
from ..llm.choice import LLM
from ..safety.alerting import Alerts
from .access import require_author
from .caller import Caller


@dataclass(frozen=True, kw_only=True)
class GeneratingService:
    caller: Caller
    store: Store
    llm: LLM
    alerts: Alerts
    # The operator lets this caller make courses of their own.
    may_make_own: bool

    def require_right_to_own(self) -> None:
        if not self.may_make_own:
            raise Unauthorized("Learners cannot make their own courses on this server.", "CONSTRAINT_VIOLATION")

    async def own_course(self, user_id: str | None, goal: str, source: str | None, language: str) -> Course:
        """Make and save a learner's course. The operator sets its audience, so a child cannot claim to be an adult."""
        self.require_right_to_own()
        learner = self.caller.acting_for(user_id)
        return await generate_course(
            goal,
            user_id=learner,
            source=source,
            language=language,
            llm=self.llm,
            store=self.store,
            on_concern=self.alerts,
        )

    async def draft(self, goal: str, source: str | None, audience: Audience | None, language: str) -> Course:
        """Plan a course for a teacher to preview. With a `source`, the goal may be blank."""
        await require_author(self.caller, self.store)
        if source and not goal.strip():
            goal = "Learn what the source teaches."
        return await draft_course(
            goal,
            source=source,
            audience=audience,
            teacher=self.caller.user_id,
            language=language,
            llm=self.llm,
            store=self.store,
            on_concern=self.alerts,
        )
