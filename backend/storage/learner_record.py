"""One learner's record in one course: loaded, changed in memory, and committed if nobody else changed it."""

import hashlib
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Self

from ..courses.course import Course
from ..courses.topics import Topic
from ..courses.uncharted import AnyCourse
from ..db.store import Call, Store, arun
from ..errors import StudyMateError
from ..learning.learner import Learner, rebuild
from ..learning.lesson import Lesson
from ..learning.misdated import Redating
from ..learning.policy import what_would_change
from ..learning.predictor import DEFAULT_WEIGHTS, Predictor
from ..learning.progress import Progress, Standing
from ..learning.state import Answer, Mark, MarkKind, Overall, TopicState
from ._message_text import CONTENT, escaped, is_encrypting
from ._private_fields import ANSWERS, DECISIONS, ENROLMENTS, GROUNDS, MARKS, MATERIALS, PROGRESS, Row, Table
from ._receipts import Receipt
from ._record_rows import RecordRow, TopicRow, decode_record
from ._record_rows import ShownContent as ShownContent
from ._shapes import as_json
from .bookmark import Bookmark
from .concerns import NewConcern, encode_concern
from .erasure import Tie, unless_erased
from .events import Detail, Events, load_events
from .materials import GOAL_MET, Material
from .messages import Draft, encode_draft
from .problems import keep_problems
from .saved_courses import names_an_edition, outline_of
from .turns import Submission, Turn, decode_submission, encode_result
from .unread import ReadBy, ReadingPlace, StampedPositions


class Commit(Enum):
    DONE = auto()
    # Another change to the record came first, or a new version of its saved course.
    OVERTAKEN = auto()
    # A message that the change points at has been deleted, or is evidence already.
    REFUSED = auto()


class CourseChanged(StudyMateError):
    """The enrolment's edition of a saved course is not the latest. `following.with_enrolment` starts again."""

    def __init__(self) -> None:
        super().__init__("The course changed during the call. Try again.", "DATABASE_ERROR")


@dataclass(frozen=True)
class Enrolment:
    """Which record: a learner, in a course, in a store. Make one for each call, since an erasure ends it."""

    store: Store
    user_id: str
    course: AnyCourse
    # Set where the course was named by its saved id, and so must be the latest version.
    edition: str | None = None
    tie: Tie = field(default_factory=Tie, compare=False)
    # An open course, without the topics that `course` has gained for this learner.
    as_written: Course | None = None

    @property
    def shared_course(self) -> Course | None:
        """The course as every learner has it. None if it is known only by its id, or is this learner's own."""
        course = self.as_written or self.course
        return course if isinstance(course, Course) and not course.owner else None

    @property
    def arguments(self) -> dict[str, Any]:
        return {"user_id": self.user_id, "course_id": self.course.id}

    async def conversation_id(self) -> str:
        """Of the tutor's conversation, which is made if need be."""
        arguments, check = self.arguments | {"enrolled": self.tie.enrolled}, unless_erased(self.user_id)
        call = Call("tutor_conversation", arguments, lambda reply: str(reply["id"]), writes=True, before_repeat=check)
        return await arun(self.store, call)

    async def latest_topic(self) -> str | None:
        """The id of the topic that their latest decision or answer left them on."""
        return await arun(self.store, Call("latest_topic", self.arguments, lambda reply: reply["topic"]))

    async def stored_form(self, role: str, text: str) -> tuple[dict[str, Any], Receipt | None]:
        """The arguments that carry a message to that conversation, and the receipt to check if it is encrypted."""
        if not is_encrypting():
            return {"text": escaped(text)}, None
        session_id = await self.conversation_id()
        receipt = Receipt(session_id, [{"role": role, "content": escaped(text)}])
        seal = {"sealed_for": session_id, "digest": receipt.stored()}
        return {"text": CONTENT.encode(text, session_id), "seal": seal}, receipt

    async def say(self, text: str, key: str) -> None:
        """An app may well give its reply the key of the message that it answers, so the two are kept apart."""
        message, receipt = await self.stored_form("assistant", text)
        arguments = self.arguments | message | {"key": f"say-{hashlib.sha256(key.encode()).hexdigest()}"}
        reply: Row = await arun(
            self.store, Call("say", arguments, dict, writes=True, before_repeat=unless_erased(self.user_id))
        )
        if receipt:
            receipt.check(reply["earlier_digest"])


