"""Following the work on each problem through a conversation's turns, and collecting the evidence that it gives."""

from dataclasses import replace

from ...courses.topics import Topic
from ...languages.wording import in_words
from ...learning.lesson import MessageMark
from ...learning.progress import Progress
from ...learning.twins import ChatAnswer
from ...learning.work import Move, Result, Work, after_move, on_leaving, on_next_problem
from ...listening.meaning import Kind
from ...storage.unread import OpenWork, TranscriptLine
from ..grader import Grade, as_evidence
from ..recollection import Slip
from ._questions import is_resent, item_of, problem_asked
from ._turns import LearnerTurn

_MOST_TURNS_SHOWN = 6


class Tally:
    """It changes only itself. Its `lines` show each message that has become evidence."""

    def __init__(
        self,
        lines: list[TranscriptLine],
        open_work: OpenWork | None,
        progress: Progress,
        topic: Topic,
        *,
        topic_size: int | None,
        language: str,
    ) -> None:
        self.lines, self._progress, self._topic = list(lines), progress, topic
        self._topic_size, self._language = topic_size, language
        positions = {line.position for line in lines}
        # Work on a problem whose message has been deleted is dropped.
        self.open_work = open_work if open_work and open_work.asked_in in positions else None
        self.answers: list[ChatAnswer] = []
        self.marks: list[MessageMark] = []
        self.slip: Slip | None = None
        self.skips: list[TranscriptLine] = []

    def before(self, line: TranscriptLine) -> list[TranscriptLine]:
        return [each for each in self.lines if each.position < line.position]

    def add(self, turn: LearnerTurn) -> None:
        # After another topic, a problem that was missed is asked afresh.
        if turn.is_elsewhere and self.open_work and self.open_work.work.is_counted:
            self.open_work = None
        if turn.asked_in is None or self._is_resent(turn, turn.asked_in):
            return
        line, grade = turn.line, turn.grade
        current = self._work_on(turn.asked_in, is_retry=turn.is_retry)
        current = replace(current, helped=current.helped or turn.helped)
        is_solved = current.ended_in is not None
        # After the right answer, only going back on it is news.
        if grade and (not is_solved or grade.move is Move.WRONG):
            current = self._after(current, grade, line)
        elif turn.meaning.kind is Kind.SKIP and not is_solved:
            self._leave(current)
            self.skips.append(line)
            current = replace(current, work=Work(), ended_in=line.position, is_skipped=True)
        self.open_work = current

    def _work_on(self, asked_in: TranscriptLine, *, is_retry: bool) -> OpenWork:
        """The open work, if it is on this problem. Otherwise that is left, and new work begins."""
        current = self.open_work
        if current:
            is_same_problem = item_of(self._asking(current), self._topic) == item_of(asked_in, self._topic)
            is_asked_afresh = current.ended_in is not None and asked_in.position > current.ended_in
            if is_same_problem and not is_asked_afresh and not current.is_skipped:
                return current
            self._leave(current)
        problem = problem_asked(asked_in, self._topic)
        work = replace(on_next_problem(current.work if current else Work()), is_counted=is_retry)
        return OpenWork(asked_in=asked_in.position, problem=problem.id if problem else None, work=work)

    def _after(self, current: OpenWork, grade: Grade, line: TranscriptLine) -> OpenWork:
        work, result = after_move(current.work, grade.move, line.id)
        if result:
            self._keep(result, grade, current, line)
        if grade.outcome == "wrong":
            asking = self._asking(current)
            problem = problem_asked(asking, self._topic)
            self.slip = Slip(problem.prompt if problem else asking.content, line.content, grade.misconception)
        if outcome := grade.outcome or (result and result.outcome):
            problem_id = current.problem or self._asking(current).problem_id
            self.marks.append(MessageMark(line.id, problem_id, outcome, in_words(grade.in_parts(), self._language)))
        return replace(
            current,
            work=work,
            shown=(*current.shown, line.id)[-_MOST_TURNS_SHOWN:],
            ended_in=line.position if grade.move is Move.RIGHT else None,
            graded_by=grade.graded_by,
            model=grade.model,
            at=line.at,
        )

    def _leave(self, current: OpenWork) -> None:
        result = on_leaving(current.work)
        item = item_of(self._asking(current), self._topic)
        # The app may have recorded an answer to it since.
        if result is None or any(line.item == item for line in self.lines if line.position > current.asked_in):
            return
        # Its last turn may have been deleted.
        if last := next((line for line in self.lines if line.id == result.turns[-1] and line.correct is None), None):
            grade = Grade(move=Move.GIVE_UP, graded_by=current.graded_by, model=current.model)
            self._keep(result, grade, current, last)

    def _keep(self, result: Result, grade: Grade, current: OpenWork, line: TranscriptLine) -> None:
        asking = self._asking(current)
        answer = as_evidence(
            result,
            grade,
            self._progress,
            self._topic,
            problem_asked(asking, self._topic) or item_of(asking, self._topic),
            at=line.at,
            helped=current.helped,
            topic_size=self._topic_size,
        )
        asked = [each.at for each in self.before(line) if each.role == "assistant"]
        followed = [each.at for each in self.lines if each.role == "user" and each.position > line.position]
        chat_answer = ChatAnswer(
            answer=answer, asked_at=max(asked, default=None), followed_at=min(followed, default=None)
        )
        self.answers.append(chat_answer)
        self.lines[self.lines.index(line)] = replace(line, item=answer.item, correct=answer.correct)

    def _is_resent(self, turn: LearnerTurn, asked_in: TranscriptLine) -> bool:
        """Saying "I don't know" again is no refresh."""
        if turn.grade is None or turn.grade.outcome is None:
            return False
        problem = problem_asked(asked_in, self._topic)
        words = problem.prompt if problem else asked_in.content
        return is_resent(turn.line, item_of(asked_in, self._topic), words, self.before(turn.line))

    def _asking(self, work: OpenWork) -> TranscriptLine:
        return next(line for line in self.lines if line.position == work.asked_in)
