"""A teacher's edits to a course."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import StudyMateError
from ..maths.text import comparable
from .course import Course
from .topics import Topic


def with_key(course: Course, problem_id: str, answers: Sequence[str]) -> Course:
    """The course with these as a problem's accepted answers. None of them stays listed as a mistake."""
    data = course.to_dict()
    problems = {problem["id"]: problem for topic in data["topics"] for problem in topic.get("problems", [])}
    if problem_id not in problems:
        raise StudyMateError(f"Course {course.id!r} has no problem {problem_id!r}", "NOT_FOUND")
    problem, accepted = problems[problem_id], set(map(comparable, answers))
    problem["answer"] = list(dict.fromkeys(answers))
    mistakes = problem.get("mistakes", {})
    problem["mistakes"] = {wrong: shows for wrong, shows in mistakes.items() if comparable(wrong) not in accepted}
    return Course.from_dict(data)


def with_topics(course: Course, topics: Sequence[Topic]) -> Course:
    """The course with these topics' problems added, each to the topic of that id or title, or else to a new one.

    A problem whose id the course has already takes that problem's place.
    """
    incoming = {problem.id: problem for topic in topics for problem in topic.problems}
    known_ids = {problem.id for topic in course.topics for problem in topic.problems}
    merged = {
        topic.id: replace(topic, problems=tuple(incoming.get(problem.id, problem) for problem in topic.problems))
        for topic in course.topics
    }
    by_title = {topic.title.casefold(): topic.id for topic in course.topics}
    for topic in topics:
        topic_id = by_title.get(topic.title.casefold(), course.heirs.get(topic.id, topic.id))
        added = tuple(problem for problem in topic.problems if problem.id not in known_ids)
        if added:
            home = merged.get(topic_id, replace(topic, problems=()))
            merged[topic_id] = replace(home, problems=home.problems + added)
    return Course.from_dict(replace(course, topics=tuple(merged.values())).to_dict())
