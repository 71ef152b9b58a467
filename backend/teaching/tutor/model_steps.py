"""The steps that may ask a model during one call to the tutor."""

from datetime import UTC, tzinfo

from ...courses.course import Course
from ...llm.models import Model
from ...safety.responding import ConcernRaised
from ..manner import audience_of
from ..screener import Screener
from ..writer import ContentWriter
from .listening import Listener
from .voice import Voice


class ModelSteps:
    """Each keeps what the model said, so that an exchange which starts over does not ask again."""

    def __init__(self, course: Course, model: Model | None, *, speaks: bool = True, zone: tzinfo = UTC) -> None:
        """Without `speaks`, the app writes the replies, and no model is asked for one."""
        self.course, self.model = course, model
        self.audience = audience_of(course)
        self._screener = Screener(course, model)
        self.listener = Listener(course, model)
        self.writer = ContentWriter(course, model)
        self.voice = Voice(course, model if speaks else None, zone)
        self.speaks = speaks
        # By message id: what the rules or a model raised. None where the rules have looked, and nothing has.
        self.concerns: dict[str, ConcernRaised | None] = {}

    async def concern_in(self, message_id: str, text: str) -> ConcernRaised | None:
        if message_id not in self.concerns:
            self.concerns[message_id] = await self._screener.concern_in(text)
        return self.concerns[message_id]
