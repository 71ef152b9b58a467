"""Finding one question, whether the course's or one that a model wrote for a learner, and rewording it."""

from dataclasses import dataclass, replace

from ..checks import check_count, check_id
from ..courses.course import Course
from ..courses.editing import Wording, with_wording
from ..courses.topics import Problem, Topic, find_problem
from ..db.store import Store
from ..errors import StudyMateError
from ..storage.saved_courses import save_edition
from .written import save_written, written_topics


@dataclass(frozen=True, kw_only=True)
class PlacedQuestion:
    """A question, and where it is kept."""

    course: Course
    topic: Topic
    problem: Problem
    # The learner for whom a model wrote it. None if it is the course's own.
    written_for: str | None = None

    def editable_course(self) -> Course:
        """The course to make a change in. A written question is put in one of its own, so that it is checked alike."""
        if self.written_for:
            alone = Topic(self.topic.id, self.topic.title, problems=(self.problem,))
            return replace(self.course, topics=(alone,))
        if self.course.version is None:
            raise StudyMateError(
                "This course is read from a file on the server, so its questions and keys cannot be changed here. "
                "Ask whoever runs the server to save it in the store."
            )
        return self.course

    def as_in(self, edited: Course) -> Problem:
        [problem] = [each for each in edited.stored_topic(self.topic.id).problems if each.id == self.problem.id]
        return problem

    async def save(self, store: Store, edited: Course, expect_version: int) -> int:
        """Store a changed `editable_course`, and return the course's version."""
        if not self.written_for:
            return await save_edition(store, edited, check_count(expect_version, "confirm_version"))
        await save_written(store, self.course, self.written_for, self.topic.id, self.as_in(edited))
        return self.course.version or 0


async def find_question(store: Store, course: Course, question_id: str, learner: str | None = None) -> PlacedQuestion:
    """Look among the course's questions, and then among those that were written for `learner`."""
    question_id = check_id(question_id, "question")
    for topic in course.topics:
        if problem := find_problem(topic, question_id):
            return PlacedQuestion(course=course, topic=topic, problem=problem)
    for topics in (await written_topics(store, course, [learner] if learner else [])).values():
        for topic in topics.values():
            if problem := find_problem(topic, question_id):
                return PlacedQuestion(course=course, topic=topic, problem=problem, written_for=learner)
    raise StudyMateError(f"This course has no question {question_id!r}", "NOT_FOUND")


async def reword(store: Store, question: PlacedQuestion, wording: Wording, expect_version: int) -> int:
    """Save a question's new wording, and return the course's version. No mark changes."""
    edited = with_wording(question.editable_course(), question.problem.id, wording)
    return await question.save(store, edited, expect_version)
