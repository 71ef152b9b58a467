"""The tutor's own selector step: a model says what to do next, and what the learner is asking for."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

from ...courses.course import Course
from ...db.store import arun
from ...kinds import ActionName
from ...listening.wishes import WishKind
from ...llm.models import Model, ModelFailed
from ...llm.replies import UnusableReply, read_choice
from ...safety.responding import ConcernRaised
from ...storage.conversations import Conversation
from ...storage.learner_record import LearnerRecord
from ...storage.turns import WaitingMessage
from ..selector import HISTORY_SHOWN, INSTRUCTIONS, NextAction, Selection, as_shown, read_selection

Wants: TypeAlias = Literal["nothing_else", "question", "chat", WishKind]

_MOST_TOPICS_SHOWN = 60
_INSTRUCTIONS = f"""{INSTRUCTIONS}
- wants: nothing_else for an answer, a plea for help or a hint, a claim to understand, or a goodbye. question if they \
ask something about the subject and want it answered. chat for talk that is off the subject. topics to see the topics \
or change topic. go_back to return to an earlier topic. practise for more practice. dispute if they say that a mark \
was wrong. who if they ask whether the tutor is a person.
- topic: with topics, the title of the one that they ask for, copied from the list. Otherwise an empty string.
- about_the_problem: with question, true if answering it would show how to solve the tutor's latest problem."""


class _Listening(NextAction):
    wants: Wants
    topic: str
    about_the_problem: bool


@dataclass(frozen=True, kw_only=True)
class Hearing:
    action: ActionName
    wants: Wants
    # The id of the topic that they ask for.
    topic: str | None
    about_the_problem: bool


class Ear:
    """Lives as long as one call, so that computing again after a conflict does not ask the model again."""

    def __init__(self, course: Course, model: Model | None) -> None:
        self._model = model
        self._topic_ids = {topic.title: topic.id for topic in course.teaching_order[:_MOST_TOPICS_SHOWN]}
        self._heard: dict[str, Hearing | None] = {}

    async def hear(self, record: LearnerRecord, message: WaitingMessage) -> Hearing | None:
        """None with no model, or if it fails. Raises `ConcernRaised`."""
        if self._model and message.message_id not in self._heard:
            self._heard[message.message_id] = await self._ask(self._model, record, message)
        return self._heard.get(message.message_id)

    async def _ask(self, model: Model, record: LearnerRecord, message: WaitingMessage) -> Hearing | None:
        earlier = Conversation(record.session_id).page(HISTORY_SHOWN, before=message.position)
        page = await arun(record.enrolment.store, earlier)
        history = [{"role": row.role, "content": row.content} for row in page.rows]
        data = {"topics": list(self._topic_ids), **as_shown(message.text, history)}
        try:
            selection, hearing = await model.ask_with(_INSTRUCTIONS, data, _Listening, self._read)
        except ModelFailed:
            return None
        if "concern" in selection:
            raise ConcernRaised(selection["concern"], "model")
        # A weak model takes any talk of the topic in hand for a wish to go there.
        if hearing.wants == "topics" and hearing.topic and hearing.topic == record.bookmark.topic:
            return replace(hearing, wants="nothing_else")
        return hearing

    def _read(self, reply: str) -> tuple[Selection, Hearing]:
        """As forgiving as the selector: a reply that has only an action is still of use."""
        selection, fields = read_selection(reply), {}
        with suppress(UnusableReply):
            fields = read_choice(reply, "wants", get_args(Wants))
        return selection, Hearing(
            action=selection["action"],
            wants=fields.get("wants", "nothing_else"),
            topic=self._topic_ids.get(str(fields.get("topic"))),
            about_the_problem=fields.get("about_the_problem") is True,
        )
