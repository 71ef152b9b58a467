"""A teacher's edits to a course."""

from collections.abc import Sequence

from ..errors import StudyMateError
from ..maths.text import comparable
from .course import Course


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
