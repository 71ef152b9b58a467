"""Which answers count as helped: the next after a hint or a miss, and any that could be copied from the tutor."""

from ...courses.topics import Problem, Topic
from ...storage.bookmark import Bookmark
from .state import TutorState

_MOST_HELPED_REMEMBERED = 20
_MOST_SHOWN_REMEMBERED = 100
_FORGOTTEN_AFTER = 12 * 3600
# In a smaller topic, a learner who had seen every answer would have no way left to master it that day.
_FEWEST_PROBLEMS_TO_RULE_ONE_OUT = 6


def is_helped(bookmark: Bookmark, problem: Problem, now: float) -> bool:
    shown_at = bookmark.answers_shown.get(problem.id)
    return problem.id in bookmark.helped or (shown_at is not None and now - shown_at < _FORGOTTEN_AFTER)


def helping_with(state: TutorState, problem: Problem) -> TutorState:
    others = (each for each in state.bookmark.helped if each != problem.id)
    return state.noting(helped=(*others, problem.id)[-_MOST_HELPED_REMEMBERED:])


def help_used(state: TutorState, problem: Problem) -> TutorState:
    return state.noting(helped=tuple(each for each in state.bookmark.helped if each != problem.id))


def showing_answer(state: TutorState, topic: Topic, problem: Problem, now: float) -> TutorState:
    if len(topic.problems) < _FEWEST_PROBLEMS_TO_RULE_ONE_OUT:
        return state
    shown = {**state.bookmark.answers_shown, problem.id: now}
    recent = [
        problem_id for problem_id in sorted(shown, key=shown.__getitem__) if now - shown[problem_id] < _FORGOTTEN_AFTER
    ]
    return state.noting(
        answers_shown={problem_id: shown[problem_id] for problem_id in recent[-_MOST_SHOWN_REMEMBERED:]}
    )
