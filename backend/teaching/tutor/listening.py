"""Understanding a message: by the open problem's key, by rules, and by one reading where there is a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...checks import MAX_ID_CHARS
from ...courses.course import Course
from ...courses.topics import Problem, Topic, pose
from ...db.store import arun
from ...learning.work import Move
from ...listening.meaning import REQUESTS, Kind, Meaning
from ...llm.models import Model, ModelFailed, excerpt
from ...marking.checking import Outcome, has_exact_key
from ...safety.responding import stop_if_concerned
from ...storage.bookmark import Bookmark
from ...storage.conversations import Conversation
from ...storage.learner_record import LearnerRecord
from ...storage.turns import WaitingMessage
from ..grader import (
    Grade,
    KeyFinding,
    ModelJob,
    consult_key,
    grade_by_reading,
    grade_by_rules,
    is_worth_reading,
    known_misconceptions,
    needs_a_model,
)
from ..reading import MAX_ANSWER_CHARS, Shown, TutorReading, about_problem, about_topic, read_for_tutor
from .overtaking import as_written_to

_LONGEST_PLEA_WORDS = 8
_MESSAGES_LOOKED_BACK = 20
_MOST_EARLIER_TURNS = 4


class CannotGradeNow(Exception):
    """The message must wait for a model."""


@dataclass(frozen=True)
class Understood:
    meaning: Meaning
    grade: Grade | None = None
    # Why an answer that has no grade cannot be marked as it stands.
    outcome: Outcome = Outcome.NO_ANSWER


class Listener:
    """It keeps each reading, so that a call which starts over does not ask the model again.

    Its methods take what rules made of the message, and raise `ConcernRaised` where the model sees danger in it.
    `reply_screens` says that the model which answers a question will look for danger too, so that one call will do.
    """

    def __init__(self, course: Course, model: Model | None) -> None:
        self._course, self._language, self._model = course, course.language, model
        self._readings: dict[tuple[str, str], TutorReading | None] = {}

    async def understand(
        self,
        record: LearnerRecord,
        topic: Topic,
        problem: Problem,
        message: WaitingMessage,
        meaning: Meaning,
        *,
        reply_screens: bool,
    ) -> Understood:
        """Raises `CannotGradeNow` if it must wait for a model."""
        if earlier := message.earlier_grade:
            move = Move.RIGHT if earlier.correct else Move.WRONG
            as_before = Grade(move=move, graded_by=earlier.graded_by, misconception=earlier.misconception)
            return Understood(replace(meaning, kind=Kind.ANSWER), as_before)
        text, turns = message.text, await _earlier_turns(record, message)
        place = as_written_to(record.bookmark, message)
        found = consult_key(problem, text, self._language, turns if place.work.follow_ups else ())
        by_rules = _by_rules(meaning, found)
        is_left_to_the_reply = reply_screens and self._is_only_a_question(text, by_rules.meaning, problem)
        may_answer_hint = found.outcome is Outcome.WRONG and bool(_asking_hint(place, problem))
        is_worth = (may_answer_hint and not meaning.is_command) or is_worth_reading(text, meaning, found, problem)
        if not self._model or is_left_to_the_reply or not is_worth:
            return by_rules
        try:
            reading = await self._read(self._model, record, message, topic, problem, turns)
        except CannotGradeNow:
            if self._must_wait(text, by_rules, problem):
                raise
            return by_rules
        if reading is None:
            return Understood(by_rules.meaning) if found.job is ModelJob.JUDGE else by_rules
        if by_rules.meaning.kind in REQUESTS:
            return by_rules
        if reading.kind == "repeat":  # The tutor asks again only where it wants another try.
            reading = reading.model_copy(update={"kind": "answer"})
        # The key is to the whole problem, so it has no say on a right answer to the hint's own question.
        is_step = may_answer_hint and not reading.is_final and reading.outcome == "right"
        if grade := grade_by_reading(reading, text, problem, None if is_step else found, self._language):
            return Understood(replace(meaning, kind=Kind.ANSWER), grade, found.outcome)
        if found.job is None and by_rules.grade and reading.kind != "question":
            return by_rules
        heard = self._meaning_of(reading, by_rules.meaning, record)
        return Understood(heard, outcome=found.outcome if heard.kind is Kind.ANSWER else Outcome.NO_ANSWER)

    async def overhear(
        self, record: LearnerRecord, message: WaitingMessage, meaning: Meaning, *, reply_screens: bool
    ) -> Meaning:
        """For a message that cannot be an answer, since nothing was asked or it came out of step."""
        is_read_elsewhere = message.earlier_grade or (reply_screens and meaning.kind is Kind.QUESTION)
        if not self._model or is_read_elsewhere or not is_worth_reading(message.text, meaning, None, None):
            return meaning
        try:
            reading = await self._read(self._model, record, message, None, None, ())
        except CannotGradeNow:
            return meaning
        if reading is None or meaning.is_ready or meaning.kind in REQUESTS:
            return meaning
        return self._meaning_of(reading, meaning, record)

    def _is_only_a_question(self, text: str, meaning: Meaning, problem: Problem) -> bool:
        """A shy answer may be put as a question: "is it because the air expands?"."""
        wants_a_number = has_exact_key(problem, self._language) and not problem.choices
        return meaning.kind is Kind.QUESTION and wants_a_number and not any(map(str.isdigit, text))

    def _must_wait(self, text: str, by_rules: Understood, problem: Problem) -> bool:
        if by_rules.outcome is Outcome.RIGHT or not needs_a_model(problem, self._language):
            return False
        # Rules would take "leaves help the plant…" for a plea, and the answer would never be graded.
        return by_rules.meaning.kind is Kind.ANSWER or len(text.split()) > _LONGEST_PLEA_WORDS

    def _meaning_of(self, reading: TutorReading, by_rules: Meaning, record: LearnerRecord) -> Meaning:
        meaning = replace(reading.meaning(by_rules), about_the_problem=reading.about_the_problem)
        if meaning.kind is not Kind.TOPICS:
            return meaning
        chosen = next((topic.id for topic in self._course.topics if topic.title == reading.topic), None)
        if chosen is None and self._course.open and 0 < len(reading.topic.strip()) <= MAX_ID_CHARS:
            added = self._course.topic_named(reading.topic)
            record.add_topic(added)
            chosen = added.id
        # A weak model takes any talk of the topic in hand for a wish to go there.
        return by_rules if chosen and chosen == record.bookmark.topic else replace(meaning, topic=chosen)

    async def _read(
        self,
        model: Model,
        record: LearnerRecord,
        message: WaitingMessage,
        topic: Topic | None,
        problem: Problem | None,
        turns: Sequence[str],
    ) -> TutorReading | None:
        key = (message.message_id, pose(problem) if problem else "")
        if key not in self._readings:
            about = about_topic(self._course, topic, known_misconceptions(record.progress, topic) if topic else [])
            earlier = []
            if problem:
                about |= {"open_problem": 1, "problems": [about_problem(problem, 1, self._language, is_quoted=True)]}
                earlier = [Shown(number=1, is_learners=False, text=excerpt(pose(problem)))]
                earlier += [Shown(number=number, is_learners=True, text=turn) for number, turn in enumerate(turns, 2)]
                if hint := _asking_hint(as_written_to(record.bookmark, message), problem):
                    earlier.append(Shown(number=len(earlier) + 1, is_learners=False, text=excerpt(hint)))
            control = (problem and problem.reference) or "I do not know."
            self._readings[key] = await self._ask(model, about, earlier, message.text, control)
        if reading := self._readings[key]:
            stop_if_concerned(reading.concern)
        return reading

    async def _ask(
        self, model: Model, about: dict[str, object], earlier: list[Shown], text: str, control: str
    ) -> TutorReading | None:
        """None for a message that a working model cannot take, which must not hold up every later one.

        `control` is a harmless answer, which shows whether the model works. Raises `CannotGradeNow` if it does not.
        """

        async def read(words: str) -> TutorReading:
            newest = Shown(number=len(earlier) + 1, is_learners=True, text=words, to_read=True)
            return await read_for_tutor(model, about, [*earlier, newest], self._course.teaching_order)

        try:
            return await read(excerpt(text, MAX_ANSWER_CHARS))
        except ModelFailed as failure:
            if failure.kind == "refused":
                return None
            if failure.kind == "down":
                raise CannotGradeNow from None
        try:
            await read(control)
        except ModelFailed:
            raise CannotGradeNow from None
        return None


def _by_rules(meaning: Meaning, found: KeyFinding) -> Understood:
    grade = grade_by_rules(found, meaning)
    if grade and grade is found.grade:
        meaning = replace(meaning, kind=Kind.ANSWER)
    elif meaning.kind is Kind.UNSURE:
        may_be_an_answer = found.job is ModelJob.JUDGE or found.outcome is Outcome.UNCLEAR
        meaning = replace(meaning, kind=Kind.ANSWER if may_be_an_answer else Kind.QUESTION)
    return Understood(meaning, grade, found.outcome)


def _asking_hint(place: Bookmark, problem: Problem) -> str:
    """The last hint that was given, if it asks a question of its own."""
    given = problem.hints[: place.hints]
    return given[-1] if given and "?" in given[-1] else ""


async def _earlier_turns(record: LearnerRecord, message: WaitingMessage) -> list[str]:
    """The learner's own words on the open problem, where it is under way."""
    work = as_written_to(record.bookmark, message).work
    if work.standing in (None, "lost"):
        return []
    earlier = Conversation(record.session_id).page(_MESSAGES_LOOKED_BACK, before=message.position)
    page = await arun(record.enrolment.store, earlier)
    return [row.content for row in page.rows if row.id in work.turns][-_MOST_EARLIER_TURNS:]
