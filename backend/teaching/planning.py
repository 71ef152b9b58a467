"""Having a model plan a course's topics from a goal. The content writer fills each when it is reached."""

import secrets
from collections.abc import Mapping
from dataclasses import replace

from ..courses.course import Course
from ..courses.naming import name_key, slug
from ..courses.topics import Topic
from ..errors import StudyMateError
from ..llm.models import Model, ModelFailed, Shape
from ..safety.responding import CONCERN, ModelConcern, stop_if_concerned
from .manner import READERS, audience_of
from .writer import TIMEOUTS_TO_WRITE

MOST_TOPICS = 12
ATTEMPTS = 3
_MAX_TITLE_CHARS = 120

_INSTRUCTIONS = f"""\
You plan a short course for one learner, in `language`. The learner's message is `goal`. Where there is a `source`, \
plan only from what it says. If `fault` is given, your `last_plan` was refused for it: send a whole, mended plan.
- title: the course's name, in a few words.
- topics: the fewest that meet the goal, usually four to eight and at most {MOST_TOPICS}, in teaching order. Each is \
one idea that takes five minutes to teach and can be tested in a chat. Leave out what is in `mastered`. None, if \
the goal is no subject to learn, or is unfit for this learner.
  - title: plain text that makes sense alone, so never "Introduction" or "Review".
  - aim: what it covers, and what the learner can then do, in a sentence.
  - requires: the exact titles of the earlier topics that it cannot be learnt without.
{CONCERN}"""


class _PlannedTopic(Shape):
    title: str
    aim: str = ""
    requires: list[str] = []  # noqa: RUF012  Pydantic copies a default.


class _Plan(Shape):
    title: str
    topics: list[_PlannedTopic]
    concern: ModelConcern = "none"


async def plan_course(blank: Course, model: Model, learner: Mapping[str, object], *, is_private: bool) -> Course:
    """`blank`, with a new id, a title and topics. Raises `StudyMateError` or `ConcernRaised`.

    The ids of a private course say nothing of its subject, since ids are not encrypted.
    """
    known = {"goal": blank.goal, "language": blank.language, "source": blank.source, **learner}
    data = {name: value for name, value in known.items() if value}
    instructions = f"{_INSTRUCTIONS}\n{READERS[audience_of(blank)]}"
    for _ in range(ATTEMPTS):
        try:
            plan = await model.ask(instructions, data, _Plan, seconds=TIMEOUTS_TO_WRITE * model.timeout)
        except ModelFailed as failure:
            raise StudyMateError(f"No course was made, because {failure}.", details={"model": failure.kind}) from None
        stop_if_concerned(plan.concern)
        if not plan.topics:
            raise StudyMateError(
                "No course was made: the model found nothing to teach in that goal.", details={"field": "goal"}
            )
        try:
            return _as_course(blank, plan, is_private=is_private)
        except StudyMateError as fault:
            data |= {"last_plan": plan.model_dump(), "fault": str(fault)}
    message = f"No course was made, because the model gave no valid plan in {ATTEMPTS} attempts."
    raise StudyMateError(message, details={"model": "unusable"})


def _as_course(blank: Course, plan: _Plan, *, is_private: bool) -> Course:
    language = blank.language
    if len(plan.topics) > MOST_TOPICS:
        raise StudyMateError(f"There may be {MOST_TOPICS} topics at most")
    titles = [plan.title, *(planned.title for planned in plan.topics)]
    if not all(0 < len(title.strip()) <= _MAX_TITLE_CHARS for title in titles):
        raise StudyMateError(f"Each title must have from 1 to {_MAX_TITLE_CHARS} characters")
    ids: dict[str, str] = {}
    topics = []
    for number, planned in enumerate(plan.topics, 1):
        title, key = " ".join(planned.title.split()), name_key(planned.title, language)
        if key in ids:
            raise StudyMateError(f"Two topics are called {title!r}")
        if unknown := [name for name in planned.requires if name_key(name, language) not in ids]:
            raise StudyMateError(f"{title!r} requires {unknown[0]!r}, which is no earlier topic of this plan")
        requires = tuple(ids[name_key(name, language)] for name in planned.requires)
        readable = "" if is_private else slug(title, language)
        ids[key] = readable if readable and readable not in ids.values() else f"topic-{number}"
        topics.append(Topic(ids[key], title, requires=requires, aim=planned.aim.strip()))
    title = " ".join(plan.title.split())
    course_id = (
        f"own-{secrets.token_hex(8)}" if is_private else f"{slug(title, language) or 'course'}-{secrets.token_hex(3)}"
    )
    return replace(blank, id=course_id, title=title, topics=tuple(topics))
