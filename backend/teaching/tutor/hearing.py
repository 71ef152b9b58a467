"""Having a model read a message that rules cannot settle."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import Field

from ...courses.course import Course
from ...db.store import arun
from ...kinds import ActionName
from ...listening.meaning import REQUESTS, Kind, Meaning
from ...llm.models import Model, ModelFailed
from ...llm.replies import UnusableReply, read_choice
from ...safety.responding import ConcernRaised
from ...storage.conversations import Conversation
from ...storage.learner_record import LearnerRecord
from ...storage.turns import WaitingMessage
from ..selector import HISTORY_SHOWN, INSTRUCTIONS, NextAction, Selection, as_shown, read_selection

_MOST_TOPICS_SHOWN = 60
_WANTS = ("nothing_else", Kind.QUESTION, Kind.CHAT, *REQUESTS)
_INSTRUCTIONS = f"""{INSTRUCTIONS}
- wants: nothing_else for an answer, a plea for help or a hint, a claim to understand, or a goodbye. question if they \
ask something about the subject and want it answered. chat for talk that is off the subject. \
{" ".join(f"{kind} {when}." for kind, when in REQUESTS.items())}
- topic: with topics, the title of the one that they ask for, copied from the list. Otherwise an empty string.
- about_the_problem: with question, true if answering it would show how to solve the tutor's latest problem."""
_KINDS: dict[ActionName, Kind] = {
    "evaluate_answer": Kind.ANSWER,
    "teach_concept": Kind.HINT,
    "inject_failure": Kind.CONFIDENT,
    "question_user": Kind.UNCLEAR,
}


class _Listening(NextAction):
    wants: str = Field(json_schema_extra={"enum": [*_WANTS]})
    topic: str
    about_the_problem: bool


class ModelListener:
    """It keeps what the model made of each message, so that a call which starts over does not ask again."""

    def __init__(self, course: Course, model: Model | None) -> None:
        self._model = model
        self._topic_ids = {topic.title: topic.id for topic in course.teaching_order[:_MOST_TOPICS_SHOWN]}
        self._heard: dict[str, Meaning | None] = {}

    async def hear(self, record: LearnerRecord, message: WaitingMessage, by_rules: Meaning) -> Meaning | None:
        """None with no model, or if it fails. Raises `ConcernRaised`."""
        if self._model and message.message_id not in self._heard:
            self._heard[message.message_id] = await self._ask(self._model, record, message, by_rules)
        return self._heard.get(message.message_id)

    async def _ask(
        self, model: Model, record: LearnerRecord, message: WaitingMessage, by_rules: Meaning
    ) -> Meaning | None:
        earlier = Conversation(record.session_id).page(HISTORY_SHOWN, before=message.position)
        page = await arun(record.enrolment.store, earlier)
        history = [{"role": row.role, "content": row.content} for row in page.rows]
        data = {"topics": list(self._topic_ids), **as_shown(message.text, history)}
        try:
            selection, fields = await model.ask_with(_INSTRUCTIONS, data, _Listening, _read)
        except ModelFailed:
            return None
        if "concern" in selection:
            raise ConcernRaised(selection["concern"], "model")
        wants = fields.get("wants", "nothing_else")
        topic = self._topic_ids.get(str(fields.get("topic"))) if wants == Kind.TOPICS else None
        # A weak model takes any talk of the topic in hand for a wish to go there.
        if wants != "nothing_else" and not (topic and topic == record.bookmark.topic):
            about_the_problem = fields.get("about_the_problem") is True
            return replace(by_rules, kind=Kind(wants), topic=topic, about_the_problem=about_the_problem)
        if by_rules.kind is Kind.QUESTION and selection["action"] != "evaluate_answer":
            return replace(by_rules, about_the_problem=fields.get("about_the_problem") is True)
        # Where they agree on the action, rules can say more exactly what was asked for.
        if by_rules.action == selection["action"] and by_rules.kind is not Kind.UNSURE:
            return by_rules
        return replace(by_rules, kind=_KINDS[selection["action"]])


def _read(reply: str) -> tuple[Selection, dict[str, Any]]:
    """As forgiving as the selector: a reply that has only an action is still of use."""
    selection, fields = read_selection(reply), {}
    with suppress(UnusableReply):
        fields = read_choice(reply, "wants", _WANTS)
    return selection, fields
