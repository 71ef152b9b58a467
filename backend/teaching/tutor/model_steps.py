"""The steps that may ask a model during one call to the tutor."""

from ...courses.course import Course
from ...llm.models import Model
from ...safety.responding import ConcernRaised, concern_by_rules
from ..manner import audience_of
from ..writer import ContentWriter
from .listening import Listener
from .voice import Voice


class ModelSteps:
    """Each keeps what the model said, so that an exchange which starts over does not ask again."""

    def __init__(self, course: Course, model: Model | None, *, speaks: bool = True) -> None:
        """Without `speaks`, the app writes the replies, and no model is asked for one."""
        self.course, self.model = course, model
        self.audience = audience_of(course)
        self.listener = Listener(course, model)
        self.writer = ContentWriter(course, model)
        self.voice = Voice(course, model if speaks else None)
        self.speaks = speaks
        # By message id: what the rules or a model raised. None where the rules have looked, and nothing has.
        self.concerns: dict[str, ConcernRaised | None] = {}

    async def concern_in(self, message_id: str, text: str) -> ConcernRaised | None:
        if message_id not in self.concerns:
            kind = await concern_by_rules(text)
            self.concerns[message_id] = ConcernRaised(kind, "rules") if kind else None
        return self.concerns[message_id]
