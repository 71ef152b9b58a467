"""One call to the tutor: an exchange for each waiting message, in order, each committed by itself."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from ...courses.course import Course
from ...db.store import Store, arun
from ...llm.models import Model, resolve_model
from ...storage.conversations import Conversation
from ...storage.learner_record import Enrolment, LearnerRecord
from ...storage.messages import draft
from ...storage.turns import Turn, waiting_learners
from ...storage.updating import update_record
from ..grader import CannotGradeNow
from ..wording import Part, Phrase, in_words, paragraphs
from .exchange import Exchange, Staff


@dataclass(frozen=True, kw_only=True)
class _Served:
    """What came of one exchange."""

    exchange: Exchange
    # The turn to hand back. None where it answered an earlier message, and another exchange must follow.
    turn: Turn | None


class Visit:
    def __init__(
        self,
        course: Course,
        enrolment: Enrolment,
        model: Model | None,
        clock: Callable[[], float | None] = lambda: None,
    ) -> None:
        """`clock` gives None for the database's time."""
        self._enrolment, self._clock = enrolment, clock
        self._staff = Staff(course, model)
        # What was said to earlier messages, and their ids, for the reply that the learner will see.
        self._retelling: list[Part] = []
        self._retold: list[str] = []

    async def resume(self) -> Turn:
        return await self._serve_in_order(self._load)

    async def submit(self, text: str, key: str) -> Turn:
        at = self._clock()

        async def store_and_load() -> LearnerRecord:
            return self._timed(await LearnerRecord.submit(self._enrolment, text, key=key, at=at))

        return await self._serve_in_order(store_and_load)

    async def catch_up(self) -> int:
        """Deal with waiting messages while the learner is away, as far as a model allows. Returns how many."""
        done = 0
        while await update_record(self._load, self._serve_unseen):
            done += 1
        return done

    async def _serve_in_order(self, load: Callable[[], Awaitable[LearnerRecord]]) -> Turn:
        while True:
            served = await update_record(load, self._serve)
            record, state = served.exchange.record, served.exchange.state
            if served.turn:
                # The first commit is what makes the conversation.
                return replace(served.turn, session_id=record.session_id or "")
            if state.has_news and record.waiting_message:
                self._retelling += [Phrase.CAUGHT_UP, *state.said]
                self._retold.append(record.waiting_message.message_id)

    async def _serve(self, record: LearnerRecord) -> _Served:
        exchange, message, mine = Exchange(self._staff, record), record.waiting_message, record.submission
        if mine and mine.turn:
            return _Served(exchange=exchange, turn=mine.turn)
        is_last = message is None or (mine is not None and message.message_id == mine.message_id)
        try:
            if message:
                await exchange.respond(message, will_be_seen=is_last, told=bool(self._retelling))
            else:  # Also a repeat of a message that has since been deleted.
                await exchange.resume(told=bool(self._retelling))
        except CannotGradeNow:
            return _Served(exchange=exchange, turn=await self._hold(exchange))
        if is_last:
            return _Served(exchange=exchange, turn=await _add_reply(exchange, self._retelling, self._retold))
        await _add_reply(exchange, [], [])
        return _Served(exchange=exchange, turn=None)

    async def _serve_unseen(self, record: LearnerRecord) -> bool:
        """Whether a message was dealt with."""
        if record.waiting_message is None:
            return False
        exchange = Exchange(self._staff, record)
        _, problem = await exchange.current()
        if record.bookmark.problem and not problem and not self._staff.model:
            return False  # Its problem needs a model. A live turn would pose another instead.
        try:
            await exchange.respond(record.waiting_message, will_be_seen=False, told=False)
        except CannotGradeNow:
            return False
        await _add_reply(exchange, [], [])
        return True

    async def _hold(self, exchange: Exchange) -> Turn:
        """Say that the message must wait. It stays waiting, so this is stored outside the record."""
        record = exchange.record
        if record.submission:
            notice = [draft("assistant", in_words(Phrase.HELD))]
            await arun(
                self._enrolment.store, Conversation(record.session_id).append(notice, record.submission.message_id)
            )
        reply = paragraphs([*self._retelling, Phrase.HELD])
        return replace(await exchange.turn([]), reply=reply, action="evaluate_answer")

    async def _load(self) -> LearnerRecord:
        return self._timed(await LearnerRecord.load(self._enrolment))

    def _timed(self, record: LearnerRecord) -> LearnerRecord:
        record.progress.now = self._clock() or record.progress.now
        return record


async def catch_up_everyone(course: Course, store: Store) -> int:
    """Deal with the messages that were kept while a model was down, using the model from settings. Returns how many."""
    done = 0
    for waiting in await arun(store, waiting_learners()):
        if waiting.course_id == course.id:
            visit = Visit(course, Enrolment(store, waiting.user_id, course), resolve_model(None, "openai"))
            done += await visit.catch_up()
    return done


async def _add_reply(exchange: Exchange, retelling: list[Part], retold: list[str]) -> Turn:
    """With no message and no change of place there is nothing to store, so resuming twice changes nothing."""
    record, bookmark = exchange.record, exchange.state.bookmark
    turn, message = await exchange.turn(retelling), record.waiting_message
    if message or bookmark != record.bookmark or not record.session_id:
        record.add_reply(turn, bookmark, to=message.message_id if message else None, retold=retold)
    return turn