class LearnerRecord:
    """Use `updating.update_record` to change one."""

    def __init__(self, enrolment: Enrolment, row: RecordRow) -> None:
        self.enrolment = enrolment
        self.exists = row.version > 0 or row.stale
        # The tutor's conversation, its place in the course, and the oldest message that it has yet to deal with.
        self.session_id = row.session_id
        self.bookmark = row.place or Bookmark()
        self.waiting_message = row.pending
        # When they last wrote, before any message that waits. It is there only where the load named no topics.
        self.last_here = row.last_here
        # In this course, whoever's they are. It may be true when every recipient has been told.
        self.has_untold_concerns = row.has_untold_concerns
        # These four are there only where the load asked for them.
        self.submission: Submission | None = None
        self.unread = row.unread
        self.is_self_taught = row.is_self_taught
        self.keyed_answer = row.keyed
        self.shown_content: dict[str, ShownContent] = {}
        self.materials: dict[str, Material] = {}
        predictor = Predictor(row.weights_version, row.weights or DEFAULT_WEIGHTS)
        self.progress = Progress(
            now=row.now,
            database_now=row.now,
            learner=Learner(row.overall or Overall(), predictors={predictor.version: predictor}),
            predictor=predictor,
            stored_standings={
                topic: Standing(status=status, understanding=score, next_review=due)
                for topic, status, score, due in row.standings
            },
        )
        self._row = row
        self._topics_in_hand: set[str] = set()
        self._stored_events: Events | None = None
        self._redating: Redating | None = None
        self._new_answers: list[Answer] = []
        self._new_marks: list[Mark] = []
        self._other_changes: dict[str, Any] = {}
        self._reply: Draft | None = None
        self._take_topics(row.topics)

    @classmethod
    async def load(
        cls,
        enrolment: Enrolment,
        *,
        topics: list[str] | None = None,
        unread_in: str | None = None,
        read_by: ReadBy | None = None,
        answer_key: str | None = None,
        enrol: bool = False,
    ) -> Self:
        """Every topic's standing, and the whole of `topics`: by default, the one that the tutor is on.

        `unread_in` names a conversation whose unread messages, for the first topic, are counted, and fetched if
        there is someone to `read_by`. `answer_key` is an idempotency key to look up.

        A call that may write a learner's first record must `enrol` them, or an erasure could not stop it.
        With `unread_in`, only that conversation's owner is enrolled.
        """
        wanted = {"topics": topics, "session_id": unread_in, "read_by": read_by or "nobody", "key": answer_key}
        call = _load(enrolment.arguments | wanted)
        if enrol and enrolment.tie.enrolled is None:
            call = call._replace(name="enrol", writes=True, before_repeat=unless_erased(enrolment.user_id))
        return await cls._of(enrolment, await arun(enrolment.store, call))

    @classmethod
    async def submit(cls, enrolment: Enrolment, text: str, *, key: str, at: float | None) -> Self:
        """Store a message to the tutor, once for each `key`, and load in the same round trip."""
        receipt: Receipt | None = None

        def decode(reply: dict[str, Any]) -> tuple[RecordRow, Submission | None]:
            if receipt:
                receipt.check(reply["earlier_digest"])
            row = decode_record(reply["record"], enrolment.user_id)
            # There is no turn for a repeat of a message that has since been deleted.
            if not reply["turn"]:
                return row, None
            return row, decode_submission(reply["turn"], enrolment.user_id, reply["record"]["session_id"])

        if key in enrolment.tie.stored_keys:
            call = Call("continue_turn", enrolment.arguments | {"key": key}, decode)
        else:
            message, receipt = await enrolment.stored_form("user", text)
            message |= {"key": key, "at": at}
            check = unless_erased(enrolment.user_id)
            call = Call("begin_turn", enrolment.arguments | message, decode, writes=True, before_repeat=check)
        row, submission = await arun(enrolment.store, call)
        enrolment.tie.stored_keys.add(key)
        record = await cls._of(enrolment, row)
        record.submission = submission
        return record

    @classmethod
    async def _of(cls, enrolment: Enrolment, row: RecordRow) -> Self:
        enrolment.tie.hold_to(row.enrolled)
        if enrolment.edition and enrolment.edition != row.outline:
            raise CourseChanged
        record = cls(enrolment, row)
        if row.stale:
            await record._rebuild()
        return record

    async def load_topic(self, topic_id: str) -> TopicState:
        """A topic's whole state. It costs a round trip only if something is stored that was not loaded."""
        has_rows = topic_id in self.progress.stored_standings or topic_id in self._row.materials
        may_have_difficulties = self._row.weights_version > 0
        if topic_id not in self._topics_in_hand and (has_rows or may_have_difficulties):
            row = await arun(self.enrolment.store, _load(self.enrolment.arguments | {"topics": [topic_id]}))
            self._take_topics(row.topics)
        return self.progress.state(topic_id)

    async def stored_events(self, detail: Detail = "none") -> Events:
        if self._stored_events is None or detail != "none":
            who = self.enrolment
            [self._stored_events] = await load_events(who.store, who.course.id, [who.user_id], detail)
        return self._stored_events

    async def add_answer(self, answer: Answer) -> None:
        """The mastery rule is kept with it, since the course may change.

        An answer that has a number takes the place of the stored one with that number, its twin.
        """
        rule = self.progress.rule_for(self.enrolment.course.mastery_by_topic.get(answer.topic))
        answer = answer._replace(mastery=rule)
        self._new_answers.append(answer)
        await self._apply(answer)

    async def add_mark(self, topic_id: str, kind: MarkKind, *, at: float | None = None, **details: Any) -> None:
        """`at` is by default now. `details` are further fields of `Mark`."""
        await self.load_topic(topic_id)
        now = self.progress.now
        mark = Mark(topic_id, kind, self.progress.time_for(topic_id, at or now), now, **details)
        self._new_marks.append(mark)
        await self._apply(mark)

    async def add_corrections(self, marks: list[Mark]) -> None:
        """Many at the cost of one rebuild."""
        self._new_marks += marks
        await self._rebuild()

    def set_bookmark(self, bookmark: Bookmark) -> None:
        self._other_changes |= self._encoded(ENROLMENTS, {"place": as_json(bookmark)})

    def add_decision(self, topic_id: str, lesson: Lesson, *, fingerprint: str | None = None) -> None:
        """With a `fingerprint`, its content is kept too, to be given again while that stays the same."""
        decision = {
            "topic": topic_id,
            "action": lesson.action.value,
            "next_topic": lesson.topic,
            "understanding": lesson.understanding,
            "evidence": lesson.evidence,
            "reason": lesson.reason,
            "would_change": what_would_change(self.progress.state(topic_id)),
            "weights_version": self.progress.predictor.version,
            "created_at": self.progress.now,
            "fingerprint": fingerprint,
            "content": lesson.content if fingerprint else None,
            "problem": lesson.problem.id if lesson.problem else None,
        }
        self._other_changes["decision"] = self._encoded(DECISIONS, decision)

    def set_material(self, topic_id: str, material: Material) -> None:
        if material.written_at is None and (material.explanation or material.explained_again or material.problems):
            material = replace(material, written_at=self.progress.now)
        self.materials[topic_id] = material
        row = self._encoded(MATERIALS, {"material": as_json(material)})
        self._other_changes.setdefault("materials", {})[topic_id] = row["material"]

    def add_topic(self, topic: Topic) -> None:
        """Add a topic to an open course, for this learner. Any other course, or one that has it, stays as it is."""
        course = self.enrolment.course
        if isinstance(course, Course) and course.open and topic.id not in course.topics_by_id:
            material = self.materials.get(topic.id, Material())
            if material.added_at is None:
                self.set_material(
                    topic.id, replace(material, added_at=self.progress.now, title=topic.title, aim=topic.aim)
                )

    def grown(self, course: Course) -> Course:
        """The course, with the topics that this record has added since the call began."""
        added = {topic_id: each for topic_id, each in self.materials.items() if each.added_at is not None}
        return course.with_added(material.as_topic(topic_id) for topic_id, material in added.items())

    @property
    def has_met_goal(self) -> bool:
        return GOAL_MET in self.materials or GOAL_MET in self._row.materials

    def set_reading_place(self, place: ReadingPlace) -> None:
        self._other_changes["reading"] = as_json(place)

    def add_concern(self, concern: NewConcern) -> None:
        """A message is a concern once, however often it is added."""
        self._other_changes.setdefault("concerns", []).append(encode_concern(concern, self.enrolment.user_id))
        self.has_untold_concerns |= not concern.for_review

    def set_screened(self, span: StampedPositions) -> None:
        """The rules for concerns have looked at these messages. If one has changed since, the commit is overtaken."""
        self._other_changes["screened"] = as_json(span)

    def add_turn_without_reply(self, turn: Turn, bookmark: Bookmark, *, to: str) -> None:
        """For an app that writes its own replies. The turn is kept for its key, outside the conversation."""
        self.set_bookmark(bookmark)
        self._other_changes["turn"] = {
            "message_id": to,
            "result": encode_result(turn, self.enrolment.user_id, with_reply=True),
        }

    def add_reply(self, turn: Turn, bookmark: Bookmark, *, to: str | None, retold: list[str]) -> None:
        """The tutor's reply `to` a message. `retold` are earlier ones that it speaks of, and is pruned with."""
        tags: dict[str, Any] = {"problem_id": bookmark.problem, "posed": bookmark.posed}
        if "right" in turn.paragraphs:
            tags["paragraphs"] = turn.paragraphs
        self._reply = Draft(role="assistant", content=turn.reply, metadata=tags)
        self.set_bookmark(bookmark)
        self._other_changes |= {"retold": retold}
        if to:
            self._other_changes["turn"] = {"message_id": to, "result": encode_result(turn, self.enrolment.user_id)}

    def discard_changes(self) -> None:
        """Drop all but answers and marks."""
        self._other_changes = {}

    async def commit(self) -> Commit:
        """With nothing to store, it stores nothing."""
        if not self._other_changes and not self.progress.changed_topics:
            return Commit.DONE
        if self._reply and self.session_id is None and is_encrypting():
            self.session_id = await self.enrolment.conversation_id()
        arguments = self.enrolment.arguments | {"version": self._row.version, "changes": self._changes()}
        reply: Row = await arun(self.enrolment.store, Call("commit", arguments, dict, writes=True))
        if not reply["committed"]:
            return Commit.REFUSED if reply.get("refused") else Commit.OVERTAKEN
        self.session_id = reply["session_id"]
        if (course := self.enrolment.shared_course) and not reply["has_problems"]:
            await keep_problems(self.enrolment.store, course)
        return Commit.DONE

    def _changes(self) -> dict[str, Any]:
        progress, course = self.progress, self.enrolment.shared_course
        topics = [
            {"topic": topic, **as_json(progress.standing(topic)), "state": as_json(progress.state(topic))}
            for topic in progress.changed_topics
        ]
        changes = {
            "enrolled": self._row.enrolled,
            "overall": as_json(progress.learner.overall),
            "answers": [self._answer_row(answer) for answer in self._new_answers],
            "marks": [self._encoded(MARKS, mark._asdict()) for mark in self._new_marks],
            "topics": [self._encoded(PROGRESS, row) for row in topics],
            **self._other_changes,
        }
        if self._reply:
            changes["reply"] = encode_draft(self._reply, self.session_id or "")
        if self.enrolment.edition:
            changes["edition"] = self.enrolment.edition
        if course:
            changes["course_digest"] = course.content_digest
            if not names_an_edition(self._row.outline) and course.outline_digest != self._row.outline:
                changes["outline"] = outline_of(course)
        return changes

    def _answer_row(self, answer: Answer) -> Row:
        mastery = answer.mastery and as_json(answer.mastery)
        grounds = answer.grounds and self._encoded(GROUNDS, as_json(answer.grounds))
        return self._encoded(ANSWERS, answer._asdict() | {"mastery": mastery, "grounds": grounds})

    def _encoded(self, table: Table, row: Row) -> Row:
        return table.convert("encode", row, self.enrolment.user_id)

    def _take_topics(self, rows: list[TopicRow]) -> None:
        for row in rows:
            self._topics_in_hand.add(row.topic)
            # A state that has been rebuilt is newer than the stored one.
            if row.state and row.topic not in self.progress.changed_topics:
                self.progress.learner.topics[row.topic] = row.state
            if row.material:
                self.materials[row.topic] = row.material
            if row.difficulty:
                self.progress.predictor.difficulties[row.topic] = row.difficulty
            if row.decision:
                self.shown_content[row.topic] = row.decision

    async def _apply(self, event: Answer | Mark) -> None:
        await self.load_topic(event.topic)
        last_at = self.progress.learner.overall.last_at
        is_late = last_at is not None and event.at < last_at
        is_correction = bool(event.answer or event.kind == "undo" if isinstance(event, Mark) else event.number)
        if last_at is not None and event.at <= self.progress.horizon < last_at:
            await self._bring_back_misdated()
        if is_late or is_correction:
            await self._rebuild()
        else:
            self.progress.apply(event)

    async def _bring_back_misdated(self) -> None:
        stored = await self.stored_events()
        events: list[Answer | Mark] = [*stored.answers, *stored.marks, *self._new_answers, *self._new_marks]
        self._redating = self._redating or Redating.for_events(events, horizon=self.progress.horizon)
        self._other_changes["redating"] = as_json(self._redating)
        self._new_answers = self._redating.answers(self._new_answers)
        self._new_marks = self._redating.marks(self._new_marks)

    async def _rebuild(self) -> None:
        stored = await self.stored_events()
        if redating := self._redating:
            stored = replace(stored, answers=redating.answers(stored.answers), marks=redating.marks(stored.marks))
        answers = {answer.number: answer for answer in stored.answers}
        last = max(answers, default=0)
        for answer in self._new_answers:
            number = answer.number or last + 1
            answers[number] = answer._replace(number=number)
            last = max(last, number)
        marks = [
            mark._replace(number=number, after_answer=last)
            for number, mark in enumerate(self._new_marks, len(stored.marks) + 1)
        ]
        predictors = {**self.progress.learner.predictors, **stored.predictors}
        self.progress.start_over(rebuild(answers.values(), stored.marks + marks, predictors))


def _load(arguments: dict[str, Any]) -> Call[RecordRow]:
    return Call(
        "load", arguments, lambda reply: decode_record(reply, arguments["user_id"], arguments.get("session_id"))
    )
