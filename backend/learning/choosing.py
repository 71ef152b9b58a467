"""Which problem to pose next."""

from collections.abc import Callable, Collection, Sequence

from ..courses.topics import Problem
from .likeness import likeness
from .misconceptions import same_misconception
from .state import TopicState

TARGET_CHANCE = 0.7
# For a learner who is struggling.
EASY_CHANCE = 0.9


def is_aimed(problem: Problem, misconceptions: Collection[str]) -> bool:
    return any(same_misconception(shown, held) for shown in problem.mistakes.values() for held in misconceptions)


def choose_problem(
    problems: Sequence[Problem],
    state: TopicState,
    *,
    chance: Callable[[Problem], float] | None = None,
    target: float = TARGET_CHANCE,
    avoid: str | None = None,
    example: str = "",
) -> Problem | None:
    """One aimed at an open misconception, unseen first; then any unseen; then the longest unsolved.

    `chance` is given where difficulties are known, and picks among equals the one nearest `target`.
    Before that, those most like a worked `example` come first.
    """
    misconceptions = state.open_misconceptions

    def rank(problem: Problem) -> tuple[bool, ...]:
        seen = state.questions.get(problem.id)
        solved = bool(seen and seen.solved)
        aimed = bool(misconceptions) and not solved and is_aimed(problem, misconceptions)
        return problem.id == avoid, not aimed, seen is not None, solved, problem.id in state.right_items

    def among_equals(problem: Problem) -> float:
        # Seen problems take turns, or the best-matched two would be posed for ever.
        if seen := state.questions.get(problem.id):
            return seen.seen_after
        return abs(chance(problem) - target) if chance else 0.0

    ranks = [rank(problem) for problem in problems]
    best = min(ranks, default=None)
    equals = [problem for problem, its_rank in zip(problems, ranks, strict=True) if its_rank == best]
    if example and equals and equals[0].id not in state.questions:
        closest = max(likeness(problem, example) for problem in equals)
        equals = [problem for problem in equals if likeness(problem, example) == closest]
    return min(equals, key=among_equals, default=None)
