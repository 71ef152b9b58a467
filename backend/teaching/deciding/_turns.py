"""What one of the learner's messages does, and to which problem: by rules and keys, or by a model's reading."""

from dataclasses import dataclass, replace

from ...courses.topics import Problem, Topic
from ...courses.uncharted import AnyCourse
from ...learning.work import Move
from ...listening.meaning import PLEAS, Kind, Meaning
from ...listening.questions import is_question_pasted
from ...listening.rules import read_meaning
from ...listening.talk import answers_nothing
from ...llm.models import excerpt
from ...marking.checking import Outcome, ruling_on
from ...storage.unread import OpenWork, TranscriptLine, Unread
from ..grader import Grade, consult_key, grade_by_reading, grade_by_rules, is_worth_reading
from ..reading import MAX_ANSWER_CHARS, Reading
from ._questions import is_follow_up, latest_question, open_question, problem_asked

_LINES_LOOKED_BACK = 40
_LONGEST_PLEA_WORDS = 8


@dataclass(frozen=True, kw_only=True)
class LearnerTurn:
    line: TranscriptLine
    meaning: Meaning
    # The message that set its problem. That is the learner's own, for work that nobody asked for.
    asked_in: TranscriptLine | None = None
    grade: Grade | None = None
    helped: bool = False
    is_retry: bool = False
    # It may be about another topic.
    is_elsewhere: bool = False
    # Only a model can mark it; and a model could add something, if only a concern.
    needs_reading: bool = False
    is_worth_reading: bool = False
    # The tutor has said more since the question, so rules have only guessed. That stands if a model is down.
    is_a_guess: bool = False


@dataclass(frozen=True)
class TurnReader:
    course: AnyCourse
    topic: Topic
    has_model: bool

    def by_rules(self, line: TranscriptLine, earlier: list[TranscriptLine], open_work: OpenWork | None) -> LearnerTurn:
        text, language = line.content, self.course.language
        is_followed_up = bool(open_work and open_work.work.follow_ups)
        question = open_question(earlier[-_LINES_LOOKED_BACK:], self.topic, language, is_followed_up=is_followed_up)
        latest = latest_question(earlier)
        asked = Problem("asked", latest.content) if latest else None
        turn = LearnerTurn(line=line, meaning=read_meaning(text, language, question.problem if question else asked))
        if len(text) > MAX_ANSWER_CHARS:
            return turn
        if latest and self._is_another_topics(latest):
            return replace(turn, is_elsewhere=True)
        asking = latest.content if latest else ""
        is_empty = answers_nothing(text, asking, language) or is_question_pasted(text, asking)
        if question is None or not (question.problem.answers or ruling_on(question.problem, text, language)):
            is_worth = is_worth_reading(text, turn.meaning, None, None) and not is_question_pasted(text, asking)
            return replace(turn, needs_reading=not is_empty, is_worth_reading=is_worth or not is_empty)

        found = consult_key(question.problem, text, language, _parts_so_far(earlier, open_work, question.problem))
        turn = replace(
            turn,
            asked_in=question.asked_in,
            helped=question.helped,
            is_retry=question.is_retry,
            is_worth_reading=is_worth_reading(text, turn.meaning, found, question.problem),
        )
        grade = grade_by_rules(found, turn.meaning)
        # After the tutor has said more, a wrong answer may be a right one to that.
        is_wrong = grade is not None and grade.move is Move.WRONG
        is_in_doubt = is_wrong and (
            question.is_overlaid or (question.is_remote and not (grade and grade.misconception))
        )
        if self.has_model and not question.is_plain and not (is_empty and not turn.is_worth_reading):
            turn = replace(turn, is_a_guess=True, is_worth_reading=True)
        is_short_plea = turn.meaning.kind in PLEAS and len(text.split()) <= _LONGEST_PLEA_WORDS
        is_for_a_model = is_in_doubt or (found.job and not turn.meaning.is_command and not is_short_plea)
        if self.has_model and is_for_a_model and not is_empty:
            return replace(turn, needs_reading=True, is_worth_reading=True)
        if is_in_doubt:
            return turn
        meaning = replace(turn.meaning, kind=Kind.ANSWER) if grade and grade is found.grade else turn.meaning
        return replace(turn, grade=grade, meaning=meaning)

    def by_reading(
        self, turn: LearnerTurn, reading: Reading, earlier: list[TranscriptLine], open_work: OpenWork | None
    ) -> LearnerTurn:
        """`turn` is what rules made of it. Where they are sure of its problem, that stands."""
        line, language = turn.line, self.course.language
        # What the key has marked is no chat.
        if turn.is_a_guess and not (reading.kind == "chat" and turn.grade and turn.grade.outcome):
            turn = LearnerTurn(line=line, meaning=turn.meaning)
        meaning = reading.meaning(turn.meaning)
        asked_in = turn.asked_in or _asked_in(reading, line, earlier, open_work)
        if turn.asked_in is None and (not reading.on_topic or (asked_in and self._is_another_topics(asked_in))):
            return LearnerTurn(line=line, meaning=meaning, is_elsewhere=True)
        if asked_in is None or (asked_in is not line and answers_nothing(line.content, asked_in.content, language)):
            return replace(turn, meaning=meaning)

        problem, found = problem_asked(asked_in, self.topic), None
        if problem and (turn.asked_in or reading.is_final):
            found = consult_key(problem, line.content, language, _parts_so_far(earlier, open_work, problem))
        grade = grade_by_reading(reading, line.content, problem, found, language)
        if grade is None and turn.grade and reading.kind not in ("question", "repeat"):
            return turn
        if grade and problem and _is_right_for_a_sub_question(grade, reading, problem, earlier):
            grade = replace(grade, move=Move.RIGHT_STEP, graded_by="model", misconception=None)
        if found and found.outcome is Outcome.RIGHT:
            meaning = replace(meaning, kind=Kind.ANSWER)
        helped = turn.helped or _was_helped(reading, asked_in, earlier)
        return replace(turn, meaning=meaning, asked_in=asked_in, grade=grade, helped=helped)

    def passed_over(self, unread: Unread) -> list[TranscriptLine]:
        """The new messages that have words, and that no model will read for marking. Oldest first."""
        lines = [
            TranscriptLine(id=each.id, position=each.position, role="user", content=each.content, at=0)
            for each in unread.screening.messages
            if each.is_passed_over and not each.is_known
        ]
        for number, line in enumerate(unread.messages):
            question = latest_question(unread.messages[:number]) if line.to_read else None
            is_elsewhere = question is not None and self._is_another_topics(question)
            if line.to_read and (is_elsewhere or len(line.content) > MAX_ANSWER_CHARS):
                lines.append(line)
        lines = [replace(line, content=excerpt(line.content, MAX_ANSWER_CHARS)) for line in lines]
        return sorted(filter(self._has_words, lines), key=lambda line: line.position)

    def _has_words(self, line: TranscriptLine) -> bool:
        return is_worth_reading(line.content, read_meaning(line.content, self.course.language, None), None, None)

    def _is_another_topics(self, question: TranscriptLine) -> bool:
        if problem_asked(question, self.topic):
            return False
        return any(problem_asked(question, other) for other in self.course.teaching_order)


