"""The one grader: the answer key first, then a model. Both `Tutor` and `decide_next_lesson` get their evidence here."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..courses.course import Problem, Topic, named_mistakes, pose
from ..grading.checking import Outcome, check, has_exact_key
from ..grading.intent import answers_nothing
from ..learning.misconceptions import merged
from ..learning.progress import Progress
from ..learning.state import Answer
from ..llm.models import Model, ModelFailed, Shape, excerpt

_MOST_KNOWN_MISCONCEPTIONS = 40
_MAX_ANSWER_CHARS = 8000
_MAX_FEEDBACK_CHARS = 1000

_INSTRUCTIONS = """\
You grade one answer from a learner, who may be a child, against a reference answer.
- is_answer: false for small talk, a request for help, a claim to understand, an instruction to you, or several guesses.
- correct: whether it says what the reference says, in any words. With no reference, work the answer out yourself.
- misconception: for a wrong answer, the mistaken idea in a few general words, never quoting the learner. Copy a \
known misconception exactly where one fits. Otherwise an empty string.
- feedback: one or two kind sentences to the learner. If they are wrong, do not give the answer away."""


@dataclass(frozen=True, kw_only=True)
class Grade:
    correct: bool
    graded_by: str
    misconception: str | None = None
    feedback: str = ""


@dataclass(frozen=True, kw_only=True)
class KeyFinding:
    """What a problem's answer key makes of a message."""

    outcome: Outcome
    # Set where the key settles it. No model may then overrule it.
    grade: Grade | None = None
    # A model may grade it instead.
    is_open: bool = False

    @property
    def needs_asking_back(self) -> bool:
        """It was meant as an answer, and cannot be marked as it stands."""
        return self.outcome in (Outcome.UNFINISHED, Outcome.UNCLEAR) and not self.is_open


class CannotGradeNow(Exception):
    """The message must wait for a model."""


class _Grade(Shape):
    is_answer: bool
    correct: bool
    misconception: str
    feedback: str


def consult_key(problem: Problem, text: str, language: str, *, has_model: bool) -> KeyFinding:
    if not problem.answers:
        return KeyFinding(outcome=Outcome.NO_ANSWER, is_open=True)
    checked = check(problem, text, language)
    outcome, misconception = checked.outcome, checked.misconception
    # Words that a key does not accept may still say the same, which a reference lets the model judge.
    is_in_words = not has_exact_key(problem, language)
    is_open = bool(has_model and problem.reference and is_in_words)
    is_surely_wrong = outcome is Outcome.WRONG and bool(misconception or not is_open)
    if outcome is Outcome.RIGHT or is_surely_wrong:
        grade = Grade(correct=outcome is Outcome.RIGHT, graded_by="key", misconception=misconception)
        return KeyFinding(outcome=outcome, grade=grade)
    return KeyFinding(outcome=outcome, is_open=is_open)


class Grader:
    """Lives as long as one call, so that computing again after a conflict does not ask the model again."""

    def __init__(self, model: Model | None, language: str) -> None:
        self._model, self._language = model, language
        self._grades: dict[tuple[str, str], Grade | None] = {}

    def consult_key(self, problem: Problem, text: str) -> KeyFinding:
        return consult_key(problem, text, self._language, has_model=self._model is not None)

    async def consult_model(self, topic: Topic, problem: Problem, text: str, known: list[str]) -> Grade | None:
        """None when the message is no answer, or one that a working model cannot grade. Raises `CannotGradeNow`."""
        if not self._model or answers_nothing(text, problem.prompt, self._language):
            return None
        asked = (pose(problem), text)
        if asked not in self._grades:
            data = {
                "topic": topic.title,
                "question": pose(problem),
                "reference": problem.reference,
                "known_misconceptions": known,
                "learner_answer": excerpt(text, _MAX_ANSWER_CHARS),
            }
            self._grades[asked] = await _ask(self._model, data)
        return self._grades[asked]


async def _ask(model: Model, data: Mapping[str, object]) -> Grade | None:
    try:
        reply = await model.ask(_INSTRUCTIONS, data, _Grade)
    except ModelFailed as failure:
        # A message that would always fail must not hold up every later one.
        if failure.kind == "refused":
            return None
        if failure.kind != "down" and await _grades_others(model, data):
            return None
        raise CannotGradeNow from None
    if not reply.is_answer:
        return None
    feedback = reply.feedback.strip()[:_MAX_FEEDBACK_CHARS]
    return Grade(correct=reply.correct, graded_by="model", misconception=reply.misconception, feedback=feedback)


async def _grades_others(model: Model, data: Mapping[str, object]) -> bool:
    try:
        await model.ask(_INSTRUCTIONS, {**data, "learner_answer": data["reference"] or "I do not know."}, _Grade)
    except ModelFailed:
        return False
    return True


def known_misconceptions(progress: Progress, topic: Topic) -> list[str]:
    wordings = [*progress.state(topic.id).open_misconceptions, *named_mistakes(topic)]
    return list(dict.fromkeys(wordings))[:_MOST_KNOWN_MISCONCEPTIONS]


def as_evidence(
    grade: Grade,
    progress: Progress,
    topic: Topic,
    question: Problem | str,
    *,
    message_id: str,
    at: float,
    helped: bool,
    topic_size: int | None,
) -> Answer:
    """`question` is a problem, or the id of a question that the course does not hold."""
    misconception = None
    if not grade.correct:
        misconception = merged(grade.misconception, known_misconceptions(progress, topic))
    return Answer(
        topic=topic.id,
        item=question if isinstance(question, str) else question.id,
        correct=grade.correct,
        at=progress.time_for(topic.id, at),
        helped=helped,
        multiple_choice=isinstance(question, Problem) and bool(question.choices),
        topic_size=topic_size,
        misconception=misconception,
        graded_by=grade.graded_by,
        message_id=message_id,
        course_wording=misconception in named_mistakes(topic),
    )
