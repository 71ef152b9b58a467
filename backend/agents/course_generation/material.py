"""Content for a topic, with no learner in mind."""

from collections.abc import Iterable

from ...checks import (
    check_id,
    check_text,
    invalid,
)
from ...config import Settings
from ...courses.course import Course
from ...courses.topics import Topic, everyday_problems
from ...courses.uncharted import NO_COURSE, AnyCourse, UnchartedCourse
from ...db.connect import StoreLike, as_store
from ...learning.choosing import choose_problem
from ...learning.state import OpenMisconception, TopicState
from ...llm.choice import LLM
from ...llm.models import resolve_model
from ...storage.catalogue import CourseLike, resolve_if_saved, resolve_without_store
from ...storage.materials import Material
from ...storage.usage import Account
from ...teaching import content
from ...teaching.material import with_material
from ...teaching.writer import AboutLearner, ContentWriter


async def get_next_topic(topic: str, *, course: CourseLike = None, llm: LLM = None, store: StoreLike = None) -> str:
    """The opening of the topic that is taught after this one. It knows no learner.

    `topic`, `course`, `llm` and `store` are as for `decide_next_lesson`, but only a saved course needs a store.
    Returns the course's own text, else a model's, else an instruction for the calling agent.
    Raises `StudyMateError` for bad input or an unknown topic.
    """
    found, current, writer = await _subject(topic, course, llm, store)
    if isinstance(found, Course):
        order = found.with_added([current]).teaching_order
        following = next(iter(order[order.index(current) + 1 :]), None)
        if following is None and not found.open:
            return content.course_complete(found, current).text
    else:
        order, following = [current], None
    if following is None and not (isinstance(found, UnchartedCourse) and found.known_titles):
        proposal = await writer.propose(current, order, _knowing())
        following = proposal.topic if proposal else None
    if following is None:
        return content.choose_next(current).text
    if not (following.explanation or following.problems):
        following = with_material(following, await writer.set_problems(following, Material(), _knowing()))
    return content.opening(found, following, next(iter(everyday_problems(following.problems)), None)).text


async def generate_practice_problem(
    topic: str,
    misconceptions: Iterable[str] | None,
    *,
    course: CourseLike = None,
    llm: LLM = None,
    store: StoreLike = None,
) -> str:
    """A problem on this topic, aimed at one of the misconceptions where it can be.

    `topic`, `course`, `llm` and `store` are as for `decide_next_lesson`, but only a saved course needs a store.
    Returns the course's own text, else a model's, else an instruction for the calling agent.
    Raises `StudyMateError` for bad input or an unknown topic.
    """
    if misconceptions is not None and not isinstance(misconceptions, Iterable):
        raise invalid("misconceptions", "must be a list of text")
    given = [misconceptions] if isinstance(misconceptions, str) else misconceptions or []
    wordings = [check_text(wording, "misconceptions") for wording in given]
    found, current, writer = await _subject(topic, course, llm, store)
    if not current.problems:
        current = with_material(
            current, await writer.set_problems(current, Material(), _knowing(misconceptions=wordings))
        )
    state = TopicState(misconceptions=[OpenMisconception(wording, 1) for wording in wordings])
    return content.practice(found, current, choose_problem(everyday_problems(current.problems), state), wordings).text


async def simplify_explanation(
    topic: str, *, course: CourseLike = None, llm: LLM = None, store: StoreLike = None
) -> str:
    """A simpler explanation of this topic.

    `topic`, `course`, `llm` and `store` are as for `decide_next_lesson`, but only a saved course needs a store.
    Returns the course's own text, else a model's, else an instruction for the calling agent.
    Raises `StudyMateError` for bad input or an unknown topic.
    """
    found, current, writer = await _subject(topic, course, llm, store)
    written = await writer.explain_again(current, Material(), _knowing())
    return content.simpler(found, current, written.explained_again[-1] if written else current.simpler).text


def _knowing(**facts: object) -> AboutLearner:
    """For the writer, where there is no learner to remember."""

    async def about(_: Topic) -> dict[str, object]:
        return facts

    return about


async def _subject(
    topic: str, course: CourseLike, llm: LLM, store: StoreLike
) -> tuple[AnyCourse, Topic, ContentWriter]:
    found = resolve_without_store(course)
    is_an_id = not isinstance(found, Course) and found is not NO_COURSE
    if is_an_id and (store is not None or Settings.load().names_a_store):
        found = await resolve_if_saved(found, as_store(store))
    return (
        found,
        found.topic_named(check_id(topic, "topic")),
        ContentWriter(found, resolve_model(llm, "gemini", found.audience, account=Account(None, course=found.id))),
    )
