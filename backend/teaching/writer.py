"""What to show next: the course's own material, else a model's, else an instruction for the calling agent."""

from contextlib import suppress

from ..checks import MAX_ID_CHARS
from ..courses.course import Course, Problem, Topic, pose
from ..learning.misconceptions import was_pruned
from ..llm.models import Model, ModelFailed, Shape, excerpt

WRITER = "You write for an AI tutor whose learners are often children. Be brief, correct and friendly. "


class _Text(Shape):
    text: str


class _NextTopic(Shape):
    next_topic: str
    opening: str


def about(course: Course, topic: Topic) -> dict[str, object]:
    return {"course": course.title, "topic": topic.title, "explanation": excerpt(topic.explanation)}


async def _written(model: Model | None, task: str, data: dict[str, object]) -> str:
    if model:
        with suppress(ModelFailed):
            return (await model.ask(WRITER + task, data, _Text)).text.strip()
    return ""


def course_complete(course: Course) -> str:
    return f"That completes {course.title}."


async def opening(course: Course, topic: Topic, first_problem: Problem | None, model: Model | None) -> str:
    parts = [part for part in (topic.explanation, first_problem and pose(first_problem)) if part]
    if not parts:
        task = "Open the lesson on this topic: explain its main idea in a few sentences, then ask one question."
        parts = [
            await _written(model, task, about(course, topic))
            or f"Introduce {topic.title}, then ask one question on it."
        ]
    return "\n\n".join([topic.title, *parts])


async def uncharted_next(course: Course, topic: Topic, model: Model | None) -> tuple[str | None, str]:
    """The next topic and its opening, where no course says what comes next."""
    task = "The learner has mastered this topic. Name the next one, and open it with its main idea and one question."
    if model:
        with suppress(ModelFailed):
            chosen = await model.ask(WRITER + task, about(course, topic), _NextTopic)
            name = " ".join(chosen.next_topic.split())
            if 0 < len(name) <= MAX_ID_CHARS and name.casefold() != topic.title.casefold() and chosen.opening.strip():
                return name, chosen.opening.strip()
    return None, f"The learner has mastered {topic.title}. Choose the next topic and introduce it."


async def practice(
    course: Course, topic: Topic, problem: Problem | None, misconceptions: list[str], model: Model | None
) -> str:
    if problem:
        return pose(problem)
    task = "Write one practice problem on this topic, without its answer. Aim it at a misconception if any is listed."
    misconceptions = [wording for wording in misconceptions if not was_pruned(wording)]
    aim = f", aimed at: {'; '.join(misconceptions)}" if misconceptions else ""
    written = await _written(model, task, about(course, topic) | {"misconceptions": misconceptions})
    return written or f"Ask the learner a new practice problem on {topic.title}{aim}."


async def simpler(course: Course, topic: Topic, model: Model | None) -> str:
    task = "The learner is struggling. Explain this topic more simply, in small steps, with one concrete example."
    instruction = f"Explain {topic.title} again more simply, in small steps, with one concrete example."
    return topic.simpler or await _written(model, task, about(course, topic)) or instruction
