"""Loading the stored answers that a new one may be the twin of."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..db.store import Call, arun
from ..learning.state import Answer
from ..learning.twins import RECORDED_WITHIN_SECONDS, ChatAnswer
from ._private_fields import ANSWERS, Row
from ._shapes import read
from .learner_record import Enrolment


@dataclass(kw_only=True)
class PossibleTwins:
    # Those that the app recorded, and that have no message yet.
    recorded: list[Answer] = field(default_factory=list)
    # Those that a key or a model graded.
    from_chat: list[ChatAnswer] = field(default_factory=list)
    # When the message that was asked about was written. None unless it is one of the learner's own.
    said_at: float | None = None
    # The answer that it gave, and the id of the course that has it.
    of_message: tuple[Answer, str] | None = None


async def possible_twins(
    enrolment: Enrolment, items: Iterable[str], *, around: float, message_id: str | None = None
) -> PossibleTwins:
    """The answers to these questions from shortly before `around`, and the one that a message gave."""
    wanted = {"items": list(items), "since": around - RECORDED_WITHIN_SECONDS, "message_id": message_id}
    reply: Row = await arun(enrolment.store, Call("possible_twins", enrolment.arguments | wanted, dict))
    twins = PossibleTwins(said_at=reply["said_at"])
    for stored in reply["answers"]:
        row = ANSWERS.convert("decode", stored, enrolment.user_id)
        answer = read(Answer, [row.get(name) for name in Answer._fields])
        if message_id and answer.message_id == message_id:
            twins.of_message = (answer, row["course_id"])
        elif answer.graded_by == "app" and answer.message_id is None:
            twins.recorded.append(answer)
        elif answer.graded_by in ("key", "model") and answer.message_id:
            twins.from_chat.append(ChatAnswer(answer=answer, asked_at=row["asked_at"], followed_at=row["followed_at"]))
    return twins
