"""The steps that may ask a model during one call to the tutor."""

from datetime import UTC, tzinfo
from typing import Self

from ...courses.course import Course
from ...llm.choice import LLM
from ...llm.models import Model, is_over_budget, resolve_model
from ...safety.responding import ConcernRaised
from ...storage.usage import Account
from ..manner import audience_of
from ..screener import Screener
from ..writer import ContentWriter
from .listening import Listener
from .voice import Voice


class ModelSteps:
    """Each keeps what the model said, so that an exchange which starts over does not ask again."""

    def __init__(
        self,
        course: Course,
        model: Model | None,
        *,
        speaks: bool = True,
        zone: tzinfo = UTC,
        is_over_budget: bool = False,
    ) -> None:
        """Without `speaks`, the app writes the replies, and no model is asked for one."""
        self.course, self.model, self.zone = course, model, zone
        self.audience = audience_of(course)
        self._screener = Screener(course, model)
        self.listener = Listener(course, model)
        self.writer = ContentWriter(course, model)
        self.voice = Voice(course, model if speaks else None, zone)
        self.speaks, self.is_over_budget = speaks, is_over_budget
        # By message id: what the rules or a model raised. None where the rules have looked, and nothing has.
        self.concerns: dict[str, ConcernRaised | None] = {}

    @classmethod
    async def within_budget(
        cls, course: Course, llm: LLM, account: Account, *, speaks: bool = True, zone: tzinfo = UTC
    ) -> Self:
        """A learner who has spent their budget is taught as if there were no model."""
        model = resolve_model(llm, "openai", course.audience, account=account)
        if await is_over_budget(model):
            return cls(course, None, speaks=speaks, zone=zone, is_over_budget=True)
        return cls(course, model, speaks=speaks, zone=zone)

    async def concern_in(self, message_id: str, text: str) -> ConcernRaised | None:
        if message_id not in self.concerns:
            self.concerns[message_id] = await self._screener.concern_in(text)
        return self.concerns[message_id]
