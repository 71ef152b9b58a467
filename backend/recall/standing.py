"""What a learner has mastered and struggled with, in a few lines, from graded answers alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo

from ..db.steps import Steps
from ..learning.policy import status, understanding
from ..learning.state import TopicState
from ..storage.profile import CourseStanding, TopicInLesson, load_profile
from .briefing import quoted

_MOST_LISTED = 8
_MOST_MISCONCEPTIONS = 5
_MOST_COURSES = 5


@dataclass(frozen=True, kw_only=True)
class CourseSummary:
    """Where a learner is in one course.

    Attributes:
        topic: The id of the topic that they are on; None before their first lesson.
        mastered: How many topics they have mastered.
        topics: How many the course has.
        reviews: The ids of the topics that are due for review.
    """

    id: str
    title: str
    topic: str | None
    mastered: int
    topics: int
    reviews: list[str]


def course_summaries(user_id: str) -> Steps[list[CourseSummary]]:
    profile = yield from load_profile(user_id)
    return [summary_of(course, profile.now) for course in profile.latest_courses]


def summary_of(course: CourseStanding, now: float) -> CourseSummary:
    topic_ids = course.titles or course.states
    states = {topic: state for topic, state in course.states.items() if topic in topic_ids}
    due = [
        (state.next_review, topic) for topic, state in states.items() if state.next_review and state.next_review <= now
    ]
    return CourseSummary(
        id=course.course_id,
        title=course.title,
        topic=course.topic,
        mastered=sum(state.mastered for state in states.values()),
        topics=len(topic_ids),
        reviews=[topic for _, topic in sorted(due)],
    )


def standing_lines(courses: list[CourseStanding]) -> list[str]:
    """The course and the topics that were last worked on come first."""
    active = [course for course in courses if course.states]
    active.sort(key=lambda course: max(state.last_at for state in course.states.values()), reverse=True)
    lines = []
    for course in active[:_MOST_COURSES]:
        topics = _Topics(course.states, course.titles)
        name = f"Course {quoted(course.title)}" if course.course_id else "Graded answers"
        lines += [f"{name}: {part}" for part in (*topics.achievements(), *topics.difficulties())]
    return lines


def last_lesson(courses: list[CourseStanding], zone: tzinfo) -> str | None:
    """What the latest lesson before this visit covered, and how it went."""
    ends = [(topic.at, course) for course in courses for topic in course.last_lesson]
    if not ends:
        return None
    ended, course = max(ends, key=lambda end: end[0])
    results = "; ".join(_result(topic, course.titles) for topic in course.last_lesson[-_MOST_LISTED:])
    return f"Last lesson ({datetime.fromtimestamp(ended, zone).date()}): {results}."


def _result(topic: TopicInLesson, titles: Mapping[str, str]) -> str:
    result = f"{quoted(titles.get(topic.topic) or topic.topic)}, {topic.right} of {topic.problems} right"
    return f"{result} ({topic.helped} with help)" if topic.helped else result


def achievement_lines(states: Mapping[str, TopicState], titles: Mapping[str, str]) -> list[str]:
    """For a caller that names the course and its open difficulties itself."""
    return [f"So far: {part}" for part in _Topics(states, titles).achievements()]


class _Topics:
    def __init__(self, states: Mapping[str, TopicState], titles: Mapping[str, str]) -> None:
        latest_first = sorted(states, key=lambda topic: states[topic].last_at, reverse=True)
        self._topics = [(titles.get(topic) or topic, states[topic]) for topic in latest_first]

    def achievements(self) -> list[str]:
        return [
            *self._listed("mastered", lambda state: state.mastered),
            *self._listed("struggled at first with", _was_hard_won),
        ]

    def difficulties(self) -> list[str]:
        parts = self._listed("struggling with", _is_struggle) + self._listed("working on", _is_under_way)
        wordings = [wording for _, state in self._topics for wording in state.open_misconceptions]
        if wordings:
            parts.append(f"open misconceptions {quoted(wordings[:_MOST_MISCONCEPTIONS])}.")
        return parts

    def _listed(self, label: str, applies: Callable[[TopicState], bool]) -> list[str]:
        titles = [quoted(title) for title, state in self._topics if applies(state)]
        if not titles:
            return []
        others = len(titles) - _MOST_LISTED
        ending = f" and {others} more." if others > 0 else "."
        return [f"{label} {', '.join(titles[:_MOST_LISTED])}{ending}"]


def _was_hard_won(state: TopicState) -> bool:
    """Mastered, though a third of its answers were wrong or helped."""
    misses = state.answers - state.rights
    return state.mastered and misses >= 2 and 3 * misses >= state.answers


def _is_struggle(state: TopicState) -> bool:
    if status(state) == "learning":
        return understanding(state) < 50
    return status(state) == "stuck"


def _is_under_way(state: TopicState) -> bool:
    return status(state) == "learning" and not _is_struggle(state)
