"""One call to the tutor: an exchange for each waiting message, in order, each committed by itself."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from ...courses.course import Course
from ...courses.uncharted import SavedId
from ...db.store import Store, arun
from ...kinds import ConcernKind
from ...languages.wording import Part, Phrase, in_words, paragraph_kinds, paragraphs
from ...metrics import HELD_MESSAGES
from ...recall.returning import reflect_on_return
from ...safety.alerting import Alerts
from ...storage.catalogue import require_whole
from ...storage.conversations import Conversation
from ...storage.encryption import Suspect
from ...storage.following import with_enrolment
from ...storage.learner_record import Enrolment, LearnerRecord
from ...storage.messages import draft
from ...storage.profile import BREAK_SECONDS
from ...storage.turns import Submission, Turn, WaitingMessage, waiting_learners
from ...storage.updating import update_record
from ...storage.usage import Account, AskedElsewhere
from .exchange import Exchange
from .listening import CannotGradeNow
from .model_steps import ModelSteps
from .responding import Response

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_SECONDS_A_DAY = 86_400


@dataclass(frozen=True, kw_only=True)
class _Served:
    """What came of one exchange."""

    exchange: Exchange
    # The turn to hand back. None where it answered an earlier message, and another exchange must follow.
    turn: Turn | None


class Visit:
    def __init__(
        self,
        steps: ModelSteps,
        enrolment: Enrolment,
        clock: Callable[[], float | None] = lambda: None,
        *,
        alerts: Alerts,
    ) -> None:
        """`clock` gives None for the database's time. Unless `steps.speaks`, the app stores its own replies."""
        self._enrolment, self._clock, self._alerts, self._replies = enrolment, clock, alerts, steps.speaks
        self._steps = steps
        # This call's own message, and who is given the start of its reply early.
        self._text = ""
        self._on_text: Callable[[str], None] | None = None
        # What was said to earlier messages, and their ids, for the reply that the learner will see.
        self._retelling: list[Part] = []
        self._retold: list[str] = []
        self._retold_concern: ConcernKind | None = None

    async def resume(self) -> Turn:
        return await self._serve_in_order(lambda: self._load(enrol=True))

    async def submit(self, text: str, key: str, on_text: Callable[[str], None] | None = None) -> Turn:
        self._text, self._on_text = text, on_text
        at = self._clock()

        async def store_and_load() -> LearnerRecord:
            return self._timed(await LearnerRecord.submit(self._enrolment, text, key=key, at=at))

        return await self._serve_in_order(store_and_load)

    async def catch_up(self) -> int:
        """Deal with waiting messages while the learner is away, as far as a model allows. Returns how many."""
        done = 0
        while await update_record(self._load, self._serve_unseen):
            done += 1
        if done:
            await self._alert()
        return done

    async def _alert(self) -> None:
        enrolment = self._enrolment
        await self._alerts.send(enrolment.store, enrolment.course.id, enrolment.user_id)

    async def _serve_in_order(self, load: Callable[[], Awaitable[LearnerRecord]]) -> Turn:
        while True:
            try:
                served = await update_record(load, self._serve)
            except AskedElsewhere:
                await asyncio.sleep(_POLL_SECONDS)
                continue
            record, state = served.exchange.record, served.exchange.state
            if record.has_untold_concerns:
                await self._alert()
            if served.turn:
                self._reflect_if_back(record)
                # The first commit is what makes the conversation.
                return replace(served.turn, session_id=record.session_id or "")
            if state.has_news and record.waiting_message:
                self._retelling += [Phrase.CAUGHT_UP, *state.said]
                self._retold.append(record.waiting_message.message_id)
                self._retold_concern = served.exchange.concern or self._retold_concern

    def _reflect_if_back(self, record: LearnerRecord) -> None:
        model, who, last_here = self._steps.model, self._enrolment, record.last_here
        if not model or model.was_down or not last_here or record.progress.now - last_here < BREAK_SECONDS:
            return
        # Without this turn's key, so that a repeat of the turn does not wait for it.
        model = replace(model, account=Account(who.store, who.user_id, who.course.id, clock=self._clock))
        reflect_on_return(who.store, who.user_id, record.session_id or "", model, self._steps.zone, last_here)

    async def _serve(self, record: LearnerRecord) -> _Served:
        exchange, message, mine = Exchange(self._steps, record), record.waiting_message, record.submission
        if mine and mine.turn:
            return _Served(exchange=exchange, turn=mine.turn)
        is_mine = bool(message and mine and message.message_id == mine.message_id)
        is_behind_another = mine is not None and message is not None and not is_mine
        may_go_ahead = False
        if mine and is_behind_another:
            own = self._own_message(record, mine)
            # A child in danger does not wait behind an answer that waits for a model.
            if raised := await exchange.urgent_concern_in(own):
                exchange.stop_for(raised, own)
                return _Served(exchange=exchange, turn=await self._finish(exchange, to=mine.message_id))
            may_go_ahead = not record.bookmark.paused and await Response(exchange, own, told=False).is_command()
        if may_go_ahead and message and message.position == record.bookmark.held:
            return await self._serve_ahead(record)
        told = bool(self._retelling)
        try:
            if message:
                on_text = self._on_text if is_mine else None
                await Response(exchange, message, told=told, on_text=on_text).make(will_be_seen=is_mine)
            else:  # Also a repeat of a message that has since been deleted.
                await exchange.resume(told=told)
        except CannotGradeNow:
            if record.bookmark.paused:
                return await self._serve_ahead(record)
            if message and message.position != record.bookmark.held:
                record.bookmark = replace(record.bookmark, held=message.position)
                record.set_bookmark(record.bookmark)
            return await (self._serve_ahead(record) if may_go_ahead else self._hold(record))
        if message and not is_mine:
            self._store_turn(exchange, await exchange.turn([]), to=message.message_id)
            return _Served(exchange=exchange, turn=None)
        return _Served(exchange=exchange, turn=await self._finish(exchange, to=message.message_id if message else None))

    async def _serve_ahead(self, record: LearnerRecord) -> _Served:
        """An answer goes on waiting for a model. A command, or a lesson that is stopped, does not wait behind it."""
        exchange, mine = Exchange(self._steps, record, is_ahead=True), record.submission
        if mine is None or mine.position < record.bookmark.paused_by:
            await exchange.resume(told=False)
            return _Served(exchange=exchange, turn=await self._finish(exchange, to=None))
        await Response(exchange, self._own_message(record, mine), told=False).make(will_be_seen=True)
        return _Served(exchange=exchange, turn=await self._finish(exchange, to=mine.message_id))

    def _own_message(self, record: LearnerRecord, mine: Submission) -> WaitingMessage:
        """This call's message, to be dealt with ahead of older ones."""
        return WaitingMessage(
            message_id=mine.message_id,
            position=mine.position,
            text=self._text,
            at=record.progress.now,
            posed=record.bookmark.posed,
        )

    async def _finish(self, exchange: Exchange, *, to: str | None) -> Turn:
        """The turn that the learner sees."""
        notice = self._notice_of_budget(exchange) if to else []
        turn = await exchange.turn([*notice, *self._retelling])
        turn = replace(turn, concern=turn.concern or self._retold_concern)
        self._store_turn(exchange, turn, to=to, retold=self._retold)
        return turn

    def _notice_of_budget(self, exchange: Exchange) -> list[Part]:
        """Once a day, and never in a reply to someone who may be in danger."""
        today, bookmark = int(exchange.record.progress.now // _SECONDS_A_DAY), exchange.state.bookmark
        if not self._steps.is_over_budget or bookmark.paused or bookmark.told_of_budget_on == today:
            return []
        exchange.state = exchange.state.noting(told_of_budget_on=today)
        return [Phrase.OVER_BUDGET]

    def _store_turn(self, exchange: Exchange, turn: Turn, *, to: str | None, retold: Sequence[str] = ()) -> None:
        """With no message and no change of place there is nothing to store, so resuming twice changes nothing."""
        record, bookmark = exchange.record, exchange.state.bookmark
        if to and not self._replies:
            record.add_turn_without_reply(turn, bookmark, to=to)
        elif to or (self._replies and (bookmark != record.bookmark or not record.session_id)):
            record.add_reply(turn, bookmark, to=to, retold=list(retold))

    async def _serve_unseen(self, record: LearnerRecord) -> bool:
        """Whether a message was dealt with."""
        if record.waiting_message is None:
            return False
        exchange = Exchange(self._steps, record)
        _, problem = await exchange.current()
        if record.bookmark.problem and not problem and not self._steps.model:
            return False  # Its problem needs a model. A live turn would pose another instead.
        try:
            await Response(exchange, record.waiting_message, told=False).make(will_be_seen=False)
        except CannotGradeNow:
            return False
        self._store_turn(exchange, await exchange.turn([]), to=record.waiting_message.message_id)
        return True

    async def _hold(self, record: LearnerRecord) -> _Served:
        """Say that the message must wait. It stays waiting, so this is not stored as its reply."""
        exchange, language = Exchange(self._steps, record), self._steps.course.language
        if record.submission:
            HELD_MESSAGES.add_one()
        if record.submission and self._replies:
            notice = [draft("assistant", in_words(Phrase.HELD, language))]
            await arun(
                self._enrolment.store,
                Conversation(record.session_id).append(notice, record.submission.message_id, create=False),
            )
        parts = [*self._retelling, Phrase.HELD]
        turn = replace(
            await exchange.turn([]),
            reply=paragraphs(parts, language),
            paragraphs=paragraph_kinds(parts, language),
            action="evaluate_answer",
            concern=self._retold_concern,
        )
        return _Served(exchange=exchange, turn=turn)

    async def _load(self, *, enrol: bool = False) -> LearnerRecord:
        return self._timed(await LearnerRecord.load(self._enrolment, enrol=enrol))

    def _timed(self, record: LearnerRecord) -> LearnerRecord:
        record.progress.now = self._clock() or record.progress.now
        return record


async def catch_up_everyone(course: Course, store: Store) -> int:
    """Deal with the messages that were kept while a model was down, using the model from settings. Returns how many."""

    async def catch_up(enrolment: Enrolment) -> int:
        account = Account(store, enrolment.user_id, course.id)
        steps = await ModelSteps.within_budget(require_whole(enrolment.course), None, account)
        return await Visit(steps, enrolment, alerts=Alerts.of()).catch_up()

    # A saved course is followed, so that a key which is corrected meanwhile is the one that marks.
    named = course if course.version is None else SavedId(course.id)
    done = 0
    for waiting in await arun(store, waiting_learners()):
        if waiting.course_id != course.id:
            continue
        try:
            done += await with_enrolment(store, waiting.user_id, named, catch_up)
        except Suspect as failure:
            log.warning("The messages of %r go on waiting: %s", waiting.user_id, failure)
    return done
