"""One decision: read what is new, ask the policy, and write what to show."""

import hashlib
import json
from dataclasses import replace

from ...courses.course import Course
from ...courses.topics import Topic
from ...kinds import ConcernKind
from ...languages.english import plural
from ...learning.lesson import Lesson, make_lesson
from ...learning.policy import Action, decide, explain
from ...learning.state import TopicState
from ...llm.models import Model
from ...safety.responding import caring_reply, concern_by_rules
from ...storage.concerns import NewConcern
from ...storage.conversations import course_conversation_id
from ...storage.learner_record import Enrolment, LearnerRecord, ShownContent
from ...storage.unread import Screening
from ...storage.updating import update_record
from ..material import with_material
from ..writer import Content, ContentWriter
from ._reader import Backlog, ConversationReader

_MOST_FREE_BATCHES = 200


class NextLesson:
    """Works out one learner's next lesson on one topic."""

    def __init__(self, enrolment: Enrolment, topic: Topic, session_id: str, model: Model | None) -> None:
        self._enrolment, self._topic, self._session_id, self._model = enrolment, topic, session_id, model
        self._course = enrolment.course
        self._reader = ConversationReader(self._course, topic, session_id, model)
        self._writer = ContentWriter(self._course, model)
        # What this call has raised, and the words that did so where the rules saw them. It outlasts a retry.
        self._concern: ConcernKind | None = None
        self._concerning_text = ""
        self._free_batches_left = _MOST_FREE_BATCHES

    async def decide(self) -> Lesson:
        while True:
            if lesson := await update_record(self._load, self._read_on_or_decide):
                return lesson

    async def _load(self) -> LearnerRecord:
        return await LearnerRecord.load(
            self._enrolment,
            topics=[self._topic.id],
            unread_in=self._session_id,
            read_by=self._reader.read_by,
            enrol=True,
        )

    async def _read_on_or_decide(self, record: LearnerRecord) -> Lesson | None:
        """None where there is more to screen; or more to read, and reading has cost no model's time yet."""
        if record.unread is None:
            return await self._decide(record, Backlog())
        screening = record.unread.screening
        await self._screen(record, screening)
        if screening.may_have_more:
            return None
        if concern := self._concern or screening.latest_concern:
            return self._stopped(record, concern, pending=record.unread.pending)
        backlog = await self._reader.read(record, record.unread)
        for raised in backlog.concerns:
            self._raise(record, raised)
        if self._concern:
            return self._stopped(record, self._concern, pending=backlog.for_a_model)
        if backlog.unreached and backlog.was_free and self._free_batches_left:
            self._free_batches_left -= 1
            return None
        return await self._decide(record, backlog)

    async def _screen(self, record: LearnerRecord, screening: Screening) -> None:
        for message in screening.messages:
            kind = None if message.is_raised else await concern_by_rules(message.content)
            if kind:
                self._raise(record, NewConcern(message_id=message.id, kind=kind, raised_by="rules"))
                self._concerning_text = message.content
            record.set_screened(self._session_id, message.position)

    def _raise(self, record: LearnerRecord, concern: NewConcern) -> None:
        record.add_concern(concern)
        self._concern = concern.kind

    def _stopped(self, record: LearnerRecord, concern: ConcernKind, *, pending: int) -> Lesson:
        """It stays on the topic, and is not stored as a decision, since no evidence led to it."""
        lesson = make_lesson(
            record.progress.state(self._topic.id),
            action=Action.REINFORCE,
            topic=self._course.name_of(self._topic),
            content=caring_reply(concern, self._concerning_text, self._course.language),
            reason="A message suggests that someone is in danger, so the lesson stops and nothing is marked.",
            complete=False,
            pending=pending,
        )
        return replace(lesson, concern=concern)

    async def _decide(self, record: LearnerRecord, backlog: Backlog) -> Lesson:
        state = record.progress.state(self._topic.id)
        action = decide(state)
        is_held_back = action is Action.ADVANCE and backlog.unreached > 0
        if is_held_back:
            action = Action.REINFORCE
        following = None
        if action is Action.ADVANCE and isinstance(self._course, Course):
            following = record.progress.next_topic(self._course, self._topic)

        fingerprint = self._fingerprint(state, action, following)
        # Content that stood in while the model was down is kept only until the model can do better.
        stand_in = f"{fingerprint} stand-in"
        shown = record.shown_content.get(self._topic.id, ShownContent())
        is_unchanged = shown.fingerprint == fingerprint or (shown.fingerprint == stand_in and not self._model)
        if is_unchanged:
            content = Content(topic=shown.next_topic, text=shown.content or "")
        else:
            # A model that has just failed is not waited for twice.
            writer = ContentWriter(self._course, None) if backlog.failure else self._writer
            content = await self._write(writer, record, action, following)
            is_unchanged = shown.fingerprint == stand_in and shown.content == content.text

        lesson = make_lesson(
            state,
            action=action,
            topic=content.topic,
            content=content.text,
            reason=explain(state) + self._caveat(record, backlog, is_held_back=is_held_back),
            complete=action is Action.ADVANCE and isinstance(self._course, Course) and following is None,
            pending=backlog.for_a_model,
        )
        # An id that has neither a record nor a conversation may be a typo, which must not become a learner.
        is_known_learner = record.exists or record.unread is not None
        if is_known_learner and not is_unchanged:
            was_down = self._model is not None and self._model.was_down
            record.add_decision(self._topic.id, lesson, fingerprint=stand_in if was_down else fingerprint)
        return lesson

    def _fingerprint(self, state: TopicState, action: Action, following: Topic | None) -> str:
        """Of all that the content is chosen from, so that the same evidence gives the same lesson."""
        # A trip through JSON can turn 1.0 into 1, which must not count as a change.
        evidence = [state.answers, float(state.s), float(state.f), state.teacher_says, state.open_misconceptions]
        basis = json.dumps([self._course.digest, action, following and following.id, evidence])
        return hashlib.sha256(basis.encode()).hexdigest()[:32]

    async def _write(
        self, writer: ContentWriter, record: LearnerRecord, action: Action, following: Topic | None
    ) -> Content:
        progress, topic = record.progress, self._topic
        if action is Action.SIMPLIFY:
            return await writer.simpler(with_material(topic, record.materials.get(topic.id)))
        if action is Action.REINFORCE:
            misconceptions = progress.state(topic.id).open_misconceptions
            return await writer.practice(topic, progress.choose_problem(topic), misconceptions)
        if following:
            await record.load_topic(following.id)
            explained = with_material(following, record.materials.get(following.id))
            return await writer.opening(explained, progress.choose_problem(following))
        if isinstance(self._course, Course):
            return writer.course_complete()
        return await writer.uncharted_next(topic)

    def _caveat(self, record: LearnerRecord, backlog: Backlog, *, is_held_back: bool) -> str:
        """What the decision could not take into account."""
        consequence = ", so the learner does not advance yet" if is_held_back else ""
        is_default_conversation = self._session_id == course_conversation_id(self._enrolment.user_id)
        if record.unread is None and not is_default_conversation:
            return " This learner owns no conversation with that session_id, so none was read."
        if record.unread is not None and record.is_self_taught:
            return " The learner has written on the tutor's side of this conversation, so it is not graded."
        if self._model is None and backlog.unreached:
            return f" The answer keys have yet to be tried on {plural(backlog.unreached, 'message')}{consequence}."
        if self._model is None:
            return " No model is set, so this rests only on answer keys and the answers already graded."
        if not backlog.unreached:
            return ""
        cause = f" ({backlog.failure})" if backlog.failure else ""
        return f" The model has yet to read {plural(backlog.unreached, 'message')}{cause}{consequence}."
