"""Understanding a message: by the open problem's key, by rules, and by a model where there is one."""

from dataclasses import dataclass, replace

from ...courses.course import Course
from ...courses.topics import Problem, Topic
from ...languages.language import words_in
from ...listening.meaning import REQUESTS, Kind, Meaning
from ...llm.models import Model, excerpt
from ...marking.checking import Outcome
from ...storage.learner_record import LearnerRecord
from ...storage.turns import WaitingMessage
from ..grader import CannotGradeNow, Grade, Grader, KeyFinding, ModelJob, known_misconceptions, needs_a_model
from .hearing import ModelListener

_LONGEST_PLEA_WORDS = 8
# Fewer words than this leave no room for anything that the rules for concerns would miss.
_FEWEST_WORDS_TO_SCREEN = 4


@dataclass(frozen=True)
class Understood:
    meaning: Meaning
    grade: Grade | None = None
    # Why an answer that has no grade cannot be marked as it stands.
    outcome: Outcome = Outcome.NO_ANSWER


class Listener:
    """Its methods take what rules made of the message, and raise `ConcernRaised` where a model sees danger in it."""

    def __init__(self, course: Course, model: Model | None) -> None:
        self._language, self._has_model = course.language, model is not None
        self._grader, self._model = Grader(model, course.language), ModelListener(course, model)

    async def understand(
        self, record: LearnerRecord, topic: Topic, problem: Problem, message: WaitingMessage, meaning: Meaning
    ) -> Understood:
        """Raises `CannotGradeNow` if it must wait for a model."""
        answer = replace(meaning, kind=Kind.ANSWER)
        if earlier := message.earlier_grade:
            grade = Grade(correct=earlier.correct, graded_by=earlier.graded_by, misconception=earlier.misconception)
            return Understood(answer, grade)
        found = self._grader.consult_key(problem, message.text)
        if found.grade and found.grade.correct:
            await self.screen(record, message, meaning, besides=" ".join(problem.answers))
            return Understood(answer, found.grade)
        if meaning.kind is Kind.QUESTION or meaning.kind in REQUESTS:
            meaning = await self.overhear(record, message, meaning)
            # A shy answer may be put as a question: "is it because the air expands?".
            if meaning.kind is not Kind.ANSWER:
                return Understood(meaning)
        if found.job and _looks_like_an_answer(message.text, meaning, found):
            return await self._with_model(record, topic, problem, message, meaning, found)
        if not found.job and found.grade:
            return Understood(answer, found.grade)  # The model that writes the feedback reads it.
        if not found.job and found.needs_asking_back:
            await self.screen(record, message, meaning, besides=problem.prompt)
            return Understood(meaning, outcome=found.outcome)
        meaning = await self._other_than_an_answer(record, message, meaning, problem)
        if found.job and meaning.kind is Kind.ANSWER:
            return await self._with_model(record, topic, problem, message, meaning, found)
        return Understood(meaning)

    async def overhear(self, record: LearnerRecord, message: WaitingMessage, meaning: Meaning) -> Meaning:
        """For a message that is not marked: a question, a request, or one that came when nothing was asked."""
        if meaning.kind is Kind.QUESTION:
            return await self._model.hear(record, message, meaning) or meaning
        if meaning.kind in REQUESTS or meaning.is_ready or len(message.text.split()) < _FEWEST_WORDS_TO_SCREEN:
            await self.screen(record, message, meaning)
            return meaning
        return await self._other_than_an_answer(record, message, meaning, None)

    async def screen(
        self, record: LearnerRecord, message: WaitingMessage, meaning: Meaning, *, besides: str = ""
    ) -> None:
        """Have a model read a message that the rules have settled, if there is more in it."""
        expected = set(words_in(besides))
        words = [word for word in words_in(excerpt(message.text)) if word not in expected and not word.isdigit()]
        if len(words) >= _FEWEST_WORDS_TO_SCREEN:
            await self._model.hear(record, message, meaning)

    async def _with_model(
        self,
        record: LearnerRecord,
        topic: Topic,
        problem: Problem,
        message: WaitingMessage,
        meaning: Meaning,
        by_key: KeyFinding,
    ) -> Understood:
        known = known_misconceptions(record.progress, topic)
        found = await self._grader.consult_model(topic, problem, message.text, by_key, known)
        if found.is_something_else:
            heard = await self._model.hear(record, message, meaning)
            if heard and heard.kind in (Kind.QUESTION, Kind.CHAT, *REQUESTS):
                return Understood(heard)
        return Understood(replace(meaning, kind=Kind.ANSWER), found.grade, found.outcome)

    async def _other_than_an_answer(
        self, record: LearnerRecord, message: WaitingMessage, meaning: Meaning, problem: Problem | None
    ) -> Meaning:
        words = len(message.text.split())
        if self._has_model and words and not meaning.is_command:
            if heard := await self._model.hear(record, message, meaning):
                return heard
            # Rules would take "leaves help the plant…" for a plea, and the answer would never be graded.
            if problem and needs_a_model(problem, self._language) and words > _LONGEST_PLEA_WORDS:
                raise CannotGradeNow
        return replace(meaning, kind=Kind.QUESTION) if meaning.kind is Kind.UNSURE else meaning


def _looks_like_an_answer(text: str, meaning: Meaning, found: KeyFinding) -> bool:
    """If so, a model need not be asked what kind of message it is."""
    if meaning.kind not in (Kind.ANSWER, Kind.UNSURE):
        return False
    return found.job is ModelJob.JUDGE or found.needs_asking_back or any(map(str.isdigit, text))
