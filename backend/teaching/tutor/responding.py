"""Dealing with one message: finding what it means, and choosing the transitions that follow from that."""

from collections.abc import Callable
from dataclasses import replace

from ...courses.topics import Problem, Topic
from ...languages.wording import Phrase
from ...learning.work import Move
from ...listening.meaning import PLEAS, REQUESTS, Kind, Meaning
from ...listening.rules import read_meaning
from ...marking.checking import Outcome
from ...safety.responding import ConcernRaised
from ...storage.turns import WaitingMessage
from ..grader import Grade
from ..reading import MAX_ANSWER_CHARS
from . import arrival, overtaking, requests, responses, routing, stopping
from .exchange import Exchange
from .listening import CannotGradeNow, Understood
from .state import digest
from .voice import Occasion, Speech, Task


class Response:
    def __init__(
        self, exchange: Exchange, message: WaitingMessage, *, told: bool, on_text: Callable[[str], None] | None = None
    ) -> None:
        """`told`: the reply will also say how earlier messages fared.

        `on_text` is given the start of the reply early, where a model writes it and nothing comes before it.
        """
        self._exchange, self._message, self._told, self._on_text = exchange, message, told, on_text
        self._steps, self._language = exchange.steps, exchange.steps.course.language
        self._is_too_long = len(message.text) > MAX_ANSWER_CHARS

    async def make(self, *, will_be_seen: bool) -> None:
        """Raises `CannotGradeNow` if the message must wait for a model."""
        exchange, message = self._exchange, self._message
        raised = await exchange.urgent_concern_in(message)
        before = exchange.record.bookmark
        predates_the_stop = before.paused and message.position < before.paused_by
        if predates_the_stop:
            exchange.state = exchange.state.noting(paused=False)
        if raised is None:
            try:
                await self._take_its_turn()
            except ConcernRaised as by_model:
                raised = self._steps.concerns[message.message_id] = by_model
        if raised:
            exchange.stop_for(raised, message)
        elif predates_the_stop:
            news = arrival.how_it_fared(exchange.correct, self._language)
            exchange.state = stopping.stop_again(exchange.state, before, news)
            return
        if will_be_seen:
            exchange.state = arrival.hand_over(exchange.state)
            return
        exchange.state = arrival.keep_for_later(
            exchange.state,
            posed_before=exchange.record.bookmark.posed,
            correct=exchange.correct,
            language=self._language,
        )

    async def is_command(self) -> bool:
        """Whether it only asks for a hint, a topic or the like, which needs no model."""
        meaning = await self._read_by_rules()
        # A bare "ok" asks for nothing, so it is a chance to mark what is held.
        return meaning.is_command and meaning.kind in (*PLEAS, *REQUESTS)

    async def _take_its_turn(self) -> None:
        exchange, message, before = self._exchange, self._message, self._exchange.state.bookmark
        if exchange.is_ahead:
            await exchange.move(lambda state, room: overtaking.overtake(state, room, message))
            await self._carry_on_lesson()
        elif message.posed != before.posed and overtaking.place_of(before, message):
            if not await self._mark_where_left():
                await self._carry_on_lesson()
        else:
            await self._carry_on_lesson()
            after = exchange.state.bookmark
            work = after.work if after.posed == message.posed else None
            exchange.state = overtaking.carry_forward(exchange.state, message, work)

    async def _mark_where_left(self) -> bool:
        """Mark an answer to a problem that the learner left while it waited. False if it is not one."""
        exchange, message, now = self._exchange, self._message, self._exchange.state
        if message.is_resent or message.earlier_grade:
            return False
        exchange.state = replace(now, bookmark=overtaking.as_written_to(now.bookmark, message))
        topic, problem = await exchange.current()
        if not (topic and problem and digest(problem) == exchange.state.bookmark.shown):
            exchange.state = now
            return False
        grade = (await self._understand(await self._read_by_rules(), can_be_an_answer=True)).grade
        if grade:
            await exchange.add_turn(topic, problem, grade, message)
        await exchange.leave(topic, problem, message)
        is_solved = grade is not None and grade.move is Move.RIGHT
        exchange.state = overtaking.carry_forward(now, message, None if is_solved else exchange.state.bookmark.work)
        if not (grade and grade.outcome):
            return False
        await exchange.conclude_late(topic, problem, grade)
        return True

    async def _carry_on_lesson(self) -> None:
        exchange, message = self._exchange, self._message
        await exchange.move(lambda state, room: arrival.arrive(state, room, message))
        arrived = exchange.state
        by_rules = await self._read_by_rules()
        is_out_of_step = await exchange.move(
            lambda state, room: arrival.out_of_step(state, room, message, by_rules, told=self._told)
        )
        understood = await self._understand(by_rules, can_be_an_answer=not is_out_of_step)
        meaning, was_paused = understood.meaning, arrived.bookmark.paused
        if was_paused and not stopping.turns_back_to_lesson(understood, message.text):
            exchange.state = stopping.stay_stopped(arrived, meaning)
            return
        if was_paused and arrived.bookmark.paused_news is not None:  # They have yet to see the open problem.
            exchange.state = stopping.go_on(arrived)
            return
        exchange.state = exchange.state.noting(paused=False)
        if is_out_of_step:
            if message.is_resent or meaning.kind not in (Kind.QUESTION, *REQUESTS):
                return
        elif not (understood.grade and understood.grade.outcome):
            if await exchange.move(routing.go_where_sent):
                return
            if was_paused and stopping.only_says_to_go_on(meaning):
                exchange.state = stopping.go_on(exchange.state)
                return
        await self._act_on(understood)

    async def _read_by_rules(self) -> Meaning:
        _, problem = await self._exchange.current()
        return read_meaning(
            self._message.text,
            self._language,
            problem,
            topics=self._steps.course.teaching_order,
            is_choosing=overtaking.as_written_to(self._exchange.record.bookmark, self._message).choosing,
        )

    async def _understand(self, by_rules: Meaning, *, can_be_an_answer: bool) -> Understood:
        listener, record, message = self._steps.listener, self._exchange.record, self._message
        topic, problem = await self._exchange.current()
        # A streamed reply is plain text, with no room for a concern.
        will_reply = self._steps.speaks and not (record.bookmark.paused or record.bookmark.sent_to or message.is_resent)
        screens = will_reply and self._on_text is None and not self._is_too_long
        if not (topic and problem and can_be_an_answer) or self._is_too_long:
            return Understood(await listener.overhear(record, message, by_rules, reply_screens=screens))
        try:
            return await listener.understand(record, topic, problem, message, by_rules, reply_screens=screens)
        except CannotGradeNow:
            if self._exchange.state.bookmark.paused:
                return Understood(by_rules)
            raise

    async def _act_on(self, understood: Understood) -> None:
        exchange, meaning = self._exchange, understood.meaning
        topic, problem = await exchange.current()
        if problem and meaning.kind is Kind.ANSWER and not (understood.grade or self._is_too_long):
            exchange.leave_unmarked(self._message)
        if problem and self._is_too_long:
            exchange.state = exchange.state.doing("question_user").saying(Phrase.TOO_LONG.of(most=MAX_ANSWER_CHARS))
        elif meaning.kind in REQUESTS:
            await exchange.move(lambda state, room: requests.grant(state, room, meaning))
        elif meaning.kind is Kind.QUESTION:
            speech = await self._speak(Task.ANSWER)
            exchange.state = responses.answer_question(exchange.state, topic, problem, meaning, speech)
        elif meaning.kind is Kind.CHAT and (speech := await self._speak(Task.CHAT)).text:
            exchange.state = responses.chat(exchange.state, speech)
        elif not (topic and problem):
            await exchange.move(lambda state, room: arrival.with_nothing_asked(state, room, topic, meaning))
        elif understood.grade:
            await self._mark(topic, problem, await self._with_feedback(understood.grade))
        elif understood.outcome is Outcome.UNCLEAR or understood.outcome is Outcome.UNFINISHED:
            exchange.state = responses.ask_back(exchange.state, problem, meaning, understood.outcome)
        else:
            await self._respond(topic, problem, meaning)

    async def _mark(self, topic: Topic, problem: Problem, grade: Grade) -> None:
        exchange = self._exchange
        result = await exchange.add_turn(topic, problem, grade, self._message)
        # Someone who does not know still gets the hints, until the policy calls for more than that.
        needs_more = result and (result.outcome == "partly" or exchange.calls_for_simpler(topic))
        if grade.move is Move.DONT_KNOW and not needs_more:
            await self._respond(topic, problem, Meaning(Kind.HINT))
        elif result:
            if grade.move is Move.DONT_KNOW:
                await exchange.move(lambda state, _: state.marking(topic, "hint"))
            await exchange.conclude(topic, problem, grade, result)
        else:
            exchange.state = responses.follow_up(exchange.state, problem, grade)

    async def _respond(self, topic: Topic, problem: Problem, meaning: Meaning) -> None:
        exchange = self._exchange
        # Where an answer is waiting, the work on the problem counts once that is marked.
        if meaning.kind is Kind.SKIP and not exchange.is_ahead:
            await exchange.leave(topic, problem, self._message)
        await exchange.move(lambda state, room: responses.respond(state, room, topic, problem, meaning))
        if exchange.state.action == "teach_concept":
            await exchange.move(lambda state, room: responses.after_plea(state, room, topic, meaning))
        if meaning.kind is Kind.SKIP and exchange.calls_for_simpler(topic):
            await exchange.note_decision(topic, [])

    async def _with_feedback(self, grade: Grade) -> Grade:
        if grade.move is not Move.WRONG or grade.feedback:
            return grade
        speech = await self._speak(Task.FEEDBACK, misconception=grade.misconception)
        return replace(grade, feedback=speech.text)

    async def _speak(self, task: Task, *, misconception: str | None = None) -> Speech:
        topic, problem = await self._exchange.current()
        occasion = Occasion(
            record=self._exchange.record,
            message=self._message,
            topic=topic,
            problem=problem,
            misconception=misconception,
        )
        # Feedback follows a mark, which is not shown until it is stored.
        opens_the_reply = task is not Task.FEEDBACK and not self._exchange.state.said and not self._told
        return await self._steps.voice.speak(task, occasion, self._on_text if opens_the_reply else None)
