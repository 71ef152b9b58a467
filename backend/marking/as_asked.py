"""The wording that a stored answer was given to, which may not be the course's wording today."""

from dataclasses import dataclass

from ..courses.topics import Problem, pose
from ..maths.text import comparable

_MOST_CHARS_SHOWN = 500


@dataclass(frozen=True, kw_only=True)
class AsAsked:
    """How the question behind an answer was put."""

    # A problem of the course, as it was posed then. Answers stored by 0.1.0 lack it.
    problem: str | None = None
    # Failing that: the message that asked it, while that is kept; and whether the tutor wrote it.
    message: str | None = None
    by_tutor: bool = False

    def asks(self, problem: Problem) -> bool:
        """Whether it is known to have been this problem, in today's words and with today's choices."""
        if self.problem is not None:
            return self.problem.split() == pose(problem).split()
        if self.message is None:
            return False
        if self.by_tutor:
            return f"\n\n{pose(problem)}\n\n" in f"\n\n{self.message}\n\n"
        return comparable(self.message).endswith(comparable(pose(problem)))

    def text(self, problem: Problem | None) -> str | None:
        """`problem` is the one that has its id today."""
        is_unknown = self.problem is None and self.message is None
        if problem and (is_unknown or self.asks(problem)):
            return problem.prompt
        if self.message is None:
            return self.problem
        return self.message.rpartition("\n\n")[2][-_MOST_CHARS_SHOWN:]
