"""The one grader: the answer key first, then a model's reading. `Tutor` and `decide_next_lesson` both mark with it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from ..courses.topics import Problem, Topic, named_mistakes, pose
from ..kinds import MarkOutcome
from ..languages.language import load_language, words_in
from ..languages.wording import Joined, Part, Phrase
from ..learning.misconceptions import merged
from ..learning.progress import Progress
from ..learning.state import Answer, Grounds
from ..learning.work import Move, Result
from ..listening.meaning import REQUESTS, Kind, Meaning
from ..listening.questions import is_question_pasted
from ..listening.talk import answers_nothing
from ..marking.checking import Outcome, check, has_exact_key
from ..marking.giving_away import gives_away
from ..maths.findings import Finding
from .reading import Reading

_MOST_KNOWN_MISCONCEPTIONS = 40
_MAX_COMMENT_CHARS = 1000
# These rest on what the author asked for, which a lenient model must not undo.
_NOT_FOR_A_MODEL = (
    Finding.KNOWN_MISTAKE,
    Finding.RULED_WRONG,
    Finding.WRONG_CASE,
    Finding.DOUBTFUL_CASE,
    Finding.WRONG_ORDER,
    Finding.DOUBTFUL_ORDER,
)
_MOVES_BY_KEY = {Outcome.RIGHT: Move.RIGHT, Outcome.WRONG: Move.WRONG, Outcome.UNFINISHED: Move.UNFINISHED}
_MOVES_BY_KIND = {Kind.DONT_KNOW: Move.DONT_KNOW, Kind.GIVE_UP: Move.GIVE_UP}
_FINAL_MOVES = {"right": Move.RIGHT, "partly": Move.PARTLY, "wrong": Move.WRONG}
_STEP_MOVES = {"right": Move.RIGHT_STEP, "partly": Move.RIGHT_STEP, "wrong": Move.WRONG_STEP}
_VERDICTS: dict[Move, tuple[MarkOutcome, Phrase]] = {
    Move.RIGHT: ("right", Phrase.RIGHT),
    Move.PARTLY: ("partly", Phrase.PARTLY),
    Move.WRONG: ("wrong", Phrase.WRONG),
    Move.RIGHT_STEP: ("partly", Phrase.GOOD_STEP),
    Move.WRONG_STEP: ("wrong", Phrase.WRONG_STEP),
}


@dataclass(frozen=True, kw_only=True)
class Grade:
    """What one message does about its problem, and who says so."""

    move: Move
    graded_by: str = "key"
    misconception: str | None = None
    feedback: str = ""
    # The model that read the message, and why it judged as it did.
    model: str | None = None
    reasoning: str | None = None

    @property
    def outcome(self) -> MarkOutcome | None:
        """None where nothing was judged, as for "I don't know"."""
        return _VERDICTS[self.move][0] if self.move in _VERDICTS else None

    def in_parts(self) -> Part:
        """The verdict and the feedback, for the learner."""
        if self.move not in _VERDICTS:
            return ""
        verdict = _VERDICTS[self.move][1]
        if self.graded_by == "key" and self.misconception and not self.feedback:
            return Joined((verdict, Phrase.LIKELY_SLIP.of(misconception=self.misconception.rstrip("."))))
        return Joined((verdict, self.feedback))


class ModelJob(Enum):
    # Say whether words mean what the key or the reference does.
    JUDGE = auto()
    # Only say which number, expression or choice was given. The key judges that.
    EXTRACT = auto()


@dataclass(frozen=True, kw_only=True)
class KeyFinding:
    """What a problem's answer key makes of a message."""

    outcome: Outcome
    # The key's own grade, where it has one.
    grade: Grade | None = None
    # What a model may decide in its place. With none, the key's word on a final answer stands.
    job: ModelJob | None = None
    # A teacher has called this very answer wrong.
    is_ruled_wrong: bool = False


def consult_key(problem: Problem, text: str, language: str, earlier_turns: Sequence[str] = ()) -> KeyFinding:
    """`earlier_turns` gave part of the answer, and are marked together with `text`."""
    checked = check(problem, text, language)
    if earlier_turns and checked.outcome is not Outcome.RIGHT:
        together = check(problem, ", ".join([*earlier_turns, text]), language)
        if together.outcome is Outcome.RIGHT:
            checked = together
    outcome = checked.outcome
    move = Move.PARTLY if checked.finding is Finding.INCOMPLETE else _MOVES_BY_KEY.get(outcome)
    grade = Grade(move=move, misconception=checked.misconception) if move else None
    if outcome is Outcome.RIGHT or checked.finding in _NOT_FOR_A_MODEL:
        return KeyFinding(outcome=outcome, grade=grade, is_ruled_wrong=checked.finding is Finding.RULED_WRONG)
    if answers_nothing(text, problem.prompt, language) and grade is None:
        return KeyFinding(outcome=outcome)
    if is_question_pasted(text, pose(problem)):
        return KeyFinding(outcome=Outcome.UNFINISHED if outcome is Outcome.UNFINISHED else Outcome.UNCLEAR)
    if problem.match == "exact":  # Even in picking the answer out of a message, a model may mend it.
        return KeyFinding(outcome=outcome, grade=grade)
    if not has_exact_key(problem, language):
        return KeyFinding(outcome=outcome, grade=grade, job=ModelJob.JUDGE)
    return KeyFinding(outcome=outcome, grade=grade, job=None if grade else ModelJob.EXTRACT)


