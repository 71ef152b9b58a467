"""One decision: read what is new, ask the policy, and write what to show."""

from dataclasses import replace

from ...checks import invalid
from ...courses.course import Course
from ...courses.topics import Topic
from ...kinds import ConcernKind
from ...languages.english import plural
from ...learning.lesson import Lesson, MessageMark, OpenProblem, make_lesson
from ...learning.policy import Action, decide, explain
from ...learning.state import TopicState
from ...listening.meaning import Kind
from ...llm.models import Model
from ...safety.responding import caring_reply
from ...storage.concerns import NewConcern
from ...storage.conversations import course_conversation_id
from ...storage.learner_record import Enrolment, LearnerRecord
from ...storage.unread import OpenWork, Screening
from ...storage.updating import update_record
from ..manner import audience_of
from ..reading import MAX_ANSWER_CHARS
from ..recollection import Recollection
from ..screener import Screener
from ..writer import ContentWriter
from ._content import LessonContent
from ._reader import Batch, ConversationReader

_MOST_FREE_BATCHES = 200


class NextLesson:
    """Works out one learner's next lesson on one topic."""

    def __init__(
        self,
        enrolment: Enrolment,
        topic: Topic,
        session_id: str,
        model: Model | None,
        *,
        writes_content: bool,
        leads: bool,
        is_over_budget: bool = False,
    ) -> None:
        """`leads`: the caller named no topic, and goes wherever the lesson does.

        `is_over_budget`: that is why there is no `model`.
        """
        self._leads, self._is_over_budget = leads, is_over_budget
        self._enrolment, self._topic, self._session_id, self._model = enrolment, topic, session_id, model
        self._course = enrolment.course
        self._reader = ConversationReader(self._course, topic, session_id, model)
        self._screener = Screener(self._course, model)
        self._writer = ContentWriter(self._course, model if writes_content else None)
        # The latest concern that this call has met, and its words. They outlast a retry.
        self._concern: ConcernKind | None = None
        self._concerning_text = ""
        # What has yet to be stored. A retry may find those words edited or deleted.
        self._raised: list[NewConcern] = []
        self._free_batches_left = _MOST_FREE_BATCHES
        # Of the latest try, and of the batches that were stored before it.
        self._batch = Batch()
        self._earlier_marks: list[MessageMark] = []
        self.has_untold_concerns = False

    async def decide(self) -> Lesson:
        while True:
            if lesson := await update_record(self._load, self._read_on_or_decide):
                return lesson
            self._earlier_marks += self._batch.marks
            self._raised = []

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
        for raised in self._raised:
            record.add_concern(raised)
        self._batch, self.has_untold_concerns = Batch(), record.has_untold_concerns
        if record.unread is None:
            if self._concern:
                return self._stopped(record, self._concern, pending=0)
            return await self._decide(record, self._batch)
        screening = record.unread.screening
        await self._screen(record, screening)
        if screening.may_have_more:
            return None
        if concern := self._concern or screening.latest_concern:
            return self._stopped(record, concern, pending=record.unread.pending)
        self._batch = batch = await self._reader.read(record, record.unread)
        for raised in batch.concerns:
            self._raise(record, raised)
        if self._concern:
            return self._stopped(record, self._concern, pending=batch.for_a_model)
        if batch.unreached and batch.was_free and self._free_batches_left:
            self._free_batches_left -= 1
            return None
        return await self._decide(record, batch)

    async def _screen(self, record: LearnerRecord, screening: Screening) -> None:
        for message in screening.messages:
            words = message.content
            if not message.is_known and (raised := await self._screener.concern_in(words, self._topic.title)):
                self._raise(record, raised.in_message(message.id, words))
            elif message.unanswered_concern:
                self._concern, self._concerning_text = message.unanswered_concern, words
        if screening.span:
            record.set_screened(screening.span)

    def _raise(self, record: LearnerRecord, concern: NewConcern) -> None:
        record.add_concern(concern)
        self._raised.append(concern)
        if not concern.for_review:
            self._concern, self._concerning_text, self.has_untold_concerns = concern.kind, concern.words, True

    def _stopped(self, record: LearnerRecord, concern: ConcernKind, *, pending: int) -> Lesson:
        """It stays on the topic, and is not stored as a decision, since no evidence led to it."""
        lesson = make_lesson(
            record.progress.state(self._topic.id),
            action=Action.REINFORCE,
            topic=self._course.name_of(self._topic),
            content=caring_reply(concern, self._concerning_text, self._course.language, audience_of(self._course)),
            reason="A message suggests that someone is in danger, so the lesson stops and nothing is marked.",
            complete=False,
            pending=pending,
        )
        return replace(lesson, concern=concern, next_action="question_user")

    async def _decide(self, record: LearnerRecord, batch: Batch) -> Lesson:
        state = record.progress.state(self._topic.id)
        action = decide_in_conversation(state, batch.open_work, has_unread=batch.unreached > 0)
        is_held_back = decide(state) is Action.ADVANCE and action is not Action.ADVANCE
        is_recovering = decide(state) is Action.SIMPLIFY and action is not Action.SIMPLIFY
        # An id that has neither a record nor a conversation may be a typo, which must not become a learner.
        is_known_learner = record.exists or record.unread is not None or self._course.owner is not None
        record.add_topic(self._topic)
        content, fingerprint = await LessonContent(
            record=record,
            course=self._course.with_added([self._topic]) if isinstance(self._course, Course) else self._course,
            topic=self._topic,
            # A model that has just failed is not waited for twice.
            writer=ContentWriter(self._course, None) if batch.failure else self._writer,
            learner=Recollection(record, self._session_id if record.unread else None, batch.slip),
            open_work=batch.open_work,
            leads=self._leads,
            wants_explaining=batch.newest is not None and batch.newest.kind is Kind.EXPLAIN,
        ).choose(action)
        recovery = " Their latest step is right, so they carry on." if is_recovering else ""
        lesson = make_lesson(
            state,
            action=action,
            topic=content.topic,
            content=content.text,
            reason=explain(state) + recovery + self._caveat(record, batch, is_held_back=is_held_back),
            complete=content.is_complete,
            pending=batch.for_a_model,
        )
        topic_ids = self._course.topics_by_id if isinstance(self._course, Course) else record.progress.stored_standings
        lesson = replace(
            lesson,
            next_action=batch.newest.action if batch.newest else None,
            marks=self._earlier_marks + batch.marks,
            problem=OpenProblem.of(content.problem) if content.problem else None,
            is_instruction=content.is_instruction,
            reviews=record.progress.due_reviews(topic_ids),
        )
        if not is_known_learner:
            record.discard_changes()
            return lesson
        if fingerprint:
            record.add_decision(self._topic.id, lesson, fingerprint=fingerprint)
        left_on = lesson.topic or self._course.name_of(self._topic)
        if record.bookmark.decided_topic != left_on:
            record.set_bookmark(replace(record.bookmark, decided_topic=left_on))
        return lesson

    def _caveat(self, record: LearnerRecord, batch: Batch, *, is_held_back: bool) -> str:
        """What the decision could not take into account."""
        consequence = ", so the learner does not advance yet" if is_held_back else ""
        is_default_conversation = self._session_id == course_conversation_id(self._enrolment.user_id)
        if record.unread is None and not is_default_conversation:
            return " This learner owns no conversation with that session_id, so none was read."
        if record.unread is not None and record.is_self_taught:
            return " The learner has written on the tutor's side of this conversation, so it is not graded."
        if self._model is None and batch.unreached:
            return f" The answer keys have yet to be tried on {plural(batch.unreached, 'message')}{consequence}."
        if batch.unreached:
            cause = f" ({batch.failure})" if batch.failure else ""
            return f" The model has yet to read {plural(batch.unreached, 'message')}{cause}{consequence}."
        if batch.too_long:
            return f" {plural(batch.too_long, 'message')} of over {MAX_ANSWER_CHARS:,} characters went unmarked."
        if is_held_back:
            return f" A problem is still unfinished{consequence}."
        if self._model is None:
            cause = "Today's budget of tokens is spent" if self._is_over_budget else "No model is set"
            return f" {cause}, so this rests only on answer keys and the answers already graded."
        return ""


