"""Understanding a message: by the open problem's key, by rules, and by a model where there is one."""

from dataclasses import dataclass
from typing import TypeAlias

from ...courses.course import Course, Problem, Topic
from ...kinds import ActionName
from ...languages.language import words_in
from ...listening.intent import Intent, asks_for_a_hint, is_ready_to_go_on, read_intent, wants_another
from ...listening.wishes import Wish, is_real_question, read_wish
from ...llm.models import Model, excerpt
from ...marking.checking import Outcome
from ...storage.learner_record import LearnerRecord
from ...storage.turns import WaitingMessage
from ..grader import CannotGradeNow, Grade, Grader, KeyFinding, ModelJob, known_misconceptions, needs_a_model
from ..selector import select_by_rules
from .hearing import Ear, Hearing

_LONGEST_PLEA_WORDS = 8
_LONGEST_COMMAND_WORDS = 3
# Fewer words than this leave no room for anything that the rules for concerns would miss.
_FEWEST_WORDS_TO_SCREEN = 4


@dataclass(frozen=True)
class Unmarkable:
    """An answer that cannot be marked as it stands."""

    outcome: Outcome


@dataclass(frozen=True, kw_only=True)
class Question:
    # Answering it would help with the open problem.
    about_the_problem: bool = False


@dataclass(frozen=True)
class NoAnswer:
    """Anything else, and what the selector would do about it."""

    action: ActionName
    # A model took it for talk that is off the subject.
    is_chat: bool = False


Meaning: TypeAlias = Grade | Unmarkable | Question | Wish | NoAnswer


class Listener:
    """Its methods raise `ConcernRaised` where a model sees danger in the message."""

    def __init__(self, course: Course, model: Model | None) -> None:
        self._course, self._language, self._has_model = course, course.language, model is not None
        self._grader, self._ear = Grader(model, course.language), Ear(course, model)

    async def understand(
        self, record: LearnerRecord, topic: Topic, problem: Problem, message: WaitingMessage
    ) -> Meaning:
        """Raises `CannotGradeNow` if it must wait for a model."""
        if earlier := message.earlier_grade:
            return Grade(correct=earlier.correct, graded_by=earlier.graded_by, misconception=earlier.misconception)
        text = message.text
        found = self._grader.consult_key(problem, text)
        if found.grade and found.grade.correct:
            await self.screen(record, message, besides=" ".join(problem.answers))
            return found.grade
        if wish := await self._wish(record, message, question=problem.prompt):
            return wish
        if self._is_question_about(problem, text) and not await self._is_heard_as_an_answer(record, message):
            return await self._question(record, message)
        if found.job and self._looks_like_an_answer(text, found):
            return await self._with_model(record, topic, problem, message, found)
        if not found.job and found.grade:
            return found.grade  # The model that writes the feedback reads it.
        if not found.job and found.needs_asking_back:
            await self.screen(record, message, besides=problem.prompt)
            return Unmarkable(found.outcome)
        meaning = await self._other_than_an_answer(record, message, is_open=needs_a_model(problem, self._language))
        if found.job and meaning == NoAnswer("evaluate_answer"):
            return await self._with_model(record, topic, problem, message, found)
        return meaning

    async def overhear(self, record: LearnerRecord, message: WaitingMessage) -> Meaning:
        """For a message that cannot be an answer, since nothing was asked or it came out of step."""
        if wish := await self._wish(record, message):
            return wish
        if is_real_question(message.text, self._language):
            return await self._question(record, message)
        if is_ready_to_go_on(message.text, self._language) or len(message.text.split()) < _FEWEST_WORDS_TO_SCREEN:
            await self.screen(record, message)
            return NoAnswer("question_user")
        return await self._other_than_an_answer(record, message, is_open=False)

    async def screen(self, record: LearnerRecord, message: WaitingMessage, *, besides: str = "") -> None:
        """Have a model read a message that the rules have settled, if there is more in it."""
        expected = set(words_in(besides))
        words = [word for word in words_in(excerpt(message.text)) if word not in expected and not word.isdigit()]
        if len(words) >= _FEWEST_WORDS_TO_SCREEN:
            await self._ear.hear(record, message)

    async def _wish(self, record: LearnerRecord, message: WaitingMessage, *, question: str = "") -> Wish | None:
        topics, is_choosing = self._course.teaching_order, record.bookmark.choosing
        wish = read_wish(message.text, topics, self._language, is_choosing=is_choosing, question=question)
        if wish:
            await self.screen(record, message)
        return wish

    def _is_question_about(self, problem: Problem, text: str) -> bool:
        """The problem may itself be quoted, or have a question for its answer."""
        if not is_real_question(text, self._language) or self._grader.is_restating(problem, text):
            return False
        return not any(is_real_question(answer, self._language) for answer in problem.answers)

    async def _is_heard_as_an_answer(self, record: LearnerRecord, message: WaitingMessage) -> bool:
        """A shy answer may be put as a question: "is it because the air expands?"."""
        heard = await self._ear.hear(record, message)
        return heard is not None and (heard.action, heard.wants) == ("evaluate_answer", "nothing_else")

    async def _question(self, record: LearnerRecord, message: WaitingMessage) -> Meaning:
        heard = await self._ear.hear(record, message)
        if heard is None:
            return Question()
        return _as_asked_for(heard) or Question(about_the_problem=heard.about_the_problem)

    def _looks_like_an_answer(self, text: str, found: KeyFinding) -> bool:
        """If so, the selector need not be asked."""
        if read_intent(text, self._language) is not Intent.OTHER:
            return False
        return found.job is ModelJob.JUDGE or found.needs_asking_back or any(map(str.isdigit, text))

    async def _with_model(
        self, record: LearnerRecord, topic: Topic, problem: Problem, message: WaitingMessage, by_key: KeyFinding
    ) -> Meaning:
        known = known_misconceptions(record.progress, topic)
        found = await self._grader.consult_model(topic, problem, message.text, by_key, known)
        if found.grade:
            return found.grade
        if found.is_something_else:
            heard = await self._ear.hear(record, message)
            if asked_for := heard and _as_asked_for(heard):
                return asked_for
        return Unmarkable(found.outcome) if found.needs_asking_back else NoAnswer("question_user")

    async def _other_than_an_answer(self, record: LearnerRecord, message: WaitingMessage, *, is_open: bool) -> Meaning:
        text, words = message.text, len(message.text.split())
        by_rules = select_by_rules(text, asked=True, language=self._language)["action"]
        is_command = asks_for_a_hint(text, self._language) or wants_another(text, self._language)
        if not self._has_model or not words or (is_command and words <= _LONGEST_COMMAND_WORDS):
            return self._by_rules(text, by_rules)
        if heard := await self._ear.hear(record, message):
            return _as_asked_for(heard) or NoAnswer(heard.action)
        # Rules would take "leaves help the plant…" for a plea, and the answer would never be graded.
        if is_open and words > _LONGEST_PLEA_WORDS:
            raise CannotGradeNow
        return self._by_rules(text, by_rules)

    def _by_rules(self, text: str, action: ActionName) -> Meaning:
        is_plea = read_intent(text, self._language) is Intent.HELP
        return Question() if action == "teach_concept" and not is_plea else NoAnswer(action)


def _as_asked_for(heard: Hearing) -> Question | Wish | NoAnswer | None:
    """None where the selector's action says it all."""
    match heard.wants:
        case "nothing_else":
            return None
        case "question":
            return Question(about_the_problem=heard.about_the_problem)
        case "chat":
            return NoAnswer("question_user", is_chat=True)
    return Wish(heard.wants, heard.topic if heard.wants == "topics" else None)