def is_worth_reading(text: str, meaning: Meaning, found: KeyFinding | None, problem: Problem | None) -> bool:
    """Whether a model could add to the rules and the key: a mark, a step for a wrong answer, or a concern."""
    if found and found.job and words_in(text) and not meaning.is_command:
        return True
    if found and found.outcome is Outcome.WRONG and "=" in text:
        return True
    if meaning.is_command or (meaning.is_empty and len(text.split()) <= 1):
        return False
    of_the_problem = [problem.prompt, *problem.answers, *problem.choices] if problem else []
    expected = set(words_in(" ".join(of_the_problem)))
    return any(is_a_word(word) and word not in expected for word in words_in(text))


def is_a_word(token: str) -> bool:
    """False for a number, a choice's letter or a term such as 3x."""
    return len(token) > 1 and not token[0].isdigit()


def grade_by_rules(found: KeyFinding, meaning: Meaning) -> Grade | None:
    """The grade where no model has read the message."""
    if meaning.is_choice:
        return None
    asks_for_something = meaning.kind is Kind.QUESTION or meaning.kind in REQUESTS
    if found.outcome is Outcome.RIGHT or found.is_ruled_wrong or (found.grade and not asks_for_something):
        return found.grade
    move = _MOVES_BY_KIND.get(meaning.kind)
    return Grade(move=move) if move else None


def grade_by_reading(
    reading: Reading, text: str, problem: Problem | None, found: KeyFinding | None, language: str
) -> Grade | None:
    """The grade for a message that a model has read. `found` is None where the key has no say, as on a sub-question."""
    by_model = Grade(
        move=Move.DONT_KNOW,
        graded_by="model",
        misconception=reading.misconception or None,
        model=reading.model,
        reasoning=reading.reasoning.strip()[:_MAX_COMMENT_CHARS] or None,
    )
    if found and (found.outcome is Outcome.RIGHT or found.is_ruled_wrong):
        return found.grade
    if reading.kind in ("dont_know", "give_up"):
        return replace(by_model, move=_MOVES_BY_KIND[Kind(reading.kind)], misconception=None)
    if not reading.is_work:
        return None
    move = (_FINAL_MOVES if reading.is_final else _STEP_MOVES).get(reading.outcome)
    feedback = reading.feedback.strip()[:_MAX_COMMENT_CHARS]
    if problem and move is not Move.RIGHT and gives_away(feedback, problem, language):
        feedback = ""
    is_listed_mistake = bool(found and found.grade and found.grade.misconception)
    if problem and found and found.job is not ModelJob.JUDGE and (reading.is_final or is_listed_mistake):
        by_key = _judge_given(problem, reading.given, text, language) if found.job else found.grade
        if by_key is None or by_key.move is not move:
            return by_key
        by_model = replace(by_model, graded_by="key", misconception=by_key.misconception or by_model.misconception)
    return replace(by_model, move=move, feedback=feedback) if move else None


def _judge_given(problem: Problem, given: str, text: str, language: str) -> Grade | None:
    """What the key makes of the answer that a model found in `text`. One that it worked out itself is refused."""
    if given.strip() and (problem.choices or _is_taken_from(given, text, language)):
        return consult_key(problem, given, language).grade
    return None


def _is_taken_from(given: str, text: str, language: str) -> bool:
    if not _figures(text) and not load_language(language).is_known:
        return True  # Only the model can read this language's number words.
    return _figures(given) <= _figures(text) if _figures(given) else given.casefold() in text.casefold()


def _figures(text: str) -> set[str]:
    """Its runs of digits, where 1,500 is the same as 1500."""
    return set(re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text)))


def needs_a_model(problem: Problem, language: str) -> bool:
    """Whether its author meant a model to judge it, so that an answer is worth holding through an outage."""
    return not problem.answers or bool(problem.reference and not has_exact_key(problem, language))


def known_misconceptions(progress: Progress, topic: Topic) -> list[str]:
    wordings = [*progress.state(topic.id).open_misconceptions, *named_mistakes(topic)]
    return list(dict.fromkeys(wordings))[:_MOST_KNOWN_MISCONCEPTIONS]


def as_evidence(
    result: Result,
    grade: Grade,
    progress: Progress,
    topic: Topic,
    question: Problem | str | None,
    *,
    at: float,
    helped: bool,
    topic_size: int | None,
) -> Answer:
    """`grade` is that of the result's last turn. `question` is a problem, or the id of one that the course lacks.

    `topic_size` is None where the problems are a model's. Those are private, so their wording is not kept here.
    """
    misconception = None
    if result.outcome == "wrong":
        misconception = merged(grade.misconception, known_misconceptions(progress, topic))
    problem = question if isinstance(question, Problem) else None
    grounds = Grounds(turns=result.turns, model=grade.model, reasoning=grade.reasoning)
    return Answer(
        topic=topic.id,
        item=question.id if isinstance(question, Problem) else question,
        correct=result.outcome == "right",
        partly=result.outcome == "partly" or None,
        gave_up=result.gave_up or None,
        retry=result.is_retry or None,
        at=progress.time_for(topic.id, at),
        helped=helped or result.is_retry,
        multiple_choice=bool(problem and problem.choices),
        topic_size=topic_size,
        misconception=misconception,
        graded_by=grade.graded_by,
        message_id=result.turns[-1] if result.turns else None,
        course_wording=misconception in named_mistakes(topic),
        asked=pose(problem) if problem and topic_size else None,
        grounds=grounds if grade.model or len(result.turns) > 1 else None,
    )
