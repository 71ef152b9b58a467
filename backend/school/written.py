"""The questions that a model wrote for one learner, where the course has none of its own."""

from collections.abc import Collection
from dataclasses import replace

from ..courses.course import Course
from ..courses.topics import Problem, Topic
from ..courses.uncharted import AnyCourse
from ..db.store import Store, arun
from ..storage.following import with_enrolment
from ..storage.learner_record import Enrolment, LearnerRecord
from ..storage.materials import Material, WrittenProblem, materials_of
from ..storage.updating import update_record
from ..teaching.material import with_material


async def written_topics(store: Store, course: AnyCourse, user_ids: Collection[str]) -> dict[str, dict[str, Topic]]:
    """By learner and then by topic id: those topics, with the questions that were written for them."""
    is_full = isinstance(course, Course) and not course.open and all(topic.problems for topic in course.topics)
    if is_full or not user_ids:
        return {}
    written: dict[str, dict[str, Topic]] = {}
    for user_id, topic_id, material in await arun(store, materials_of(course.id, user_ids)):
        topic = course.stored_topic(topic_id) if material.added_at is None else material.as_topic(topic_id)
        if not topic.problems:
            written.setdefault(user_id, {})[topic_id] = with_material(topic, material)
    return written


async def save_written(store: Store, course: Course, user_id: str, topic_id: str, problem: Problem) -> None:
    """Put `problem` in the place of the learner's question that has its id."""

    async def change(record: LearnerRecord) -> None:
        material = record.materials.get(topic_id, Material())
        problems = tuple(_as_written(problem) if each.id == problem.id else each for each in material.problems)
        if problems != material.problems:
            record.set_material(topic_id, replace(material, problems=problems))

    async def save(enrolment: Enrolment) -> None:
        await update_record(lambda: LearnerRecord.load(enrolment, topics=[topic_id]), change)

    await with_enrolment(store, user_id, course, save)


def _as_written(problem: Problem) -> WrittenProblem:
    return WrittenProblem(
        id=problem.id,
        prompt=problem.prompt,
        choices=problem.choices,
        answers=problem.answers,
        reference=problem.reference,
        hint=" ".join(problem.hints),
        match=problem.match,
        ordered=problem.ordered,
    )
