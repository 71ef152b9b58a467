"""What a lesson shows: a topic's material, or else an instruction for the agent that called."""

from dataclasses import dataclass, replace

from ..courses.topics import Problem, Topic, pose
from ..courses.uncharted import AnyCourse
from ..languages.wording import Phrase, in_words, paragraphs
from ..learning.misconceptions import was_pruned


@dataclass(frozen=True, kw_only=True)
class Content:
    # What to study, as a caller would name it. None where nothing is known to come next.
    topic: str | None
    text: str
    # The problem that it asks.
    problem: Problem | None = None
    # It tells the calling agent what to do, since there is nothing to show the learner.
    is_instruction: bool = False
    is_complete: bool = False


def opening(course: AnyCourse, topic: Topic, problem: Problem | None) -> Content:
    if not (topic.explanation or problem):
        instruction = f"Introduce {topic.title}, then ask one question on it."
        return _instructing(course, topic, paragraphs([topic.title, instruction]))
    return showing(
        course, topic, paragraphs([topic.title, topic.explanation, pose(problem) if problem else ""]), problem
    )


def practice(course: AnyCourse, topic: Topic, problem: Problem | None, misconceptions: list[str]) -> Content:
    if problem:
        return showing(course, topic, pose(problem), problem)
    wordings = [wording for wording in misconceptions if not was_pruned(wording)]
    aim = f", aimed at: {'; '.join(wordings)}" if wordings else ""
    return _instructing(course, topic, f"Ask the learner a new practice problem on {topic.title}{aim}.")


def simpler(course: AnyCourse, topic: Topic, explanation: str) -> Content:
    if explanation:
        return showing(course, topic, explanation)
    instruction = f"Explain {topic.title} again more simply, in small steps, with one concrete example."
    return _instructing(course, topic, instruction)


def course_complete(course: AnyCourse, last: Topic) -> Content:
    text = in_words(Phrase.COMPLETE.of(course=course.title or last.title), course.language)
    return Content(topic=None, text=text, is_complete=True)


def choose_next(mastered: Topic) -> Content:
    instruction = f"The learner has mastered {mastered.title}. Choose the next topic and introduce it."
    return Content(topic=None, text=instruction, is_instruction=True)


def showing(course: AnyCourse, topic: Topic, text: str, problem: Problem | None = None) -> Content:
    return Content(topic=course.name_of(topic), text=text, problem=problem)


def _instructing(course: AnyCourse, topic: Topic, instruction: str) -> Content:
    return replace(showing(course, topic, instruction), is_instruction=True)
