"""Understanding a message about the open problem: by its key, by rules, and by a model where there is one."""

from dataclasses import dataclass

from ...courses.course import Problem, Topic
from ...db.store import arun
from ...grading.checking import Outcome
from ...grading.intent import Intent, read_intent
from ...llm.models import Model
from ...storage.conversations import Conversation
from ...storage.learner_record import LearnerRecord
from ...storage.turns import ActionName, WaitingMessage
from ..grader import CannotGradeNow, Grade, Grader, KeyFinding, ModelJob, known_misconceptions, needs_a_model
from ..selector import HISTORY_SHOWN, select, select_by_rules

_LONGEST_PLEA_WORDS = 8


@dataclass(frozen=True)
class Unmarkable:
    """An answer that cannot be marked as it stands."""

    outcome: Outcome


@dataclass(frozen=True)
class NoAnswer:
    """Anything else, and what the selector would do about it."""

    action: ActionName


class Listener:
    def __init__(self, model: Model | None, language: str) -> None:
        self._model, self._grader, self._language = model, Grader(model, language), language

    async def understand(
        self, record: LearnerRecord, topic: Topic, problem: Problem, message: WaitingMessage
    ) -> Grade | Unmarkable | NoAnswer:
        """Raises `CannotGradeNow` if it must wait for a model."""
        if earlier := message.earlier_grade:
            return Grade(correct=earlier.correct, graded_by=earlier.graded_by, misconception=earlier.misconception)
        text = message.text
        found = self._grader.consult_key(problem, text)
        if found.job and self._looks_like_an_answer(text, found):
            return await self._with_model(record, topic, problem, text, found)
        if not found.job and (found.grade or found.needs_asking_back):
            return found.grade or Unmarkable(found.outcome)
        action = await self._select(record, message, is_open=needs_a_model(problem, self._language))
        if action == "evaluate_answer" and found.job:
            return await self._with_model(record, topic, problem, text, found)
        return NoAnswer(action)

    def _looks_like_an_answer(self, text: str, found: KeyFinding) -> bool:
        """If so, the selector need not be asked."""
        if read_intent(text, self._language) is not Intent.OTHER:
            return False
        return found.job is ModelJob.JUDGE or found.needs_asking_back or any(map(str.isdigit, text))

    async def _with_model(
        self, record: LearnerRecord, topic: Topic, problem: Problem, text: str, by_key: KeyFinding
    ) -> Grade | Unmarkable | NoAnswer:
        known = known_misconceptions(record.progress, topic)
        found = await self._grader.consult_model(topic, problem, text, by_key, known)
        if found.grade:
            return found.grade
        return Unmarkable(found.outcome) if found.needs_asking_back else NoAnswer("question_user")

    async def _select(self, record: LearnerRecord, message: WaitingMessage, *, is_open: bool) -> ActionName:
        if not self._model or not message.text.strip():
            return select_by_rules(message.text, asked=True, language=self._language)["action"]
        earlier = Conversation(record.session_id).page(HISTORY_SHOWN, before=message.position)
        page = await arun(record.enrolment.store, earlier)
        history = [{"role": row.role, "content": row.content} for row in page.rows]
        selection = await select(message.text, history, self._model, self._language)
        # Rules would take "leaves help the plant…" for a plea, and the answer would never be graded.
        if selection["source"] == "rules" and is_open and len(message.text.split()) > _LONGEST_PLEA_WORDS:
            raise CannotGradeNow
        return selection["action"]