def _parts_so_far(earlier: list[TranscriptLine], open_work: OpenWork | None, problem: Problem) -> list[str]:
    if open_work is None or open_work.problem != problem.id or not open_work.work.follow_ups:
        return []
    return [line.content for line in earlier if line.id in open_work.work.turns]


def _asked_in(
    reading: Reading, line: TranscriptLine, earlier: list[TranscriptLine], open_work: OpenWork | None
) -> TranscriptLine | None:
    """The message that the reading points at, if that can have set a problem."""
    # Work that was not asked for sets its own problem, and later turns may go on with it.
    named = next((each for each in earlier if each.position == reading.asked_in), None)
    is_open_problem = open_work is not None and open_work.asked_in == reading.asked_in
    if named and (named.role == "assistant" or is_open_problem):
        return named
    if reading.kind == "attempt":
        return line
    # A wrong answer counts even where the model points at no question.
    if reading.is_work and reading.outcome == "wrong":
        return next((each for each in reversed(earlier) if each.role == "assistant"), line)
    return None


def _is_right_for_a_sub_question(
    grade: Grade, reading: Reading, problem: Problem, earlier: list[TranscriptLine]
) -> bool:
    """The key is to the whole problem. Where the tutor has asked something smaller since, it cannot say wrong alone."""
    latest = latest_question(earlier)
    if grade.move is not Move.WRONG or reading.outcome != "right" or latest is None or "?" not in latest.content:
        return False
    return is_follow_up(latest, problem, earlier[: earlier.index(latest)])


def _was_helped(reading: Reading, asked_in: TranscriptLine, earlier: list[TranscriptLine]) -> bool:
    """A tip that came with the question is no help, unless it told the answer."""
    tutor_said_more = any(each.role == "assistant" and each.position > asked_in.position for each in earlier)
    return reading.help == "told" or (reading.help == "hint" and tutor_said_more)