def decide_in_conversation(state: TopicState, open_work: OpenWork | None, *, has_unread: bool) -> Action:
    """The policy's decision, unless work that is not yet evidence calls for carrying on."""
    # An answer that the app has recorded since shows that they have left that work.
    is_current = open_work is not None and (open_work.at is None or open_work.at >= state.last_at)
    action, standing = decide(state), open_work.work.standing if open_work and is_current else None
    is_held_back = action is Action.ADVANCE and (has_unread or standing is not None) and not state.teacher_says
    is_recovering = action is Action.SIMPLIFY and standing == "partly"
    return Action.REINFORCE if is_held_back or is_recovering else action


async def current_topic_of(enrolment: Enrolment, model: Model | None) -> Topic:
    """The topic that the learner is on, or else the course's first. Raises `StudyMateError` if there is neither."""
    course, latest = enrolment.course, await enrolment.latest_topic()
    if not isinstance(course, Course):
        if latest is None:
            raise invalid("current_topic", "is needed the first time, since no course says which topic comes first")
        return course.topic_named(latest)
    if latest in course.topics_by_id:
        return course.topics_by_id[latest]
    record = await LearnerRecord.load(enrolment, topics=[])
    if course.topics:
        return record.progress.next_topic(course) or course.teaching_order[-1]
    proposal = await ContentWriter(course, model).propose(None, [], Recollection(record, None))
    return (proposal and proposal.topic) or course.topic_named(course.title)
